/** Follows stored code that no one source could run, and sends its statements one by one. */
package io.kerf.engine.plan.block;
