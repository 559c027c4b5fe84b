/** The variables that follow a client, and how a connection is given them. */
package io.kerf.engine.source.variables;
