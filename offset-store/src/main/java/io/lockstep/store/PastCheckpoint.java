package io.lockstep.store;

import io.lockstep.model.Position;

/**
 * An earlier checkpoint and the versions that came before it. Should the source lose the commits after it, the higher
 * versions are suspect.
 *
 * @param streamed every row that the stream wrote at or below this version comes from before the position
 * @param read the same for rows that were read from the source between two changes; never above {@code streamed}
 */
public record PastCheckpoint(Position position, long streamed, long read) {}
