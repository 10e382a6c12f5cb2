package io.lockstep.model;

/** What happened to one row. A {@code before} row is full width, and always holds at least the key. */
public sealed interface RowChange {
    record Insert(Row after) implements RowChange {}

    record Update(Row before, Row after) implements RowChange {}

    record Delete(Row before) implements RowChange {}
}
