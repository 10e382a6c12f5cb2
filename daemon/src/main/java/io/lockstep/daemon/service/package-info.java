/**
 * Builds the engine and its source from a configuration, and applies a reloaded one. Start at {@link PipelineService}.
 * A new source is registered in {@link SourceFactory}.
 */
package io.lockstep.daemon.service;
