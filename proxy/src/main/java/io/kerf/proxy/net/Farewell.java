package io.kerf.proxy.net;

/** Why the proxy ends a connection that has done nothing wrong. */
public enum Farewell {
    TOO_MANY_CONNECTIONS,
    SHUTDOWN,
    KILLED
}
