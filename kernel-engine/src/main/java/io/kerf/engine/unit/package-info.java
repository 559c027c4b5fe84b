/** What is sent to one source, with its parameters, and what comes back. */
package io.kerf.engine.unit;
