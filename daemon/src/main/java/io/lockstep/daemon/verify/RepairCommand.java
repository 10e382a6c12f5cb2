package io.lockstep.daemon.verify;

import io.lockstep.daemon.cli.ApiClient;
import io.lockstep.daemon.cli.TextTable;
import io.lockstep.engine.verify.RepairPlan;
import io.lockstep.engine.verify.Verifier;
import io.lockstep.engine.verify.Verifier.RepairResult;
import java.io.PrintWriter;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.List;
import org.jspecify.annotations.Nullable;
import picocli.CommandLine.Command;
import picocli.CommandLine.Option;

@Command(
        name = "repair",
        description = "Verifies, and copies the rows that differ from the source again. Exits 1 if some are left.",
        footer = {"  lockstep repair -c lockstep.yml --dry-run", "  lockstep repair -c lockstep.yml -t shop.orders"})
public final class RepairCommand extends TableCommand {
    @Option(
            names = "--plan",
            paramLabel = "FILE",
            description = "Repairs what 'verify --report' found, in place of verifying.")
    private @Nullable Path planFile;

    @Option(names = "--max-actions", paramLabel = "N", description = "Repairs at most N rows.")
    private @Nullable Long maxActions;

    @Option(names = "--dry-run", description = "Only says what it would repair.")
    private boolean dryRun;

    @Override
    protected int run(ApiClient client, PrintWriter out) {
        RepairPlan plan = planFile == null ? null : ReportFolder.readPlan(planFile);
        Verifier.RepairRequest request = new Verifier.RepairRequest(tables(), plan, maxActions, dryRun);
        List<RepairResult.TableRepair> tables = withBackend(
                        client, backend -> backend.verifier().repair(request))
                .tables();
        tables.forEach(table -> out.println(TextTable.plain(table.name() + ": " + String.join("; ", outcome(table)))));
        if (tables.isEmpty()) {
            out.println("There is nothing to repair.");
        }
        if (tables.stream().anyMatch(table -> table.trouble() != null)) {
            return 2;
        }
        boolean undone = tables.stream()
                .anyMatch(table -> table.left() > 0 || !table.unmendable().isEmpty());
        return undone ? 1 : 0;
    }

    private List<String> outcome(RepairResult.TableRepair table) {
        List<String> parts = new ArrayList<>();
        if (table.mended() > 0) {
            parts.add((dryRun ? "would repair " : "repaired ")
                    + TextTable.count(table.mended(), "row")
                    + (table.copied() ? " by copying the table" : ""));
        }
        if (table.left() > 0) {
            parts.add("--max-actions leaves " + TextTable.count(table.left(), "row") + " undone");
        }
        if (table.undecided() > 0) {
            parts.add(TextTable.count(table.undecided(), "row") + " kept changing and could not be compared");
        }
        parts.addAll(table.unmendable());
        if (table.trouble() != null) {
            parts.add(table.trouble());
        }
        return parts;
    }
}
