/**
 * The HTTP server, its access control, its JSON and its static files. It knows nothing of the pipeline.
 * Start at {@link HttpPort}.
 */
package io.lockstep.daemon.http;
