/** Telemetry's tables in ClickHouse, and the inserts into them. Start at {@code TelemetryStore}. */
package io.lockstep.telemetry.store;
