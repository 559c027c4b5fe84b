package io.kerf.proxy.postgres.wire;

/** A client has broken the protocol, which ends its connection. */
public final class Malformed extends RuntimeException {
    private static final long serialVersionUID = 1L;

    public Malformed(String message) {
        super(message, null, false, false);
    }
}
