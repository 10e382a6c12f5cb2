/** The ClickHouse side of Lockstep. Rows flow through {@code insert}, and schema changes through {@code plan}. */
package io.lockstep.writer;
