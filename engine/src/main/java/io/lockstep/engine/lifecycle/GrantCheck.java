package io.lockstep.engine.lifecycle;

import io.lockstep.config.Settings;
import io.lockstep.model.Problem;
import io.lockstep.model.TableId;
import io.lockstep.model.source.Source;
import io.lockstep.writer.ClickHouseGrants;
import io.lockstep.writer.client.ClickHouse;
import io.lockstep.writer.client.ClickHouseErrors;
import java.util.List;

/** ClickHouse names only the grant that one statement needs, so a start would fail once for each. */
public final class GrantCheck {
    private GrantCheck() {}

    /** The refusal of a start, with all the grants that are missing if it was for want of one. */
    public static Problem.Refusal complete(Problem.Refusal refusal, Settings settings, Source source) {
        if (!ClickHouseErrors.isDenied(refusal)) {
            return refusal;
        }
        try (ClickHouse clickHouse = new ClickHouse(settings.clickHouse())) {
            List<TableId> tables =
                    source.survey().stream().map(table -> table.schema().id()).toList();
            return new ClickHouseGrants(settings, tables)
                    .missing(clickHouse)
                    .map(finding -> new Problem.Refusal(finding.toString(), refusal))
                    .orElse(refusal);
        } catch (Problem meanwhile) {
            return refusal;
        }
    }
}
