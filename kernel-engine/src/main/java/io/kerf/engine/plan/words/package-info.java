/** Reads statements and bodies of code by their words, where the grammar gives no tree. */
package io.kerf.engine.plan.words;
