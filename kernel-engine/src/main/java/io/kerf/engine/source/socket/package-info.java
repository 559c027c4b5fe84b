/** Sockets for the sources' drivers, which load their factory by its name. */
package io.kerf.engine.source.socket;
