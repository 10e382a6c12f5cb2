package io.lockstep.testkit;

import static java.util.stream.Collectors.joining;

import com.mongodb.client.MongoClient;
import com.mongodb.client.MongoClients;
import java.util.List;
import org.bson.Document;

/** MongoDB as a replica set of one, since only that has change streams. It asks for no login. */
public final class MongoServer extends TestServer {
    private MongoServer() {
        super(Software.mongo(System.getProperty("lockstep.mongodb", "8.0")), ServerOptions.DEFAULT);
    }

    public static MongoServer start() {
        MongoServer server = new MongoServer();
        server.serverHost.script("mkdir data");
        server.restart();
        server.run(
                "admin",
                "{replSetInitiate: {_id: 'rs', members: [{_id: 0, host: '%s:%d'}]}}"
                        .formatted(Ports.LOOPBACK, server.serverHost.listenPort()));
        Await.until("MongoDB takes writes", () -> server.run("admin", "{hello: 1}")
                .contains("\"isWritablePrimary\": true"));
        return server;
    }

    public String connectionString() {
        return direct() + "&replicaSet=rs";
    }

    private String direct() {
        return "mongodb://" + host() + ":" + port() + "/?directConnection=true";
    }

    /** Runs commands in the database {@code app}, each a line of JSON, and gives their replies in the same way. */
    @Override
    public String sql(String text) {
        return run(SourceServer.DATABASE, text);
    }

    private String run(String database, String commands) {
        try (MongoClient client = MongoClients.create(direct() + "&serverSelectionTimeoutMS=5000")) {
            return commands.lines()
                    .map(command -> client.getDatabase(database).runCommand(Document.parse(command)))
                    .map(reply -> {
                        if (reply.containsKey("writeErrors")) {
                            throw new SqlFailure(reply.toJson());
                        }
                        return reply.toJson();
                    })
                    .collect(joining("\n"));
        }
    }

    @Override
    public void reset() {
        sql("{dropDatabase: 1}");
    }

    @Override
    List<String> command() {
        return List.of(
                "mongod",
                "--dbpath=data",
                "--replSet=rs",
                "--nounixsocket",
                "--wiredTigerCacheSizeGB=0.25",
                "--bind_ip=" + serverHost.listenAddress(),
                "--port=" + serverHost.listenPort());
    }

    @Override
    void ping() {
        run("admin", "{ping: 1}");
    }
}
