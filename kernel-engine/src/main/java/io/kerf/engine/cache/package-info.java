/** The engine's two kinds of cache. A cache library would be a fifth of an embedder's jars, and slow every start. */
package io.kerf.engine.cache;
