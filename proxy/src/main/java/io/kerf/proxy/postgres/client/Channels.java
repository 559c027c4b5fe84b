package io.kerf.proxy.postgres.client;

import io.kerf.engine.lex.Scanner;
import io.kerf.engine.source.Signer;
import io.kerf.engine.source.Source;
import io.kerf.proxy.postgres.sql.Request;
import io.kerf.proxy.postgres.sql.Tokens;
import io.kerf.proxy.postgres.wire.ServerError;
import java.nio.ByteBuffer;
import java.nio.CharBuffer;
import java.nio.charset.StandardCharsets;
import java.sql.Connection;
import java.sql.SQLException;
import java.util.HashSet;
import java.util.LinkedHashSet;
import java.util.List;
import java.util.Queue;
import java.util.Set;
import java.util.concurrent.ConcurrentLinkedQueue;
import java.util.concurrent.atomic.AtomicLong;
import java.util.regex.Pattern;
import org.jspecify.annotations.Nullable;
import org.postgresql.PGNotification;

/** The channels that one client listens on, and the notifications that wait for it. */
public final class Channels implements Signer {
    private static final int MAX_CHANNELS = 1000;
    private static final long MAX_WAITING_BYTES = 8 << 20;
    private static final int NAME_BYTES = 63;
    private static final Pattern NOTIFIES = Pattern.compile("(?i)notify");

    private record Notification(int sender, String channel, String payload) {
        long weight() {
            return 100L + channel.length() + payload.length();
        }
    }

    private final Client client;
    private final Queue<Notification> waiting = new ConcurrentLinkedQueue<>();
    private final AtomicLong waitingBytes = new AtomicLong();
    private volatile Set<String> committed = Set.of();

    /** What the transaction will leave; null if it has changed nothing. */
    private @Nullable Set<String> pending;

    /** All that {@link Listeners} has from this client. */
    private final Set<String> joined = new HashSet<>();

    private boolean notified;

    Channels(Client client) {
        this.client = client;
    }

    /** LISTEN or UNLISTEN. */
    public void run(Request request) throws SQLException {
        Scanner tokens = new Scanner(request.sql(), client.syntax());
        boolean listens = tokens.is("LISTEN");
        tokens.next();
        String name = !listens && tokens.accept("*") ? null : cut(Tokens.name(tokens));
        Tokens.expectEnd(tokens);
        Set<String> wanted = new LinkedHashSet<>(wanted());
        if (name == null) {
            wanted.clear();
        } else if (!listens) {
            wanted.remove(name);
        } else if (wanted.add(name) && !joined.contains(name)) {
            if (joined.size() >= MAX_CHANNELS) {
                throw new ServerError("54000", "a client may listen on " + MAX_CHANNELS + " channels");
            }
            client.shared().listeners.join(name, this);
            joined.add(name);
        }
        pending = wanted;
        if (!client.executor().inTransaction()) {
            transactionEnded(true);
        }
    }

    Set<String> wanted() {
        return pending != null ? pending : committed;
    }

    /** Goes back to what was {@link #wanted} earlier in the transaction. */
    void want(Set<String> earlier) {
        pending = earlier;
    }

    /** As the server shortens a name. */
    private static String cut(String name) {
        CharBuffer whole = CharBuffer.wrap(name);
        StandardCharsets.UTF_8.newEncoder().encode(whole, ByteBuffer.allocate(NAME_BYTES), true);
        return name.substring(0, whole.position());
    }

    void transactionEnded(boolean commit) {
        if (pending != null) {
            committed = commit ? pending : committed;
            pending = null;
            for (String name : List.copyOf(joined)) {
                if (!committed.contains(name)) {
                    joined.remove(name);
                    client.shared().listeners.leave(name, this);
                }
            }
        }
    }

    public void close() {
        pending = Set.of();
        transactionEnded(true);
    }

    /** In the order of their LISTEN. */
    public List<String> names() {
        return List.copyOf(committed);
    }

    /** Call this before each statement. */
    public void running(Request request) {
        notified = notified
                || (!joined.isEmpty() && NOTIFIES.matcher(request.sql()).find());
    }

    @Override
    public boolean isWanted() {
        return client.shared().listeners.hasAny();
    }

    @Override
    public @Nullable Claim claim(Source source, Connection connection) throws SQLException {
        return client.shared().listeners.claim(source, connection, client.id());
    }

    /**
     * Any thread. A client that does not take its notifications is dropped, rather than miss some.
     *
     * @param sender null if it is no client of this proxy
     */
    void offer(@Nullable Integer sender, PGNotification heard) {
        if (committed.contains(heard.getName())) {
            // A source's process may have the number that this client knows itself by.
            int id = sender != null ? sender : heard.getPID() == client.id() ? 0 : heard.getPID();
            Notification notification = new Notification(id, heard.getName(), heard.getParameter());
            if (waitingBytes.addAndGet(notification.weight()) > MAX_WAITING_BYTES) {
                lose();
            } else {
                waiting.add(notification);
                client.wire.nudge();
            }
        }
    }

    /** Any thread. It would miss notifications, and learns so as from a server: by losing its connection. */
    void lose() {
        client.wire.kill();
    }

    /** Sends what waits, unless there is a transaction. A client's own NOTIFY comes back before it is ready again. */
    public void deliver() {
        if ((!notified && waiting.isEmpty()) || client.executor().inTransaction()) {
            return;
        }
        if (notified) {
            notified = false;
            client.shared().listeners.catchUp();
        }
        for (Notification next = waiting.poll(); next != null; next = waiting.poll()) {
            waitingBytes.addAndGet(-next.weight());
            if (committed.contains(next.channel())) {
                client.replies.notification(next.sender(), next.channel(), next.payload());
                client.wire.drain();
            }
        }
    }
}
