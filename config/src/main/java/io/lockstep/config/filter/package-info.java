/** Include and exclude lists: which tables and columns are replicated. Start at {@link TableFilter}. */
package io.lockstep.config.filter;
