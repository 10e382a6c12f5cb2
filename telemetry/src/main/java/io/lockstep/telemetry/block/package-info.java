/** Arrow IPC streams: what one holds, and how to write one. Start at {@code ArrowBlock}. */
package io.lockstep.telemetry.block;
