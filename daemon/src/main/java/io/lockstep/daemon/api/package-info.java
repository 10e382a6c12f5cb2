/** The REST routes and Prometheus metrics, whose names must not change. Start at {@link ApiRoutes}. */
package io.lockstep.daemon.api;
