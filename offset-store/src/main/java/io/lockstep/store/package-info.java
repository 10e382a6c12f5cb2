/** Lockstep's state in ClickHouse, and the records that are saved in it as JSON. Start at {@code OffsetStore}. */
package io.lockstep.store;
