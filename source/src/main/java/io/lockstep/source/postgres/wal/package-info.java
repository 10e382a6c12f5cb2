/** The replication slot and connection, and the decoding of pgoutput's messages. Start at {@link WalStream}. */
package io.lockstep.source.postgres.wal;
