/** Builds the engine and its source from a configuration, and reloads it. Start at {@link PipelineService}. */
package io.lockstep.daemon.service;
