/** The verify, repair and resync commands, and their reports. Start at {@link VerifyCommand}. */
package io.lockstep.daemon.verify;
