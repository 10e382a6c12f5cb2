package io.lockstep.daemon.verify;

import io.lockstep.config.Settings;
import io.lockstep.daemon.service.SourceFactory;
import io.lockstep.daemon.service.VerifyBackend;
import io.lockstep.engine.verify.SinkVerifier;
import io.lockstep.engine.verify.Verifier;
import java.util.List;
import org.jspecify.annotations.Nullable;

/** For the tables that the Kafka Connect sink writes, which can only be compared. */
record SinkBackend(Verifier verifier) implements VerifyBackend {
    SinkBackend(Settings settings) {
        this(new SinkVerifier(settings, SourceFactory.of(settings)));
    }

    @Override
    public void resync(List<String> tables, @Nullable String where) {
        throw SinkVerifier.cannotWrite();
    }

    @Override
    public void close() {}
}
