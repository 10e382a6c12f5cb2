package io.lockstep.testkit.oracle;

import java.util.List;

/**
 * A table as the source's catalog has it.
 *
 * @param from what to select from on the source
 * @param replica the database and name that it should have in ClickHouse
 */
record SourceTable(String from, List<String> replica, List<Field> fields) {
    /** {@code asHex} is source SQL for the value's text: {@code x} and hex digits, or {@code N} for NULL. */
    record Field(String name, String asHex, CanonicalValue meaning, boolean isInstant) {}
}
