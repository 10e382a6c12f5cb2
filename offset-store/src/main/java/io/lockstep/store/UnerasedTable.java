package io.lockstep.store;

import io.lockstep.model.TableId;
import java.util.List;

/**
 * A table with rows or values that the configuration has come to hide, and that the trash may still hold.
 *
 * @param replica its name in ClickHouse at that time
 * @param rows whether a filter hides whole rows
 * @param columns those whose values are hidden
 * @param until the last version of the audit table's entries under that name which are this table's
 */
public record UnerasedTable(TableId source, TableId replica, boolean rows, List<String> columns, long until) {}
