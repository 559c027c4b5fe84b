/** From tokens to the syntax tree, within the limits on nesting. */
package io.kerf.engine.parse;
