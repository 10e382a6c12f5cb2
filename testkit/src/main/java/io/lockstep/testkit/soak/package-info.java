/** Random work under random faults. Start at {@code Soak}. */
package io.lockstep.testkit.soak;
