/** The benchmark. Start at {@code Bench}. */
package io.lockstep.testkit.bench;
