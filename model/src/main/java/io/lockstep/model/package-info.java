/** The types that all modules share: tables, rows, values and changes. Start at {@code Change}. Depends on nothing. */
package io.lockstep.model;
