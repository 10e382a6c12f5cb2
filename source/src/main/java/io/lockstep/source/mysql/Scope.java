package io.lockstep.source.mysql;

import static java.util.stream.Collectors.joining;

import io.lockstep.config.Exclusion;
import io.lockstep.config.TableFilter;
import io.lockstep.ddl.DdlTranslator;
import io.lockstep.ddl.MySqlTable;
import io.lockstep.model.TableId;
import io.lockstep.model.TableShape;
import java.util.Collection;
import java.util.Set;
import java.util.stream.Stream;

/** What is replicated: all that the filter passes, outside MySQL's own databases. */
final class Scope {
    private static final Set<String> SYSTEM =
            Set.of("mysql", "sys", "information_schema", "performance_schema", "mysql_innodb_cluster_metadata");

    private final TableFilter configured;
    private volatile TableFilter filter;

    Scope(TableFilter configured) {
        this.configured = configured;
        this.filter = configured;
    }

    TableFilter configured() {
        return configured;
    }

    TableFilter filter() {
        return filter;
    }

    /** Leaves out these full names, beside what is configured. */
    void exclude(Collection<String> tables, Collection<String> columns) {
        filter = configured.excluding(tables, columns);
    }

    boolean includesDatabase(String database) {
        return !SYSTEM.contains(database) && filter.includesNamespace(database);
    }

    boolean includes(TableId table) {
        return !SYSTEM.contains(table.namespace()) && filter.includes(table);
    }

    boolean includes(TableId table, String column) {
        return filter.includes(table, column);
    }

    /** With no foreign keys. */
    TableShape shape(MySqlTable table) {
        return table.shape(column -> includes(table.id(), column));
    }

    /** Equal for two scopes only if they hold the same tables. */
    String tableRules() {
        return Stream.of(configured.namespaces(), configured.tables())
                .map(rule -> rule.include() + " except "
                        + rule.exclude().stream().map(Exclusion::text).toList())
                .collect(joining("; "));
    }

    DdlTranslator translator() {
        return new DdlTranslator(this::includes, this::includes);
    }
}
