/** Compares a source with its replica, sharing no code with the product. Start at {@code Oracle}. */
package io.lockstep.testkit.oracle;
