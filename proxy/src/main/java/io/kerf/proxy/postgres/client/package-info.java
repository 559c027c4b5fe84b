/** What a client holds from message to message, and what the clients of a database share. */
package io.kerf.proxy.postgres.client;
