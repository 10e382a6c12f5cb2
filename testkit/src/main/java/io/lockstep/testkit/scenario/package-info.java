/** Drives the product from outside, by SQL scripts. Start at {@code Scenario}. */
package io.lockstep.testkit.scenario;
