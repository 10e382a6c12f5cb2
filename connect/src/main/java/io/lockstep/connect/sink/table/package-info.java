/** Makes and changes replica tables while several tasks write to them. Start at {@code TableKeeper}. */
package io.lockstep.connect.sink.table;
