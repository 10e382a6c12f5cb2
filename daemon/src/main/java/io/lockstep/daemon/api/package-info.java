/**
 * The REST routes and the Prometheus metrics. Start at {@link ApiRoutes}. Users' scripts read the field and metric
 * names, so those must not change.
 */
package io.lockstep.daemon.api;
