/** Statements that a run puts together from pieces of its own and from values that it has read, and then plans. */
package io.kerf.engine.plan.restate;
