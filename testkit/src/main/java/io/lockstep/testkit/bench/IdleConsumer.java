package io.lockstep.testkit.bench;

import io.debezium.embedded.Connect;
import io.debezium.engine.DebeziumEngine;
import io.debezium.engine.format.ChangeEventFormat;
import java.util.Properties;
import java.util.concurrent.atomic.AtomicLong;
import java.util.stream.Stream;

/** Debezium's engine with a consumer that only counts. Arguments: a table, the count to end at, and properties. */
public final class IdleConsumer {
    private IdleConsumer() {}

    public static void main(String[] args) {
        String topicEnd = "." + args[0];
        AtomicLong awaited = new AtomicLong(Long.parseLong(args[1]));
        Properties properties = new Properties();
        Stream.of(args)
                .skip(2)
                .map(pair -> pair.split("=", 2))
                .forEach(pair -> properties.setProperty(pair[0], pair[1]));
        DebeziumEngine.create(ChangeEventFormat.of(Connect.class))
                .using(properties)
                .notifying((events, committer) -> {
                    if (events.isEmpty()) {
                        return;
                    }
                    committer.markProcessed(events.get(events.size() - 1));
                    committer.markBatchFinished();
                    if (awaited.addAndGet(-events.stream()
                                    .filter(event -> event.record().topic().endsWith(topicEnd))
                                    .count())
                            <= 0) {
                        Runtime.getRuntime().halt(0);
                    }
                })
                .using((success, message, error) -> {
                    System.err.println(message);
                    Runtime.getRuntime().halt(1);
                })
                .build()
                .run();
    }
}
