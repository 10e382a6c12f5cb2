package io.lockstep.daemon.cli;

import com.fasterxml.jackson.databind.JsonNode;
import io.lockstep.daemon.api.StatusReport;
import io.lockstep.daemon.http.HttpPort;
import io.lockstep.model.Problem;
import java.io.PrintWriter;
import java.net.URI;
import java.util.List;
import java.util.Map;
import java.util.regex.Pattern;
import org.jspecify.annotations.Nullable;
import picocli.CommandLine.Command;
import picocli.CommandLine.Option;
import picocli.CommandLine.Parameters;

/** The verbs and options of Altinity's {@code sink-connector-client}. */
@Command(
        name = AltinityClientCommand.NAME,
        description = "Takes the verbs and options of Altinity's client.",
        footer = "  lockstep sink-connector-client --host localhost show_replica_status")
public final class AltinityClientCommand extends RemoteCommand {
    public static final String NAME = "sink-connector-client";

    private static final List<String> VERBS = List.of(
            "start_replica",
            "stop_replica",
            "show_replica_status",
            "change_replication_source",
            "lsn",
            "delete_offsets",
            "delete_schema_history");
    private static final String HOW_TO_CONFIRM = "Answer y to go ahead.";
    private static final Pattern ADDRESS_OPTION = Pattern.compile("--(host|port|secure)(=.*)?");

    @Parameters(
            paramLabel = "VERB",
            description = "start_replica, stop_replica, restart, show_replica_status, change_replication_source, lsn,"
                    + " delete_offsets or delete_schema_history.")
    private String verb = "";

    @Option(names = "--host", paramLabel = "HOST", description = "The daemon's host, in place of a configuration.")
    private @Nullable String host;

    @Option(names = "--port", paramLabel = "PORT", description = "Its control port.")
    private @Nullable Integer port;

    @Option(names = "--secure", description = "Uses HTTPS, for a proxy in front of the daemon.")
    private boolean secure;

    @Option(
            names = "--binlog_file",
            paramLabel = "FILE",
            description = "For change_replication_source: the file to go on from.")
    private String file = "";

    @Option(names = "--binlog_position", paramLabel = "OFFSET", description = "The offset in that file.")
    private String offset = "";

    @Option(names = "--gtid", paramLabel = "SET", description = "A GTID set, in place of both.")
    private String gtids = "";

    @Option(names = "--lsn", paramLabel = "LSN", description = "For lsn: the position to go on from.")
    private String lsn = "";

    @Option(names = "--source_host", paramLabel = "HOST", description = "Must be the configured one, if it is given.")
    private String sourceHost = "";

    @Option(names = "--source_port", paramLabel = "PORT", description = "Must be the configured one, if it is given.")
    private String sourcePort = "";

    @Option(
            names = "--source_username",
            paramLabel = "USERNAME",
            description = "Must be the configured one, if it is given.")
    private String sourceUser = "";

    @Option(
            names = "--source_password",
            paramLabel = "PASSWORD",
            description = "Refused: the configuration has the password.")
    private String sourcePassword = "";

    /** Whether a command line that begins with this word is that client's. */
    public static boolean beginsWith(String word) {
        return VERBS.contains(word) || ADDRESS_OPTION.matcher(word).matches();
    }

    @Override
    protected @Nullable URI url() {
        if (host == null && port == null && !secure) {
            return super.url();
        }
        try {
            URI plain = HttpPort.url(host == null ? "localhost" : host, port == null ? 7000 : port);
            return secure ? URI.create("https:" + plain.getRawSchemeSpecificPart()) : plain;
        } catch (IllegalArgumentException malformed) {
            throw new Problem.Refusal("--host must be a host name or an address, not '" + host + "'.", malformed);
        }
    }

    @Override
    protected int run(ApiClient client, PrintWriter out) {
        switch (verb) {
            case "start_replica" -> start(client, out);
            case "restart" -> {
                post(client, "restart");
                start(client, out);
            }
            case "stop_replica" -> post(client, "pause");
            case "show_replica_status" ->
                out.println(client.get("/status", JsonNode.class).toPrettyString());
            case "change_replication_source" -> restartFrom(client, "/binlog", binlog(), out);
            case "lsn" -> restartFrom(client, "/lsn", Map.of("lsn", lsn), out);
            case "delete_offsets" -> {
                Terminal.confirm("Copy every table again?", HOW_TO_CONFIRM, out);
                client.call("DELETE", "/offsets", null);
            }
            case "delete_schema_history" -> {
                client.call("DELETE", "/schema-history", null);
                out.println("Nothing was deleted: table definitions are saved with the position.");
            }
            default -> throw new Problem.Refusal("'" + verb + "' is no verb. Use restart, or one of " + VERBS + ".");
        }
        return 0;
    }

    private Map<String, String> binlog() {
        return Map.of(
                "binlog_file", file,
                "binlog_position", offset,
                "gtid", gtids,
                "source_host", sourceHost,
                "source_port", sourcePort,
                "source_user", sourceUser,
                "source_password", sourcePassword);
    }

    private static void restartFrom(ApiClient client, String path, Map<String, String> body, PrintWriter out) {
        Terminal.confirm("Go on from that position?", HOW_TO_CONFIRM, out);
        boolean paused = client.get("/api/status", StatusReport.class).state().equals("paused");
        post(client, "pause");
        try {
            client.call("POST", path, body);
        } catch (Problem.Refusal refusal) {
            if (!paused) {
                post(client, "resume");
            }
            throw refusal;
        }
        start(client, out);
    }

    private static void start(ApiClient client, PrintWriter out) {
        post(client, "reload");
        post(client, "resume");
        out.println("Started Replication....");
    }

    private static void post(ApiClient client, String action) {
        client.call("POST", "/api/" + action, Map.of());
    }
}
