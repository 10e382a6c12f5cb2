package io.lockstep.ddl.parse;

import io.lockstep.ddl.schema.MySqlForeignKey;
import io.lockstep.ddl.schema.MySqlPartitioning;
import io.lockstep.ddl.schema.MySqlPartitioning.Partition;
import io.lockstep.model.TableId;
import java.util.List;
import java.util.Optional;
import org.jspecify.annotations.Nullable;

/** One effect of CREATE TABLE or ALTER TABLE. A CREATE is read as clauses that add to an empty table. */
public sealed interface Clause {
    /** Adds a column, or {@code replaces} the one of that name. It may go {@code first}, or {@code after} another. */
    record DefineColumn(
            @Nullable String replaces,
            ColumnDefinition definition,
            boolean first,
            @Nullable String after) implements Clause {}

    record RenameColumn(String from, String to) implements Clause {}

    record DropColumn(String name) implements Clause {}

    /** ALTER COLUMN, which sets or drops a default. */
    record ChangeDefault(String name) implements Clause {}

    record SetVisibility(String name, boolean invisible) implements Clause {}

    /** An {@code implicit} index is there only for a foreign key. */
    record AddIndex(@Nullable String name, boolean unique, List<String> columns, boolean implicit) implements Clause {}

    record RenameIndex(String from, String to) implements Clause {}

    record DropIndex(String name) implements Clause {}

    /** The key's name is empty if MySQL chooses it. */
    record AddForeignKey(MySqlForeignKey key) implements Clause {}

    record DropForeignKey(String name) implements Clause {}

    /** Drops a foreign key, a unique key or a check, whichever has the name. */
    record DropConstraint(String name) implements Clause {}

    record DefaultCharset(CharsetSpec charset) implements Clause {}

    record ConvertCharset(CharsetSpec charset) implements Clause {}

    record SetEngine(String name) implements Clause {}

    record RenameTable(TableId to) implements Clause {}

    /** Rows arrive or leave without row events. */
    record ReplaceRows(String how) implements Clause {}

    /** DISCARD TABLESPACE, or TRUNCATE PARTITION ALL. */
    record RemoveRows() implements Clause {}

    /** Only the catalog can tell what this does, as with the query of a CREATE TABLE that was logged as a statement. */
    record NeedsCatalog(String why) implements Clause {}

    /** MariaDB's IF EXISTS on a clause that changes or drops, or IF NOT EXISTS on one that adds. */
    record Conditional(Clause clause) implements Clause {}

    /** MariaDB's system versioning. See {@link io.lockstep.ddl.schema.MySqlTable#rowEnd}. */
    record SetVersioning(@Nullable String rowEnd) implements Clause {}

    /** MariaDB makes another table out of a partition, or a partition out of it. */
    record ConvertTable(TableId other) implements Clause {}

    record Repartition(@Nullable MySqlPartitioning partitioning) implements Clause {}

    /** ADD PARTITION where {@code names} is empty, else REORGANIZE PARTITION. */
    record Reorganize(List<String> names, List<Partition> into) implements Clause {}

    record EmptyPartitions(List<String> names, boolean drop) implements Clause {}

    record Exchange(TableId other, boolean validated) implements Clause {}

    static List<Clause> conditional(boolean conditional, List<Clause> clauses) {
        return conditional ? clauses.stream().<Clause>map(Conditional::new).toList() : clauses;
    }

    static <T extends Clause> List<T> all(List<Clause> clauses, Class<T> kind) {
        return clauses.stream().filter(kind::isInstance).map(kind::cast).toList();
    }

    /** Of an option that is given twice, the last counts. */
    static <T extends Clause> Optional<T> last(List<Clause> clauses, Class<T> kind) {
        return all(clauses, kind).stream().reduce((earlier, later) -> later);
    }
}
