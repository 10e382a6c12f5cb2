package io.lockstep.daemon;

import static org.assertj.core.api.Assertions.assertThat;

import com.fasterxml.jackson.databind.JavaType;
import io.lockstep.daemon.api.ApiRoutes;
import io.lockstep.daemon.api.RestartRequest;
import io.lockstep.daemon.api.StatusReport;
import io.lockstep.daemon.http.Json;
import io.lockstep.daemon.rig.Http;
import io.lockstep.daemon.rig.Orders;
import io.lockstep.daemon.rig.Rigs;
import io.lockstep.engine.status.Status;
import io.lockstep.engine.verify.RepairPlan;
import io.lockstep.engine.verify.Report;
import io.lockstep.engine.verify.Verifier;
import io.lockstep.testkit.scenario.Flavor;
import io.lockstep.testkit.scenario.Rig;
import java.io.IOException;
import java.io.PrintWriter;
import java.io.StringWriter;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.List;
import java.util.Map;
import java.util.regex.Pattern;
import java.util.stream.Stream;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.extension.ExtendWith;

/**
 * Pins the names that users' scripts rely on to the lists in {@code src/test/resources/interface}. Add a line there
 * freely; changing or removing one breaks users.
 */
@ExtendWith(Rigs.Shared.class)
class PublicInterfaceTest {
    private static final Pattern COMMAND = Pattern.compile("(?m)^  ([a-z][a-z-]+)  ");
    private static final Pattern FLAG = Pattern.compile("(?m)^ {2,6}((?:-\\w, )?--[\\w-]+)");

    @Test
    void jsonFields() throws IOException {
        Map<String, Class<?>> documents = Map.ofEntries(
                Map.entry("status", StatusReport.class),
                Map.entry("status.state", Status.State.class),
                Map.entry("status.events[].kind", Status.Event.Kind.class),
                Map.entry("restart-request", RestartRequest.class),
                Map.entry("reload", ApiRoutes.Reloaded.class),
                Map.entry("resync-request", ApiRoutes.ResyncBody.class),
                Map.entry("wait-request", ApiRoutes.WaitBody.class),
                Map.entry("verify-request", Verifier.VerifyRequest.class),
                Map.entry("progress", Verifier.Progress.class),
                Map.entry("report", Report.class),
                Map.entry("plan", RepairPlan.class),
                Map.entry("repair-request", Verifier.RepairRequest.class),
                Map.entry("repair", Verifier.RepairResult.class));

        assertPinned(
                "json.txt",
                documents.entrySet().stream()
                        .flatMap(
                                document -> fields(document.getKey(), Json.MAPPER.constructType(document.getValue()))));
    }

    @Test
    void commandsAndFlags() throws IOException {
        assertPinned("commands.txt", matches(COMMAND, help("--help")).flatMap(command -> matches(
                        FLAG, help(command, "--help"))
                .map(flag -> command + " " + flag)));
    }

    @Test
    void routesAndMetrics(Rigs rigs) throws IOException {
        Rig rig = rigs.fresh(Flavor.MYSQL);
        rig.source().sql(Orders.CREATE);
        rig.configure("altinity.compatible", true);
        rig.start();
        Http api = Http.of(rig);

        rig.await(() -> assertPinned(
                "metrics.txt",
                api.get("/metrics")
                        .body()
                        .lines()
                        .filter(line -> line.matches("(# TYPE )?(lockstep|clickhouse_sink)_.*"))
                        .map(line -> line.replaceFirst(" [^ ]*\\d$| NaN$", "")
                                .replaceAll("\\b(pipeline|table|file|[Tt]opic)=\"[^\"]*\"", "$1"))));
        rig.await(() -> assertThat(api.get("/api/trend").ok().path(0).fieldNames())
                .toIterable()
                .containsExactly("at", "lag_seconds", "rows_per_second"));
        assertThat(api.get("/nothing").json().fieldNames())
                .toIterable()
                .containsExactly("type", "title", "status", "detail");
        for (String probe : List.of("/healthz", "/readyz")) {
            assertThat(api.get(probe).body()).matches("\\{\"state\":\"(streaming|copying)\"}");
        }
        for (String route : pinned("routes.txt")) {
            String[] methodAndPath = route.split(" ");
            // A body that is no JSON: the route is found, and does no lengthy work.
            assertThat(api.send(methodAndPath[0], methodAndPath[1], new byte[] {'?'})
                            .status())
                    .as(route)
                    .isIn(200, 400, 422);
        }
    }

    /** The path and type of each value that the API's mapper writes for this type. */
    private static Stream<String> fields(String path, JavaType type) {
        if (type.isMapLikeType()) {
            return Stream.concat(fields(path + "{key}", type.getKeyType()), fields(path + "{}", type.getContentType()));
        }
        if (type.isCollectionLikeType()) {
            return fields(path + "[]", type.getContentType());
        }
        if (type.isEnumType()) {
            return Stream.of(type.getRawClass().getEnumConstants()).map(value -> path + " = " + Json.write(value));
        }
        if (type.isRecordType()) {
            return Json.MAPPER.getSerializationConfig().introspect(type).findProperties().stream()
                    .flatMap(field -> fields(path + "." + field.getName(), field.getPrimaryType()));
        }
        return Stream.of(path + ": " + type.getRawClass().getSimpleName());
    }

    private static String help(String... words) {
        StringWriter out = new StringWriter();
        assertThat(Main.execute(words, new PrintWriter(out), new PrintWriter(out)))
                .isZero();
        return out.toString();
    }

    private static Stream<String> matches(Pattern pattern, String text) {
        return pattern.matcher(text).results().map(match -> match.group(1));
    }

    private static void assertPinned(String file, Stream<String> actual) throws IOException {
        assertThat(actual.distinct()).as(file).containsExactlyInAnyOrderElementsOf(pinned(file));
    }

    private static List<String> pinned(String file) throws IOException {
        return Files.readAllLines(Path.of("src/test/resources/interface", file));
    }
}
