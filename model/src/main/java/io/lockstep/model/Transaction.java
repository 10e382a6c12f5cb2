package io.lockstep.model;

import java.time.Instant;

/**
 * A source transaction.
 *
 * @param id the same on every replay, and never another transaction's: a GTID, a file and offset, or a commit LSN
 * @param place what the source needs to tell whether one of its snapshots holds this transaction
 * @param file the log file, or empty where the log has none
 * @param offset where it stands in that file, or its commit LSN
 */
public record Transaction(String id, long place, Instant committed, long serverId, String file, long offset) {}
