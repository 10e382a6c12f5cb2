package io.lockstep.daemon.service;

import io.lockstep.config.Settings;
import io.lockstep.model.source.Source;
import io.lockstep.source.mysql.MySqlSource;
import io.lockstep.source.postgres.PostgresSource;

/** Picks the source that the settings name. */
public final class SourceFactory {
    private SourceFactory() {}

    public static Source of(Settings settings) {
        return switch (settings.source().kind()) {
            case MYSQL -> new MySqlSource(settings);
            case POSTGRES -> new PostgresSource(settings);
        };
    }
}
