/** Table definitions at the stream's position, and how DDL changes them. Start at {@link SchemaHistory}. */
package io.lockstep.source.mysql.schema;
