package io.lockstep.writer;

import static io.lockstep.writer.Sql.quote;
import static java.util.stream.Collectors.toSet;

import io.lockstep.model.ColumnType;
import java.util.LinkedHashMap;
import java.util.Map;
import java.util.Optional;
import java.util.Set;

/** Carries rows that the source no longer has, such as past versions, over to a table's replacement. Pure. */
public final class Succession {
    private Succession() {}

    /**
     * The step that does so. There is none where the key is another, or where a column's values would not arrive as
     * they are: wrong rows are worse than none.
     */
    public static Optional<Step> of(ReplicaTable old, Plan.Rebuild plan, ReplicaTable successor) {
        Map<String, String> origins = new LinkedHashMap<>();
        for (ReplicaColumn was : old.columns()) {
            boolean own = !plan.renames().containsValue(was.name());
            String name = plan.renames().getOrDefault(was.name(), own ? was.name() : null);
            Optional<ReplicaColumn> now =
                    Optional.ofNullable(name).flatMap(successor::column).filter(ReplicaColumn::stored);
            if (now.isPresent()) {
                if (!converts(was.parsed(), now.get().parsed())) {
                    return Optional.empty();
                }
                origins.put(now.get().name(), was.name());
            }
        }
        Set<String> key = successor.identity().stream()
                .map(name -> origins.getOrDefault(name, ""))
                .collect(toSet());
        String version = quote(successor.engine().version());
        boolean versioned = origins.containsKey(successor.engine().version());
        return versioned && key.equals(old.identity())
                ? Optional.of(new Step("INSERT INTO " + quote(successor.name()) + " (" + quote(origins.keySet())
                        + ") SELECT " + quote(origins.values()) + " FROM " + quote(old.name()) + " WHERE " + version
                        + " <= " + Adoption.HIGHEST_ADOPTABLE + " OR " + version + " >= " + Stamp.RETIRED))
                : Optional.empty();
    }

    private static boolean converts(ReplicaType from, ReplicaType to) {
        boolean asText = to.bare() instanceof ReplicaType.Text && (to.nullable() || !from.nullable());
        return asText || Types.convertsExactly(from, to, new ColumnType.Date(false));
    }
}
