/** Taking over from Altinity's connector: its offset, metrics and status view. Start at {@link OffsetImporter}. */
package io.lockstep.daemon.altinity;
