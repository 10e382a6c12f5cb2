/**
 * Table definitions and publications, read from the catalog and saved as source state. Start at {@link CatalogReader}.
 */
package io.lockstep.source.postgres.catalog;
