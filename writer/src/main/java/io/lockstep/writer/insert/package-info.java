/**
 * Encodes rows and inserts them in chunks. Start at {@link ChunkWriter}; {@link TargetTable} encodes a row, and
 * chooses its table's {@link WriteStrategy} once.
 */
package io.lockstep.writer.insert;
