/** What the sources' driver forgets of a server's messages: where a notice stood among the rows, and what preceded an error. */
package io.kerf.proxy.postgres.order;
