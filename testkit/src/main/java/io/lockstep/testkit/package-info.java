/** Real, throwaway database servers, and proxies that make the network fail. Start at {@code TestServer}. */
package io.lockstep.testkit;
