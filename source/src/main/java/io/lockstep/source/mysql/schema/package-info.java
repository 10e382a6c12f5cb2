/**
 * Table definitions at the stream's position, how DDL changes them, and how they are saved in the source state. Start
 * at {@code SchemaHistory}, then {@code MySqlDdlHandler}.
 */
package io.lockstep.source.mysql.schema;
