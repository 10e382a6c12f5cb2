/**
 * Column types and their values in RowBinary. A new column type goes here: {@link TypeMapping} gives a source type its
 * ClickHouse type, {@link ReplicaType} parses that, {@link ValueEncoders} writes its values, {@link ValueDecoder} reads
 * them back for verification, and {@link DefaultValues} renders one as a DEFAULT.
 */
package io.lockstep.writer.type;
