/** Plans the streaming merge: one answer from the results of several shards. It uses the plugin API alone. */
package io.kerf.engine.merge;
