package io.kerf.plugin.readwrite;

import io.kerf.api.Registry;
import io.kerf.api.run.ClientState;
import java.util.concurrent.atomic.AtomicLong;

/**
 * Numbers the commits to one group, and remembers the last of each client. A write pays only for this: what a number means
 * in the primary's log, {@link Replica} finds out later.
 */
final class OwnWrites {
    private final String key;
    private final AtomicLong commits;

    /** Frameworks take a new connection for each call, so an application's thread is a client too. */
    private final ThreadLocal<long[]> ofThread;

    /** The numbers go on across a RELOAD, so that no client then reads from a replica that lacks its writes. */
    @SuppressWarnings("unchecked") // Only this class uses the key.
    OwnWrites(String group, Registry registry) {
        key = "readwrite: last commit to " + group;
        commits = registry.kept("commits to " + group, AtomicLong.class, AtomicLong::new);
        ofThread = (ThreadLocal<long[]>) registry.kept("threads of " + group, ThreadLocal.class, ThreadLocal::new);
    }

    void committed(ClientState client) {
        long number = commits.incrementAndGet();
        client.attributes().put(key, number);
        if (client.ownsThread()) {
            if (ofThread.get() == null) {
                ofThread.set(new long[1]);
            }
            ofThread.get()[0] = number;
        }
    }

    /** The last commit that the client must see; 0 for none. */
    long latestOf(ClientState client) {
        long[] thread = client.ownsThread() ? ofThread.get() : null;
        return Math.max(thread == null ? 0 : thread[0], client.attributes().get(key) instanceof Long own ? own : 0);
    }

    /** Every commit up to this one is in the primary's log by now. */
    long latest() {
        return commits.get();
    }
}
