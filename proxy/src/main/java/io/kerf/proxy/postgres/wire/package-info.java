/** The bytes of PostgreSQL's messages, version 3. */
package io.kerf.proxy.postgres.wire;
