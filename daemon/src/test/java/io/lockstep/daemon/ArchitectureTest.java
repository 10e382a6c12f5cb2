package io.lockstep.daemon;

import static com.tngtech.archunit.lang.syntax.ArchRuleDefinition.classes;
import static com.tngtech.archunit.lang.syntax.ArchRuleDefinition.fields;
import static com.tngtech.archunit.lang.syntax.ArchRuleDefinition.noClasses;
import static org.assertj.core.api.Assertions.assertThat;

import com.tngtech.archunit.core.domain.JavaClasses;
import com.tngtech.archunit.core.importer.ClassFileImporter;
import com.tngtech.archunit.core.importer.ImportOption;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.stream.Stream;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;

/** What each module may know. */
class ArchitectureTest {
    private static final JavaClasses PRODUCT = new ClassFileImporter()
            .withImportOption(ImportOption.Predefined.DO_NOT_INCLUDE_TESTS)
            .withImportOption(location -> !location.contains("testkit"))
            .importPackages("io.lockstep");

    @ParameterizedTest(name = "{0} is used only by {1}")
    @CsvSource(delimiter = '|', textBlock = """
            io.lockstep.testkit | testkit
            io.lockstep.daemon  | daemon
            io.lockstep.engine  | engine daemon
            io.lockstep.source  | source daemon
            io.lockstep.ddl     | ddl source
            io.lockstep.store   | store engine daemon
            io.lockstep.writer  | writer store engine daemon
            io.debezium         | source ddl
            org.apache.kafka    | source
            com.github.shyiko   | source.mysql
            com.mysql           | source.mysql
            org.postgresql      | source.postgres
            com.clickhouse      | writer
            java.sql            | source writer store daemon.altinity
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
    void staticFieldsAreFinal() {
        fields().that().areStatic().should().beFinal().check(PRODUCT);
    }

    @Test
    void theEngineHoldsNoSqlAndNoWordOfAltinity() throws IOException {
        try (Stream<Path> files = Files.walk(Path.of("../engine/src/main"))) {
            for (Path file : files.filter(Files::isRegularFile).toList()) {
                assertThat(Files.readString(file))
                        .as(file.toString())
                        .doesNotContainIgnoringCase("altinity")
                        .doesNotContainPattern("\"\\s*(SELECT|INSERT|ALTER|CREATE|DROP|EXCHANGE|KILL|SYSTEM) ");
            }
        }
    }
}
