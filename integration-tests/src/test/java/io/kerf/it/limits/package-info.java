/** The stated limits, the cost below them, and input that is no SQL. */
package io.kerf.it.limits;
