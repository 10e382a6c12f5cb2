/** The source's query history in ClickHouse, apart from replication. Start at {@code Telemetry}. */
package io.lockstep.telemetry;
