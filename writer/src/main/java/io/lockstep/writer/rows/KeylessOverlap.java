package io.lockstep.writer.rows;

import static io.lockstep.writer.sql.Sql.quote;

import io.lockstep.writer.client.Step;
import io.lockstep.writer.insert.TargetTable;
import io.lockstep.writer.table.Bookkeeping;
import io.lockstep.writer.type.ReplicaColumn;
import java.util.Collection;
import java.util.List;
import java.util.stream.Stream;

/**
 * A keyless table that keeps rows cannot be emptied for a copy, so the copy adds its rows to the old ones. Then each of
 * its rows retires one old row that is the same, and the old rows that are left are those which the source no longer
 * has. Each step may be repeated.
 *
 * @param copy the version of the copy's rows, and the high half of their ids
 * @param unfilled the columns in which old rows may not have the source's values
 */
public record KeylessOverlap(TargetTable target, long copy, Collection<String> unfilled) {
    /** The rows from before the copy's snapshot. */
    public ReplicaRows.Filter before() {
        return new ReplicaRows.Filter(quote(target.books().version()) + " < " + copy);
    }

    public ReplicaRows.Filter since() {
        return new ReplicaRows.Filter(quote(target.books().version()) + " >= " + copy);
    }

    /** The columns by which an old row can be known. */
    public List<String> filled() {
        return target.schema().names().stream()
                .filter(name -> !unfilled.contains(name))
                .toList();
    }

    /** For a copy that has ended, and that the stream has passed. */
    public List<Step> finish() {
        return retireTwinsOf(copied());
    }

    /** For a copy that was cut short: its rows go. One that the stream has retired meanwhile takes its old twin along. */
    public List<Step> abandon() {
        String retired = copied() + " AND " + quote(target.books().retiredBy()) + " NOT IN (0, " + marker() + ")";
        Step rest =
                retire(" FROM (SELECT " + values() + ReplicaRows.live(target, new ReplicaRows.Filter(copied())) + ")");
        return Stream.concat(retireTwinsOf(retired).stream(), Stream.of(rest)).toList();
    }

    private List<Step> retireTwinsOf(String rows) {
        return Stream.of(target.schema().names(), filled())
                .distinct()
                .map(compared -> retireTwinsOf(rows, compared))
                .toList();
    }

    private Step retireTwinsOf(String rows, List<String> compared) {
        Bookkeeping books = target.books();
        String id = quote(books.rowId());
        String digest = "sipHash128(formatRow('RowBinary', 0" + (compared.isEmpty() ? "" : ", " + quote(compared))
                + ")) AS _lockstep_digest";
        // Without FINAL: a copied row that has been updated since still stands for an old one.
        String owed =
                "SELECT _lockstep_digest, sum(if(" + copied() + ", 1, -1)) AS _lockstep_owed FROM (SELECT DISTINCT "
                        + id + ", " + digest + " FROM " + quote(target.table().name()) + " WHERE if(" + copied() + ", "
                        + rows + ", " + quote(books.retiredBy()) + " = " + marker() + ")) GROUP BY _lockstep_digest";
        String ranked = "SELECT *, row_number() OVER (PARTITION BY _lockstep_digest ORDER BY " + quote(books.version())
                + " DESC, " + id + ") AS _lockstep_rank FROM (SELECT " + values() + ", " + quote(books.version()) + ", "
                + digest + ReplicaRows.live(target, before()) + ")";
        return retire(" FROM (" + ranked + ") AS old ALL INNER JOIN (" + owed
                + ") AS copied USING (_lockstep_digest) WHERE _lockstep_rank <= _lockstep_owed");
    }

    private Step retire(String from) {
        return new Step("INSERT INTO " + quote(target.table().name()) + " ("
                + quote(target.columns().stream().map(ReplicaColumn::name).toList()) + ") SELECT " + values() + ", "
                + marker() + ", " + Long.toUnsignedString(Long.MIN_VALUE | copy) + ", "
                + target.books().flag(true) + from);
    }

    private String values() {
        return quote(target.schema().names()) + ", " + quote(target.books().rowId());
    }

    private String copied() {
        return "bitShiftRight(" + quote(target.books().rowId()) + ", 64) = " + copy;
    }

    /** What retires a row in place of a change. */
    private String marker() {
        return "toUInt128(" + copy + ")";
    }
}
