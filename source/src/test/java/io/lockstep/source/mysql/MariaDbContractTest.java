package io.lockstep.source.mysql;

import io.lockstep.model.source.Source;
import io.lockstep.testkit.MariaDbServer;
import io.lockstep.testkit.ServerOptions;
import io.lockstep.testkit.SourceServer;
import org.junit.jupiter.api.AfterAll;

class MariaDbContractTest extends MySqlContractTest {
    private static final MariaDbServer SERVER = MariaDbServer.start(ServerOptions.DEFAULT.withTls());

    @AfterAll
    static void stopServer() {
        SERVER.close();
    }

    @Override
    protected SourceServer server() {
        return SERVER;
    }

    @Override
    protected Source source(String... settings) {
        return InMemoryReplica.source(SERVER, (Object[]) settings);
    }
}
