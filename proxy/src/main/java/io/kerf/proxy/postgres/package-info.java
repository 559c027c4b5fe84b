/** The server's side of PostgreSQL's protocol. */
package io.kerf.proxy.postgres;
