/** ClickHouse's SQL as text: quoting, and the tokenizer for what the server prints. Start at {@link Sql}. */
package io.lockstep.writer.sql;
