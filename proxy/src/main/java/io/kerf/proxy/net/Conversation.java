package io.kerf.proxy.net;

import io.netty.buffer.ByteBuf;

/**
 * One client's side of a protocol. One thread at a time calls it, though not always the same, and it may block. An
 * exception ends the connection.
 */
public interface Conversation {
    /** Writes what the server says first, if anything. */
    void start();

    /**
     * Consumes and answers the first message, if all of it has arrived. Nothing may refer to the buffer afterwards.
     *
     * @return false if more bytes are needed
     */
    boolean receive(ByteBuf in);

    /** Writes what the server has to say unasked. It comes whenever no whole message is left. */
    default void speak() {}

    /** Whether it never needs {@link Wire#nudge}. */
    default boolean onlyAnswers() {
        return false;
    }

    /** Whether there is no transaction and no half-done command, so that a shutdown need not wait. */
    boolean isIdle();

    /** Writes the protocol's fatal error. */
    void refuse(Farewell why);

    /** Stops the running statement, since its client has gone. Any thread, also after {@link #close}. */
    void abort();

    /** Rolls back, and releases all that the client holds. It comes once, and last. */
    void close();
}
