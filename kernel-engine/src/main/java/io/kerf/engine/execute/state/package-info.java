/** What statements and variables mean for a connection's session. It knows no client. */
package io.kerf.engine.execute.state;
