/**
 * ClickHouse's SQL as text: quoting, and the tokenizer for what the server prints. Start at {@link Sql}.
 * It uses no other package of the writer.
 */
package io.lockstep.writer.sql;
