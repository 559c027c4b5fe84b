/** Merges the shards' rows as a run reads them: compares keys, folds groups and takes pages. */
package io.kerf.engine.merge.rows;
