package io.lockstep.source.mysql;

import io.lockstep.testkit.MySqlServer;
import io.lockstep.testkit.ServerOptions;
import org.junit.jupiter.api.AfterEach;
import org.junit.jupiter.api.BeforeEach;

/** Tests on one server, which is started once and emptied before each of them. */
public abstract class OnSharedMySql {
    public static final MySqlServer SERVER = MySqlServer.start(ServerOptions.DEFAULT.withTls());

    public final InMemoryReplica mirror = new InMemoryReplica();

    public static MySqlSource source(Object... keysAndValues) {
        return InMemoryReplica.source(SERVER, keysAndValues);
    }

    public static String sql(String script) {
        return SERVER.sql(script);
    }

    @BeforeEach
    void emptyServer() {
        SERVER.reset();
    }

    @AfterEach
    void closeStream() {
        mirror.close();
    }
}
