/** The commands other than init, run, verify, repair and resync. Start at {@link BaseCommand}. */
package io.lockstep.daemon.cli;
