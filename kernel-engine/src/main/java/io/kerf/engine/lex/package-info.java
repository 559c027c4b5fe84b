/** Reads SQL without a grammar: its tokens, hints and literals, the key of the plan cache, and the splitting of scripts. */
package io.kerf.engine.lex;
