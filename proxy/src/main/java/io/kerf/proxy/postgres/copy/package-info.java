/** COPY: its syntax, its three formats, and the way of its rows to the shards. */
package io.kerf.proxy.postgres.copy;
