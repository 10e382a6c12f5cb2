/** The demo: a small shop that is replicated while it is written to. */
package io.lockstep.testkit.demo;
