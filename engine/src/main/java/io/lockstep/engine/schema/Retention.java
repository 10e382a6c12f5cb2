package io.lockstep.engine.schema;

import static java.util.Objects.requireNonNull;

import io.lockstep.config.Policies;
import io.lockstep.config.Settings;
import io.lockstep.engine.clock.VersionSequencer;
import io.lockstep.engine.table.CapturedTable;
import io.lockstep.engine.table.Replica;
import io.lockstep.model.TableSchema;
import io.lockstep.store.TableState;
import io.lockstep.writer.client.Step;
import io.lockstep.writer.insert.TargetTable;
import io.lockstep.writer.plan.MaterializedViews;
import io.lockstep.writer.rows.ReplicaRows;
import io.lockstep.writer.table.ReplicaTable;
import java.time.Instant;
import java.util.ArrayList;
import java.util.List;
import java.util.Optional;

/** What becomes of old rows and tables when the source removes them: the strategy that history mode replaces. */
public sealed interface Retention {
    static Retention of(Settings settings, Replica replica, Inheritance inheritance, VersionSequencer versions) {
        Policies policies = settings.policies();
        return settings.history() == null
                ? new CurrentRows(policies.keepsRows(), policies.ignoreDropAndTruncate(), replica, inheritance)
                : new RowHistory(policies, replica, versions);
    }

    /** Whether the replica has rows that exist nowhere else, which a rebuilt table must take over. */
    boolean keepsRows();

    /** Whether a replica table stays when the source drops its table. */
    boolean keepsTables();

    /** The steps that leave the table's destination without current rows, as of {@code at}. */
    List<Step> empty(CapturedTable table, Instant at);

    /** The steps for the source's TRUNCATE. */
    default List<Step> truncate(CapturedTable table, Instant at) {
        return empty(table, at);
    }

    /** The steps for the source's DROP of a table whose destination is {@code actual}. */
    List<Step> drop(CapturedTable table, ReplicaTable actual, Instant at);

    /** The steps that give kept rows to the table that takes their table's place, as in an online migration. */
    List<Step> handOver(ReplicaTable old, TableSchema heirSchema, ReplicaTable heir);

    /** The step that shows materialized views the changes that only a shadow table had, right after its exchange. */
    Optional<Step> catchUpViews(CapturedTable table, ReplicaTable live, ReplicaTable shadow);

    /** The replica has the source's current rows, and deleted ones only where the policies keep them. */
    record CurrentRows(boolean keepsRows, boolean keepsTables, Replica replica, Inheritance inheritance)
            implements Retention {

        @Override
        public List<Step> empty(CapturedTable table, Instant at) {
            table.markEmptied();
            return List.of(replica.ddl().truncate(table.destination()));
        }

        @Override
        public List<Step> truncate(CapturedTable table, Instant at) {
            List<Step> steps = new ArrayList<>(empty(table, at));
            if (table.shadow() != null) {
                steps.add(replica.ddl().truncate(table.replica()));
            }
            return steps;
        }

        @Override
        public List<Step> drop(CapturedTable table, ReplicaTable actual, Instant at) {
            List<Step> steps = new ArrayList<>();
            if (!keepsTables) {
                if (!table.suspended()) {
                    inheritance.remember(table, actual);
                }
                steps.addAll(replica.trash().trash(table.replica(), table.replica()));
            }
            if (table.shadow() != null) {
                steps.add(replica.ddl().drop(table.destination()));
            }
            return steps;
        }

        @Override
        public List<Step> handOver(ReplicaTable old, TableSchema heirSchema, ReplicaTable heir) {
            return keepsRows ? inheritance.keptRows(old, heirSchema, heir) : List.of();
        }

        @Override
        public Optional<Step> catchUpViews(CapturedTable table, ReplicaTable live, ReplicaTable shadow) {
            TableState.Rebuild rebuild = table.live().state();
            if (!rebuild.missed() && !rebuild.incomplete()) {
                return Optional.empty();
            }
            MaterializedViews.Exchange exchange =
                    new MaterializedViews.Exchange(table.schema(), live, shadow, rebuild.copies());
            return new MaterializedViews(replica.catalog(), VersionSequencer.PERIOD)
                    .catchUp(exchange, rebuild.incomplete(), rebuild.converted());
        }
    }

    /** History mode: a row is ended and never removed, and a table outlives its source with no current rows. */
    record RowHistory(Policies policies, Replica replica, VersionSequencer versions) implements Retention {
        @Override
        public boolean keepsRows() {
            return true;
        }

        @Override
        public boolean keepsTables() {
            return true;
        }

        @Override
        public List<Step> empty(CapturedTable table, Instant at) {
            table.markEmptied();
            TargetTable target =
                    new TargetTable(table.schema(), requireNonNull(table.actual()), replica.dialect(), null);
            return replica.rows().sweepSteps(target, ReplicaRows.Filter.ALL, versions.next(), at);
        }

        @Override
        public List<Step> drop(CapturedTable table, ReplicaTable actual, Instant at) {
            List<Step> steps = new ArrayList<>(policies.ignoreDropAndTruncate() ? List.of() : empty(table, at));
            if (table.shadow() != null) {
                steps.addAll(replica.trash().trash(table.replica(), table.replica()));
                steps.add(replica.ddl().rename(table.destination(), table.replica()));
            }
            return steps;
        }

        @Override
        public List<Step> handOver(ReplicaTable old, TableSchema heirSchema, ReplicaTable heir) {
            return List.of();
        }

        /** None: a history table holds several rows at one version, and the last one written wins. */
        @Override
        public Optional<Step> catchUpViews(CapturedTable table, ReplicaTable live, ReplicaTable shadow) {
            return Optional.empty();
        }
    }
}
