package io.lockstep.daemon.verify;

import io.lockstep.daemon.cli.ApiClient;
import io.lockstep.engine.verify.Report;
import io.lockstep.engine.verify.Verifier;
import io.lockstep.model.Problem;
import java.io.PrintWriter;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.List;
import java.util.Optional;
import org.jspecify.annotations.Nullable;
import picocli.CommandLine.Command;
import picocli.CommandLine.Option;

@Command(
        name = "verify",
        description = "Compares every value with the source. Exits 0 if equal, 1 if not, and 2 if it could not tell.",
        footer = {
            "  lockstep verify -c lockstep.yml",
            "  lockstep verify -c lockstep.yml -t shop.orders --where 'id > 1000'",
            "  lockstep verify --source-rows a.json --target-rows b.json --key id"
        })
public final class VerifyCommand extends TableCommand {
    @Option(names = "--where", paramLabel = "SQL", description = "Only these rows. Both sides must understand it.")
    private @Nullable String where;

    @Option(names = "--report", paramLabel = "DIR", description = "Writes report.json, report.md and plan.json there.")
    private @Nullable Path folder;

    @Option(names = "--no-values", description = "Shows keys and the names of columns, but no other value.")
    private boolean noValues;

    @Option(
            names = "--source-rows",
            paramLabel = "FILE",
            description = "Compares two files, with no server. Each is a JSON array of objects, or JSON Lines.")
    private @Nullable Path sourceRows;

    @Option(names = "--target-rows", paramLabel = "FILE", description = "The second of those files.")
    private @Nullable Path targetRows;

    @Option(names = "--key", paramLabel = "FIELD", split = ",", description = "The fields that tell their rows apart.")
    private List<String> key = new ArrayList<>();

    @Override
    protected int run(ApiClient client, PrintWriter out) {
        Optional<ReportFolder> reports = Optional.ofNullable(folder).map(ReportFolder::prepare);
        Report report = sourceRows == null && targetRows == null && key.isEmpty()
                ? withBackend(client, backend -> backend.verifier()
                        .verify(new Verifier.VerifyRequest(tables(), where, noValues)))
                : compareFiles();
        out.println(ReportText.of(report));
        reports.ifPresent(written -> out.println("The report is in " + written.write(report) + "."));
        return switch (report.verdict()) {
            case EQUAL -> 0;
            case DIFFERS -> 1;
            case UNDECIDED -> 2;
        };
    }

    private Report compareFiles() {
        if (sourceRows == null || targetRows == null || key.isEmpty()) {
            throw new Problem.Refusal("To compare files, give all of --source-rows, --target-rows and --key.");
        }
        if (where != null || tables().size() > 1) {
            throw new Problem.Refusal("Files are compared whole, as one table: leave out --where and further --table.");
        }
        String name = tables().isEmpty() ? String.valueOf(sourceRows.getFileName()) : tables().get(0);
        return new FileComparison(name, key, !noValues).compare(sourceRows, targetRows);
    }
}
