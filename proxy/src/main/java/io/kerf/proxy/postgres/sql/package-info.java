/** What the protocol has to know of a statement's text. The kernel parses the rest. */
package io.kerf.proxy.postgres.sql;
