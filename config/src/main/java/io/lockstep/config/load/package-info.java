/**
 * Reads YAML and environment variables into a configuration. Start at {@link ConfigLoader}. A new key goes into the
 * reader for its topic, such as {@link PipelineKeys} or {@link SourceKeys}.
 */
package io.lockstep.config.load;
