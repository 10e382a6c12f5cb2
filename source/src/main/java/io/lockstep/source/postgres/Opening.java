package io.lockstep.source.postgres;

import io.lockstep.model.Change;
import java.util.List;

/** Where a feed begins, with the slot and the publications ready for it. */
record Opening(
        LogPosition position, List<Known> tables, Publications publications, Xids xids, Change.Inventory inventory) {}
