/** The connection to ClickHouse: its pool, pinned settings and error policy. Start at {@link ClickHouse}. */
package io.lockstep.writer.client;
