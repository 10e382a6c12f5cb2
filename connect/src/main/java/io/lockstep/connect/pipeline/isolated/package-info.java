/** The side of a hosted pipeline that runs among the daemon's classes, apart from the worker's. */
package io.lockstep.connect.pipeline.isolated;
