package io.lockstep.connect.pipeline;

import static java.util.Objects.requireNonNull;

import io.lockstep.connect.PluginVersion;
import java.util.List;
import java.util.Map;
import org.apache.kafka.connect.source.SourceRecord;
import org.apache.kafka.connect.source.SourceTask;
import org.jspecify.annotations.Nullable;

/** One hosted pipeline. Its state is in ClickHouse, so it commits no offset to Connect. */
public final class PipelineTask extends SourceTask {
    private volatile @Nullable PipelineSupervisor supervisor;

    @Override
    public String version() {
        return PluginVersion.get();
    }

    @Override
    public void start(Map<String, String> taskConfig) {
        supervisor = PipelineSupervisor.start(PipelineList.ofTask(taskConfig));
    }

    @Override
    public List<SourceRecord> poll() throws InterruptedException {
        requireNonNull(supervisor).poll();
        return List.of();
    }

    @Override
    public void stop() {
        PipelineSupervisor started = supervisor;
        if (started != null) {
            started.stop();
        }
    }
}
