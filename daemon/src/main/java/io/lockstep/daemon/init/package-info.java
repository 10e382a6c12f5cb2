/** {@code lockstep init}, which writes a first configuration. Start at {@link InitCommand}. */
package io.lockstep.daemon.init;
