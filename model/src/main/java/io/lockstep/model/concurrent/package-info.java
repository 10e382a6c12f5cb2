/** Threads, waits and retries, for every module. {@code Watchdog} ends waits on silent connections. */
package io.lockstep.model.concurrent;
