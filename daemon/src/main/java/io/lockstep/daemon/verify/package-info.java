/**
 * The verify, repair and resync commands, and their reports. Start at {@link VerifyCommand}. The engine compares live
 * tables; only files are compared here.
 */
package io.lockstep.daemon.verify;
