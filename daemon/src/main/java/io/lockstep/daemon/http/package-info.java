/** The HTTP server and its access control. It knows nothing of the pipeline. Start at {@link HttpPort}. */
package io.lockstep.daemon.http;
