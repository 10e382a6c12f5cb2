package io.lockstep.daemon.verify;

import com.fasterxml.jackson.databind.JsonNode;
import com.fasterxml.jackson.databind.node.ObjectNode;
import io.lockstep.engine.verify.Report;
import io.lockstep.engine.verify.ReportValues;
import io.lockstep.engine.verify.TableReportBuilder;
import java.math.BigDecimal;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.LinkedHashMap;
import java.util.LinkedHashSet;
import java.util.List;
import java.util.Map;
import java.util.Set;
import org.jspecify.annotations.Nullable;

/**
 * Compares two files of rows, in memory. Numbers compare by value, and objects whatever the order of their fields. The
 * target may be a replica's export with bookkeeping columns: the highest version of a key counts, and may be a
 * tombstone.
 */
final class FileComparison {
    private static final List<String> VERSIONS = List.of("__version", "_version");
    private static final List<String> DELETE_FLAGS = List.of("_is_deleted", "is_deleted");
    private static final List<String> SIGNS = List.of("_sign");

    private final TableReportBuilder builder;
    private final List<String> key;
    private final boolean showsValues;
    private final Set<String> sourceFields = new LinkedHashSet<>();
    private final Set<String> targetFields = new LinkedHashSet<>();
    private final Map<List<String>, FileRow> sources = new LinkedHashMap<>();
    private final Map<List<String>, FileRow> targets = new LinkedHashMap<>();

    /** {@code duplicates} counts the other rows with its key, where no version orders them. */
    private record FileRow(ObjectNode row, int line, BigDecimal version, boolean deleted, int duplicates) {}

    FileComparison(String name, List<String> key, boolean showsValues) {
        this.builder = new TableReportBuilder(name, key, new TableReportBuilder.MemoryBudget());
        this.key = key;
        this.showsValues = showsValues;
    }

    Report compare(Path source, Path target) {
        JsonFile.read(source, (row, line) -> addSource(source, row, line));
        JsonFile.read(target, (row, line) -> addTarget(target, row, line));

        long live = targets.values().stream()
                .mapToLong(entry -> entry.deleted() ? 0 : 1 + entry.duplicates())
                .sum();
        builder.read(sources.size(), live);
        if (!sources.isEmpty() && !targets.isEmpty()) {
            reportUnsharedFields(sourceFields, targetFields, "missing in the target");
            reportUnsharedFields(targetFields, sourceFields, "only in the target");
        }
        sources.forEach((id, entry) -> compare(entry.row(), targets.remove(id)));
        targets.values().stream()
                .filter(entry -> !entry.deleted())
                .forEach(entry -> report(Report.Kind.EXTRA_IN_TARGET, entry.row(), List.of()));
        return Report.of(List.of(builder));
    }

    private void addSource(Path file, ObjectNode row, int line) {
        row.fieldNames().forEachRemaining(sourceFields::add);
        FileRow other = sources.put(identity(file, row, line), new FileRow(row, line, BigDecimal.ZERO, false, 0));
        if (other != null) {
            throw JsonFile.error(
                    file,
                    line,
                    "this row has the same " + String.join(", ", key) + " as that on line " + other.line()
                            + ". Give --key the fields that tell rows apart.");
        }
    }

    private void addTarget(Path file, ObjectNode row, int line) {
        List<String> id = identity(file, row, line);
        BigDecimal version = takeNumber(VERSIONS, file, row, line);
        boolean flagged = takeNumber(DELETE_FLAGS, file, row, line).signum() != 0;
        boolean deleted = takeNumber(SIGNS, file, row, line).signum() < 0 || flagged;
        row.fieldNames().forEachRemaining(targetFields::add);
        targets.merge(id, new FileRow(row, line, version, deleted, 0), (earlier, later) -> {
            int order = later.version().compareTo(earlier.version());
            boolean duplicate = version.signum() == 0 && order == 0 && !earlier.deleted() && !later.deleted();
            return duplicate
                    ? new FileRow(row, line, version, false, earlier.duplicates() + 1)
                    : order < 0 ? earlier : later;
        });
    }

    /** Removes a bookkeeping field, which is one that the source does not have. Zero where there is none. */
    private BigDecimal takeNumber(List<String> names, Path file, ObjectNode row, int line) {
        for (String name : names) {
            JsonNode value = sourceFields.contains(name) ? null : row.remove(name);
            if (value != null) {
                try {
                    return value.isBoolean() ? BigDecimal.valueOf(value.asInt()) : new BigDecimal(value.asText());
                } catch (NumberFormatException notNumeric) {
                    throw JsonFile.error(file, line, "'" + name + "' must be a number.");
                }
            }
        }
        return BigDecimal.ZERO;
    }

    /** Exports quote 64-bit integers or do not, so a key goes by its text; a differing type then shows as a value. */
    private List<String> identity(Path file, ObjectNode row, int line) {
        List<String> texts = new ArrayList<>();
        for (String field : key) {
            JsonNode value = row.path(field);
            if (!value.isValueNode() || value.isNull()) {
                List<String> fields =
                        row.properties().stream().map(Map.Entry::getKey).toList();
                throw JsonFile.error(
                        file,
                        line,
                        value.isMissingNode()
                                ? "this row has no '" + field + "'. Give --key some of " + fields + "."
                                : "the key '" + field + "' must be a text, a number or a boolean.");
            }
            texts.add(finite(value) ? plain(value.decimalValue().stripTrailingZeros()) : value.asText());
        }
        return texts;
    }

    /** 1e999999999 is JSON too. */
    private static String plain(BigDecimal number) {
        return Math.abs((long) number.scale()) > 100 ? number.toString() : number.toPlainString();
    }

    private void reportUnsharedFields(Set<String> fields, Set<String> others, String problem) {
        fields.stream()
                .filter(field -> !others.contains(field))
                .forEach(field -> builder.flaw("column " + field + " is " + problem, false));
    }

    private void compare(ObjectNode source, @Nullable FileRow target) {
        if (target == null || target.deleted()) {
            report(target == null ? Report.Kind.MISSING_IN_TARGET : Report.Kind.DELETE_MISMATCH, source, List.of());
        } else if (target.duplicates() > 0) {
            report(Report.Kind.EXTRA_IN_TARGET, source, List.of());
        } else {
            ObjectNode row = target.row();
            List<Report.Cell> cells = sourceFields.stream()
                    .filter(field -> targetFields.contains(field)
                            && !source.path(field).equals(FileComparison::order, row.path(field)))
                    .map(field -> ReportValues.cell(field, shown(source.path(field)), shown(row.path(field))))
                    .toList();
            if (!cells.isEmpty()) {
                report(Report.Kind.VALUE_MISMATCH, source, cells);
            }
        }
    }

    /** Zero for two scalars that are the same. */
    private static int order(JsonNode a, JsonNode b) {
        if (finite(a) && finite(b)) {
            return a.decimalValue().compareTo(b.decimalValue());
        }
        return a.equals(b) ? 0 : 1;
    }

    private static boolean finite(JsonNode value) {
        return value.isIntegralNumber() || value.isBigDecimal();
    }

    private @Nullable String shown(JsonNode value) {
        String text = value.isMissingNode() ? "absent" : value.isNumber() ? value.asText() : value.toString();
        return showsValues ? text : null;
    }

    private void report(Report.Kind kind, ObjectNode row, List<Report.Cell> cells) {
        Map<String, String> named = new LinkedHashMap<>();
        key.forEach(field -> named.put(field, row.path(field).toString()));
        builder.differs(
                new Report.Sample(kind, named, 1, cells),
                key.stream().map(field -> row.path(field).asText()).toList());
    }
}
