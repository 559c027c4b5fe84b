/** Checks the stored rows against the rules, for {@code kerf check --data}. It only reads. */
package io.kerf.engine.audit;
