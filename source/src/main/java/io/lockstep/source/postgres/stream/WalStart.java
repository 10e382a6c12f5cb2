package io.lockstep.source.postgres.stream;

import io.lockstep.model.Change;
import io.lockstep.source.postgres.catalog.CatalogReader.CatalogSnapshot;
import io.lockstep.source.postgres.catalog.TrackedTable;
import io.lockstep.source.postgres.wal.WalPosition;
import java.util.List;

/** Where a change stream begins, with the slot and the publications ready for it. {@link WalStartup} decides it. */
public record WalStart(
        WalPosition position, List<TrackedTable> tables, CatalogSnapshot catalog, Change.TableList tableList) {}
