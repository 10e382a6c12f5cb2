package io.lockstep.testkit.bench;

import static java.util.stream.Collectors.joining;

import io.lockstep.testkit.scenario.Flavor;
import java.util.stream.IntStream;

/**
 * The columns of a table {@code t}, and their values as expressions of the row's number {@code n}. Each schema has a
 * key {@code id}, a number {@code k} and a text {@code c}.
 */
record BenchSchema(String columns, String values, int rowsPerStatement) {
    private static final int BATCH = 1000;

    /** About 200 bytes a row. */
    static BenchSchema usual(Flavor flavor) {
        return keyedBy(flavor, "bigint", "n");
    }

    static BenchSchema stringKey(Flavor flavor) {
        return keyedBy(flavor, "varchar(40)", "concat('user-', left(" + hash(flavor, 256) + ", 24))");
    }

    static BenchSchema uuidKey(Flavor flavor) {
        return keyedBy(
                flavor,
                flavor.pick("binary(16)", "uuid"),
                flavor.pick("unhex(left(%s, 32))", "left(%s, 32)::uuid").formatted(hash(flavor, 256)));
    }

    /** Dense runs with vast gaps between them. */
    static BenchSchema sparseKey(Flavor flavor) {
        return keyedBy(flavor, "bigint", "n + (n % 7) * (n % 7) * 100000000000000000");
    }

    static BenchSchema largeRows(Flavor flavor) {
        return new BenchSchema(
                "id bigint PRIMARY KEY, k int NOT NULL, c " + flavor.pick("longtext", "text"),
                "n, n, repeat(" + hash(flavor, 512) + ", 125000)",
                1);
    }

    static BenchSchema wide(Flavor flavor) {
        BenchSchema usual = usual(flavor);
        int added = 300 - 6;
        return new BenchSchema(
                usual.columns
                        + IntStream.range(0, added)
                                .mapToObj(i -> ", x" + i + (i % 3 == 0 ? " varchar(20)" : " int"))
                                .collect(joining()),
                usual.values
                        + IntStream.range(0, added)
                                .mapToObj(i -> i % 3 == 0 ? ", concat('v', n % 1000)" : ", n + " + i)
                                .collect(joining()),
                BATCH);
    }

    private static BenchSchema keyedBy(Flavor flavor, String type, String key) {
        return new BenchSchema(
                "id %s PRIMARY KEY, k int NOT NULL, amount decimal(12, 2), at %s(6), c varchar(120), pad varchar(60)"
                        .formatted(type, flavor.pick("datetime", "timestamp")),
                key + ", n % 9973, n / 100.0, current_timestamp(6), left(" + hash(flavor, 512) + ", 119), left("
                        + hash(flavor, 256) + ", 59)",
                BATCH);
    }

    private static String hash(Flavor flavor, int bits) {
        return flavor.pick("sha2(n, %d)", "encode(sha%d(n::text::bytea), 'hex')")
                .formatted(bits);
    }
}
