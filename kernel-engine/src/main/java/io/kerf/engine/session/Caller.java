package io.kerf.engine.session;

import io.kerf.engine.access.Rights;

/**
 * Who is behind a session.
 *
 * @param id from {@link Processes#nextId}
 * @param disconnect ends the client's connection after a KILL; runs on any thread
 */
public record Caller(long id, String user, String host, Rights rights, Runnable disconnect) {
    /** The application that embeds Kerf. Each of its sessions gets an id of its own. */
    public static final Caller EMBEDDED = new Caller(0, "kerf", "embedded", Rights.ALL, () -> {});

    /** Whether the threads that run its statements are its own. Those of a proxy serve one client after another. */
    @SuppressWarnings("ReferenceEquality")
    public boolean isEmbedded() {
        return this == EMBEDDED;
    }
}
