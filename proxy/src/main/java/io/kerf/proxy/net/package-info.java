/** Sockets, threads, TLS and back-pressure, the same for both protocols. */
package io.kerf.proxy.net;
