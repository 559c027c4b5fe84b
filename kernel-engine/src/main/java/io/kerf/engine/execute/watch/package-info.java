/** Counts statements and tells listeners of them. It has no say in how they run. */
package io.kerf.engine.execute.watch;
