package io.kerf.proxy.net;

/** A wire protocol. */
@FunctionalInterface
public interface Protocol {
    /** Must not block, nor write yet. */
    Conversation open(Wire wire);
}
