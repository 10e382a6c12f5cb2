package io.lockstep.engine.checkpoint;

import io.lockstep.store.OffsetStore;
import io.lockstep.writer.client.ClickHouse;
import io.lockstep.writer.client.Step;
import java.util.List;

/** Runs a plan's steps so that a crash at any point is resumed: they are saved with the state that they lead to. */
public record Journal(OffsetStore store, Checkpointer checkpointer, ClickHouse clickHouse) {
    public void run(List<Step> steps) {
        checkpointer.save(batch -> batch.journal(steps));
        for (int done = 1; done <= steps.size(); done++) {
            steps.get(done - 1).run(clickHouse);
            OffsetStore.Batch batch = store.batch();
            (done == steps.size() ? batch.journal(List.of()) : batch.journalDone(done)).save();
        }
    }

    /** The steps that an earlier run left undone. */
    public List<Step> unfinished() {
        return store.journal();
    }
}
