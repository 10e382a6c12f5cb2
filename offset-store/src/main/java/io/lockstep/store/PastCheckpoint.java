package io.lockstep.store;

import io.lockstep.model.Position;

/**
 * Ties versions to a position that was saved, which tells what came after it should the source lose that.
 *
 * @param streamed every row that the stream wrote at or below this version comes from before the position
 * @param read the same for rows that were read from the source between two changes; never above {@code streamed}
 */
public record PastCheckpoint(Position position, long streamed, long read) {}
