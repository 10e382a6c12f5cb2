package io.lockstep.source.mysql.stream;

import io.lockstep.model.SourceState;
import io.lockstep.model.TableId;
import io.lockstep.source.mysql.schema.MySqlState;
import java.util.List;
import java.util.function.Predicate;
import java.util.stream.Stream;

/** The keys that the source state holds of the rows of prepared XA transactions. */
public final class SavedXaKeys {
    private SavedXaKeys() {}

    /** The edits without the keys of these tables, each of which a restart then backfills whole. */
    public static SourceState without(SourceState edits, Predicate<TableId> tables) {
        MySqlState state = new MySqlState(edits.written());
        for (String key : state.keys(BinlogEventHandler.PREPARED_XA)) {
            state.write(
                    key,
                    Stream.of(state.read(key, XaRows.PreparedTable[].class).orElseThrow())
                            .map(saved -> tables.test(saved.table())
                                    ? new XaRows.PreparedTable(saved.table(), "", List.of())
                                    : saved)
                            .toList());
        }
        return edits.and(state.takeEdits());
    }
}
