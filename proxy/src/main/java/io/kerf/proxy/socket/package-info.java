/** Sockets for the sources' drivers, which load their factory by name. Not for applications. */
package io.kerf.proxy.socket;
