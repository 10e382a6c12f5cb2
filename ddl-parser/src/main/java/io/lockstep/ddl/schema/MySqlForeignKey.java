package io.lockstep.ddl.schema;

import io.lockstep.model.TableId;
import java.util.List;
import java.util.Locale;

/** A foreign key, with its actions as {@code information_schema.REFERENTIAL_CONSTRAINTS} lists them. */
public record MySqlForeignKey(
        String name,
        List<String> columns,
        TableId parent,
        List<String> parentColumns,
        ReferentialAction onDelete,
        ReferentialAction onUpdate) {
    public MySqlForeignKey {
        columns = List.copyOf(columns);
        parentColumns = List.copyOf(parentColumns);
    }

    /** What a change to the parent does to its children. */
    public enum ReferentialAction {
        NO_ACTION,
        RESTRICT,
        CASCADE,
        SET_NULL,
        SET_DEFAULT;

        /** From text such as {@code SET NULL}. */
        public static ReferentialAction of(String text) {
            return valueOf(text.toUpperCase(Locale.ROOT).replace(' ', '_'));
        }

        public boolean changesChildren() {
            return this == CASCADE || this == SET_NULL || this == SET_DEFAULT;
        }
    }

    /** Whether a delete or an update of the parent changes its children. */
    public boolean cascades() {
        return onDelete.changesChildren() || onUpdate.changesChildren();
    }

    public MySqlForeignKey withChild(String newName, List<String> newColumns) {
        return new MySqlForeignKey(newName, newColumns, parent, parentColumns, onDelete, onUpdate);
    }

    public MySqlForeignKey withParent(TableId newParent, List<String> newParentColumns) {
        return new MySqlForeignKey(name, columns, newParent, newParentColumns, onDelete, onUpdate);
    }
}
