package io.kerf.proxy.net;

import io.netty.buffer.ByteBuf;
import java.net.InetAddress;

/** A client's socket, as its {@link Conversation} sees it. */
public interface Wire {
    /** What is to be sent. Ask again after each {@link #drain} or {@link #flush}. */
    ByteBuf out();

    /**
     * Call this between rows. It sends if enough has gathered, and then blocks while the client is slow.
     *
     * @throws Closed if the client has gone
     */
    void drain();

    /** Sends now, as happens anyway when no whole message is left. Blocks and throws like {@link #drain}. */
    void flush();

    boolean offersTls();

    /** Sends what has gathered in the clear. All that follows, from the unread bytes on, goes through TLS. */
    void startTls();

    boolean isSecure();

    InetAddress peer();

    /** The most bytes that a message may have: few until {@link #loggedIn}. */
    int messageLimit();

    /**
     * Lifts the limits on time and size that hold before login. Call it before the client is told so.
     *
     * @throws Closed if the proxy is full, after {@link Conversation#refuse}
     */
    void loggedIn();

    /** Sends what has gathered, and ends the connection. Nothing more is received. */
    void close();

    /** Has {@link Conversation#speak} called soon. Any thread; it does not wait. */
    void nudge();

    /** Stops the running statement, and ends the connection. Any thread; it does not wait. */
    void kill();

    /** The client has gone. */
    final class Closed extends RuntimeException {
        public Closed() {
            super(null, null, false, false);
        }
    }
}
