/** Reads the functions and procedures that a statement calls, and finds the tables that they use. */
package io.kerf.engine.routine;
