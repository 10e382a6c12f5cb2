package io.lockstep.engine.verify;

import static java.util.Objects.requireNonNullElse;
import static java.util.stream.Collectors.toMap;

import io.lockstep.engine.VerifySession;
import io.lockstep.engine.verify.Verifier.RepairResult;
import io.lockstep.model.Column;
import io.lockstep.model.Problem;
import io.lockstep.model.Row;
import io.lockstep.model.TableId;
import io.lockstep.model.TableSchema;
import io.lockstep.model.ValueText;
import io.lockstep.store.BackfillRequest;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import java.util.concurrent.CancellationException;

/**
 * One repair. Differing keys are backfilled from the source's current rows, at a version that every later
 * change outranks. They are compared again afterwards.
 */
final class RepairRun {
    private final VerifySession session;
    private final VerifyRun verification;
    private final Verifier.RepairRequest request;
    private long actionsLeft;

    RepairRun(VerifySession session, VerifyRun verification, Verifier.RepairRequest request) {
        this.session = session;
        this.verification = verification;
        this.request = request;
        this.actionsLeft = requireNonNullElse(request.maxActions(), Long.MAX_VALUE);
        if (actionsLeft < 0) {
            throw new Problem.Refusal("The bound on actions is " + actionsLeft + ". Give 0 or more.");
        }
    }

    RepairResult run() {
        RepairPlan plan = request.plan();
        List<RepairResult.TableRepair> tables = plan == null ? repairFound(verification.run()) : repairPlanned(plan);
        return new RepairResult(tables.stream()
                .filter(table -> table.mended() + table.left() + table.undecided() > 0
                        || !table.unmendable().isEmpty()
                        || table.trouble() != null)
                .toList());
    }

    private List<RepairResult.TableRepair> repairPlanned(RepairPlan plan) {
        List<TableId> wanted = session.tables(request.tables());
        // All names are resolved first, so that a refused plan changes nothing.
        List<TableId> ids = plan.tables().stream().map(this::resolve).toList();
        List<RepairResult.TableRepair> tables = new ArrayList<>();
        for (int i = 0; i < ids.size(); i++) {
            if (wanted.contains(ids.get(i))) {
                RepairResult.TableRepair done = repair(ids.get(i), plan.tables().get(i));
                if (done.mended() > 0 && !request.dryRun()) {
                    session.recordRepair(ids.get(i), done.mended());
                }
                tables.add(done);
            }
        }
        return tables;
    }

    private List<RepairResult.TableRepair> repairFound(Report report) {
        Map<String, RepairPlan.TablePlan> plans =
                report.plan().tables().stream().collect(toMap(RepairPlan.TablePlan::name, table -> table));
        List<RepairResult.TableRepair> tables = new ArrayList<>();
        for (Report.TableReport found : report.tables()) {
            RepairPlan.TablePlan plan = plans.get(found.name());
            RepairResult.TableRepair done =
                    new RepairResult.TableRepair(found.name(), 0, false, 0, 0, List.of(), found.trouble());
            if (plan != null && found.trouble() == null) {
                TableId id = resolve(plan);
                done = repair(id, plan);
                if (done.trouble() == null && !request.dryRun()) {
                    session.recordResult(id, VerifyRun.summary(found, done.mended()));
                    session.save();
                }
            }
            List<String> unmendable = new ArrayList<>(done.unmendable());
            found.shape().stream().filter(flaw -> !flaw.corrected()).forEach(flaw -> unmendable.add(flaw.text()));
            tables.add(new RepairResult.TableRepair(
                    done.name(),
                    done.mended(),
                    done.copied(),
                    done.left(),
                    found.undecided(),
                    unmendable,
                    done.trouble()));
        }
        return tables;
    }

    private TableId resolve(RepairPlan.TablePlan plan) {
        return session.tables(List.of(plan.name())).get(0);
    }

    private RepairResult.TableRepair repair(TableId id, RepairPlan.TablePlan plan) {
        boolean whole = plan.unlisted() > 0 && plan.differences() <= actionsLeft;
        long taken = whole
                ? plan.differences()
                : Math.min(actionsLeft, plan.actions().size());
        actionsLeft -= taken;
        long left = plan.differences() - taken;
        try {
            long remaining = 0;
            if (whole && !request.dryRun()) {
                session.backfill(id, new BackfillRequest.Whole());
            } else if (!whole && taken > 0) {
                remaining = repairKeys(id, plan, (int) taken);
            }
            List<String> unmendable = remaining == 0
                    ? List.of()
                    : List.of(remaining + " of the rows differ again after they were copied. Look for a TTL or"
                            + " another writer on the table in ClickHouse");
            return new RepairResult.TableRepair(id.toString(), taken - remaining, whole, left, 0, unmendable, null);
        } catch (Problem | CancellationException failure) {
            return new RepairResult.TableRepair(id.toString(), 0, false, left, 0, List.of(), VerifyRun.reason(failure));
        }
    }

    /** Gives how many of them still differ. */
    private long repairKeys(TableId id, RepairPlan.TablePlan plan, int count) {
        TableSchema schema = session.open(id).schema();
        if (schema.keyless() || !schema.key().equals(plan.key())) {
            throw new Problem.Refusal("The plan goes by the key " + plan.key() + ", but that of " + id + " is "
                    + schema.key() + ". Verify again for a new plan.");
        }
        List<Column> columns = schema.columns(schema.key());
        List<Row> keys = plan.actions().stream()
                .limit(count)
                .map(action -> ReportValues.key(columns, action.key()))
                .toList();
        if (request.dryRun()) {
            return 0;
        }
        session.backfill(
                id,
                new BackfillRequest.Matching(
                        schema.key(),
                        keys.stream().map(key -> ValueText.save(columns, key)).toList()));
        Report.TableReport after = verification
                .compare(id, (comparison, findings) -> {
                    TableSchema now = comparison.table().schema();
                    // Another key has made the table a whole copy.
                    if (now.columns(now.key()).equals(columns)) {
                        comparison.ofKeys(keys, findings);
                    }
                })
                .table();
        if (after.trouble() != null) {
            throw new Problem.Refusal("The rows were copied, but could not be compared again. " + after.trouble());
        }
        return after.differingRows();
    }
}
