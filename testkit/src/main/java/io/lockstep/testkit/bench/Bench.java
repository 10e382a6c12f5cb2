package io.lockstep.testkit.bench;

import com.fasterxml.jackson.databind.node.ObjectNode;
import io.lockstep.testkit.scenario.SourceKind;
import io.lockstep.testkit.scenario.Tool;
import java.util.EnumSet;
import java.util.List;
import java.util.Set;
import org.jspecify.annotations.Nullable;
import picocli.CommandLine.Command;
import picocli.CommandLine.Mixin;
import picocli.CommandLine.Option;
import picocli.CommandLine.Parameters;

/** The benchmark's command line. */
@Command(
        name = "scripts/bench",
        description =
                "Times the real process, from its start until the replica is equal. Prints a line of JSON for each phase.",
        footer = """
                %nPhase               What --size counts, and its default
                copy                rows, 3000000; the first load, beside ClickHouse's own pull
                restart             the same; nothing to do
                bulk_backlog        the same; as many changes, 1000 to a transaction
                single_row_backlog  the same; a tenth as many transactions of one update
                commit_to_visible   the same; single writes to a quiet table
                verify              the same; a verification beside the copy, by integer and string key
                ten_times           the same; load and backlog at that size and at ten times it
                huge_transaction    rows in one transaction, 5000000
                large_rows          rows of 16 MB, 100
                wide_table          rows of 300 columns, 200000
                shaped              rows, 3000000; load and backlog with a filter and a hashed column, and without
                odd_keys            rows, 1000000; string, UUID and sparse integer keys
                cascade             child rows, 1000000; ten of them deleted, by integer and string key
                many_tables         tables, 5000; first load, restart and writes to all
                sysbench            seconds of oltp_write_only at full speed, 600
                consistent          the same, 120; ten tables with consistent views
                debezium            rows, 3000000; the bulk backlog, beside stock Debezium
                sink                rows, 1000000; the Kafka Connect sink on a filled topic, beside a task that discards it
                telemetry           rows, 3000000; Arrow blocks through the receiver, beside posting them to ClickHouse
                distant             rows, 3000000; ClickHouse 50 ms away, and near""")
public final class Bench implements Runnable {
    @Parameters(index = "0", paramLabel = "SOURCE", description = "mysql, mariadb or postgres")
    private SourceKind kind = SourceKind.MYSQL;

    @Parameters(index = "1..*", paramLabel = "PHASE", description = "The first five, unless some are named.")
    private Set<Phase> phases = EnumSet.range(Phase.COPY, Phase.COMMIT_TO_VISIBLE);

    @Option(names = "--all", description = "Every phase.")
    private boolean all;

    @Option(names = "--size", description = "Each phase's size, in its own unit.")
    private @Nullable Integer size;

    @Option(names = "--scale", description = "Multiplies each phase's size, such as by 0.01.")
    private double scale = 1;

    @Mixin
    private final Tool tool = new Tool();

    public static void main(String[] args) {
        Tool.launch(new Bench(), args);
    }

    @Override
    public void run() {
        List<String> arguments = kind.flavor()
                .pick(
                        List.of(
                                "--innodb-buffer-pool-size=2G",
                                kind == SourceKind.MARIADB
                                        ? "--innodb-log-file-size=1G"
                                        : "--innodb-redo-log-capacity=1G",
                                "--innodb-flush-method=O_DIRECT",
                                "--innodb-doublewrite=ON"),
                        List.of("-cshared_buffers=1GB", "-cmax_wal_size=8GB"));
        tool.withRig(kind, arguments, List.of(), (rig, product) -> {
            Phases measure = new Phases(new Stopwatch(rig, product));
            for (Phase phase : all ? EnumSet.allOf(Phase.class) : EnumSet.copyOf(phases)) {
                int scaled = (int) Math.max(1, Math.round(scale * (size == null ? phase.fullSize : size)));
                ObjectNode line = Stopwatch.figures()
                        .put("source", kind.toString())
                        .put("phase", phase.toString())
                        .put("size", scaled);
                line.setAll(measure.run(phase, scaled));
                System.out.println(line);
            }
        });
    }
}
