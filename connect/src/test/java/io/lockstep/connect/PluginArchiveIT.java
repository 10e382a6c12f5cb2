package io.lockstep.connect;

import static java.nio.charset.StandardCharsets.UTF_8;
import static org.assertj.core.api.Assertions.assertThat;

import java.io.IOException;
import java.util.ArrayList;
import java.util.List;
import java.util.zip.ZipEntry;
import java.util.zip.ZipFile;
import java.util.zip.ZipInputStream;
import org.junit.jupiter.api.Test;

class PluginArchiveIT {
    private final String archive = System.getProperty("lockstep.plugin");

    /** Else a worker might run our Debezium in place of the user's, which has the same class names. */
    @Test
    void aWorkerSeesNeitherDebeziumsConnectorsNorKafka() throws IOException {
        List<String> seen = new ArrayList<>();
        try (ZipFile zip = new ZipFile(archive)) {
            for (ZipEntry jar :
                    zip.stream().filter(file -> file.getName().endsWith(".jar")).toList()) {
                try (ZipInputStream in = new ZipInputStream(zip.getInputStream(jar))) {
                    for (ZipEntry file = in.getNextEntry(); file != null; file = in.getNextEntry()) {
                        seen.add(file.getName());
                    }
                }
            }
        }
        assertThat(seen)
                .filteredOn(name -> name.matches(
                        "(io/debezium/(connector|transforms|converters)|org/apache/kafka|org/slf4j|org/junit)/.*"
                                + "|log4j2.*|META-INF/services/org.apache.kafka.connect.(?!s(ource|ink)\\.).*"))
                .isEmpty();
        assertThat(seen).containsOnlyOnce("META-INF/services/org.apache.kafka.connect.source.SourceConnector");
    }

    @Test
    void telemetrysLibrariesStayOut() throws IOException {
        try (ZipFile zip = new ZipFile(archive)) {
            assertThat(zip.stream().map(ZipEntry::getName))
                    .noneMatch(name -> name.matches(".*/[^/]*(telemetry|grpc|arrow|flatbuffers)[^/]*\\.(jar|lib)"));
        }
    }

    @Test
    void everyLibraryHasPassedTheDaemonsLicenceCheck() throws IOException {
        try (ZipFile zip = new ZipFile(archive)) {
            ZipEntry list = zip.stream()
                    .filter(file -> file.getName().endsWith("/licenses/THIRD-PARTY.txt"))
                    .findFirst()
                    .orElseThrow();
            String checked = new String(zip.getInputStream(list).readAllBytes(), UTF_8).replace(':', '-');
            assertThat(zip.stream()
                            .map(file -> file.getName().replaceFirst(".*/", ""))
                            .filter(name -> name.matches("(?!lockstep-).*\\.(jar|lib)"))
                            .map(name -> name.replaceFirst("(-cloud)?\\.(jar|lib)$", "")))
                    .isNotEmpty()
                    .filteredOn(library -> !checked.contains("-" + library + " "))
                    .isEmpty();
        }
    }
}
