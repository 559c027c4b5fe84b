package io.kerf.proxy.net;

import java.time.Duration;

/**
 * What the clients of one proxy may use.
 *
 * @param connections the most that may be logged in at once
 * @param messageBytes the size of a message after login
 */
public record Limits(int backlog, int connections, Duration loginTime, int messageBytes) {
    /** Room for a user's name, the attributes of a connection and a proof. */
    static final int MESSAGE_BYTES_BEFORE_LOGIN = 16 * 1024;

    /** Counted apart, so that a full proxy still takes cancel requests, and can say that it is full. */
    int connectionsBeforeLogin() {
        return Math.max(connections, 1024);
    }
}
