/**
 * The connection to ClickHouse: its pool, pinned settings and error policy, and the guard against late inserts.
 * Start at {@link ClickHouse}.
 */
package io.lockstep.writer.client;
