package io.lockstep.writer;

import static io.lockstep.writer.Sql.quote;

import java.util.Collection;
import java.util.List;
import java.util.stream.Stream;

/**
 * A keyless table that keeps rows cannot be emptied for a copy, so the copy adds its rows to the old ones. Then each of its rows retires
 * one old row that is the same, and the old rows that are left are those which the source no longer has.
 *
 * @param copy the version of the copy's rows, and the high half of their ids
 * @param unfilled the columns in which old rows may not have the source's values
 */
public record KeylessOverlap(Target target, long copy, Collection<String> unfilled) {
    /** The rows from before the copy's snapshot. */
    public static ReplicaRows.Filter before(Target target, long copy) {
        return new ReplicaRows.Filter(quote(target.books().version()) + " < " + copy);
    }

    public static ReplicaRows.Filter since(Target target, long copy) {
        return new ReplicaRows.Filter(quote(target.books().version()) + " >= " + copy);
    }

    /** They may be repeated, and do as well for a copy that was cut short. */
    public List<Step> steps() {
        List<String> all = target.shape().names();
        List<String> filled =
                all.stream().filter(name -> !unfilled.contains(name)).toList();
        return Stream.of(all, filled).distinct().map(this::retireTwinsIn).toList();
    }

    private Step retireTwinsIn(List<String> compared) {
        Bookkeeping books = target.books();
        String table = quote(target.table().name());
        String id = quote(books.rowId());
        String digest = "sipHash128(formatRow('RowBinary', 0" + (compared.isEmpty() ? "" : ", " + quote(compared))
                + ")) AS _lockstep_digest";
        String marker = "bitShiftLeft(toUInt128(" + copy + "), 64)";
        String copied = "bitShiftRight(" + id + ", 64) = " + copy;
        // Without FINAL: a copied row that has been updated since still stands for an old one.
        String owed = "SELECT _lockstep_digest, sum(if(" + copied + ", 1, -1)) AS _lockstep_owed FROM (SELECT DISTINCT "
                + id + ", " + digest + " FROM " + table + " WHERE " + copied + " OR " + quote(books.retiredBy()) + " = "
                + marker + ") GROUP BY _lockstep_digest";
        String values = quote(target.shape().names()) + ", " + id;
        String ranked = "SELECT *, row_number() OVER (PARTITION BY _lockstep_digest ORDER BY " + quote(books.version())
                + " DESC, " + id + ") AS _lockstep_rank FROM (SELECT " + values + ", " + quote(books.version()) + ", "
                + digest + ReplicaRows.live(target, before(target, copy)) + ")";
        return new Step("INSERT INTO " + table + " ("
                + quote(target.columns().stream().map(ReplicaColumn::name).toList()) + ") SELECT " + values + ", "
                + marker + ", "
                + Long.toUnsignedString(Long.MIN_VALUE | copy) + ", " + books.flag(true) + " FROM (" + ranked
                + ") AS old INNER JOIN (" + owed
                + ") AS copied USING (_lockstep_digest) WHERE _lockstep_rank <= _lockstep_owed"
                + " SETTINGS join_default_strictness = 'ALL'");
    }
}
