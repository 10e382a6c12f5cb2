/** MySQL's table definitions, whose component names are stored as JSON. Start at {@link MySqlTable}. */
package io.lockstep.ddl.schema;
