/** Checks the server, and keeps the pipeline's publications. Start at {@link Publisher}. */
package io.lockstep.source.postgres.setup;
