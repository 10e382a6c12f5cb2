/** A connector whose tasks each run a whole pipeline, as the daemon does. Start at {@link PipelineConnector}. */
package io.lockstep.connect.pipeline;
