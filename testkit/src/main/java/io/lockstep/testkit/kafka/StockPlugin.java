package io.lockstep.testkit.kafka;

import io.lockstep.testkit.MavenJars;
import java.nio.file.Path;

/** Other makers' plug-ins for Kafka Connect, as they publish them. */
public enum StockPlugin {
    DEBEZIUM_MYSQL("io.debezium:debezium-connector-mysql:3.7.1.Final"),
    DEBEZIUM_POSTGRES("io.debezium:debezium-connector-postgres:3.7.1.Final"),
    DEBEZIUM_MONGODB("io.debezium:debezium-connector-mongodb:3.6.1.Final"),
    APICURIO_AVRO("io.apicurio:apicurio-registry-utils-converter:2.6.13.Final");

    private final String artifact;

    StockPlugin(String artifact) {
        this.artifact = artifact;
    }

    Path install() {
        return MavenJars.install(artifact.split(":")[1], "org.apache.kafka,org.slf4j", artifact);
    }
}
