/** Keeps a client that is no administrator within its logical database. */
package io.kerf.engine.access;
