package io.lockstep.testkit;

import static java.util.stream.Collectors.joining;

import java.nio.file.Path;
import java.util.List;
import java.util.stream.Stream;

/** Programs that are installed from Maven artifacts. They run in processes of their own, on no module's class path. */
public final class MavenJars {
    private static final String PROJECT = """
            <project><modelVersion>4.0.0</modelVersion>
            <groupId>io.lockstep</groupId><artifactId>jars</artifactId><version>0</version>
            <dependencies>%s</dependencies></project>""";
    private static final String DEPENDENCY =
            "<dependency><groupId>%s</groupId><artifactId>%s</artifactId><version>%s</version></dependency>";

    private MavenJars() {}

    /**
     * A folder with these artifacts and all that they need.
     *
     * @param withoutGroups groups to leave out, with commas between them
     * @param artifacts each as {@code group:artifact:version}
     */
    public static Path install(String name, String withoutGroups, String... artifacts) {
        String project = PROJECT.formatted(Stream.of(artifacts)
                .map(artifact -> DEPENDENCY.formatted((Object[]) artifact.split(":")))
                .collect(joining()));
        return Cache.entry(name + "-" + Integer.toHexString((project + withoutGroups).hashCode()), folder -> {
            try (Scratch work = new Scratch()) {
                work.write("pom.xml", project);
                List<String> command = List.of(
                        "mvn",
                        "--batch-mode",
                        "--quiet",
                        "org.apache.maven.plugins:maven-dependency-plugin:3.9.0:copy-dependencies",
                        "-DincludeScope=runtime",
                        "-DexcludeGroupIds=" + withoutGroups,
                        "-DoutputDirectory=" + folder);
                CommandResult.of(command, work.path(), "").orThrow();
            }
        });
    }
}
