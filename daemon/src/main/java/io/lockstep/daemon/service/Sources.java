package io.lockstep.daemon.service;

import io.lockstep.config.Settings;
import io.lockstep.config.SourceSettings;
import io.lockstep.model.source.Source;
import io.lockstep.source.postgres.PostgresSource;

/** Picks the source that the settings name. */
public final class Sources {
    private Sources() {}

    public static Source of(Settings settings) {
        if (settings.source().kind() == SourceSettings.Kind.POSTGRES) {
            return new PostgresSource(settings);
        }
        throw new io.lockstep.model.Problem.Refusal("This build has no source yet.");
    }
}
