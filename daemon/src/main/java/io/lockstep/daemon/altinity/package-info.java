/**
 * Taking over from Altinity's sink connector: imports its offset, and keeps its metrics and status view working.
 * Start at {@link OffsetImporter}.
 */
package io.lockstep.daemon.altinity;
