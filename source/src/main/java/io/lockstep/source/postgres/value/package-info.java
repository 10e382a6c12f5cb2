/** PostgreSQL's types, and the parsing and formatting of their text form. Start at {@link PostgresType}. */
package io.lockstep.source.postgres.value;
