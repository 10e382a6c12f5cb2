/** The MySQL source. Start at {@link MySqlSource}. */
package io.lockstep.source.mysql;
