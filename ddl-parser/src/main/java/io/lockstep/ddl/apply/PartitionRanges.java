package io.lockstep.ddl.apply;

import io.lockstep.ddl.lex.DdlLiterals;
import io.lockstep.ddl.lex.Token;
import io.lockstep.ddl.lex.TokenCursor;
import io.lockstep.ddl.schema.MySqlColumn;
import io.lockstep.ddl.schema.MySqlPartitioning;
import io.lockstep.ddl.schema.MySqlPartitioning.Partition;
import io.lockstep.ddl.schema.MySqlTable;
import io.lockstep.model.SchemaChange;
import io.lockstep.model.TableId;
import java.math.BigInteger;
import java.time.LocalDate;
import java.time.LocalDateTime;
import java.time.ZoneOffset;
import java.time.temporal.ChronoField;
import java.util.ArrayList;
import java.util.List;
import java.util.Locale;
import java.util.Optional;
import java.util.concurrent.TimeUnit;
import java.util.function.Predicate;

/** Expresses the rows of partitions as ranges of one column, where the partitioning function is monotonic. */
record PartitionRanges(TableId table, MySqlPartitioning partitioning, MySqlColumn column, String function) {
    /** TO_DAYS('1970-01-01'). */
    private static final long EPOCH_DAYS = 719_528;

    /** Beyond this many, one backfill is cheaper than a sweep for each. */
    private static final int MAX_RANGES = 64;

    static Optional<PartitionRanges> of(MySqlTable table, Predicate<String> replicated) {
        MySqlPartitioning partitioning = table.partitioning();
        if (partitioning == null) {
            return Optional.empty();
        }
        List<Token> expression = TokenCursor.over(partitioning.expression()).rest();
        boolean call = expression.size() == 2 && expression.get(1).isGroup();
        String function = call ? expression.get(0).text().toUpperCase(Locale.ROOT) : "";
        return DdlLiterals.only(
                        call ? expression.get(1).inner() : expression, Token.TokenType.WORD, Token.TokenType.NAME)
                .flatMap(name -> table.column(name.text()))
                .filter(column -> replicated.test(column.name()))
                .map(column -> new PartitionRanges(table.id(), partitioning, column, function));
    }

    /** Empty unless the ranges are exactly the rows of these partitions. */
    Optional<List<SchemaChange>> deletions(List<String> names) {
        List<Optional<SchemaChange>> ranges = new ArrayList<>();
        for (String name : names) {
            int index = partitioning.indexOf(name);
            if (index >= 0 && partitioning.method().startsWith("RANGE")) {
                ranges.add(range(index));
            } else if (index >= 0 && partitioning.method().startsWith("LIST") && !hasDefault()) {
                partitioning.partitions().get(index).values().forEach(value -> ranges.add(listed(value)));
            } else {
                return Optional.empty();
            }
        }
        return ranges.size() <= MAX_RANGES && ranges.stream().allMatch(Optional::isPresent)
                ? Optional.of(ranges.stream().map(Optional::orElseThrow).toList())
                : Optional.empty();
    }

    /** MariaDB leaves rows in its DEFAULT partition when a partition that lists their values is added. */
    private boolean hasDefault() {
        return partitioning.partitions().stream()
                .anyMatch(partition -> partition.description().isEmpty());
    }

    private Optional<SchemaChange> range(int index) {
        List<Partition> partitions = partitioning.partitions();
        boolean first = index == 0;
        boolean last = partitions.get(index).description().equalsIgnoreCase("MAXVALUE");
        Optional<Long> from = first ? Optional.empty() : bound(partitions.get(index - 1));
        Optional<Long> until = last ? Optional.empty() : bound(partitions.get(index));
        if ((!first && from.isEmpty()) || (!last && until.isEmpty())) {
            return Optional.empty();
        }
        return Optional.of(
                first && last
                        ? new SchemaChange.Truncate(table)
                        : new SchemaChange.DeleteRange(table, column.name(), from.orElse(null), until.orElse(null)));
    }

    private Optional<SchemaChange> listed(List<Token> value) {
        return number(value).flatMap(number -> least(number).flatMap(from -> least(number.add(BigInteger.ONE))
                .map(until -> new SchemaChange.DeleteRange(table, column.name(), from, until))));
    }

    private Optional<Long> bound(Partition partition) {
        List<Token> value = partition.values().get(0);
        return function.isEmpty() && !IntegerRange.isInteger(column)
                ? DdlLiterals.dateTime(value)
                        .filter(dateTime -> dateTime.get(ChronoField.NANO_OF_SECOND) == 0)
                        .flatMap(this::valueAt)
                : number(value).flatMap(this::least);
    }

    private static Optional<BigInteger> number(List<Token> value) {
        if (value.size() == 2 && value.get(0).is("TO_DAYS")) {
            return DdlLiterals.dateTime(value.get(1).inner())
                    .map(dateTime -> BigInteger.valueOf(dateTime.toLocalDate().toEpochDay() + EPOCH_DAYS));
        }
        return DdlLiterals.integer(value);
    }

    /** The least value of the column for which the function reaches {@code number}. */
    private Optional<Long> least(BigInteger number) {
        if (function.isEmpty()) {
            return Optional.of(number)
                    .filter(value -> IntegerRange.isInteger(column)
                            && IntegerRange.of(column).holds(value))
                    .map(BigInteger::longValue);
        }
        if (number.signum() <= 0 || number.bitLength() >= Integer.SIZE) {
            return Optional.empty();
        }
        int value = number.intValue();
        return switch (function) {
            case "YEAR" -> valueAt(LocalDate.of(Math.min(value, 10_000), 1, 1).atStartOfDay());
            case "TO_DAYS" -> valueAt(LocalDate.ofEpochDay(value - EPOCH_DAYS).atStartOfDay());
            case "UNIX_TIMESTAMP" ->
                Optional.of(TimeUnit.SECONDS.toMicros(value))
                        .filter(micros -> column.dataType().equals("timestamp"));
            default -> Optional.empty();
        };
    }

    /** Only in the years that every ClickHouse type of date holds. */
    private Optional<Long> valueAt(LocalDateTime dateTime) {
        if (dateTime.getYear() <= 1900 || dateTime.getYear() > 2299) {
            return Optional.empty();
        }
        return switch (column.dataType()) {
            case "date" -> Optional.of(dateTime.toLocalDate().toEpochDay());
            case "datetime" -> Optional.of(DdlLiterals.micros(dateTime, ZoneOffset.UTC));
            default -> Optional.empty();
        };
    }
}
