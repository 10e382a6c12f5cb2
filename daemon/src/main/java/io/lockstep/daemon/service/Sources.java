package io.lockstep.daemon.service;

import io.lockstep.config.Settings;
import io.lockstep.model.source.Source;

/** Picks the source that the settings name. */
public final class Sources {
    private Sources() {}

    public static Source of(Settings settings) {
        throw new io.lockstep.model.Problem.Refusal("This build has no source yet.");
    }
}
