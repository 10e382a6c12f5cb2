/**
 * The commands other than run, verify, repair and resync. Start at {@link RemoteCommand} for those that call a running
 * daemon, and at {@link ConfirmedCommand} for those on a stopped pipeline.
 */
package io.lockstep.daemon.cli;
