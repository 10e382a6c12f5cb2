package io.lockstep.daemon.verify;

import static java.nio.charset.StandardCharsets.UTF_8;

import io.lockstep.daemon.api.ApiRoutes;
import io.lockstep.daemon.api.StatusReport;
import io.lockstep.daemon.cli.ApiClient;
import io.lockstep.daemon.http.Json;
import io.lockstep.daemon.service.VerifyBackend;
import io.lockstep.engine.verify.RepairPlan;
import io.lockstep.engine.verify.Report;
import io.lockstep.engine.verify.Verifier;
import java.util.ArrayList;
import java.util.List;
import org.jspecify.annotations.Nullable;

/** Verifies, repairs and resyncs through the API of a running daemon. */
record RemoteBackend(ApiClient client) implements VerifyBackend, Verifier {
    /** A request's body may hold 1 MiB, so a larger plan is sent in parts. */
    private static final int MAX_PLAN_BYTES = 900 << 10;

    @Override
    public Verifier verifier() {
        return this;
    }

    @Override
    public Report verify(VerifyRequest request) {
        return client.post("/api/verify", request, Report.class);
    }

    @Override
    public RepairResult repair(RepairRequest request) {
        RepairPlan plan = request.plan();
        if (plan == null || !needsSplitting(plan)) {
            return client.post("/api/repair", request, RepairResult.class);
        }
        List<RepairResult.TableRepair> done = new ArrayList<>();
        for (RepairPlan half : halves(plan.tables())) {
            Long limit = request.maxActions();
            long spent =
                    done.stream().mapToLong(RepairResult.TableRepair::mended).sum();
            RepairRequest part =
                    new RepairRequest(request.tables(), half, limit == null ? null : limit - spent, request.dryRun());
            done.addAll(repair(part).tables());
        }
        return new RepairResult(done);
    }

    @Override
    public Progress progress() {
        return client.get("/api/verify", Progress.class);
    }

    @Override
    public void resync(List<String> tables, @Nullable String where) {
        client.post("/api/resync", new ApiRoutes.ResyncBody(tables, where), StatusReport.class);
    }

    @Override
    public void close() {}

    private static boolean needsSplitting(RepairPlan plan) {
        return Json.write(plan).getBytes(UTF_8).length > MAX_PLAN_BYTES
                && (plan.tables().size() > 1 || !plan.tables().get(0).actions().isEmpty());
    }

    private static List<RepairPlan> halves(List<RepairPlan.TablePlan> tables) {
        if (tables.size() > 1) {
            return split(tables).stream().map(RepairPlan::new).toList();
        }
        RepairPlan.TablePlan table = tables.get(0);
        if (table.actions().size() < 2) {
            // A key too large for any request is repaired by copying the whole table.
            return List.of(part(table, List.of(), table.differences()));
        }
        List<List<RepairPlan.Action>> actions = split(table.actions());
        return List.of(part(table, actions.get(0), 0), part(table, actions.get(1), table.unlisted()));
    }

    private static RepairPlan part(RepairPlan.TablePlan table, List<RepairPlan.Action> actions, long unlisted) {
        return new RepairPlan(List.of(new RepairPlan.TablePlan(table.name(), table.key(), actions, unlisted)));
    }

    private static <T> List<List<T>> split(List<T> items) {
        int middle = items.size() / 2;
        return List.of(items.subList(0, middle), items.subList(middle, items.size()));
    }
}
