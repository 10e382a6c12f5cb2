/** OTLP logs, received over gRPC and HTTP and sent over gRPC. Start at {@code ExportRouter}. */
package io.lockstep.telemetry.otlp;
