/** Encodes rows and inserts them in chunks. Start at {@link ChunkWriter}. */
package io.lockstep.writer.insert;
