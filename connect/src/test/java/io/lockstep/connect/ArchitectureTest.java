package io.lockstep.connect;

import static com.tngtech.archunit.lang.syntax.ArchRuleDefinition.classes;
import static com.tngtech.archunit.lang.syntax.ArchRuleDefinition.fields;
import static com.tngtech.archunit.lang.syntax.ArchRuleDefinition.noClasses;
import static com.tngtech.archunit.library.dependencies.SlicesRuleDefinition.slices;
import static java.nio.charset.StandardCharsets.UTF_8;
import static java.util.stream.Collectors.mapping;
import static java.util.stream.Collectors.partitioningBy;
import static java.util.stream.Collectors.toSet;
import static org.assertj.core.api.Assertions.assertThat;

import com.tngtech.archunit.core.domain.JavaClass;
import com.tngtech.archunit.core.domain.JavaClasses;
import com.tngtech.archunit.core.importer.ClassFileImporter;
import com.tngtech.archunit.core.importer.ImportOption;
import java.io.IOException;
import java.nio.file.DirectoryStream;
import java.nio.file.FileSystems;
import java.nio.file.Files;
import java.nio.file.Path;
import java.nio.file.PathMatcher;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.stream.Stream;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;
import org.junit.jupiter.params.provider.ValueSource;

/** What each module and package may know, and how classes are named. It is here since this module sees all others. */
class ArchitectureTest {
    private static final JavaClasses PRODUCT = new ClassFileImporter()
            .withImportOption(ImportOption.Predefined.DO_NOT_INCLUDE_TESTS)
            .withImportOption(location -> !location.contains("testkit"))
            .importPackages("io.lockstep");

    @ParameterizedTest(name = "{0} is used only by {1}")
    @CsvSource(delimiter = '|', textBlock = """
            io.lockstep.testkit | testkit
            io.lockstep.connect | connect
            io.lockstep.daemon  | daemon connect.pipeline.isolated
            io.lockstep.engine  | engine daemon connect
            io.lockstep.telemetry | telemetry daemon
            io.lockstep.source  | source daemon telemetry.sample
            io.lockstep.ddl     | ddl source connect.sink
            io.lockstep.store   | store engine daemon connect.sink
            io.lockstep.writer  | writer store engine daemon connect.sink telemetry
            io.debezium         | source
            org.apache.kafka    | source connect
            com.github.shyiko   | source.mysql
            com.mysql           | source.mysql
            org.postgresql      | source.postgres
            com.clickhouse      | writer
            java.sql            | source writer store daemon.altinity
            io.grpc             | telemetry.otlp
            org.apache.arrow    | telemetry.block
            """)
    void aPackageIsUsedOnlyBy(String used, String users) {
        noClasses()
                .that()
                .resideOutsideOfPackages(Stream.of(users.split(" "))
                        .map(user -> "io.lockstep." + user + "..")
                        .toArray(String[]::new))
                .should()
                .dependOnClassesThat()
                .resideInAPackage(used + "..")
                .check(PRODUCT);
    }

    @Test
    void theModelDependsOnNothing() {
        classes()
                .that()
                .resideInAPackage("io.lockstep.model..")
                .should()
                .onlyDependOnClassesThat()
                .resideInAnyPackage("io.lockstep.model..", "java..", "org.jspecify..")
                .check(PRODUCT);
    }

    @Test
    void packagesFormNoCycle() {
        slices().matching("io.lockstep.(**)").should().beFreeOfCycles().check(PRODUCT);
    }

    @ParameterizedTest
    @ValueSource(strings = {"mysql", "postgres"})
    void onlyTheFactoryKnowsAParticularSource(String source) {
        String itsPackages = "io.lockstep.source." + source + "..";
        noClasses()
                .that()
                .resideOutsideOfPackages(itsPackages, "io.lockstep.telemetry.sample")
                .and()
                .doNotHaveSimpleName("SourceFactory")
                .should()
                .dependOnClassesThat()
                .resideInAPackage(itsPackages)
                .check(PRODUCT);
    }

    /** A stack trace or a search should lead to one file. */
    @Test
    void noTwoFilesShareAName() throws IOException {
        assertThat(javaFiles("*/src/*"))
                .extracting(file -> file.getFileName().toString())
                .filteredOn(name -> !name.equals("package-info.java"))
                .isNotEmpty()
                .doesNotHaveDuplicates();
    }

    @Test
    void noNestedClassIsNamedLikeATopLevelOne() {
        Map<Boolean, Set<String>> names = PRODUCT.stream()
                .collect(partitioningBy(JavaClass::isTopLevelClass, mapping(JavaClass::getSimpleName, toSet())));

        assertThat(names.get(false)).doesNotContainAnyElementsOf(names.get(true));
    }

    @Test
    void everyPackageSaysWhatItIsFor() throws IOException {
        assertThat(javaFiles("*/src/main")).isNotEmpty().allSatisfy(file -> assertThat(
                        file.resolveSibling("package-info.java"))
                .exists());
    }

    @Test
    void staticFieldsAreFinal() {
        fields().that().areStatic().should().beFinal().check(PRODUCT);
    }

    @Test
    void theEngineHoldsNoSqlAndNoWordOfAltinity() throws IOException {
        assertThat(javaFiles("engine/src/main")).isNotEmpty().allSatisfy(file -> assertThat(file)
                .content(UTF_8)
                .doesNotContainIgnoringCase("altinity")
                .doesNotContainPattern("\"\\s*(SELECT|INSERT|ALTER|CREATE|DROP|EXCHANGE|KILL|SYSTEM) "));
    }

    private static List<Path> javaFiles(String folders) throws IOException {
        PathMatcher matcher = FileSystems.getDefault().getPathMatcher("glob:" + folders + "/java/**.java");
        Path root = Path.of("..");
        List<Path> found = new ArrayList<>();
        // Other tests add and remove files under the modules' target folders meanwhile.
        try (DirectoryStream<Path> modules =
                Files.newDirectoryStream(root, module -> Files.exists(module.resolve("src")))) {
            for (Path module : modules) {
                try (Stream<Path> files = Files.walk(module.resolve("src"))) {
                    files.filter(file -> matcher.matches(root.relativize(file))).forEach(found::add);
                }
            }
        }
        return found;
    }
}
