/** Table definitions and publications, as the catalog has them. Start at {@link CatalogReader}. */
package io.lockstep.source.postgres.catalog;
