/** The plug-in for Kafka Connect. Each of its two connectors has a package below this one. */
package io.lockstep.connect;
