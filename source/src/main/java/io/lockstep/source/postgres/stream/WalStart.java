package io.lockstep.source.postgres.stream;

import io.lockstep.model.Change;
import io.lockstep.source.postgres.catalog.Publications;
import io.lockstep.source.postgres.catalog.TrackedTable;
import io.lockstep.source.postgres.catalog.XidSnapshot;
import io.lockstep.source.postgres.wal.WalPosition;
import java.util.List;

/** Where a feed begins, with the slot and the publications ready for it. */
public record WalStart(
        WalPosition position,
        List<TrackedTable> tables,
        Publications publications,
        XidSnapshot xids,
        Change.TableList inventory) {}
