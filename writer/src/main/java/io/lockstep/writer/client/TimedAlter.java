package io.lockstep.writer.client;

import io.lockstep.model.Problem;
import io.lockstep.model.TableId;
import io.lockstep.writer.sql.SqlTokens;
import io.lockstep.writer.sql.StatementHead;
import java.time.Duration;
import java.util.List;

/**
 * Runs steps without waiting long for an ALTER. Once ClickHouse has changed a table's definition, the table takes rows,
 * and the mutation may go on in the background.
 */
public record TimedAlter(ClickHouse clickHouse, Duration limit) {
    /** Throws a halt if an ALTER cannot begin. */
    public void run(Step step) {
        StatementHead head = StatementHead.of(step.sql()).orElse(null);
        if (head == null || !head.verb().equals("ALTER") || !step.done().isEmpty()) {
            step.run(clickHouse);
            return;
        }
        TableId table = head.tables().get(0);
        // A comment waits for no mutation, and the claim of thousands of tables would spend minutes on asking.
        SqlTokens actions = SqlTokens.of(head.rest());
        boolean comment =
                actions.has(0, "COMMENT", "COLUMN") && actions.split(",").size() == 1;
        List<String> earlier = comment ? List.of() : unfinishedMutations(table);
        if (!earlier.isEmpty()) {
            throw new Problem.Halt(
                    "An ALTER of ClickHouse's " + table + " must wait for the mutation " + earlier.get(0)
                            + ". If that makes no progress, see system.mutations for the cause, and whether merges are stopped.");
        }
        try {
            clickHouse.execute(step.sql(), limit);
        } catch (Problem.Outage outage) {
            if (!ClickHouseErrors.isTimeout(outage)) {
                throw outage;
            } else if (unfinishedMutations(table).isEmpty()) {
                throw new Problem.Halt(
                        "ClickHouse did not finish " + step.sql() + " within " + limit.toSeconds()
                                + " seconds. End what it waits for: see system.mutations and system.processes.",
                        outage);
            }
        }
    }

    private List<String> unfinishedMutations(TableId table) {
        try {
            return LocalTable.of(clickHouse, table).stream()
                    .flatMap(local -> local
                            .server()
                            .column("SELECT command FROM system.mutations WHERE " + local.condition()
                                    + " AND NOT is_done AND match(command, '^[(]?(DROP|MODIFY|RENAME) COLUMN')")
                            .stream())
                    .toList();
        } catch (Problem.Refusal notGranted) {
            return List.of();
        }
    }
}
