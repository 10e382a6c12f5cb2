package io.lockstep.model;

/** A replicated column of a source table. */
public record Column(String name, ColumnType type, boolean nullable) {}
