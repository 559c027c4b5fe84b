package io.kerf.engine.execute;

import io.kerf.api.error.ErrorCode;
import io.kerf.api.error.KerfException;
import io.kerf.api.route.MemberListener;
import io.kerf.api.run.ClientState;
import io.kerf.engine.source.Characteristics;
import io.kerf.engine.source.Lease;
import io.kerf.engine.source.Source;
import io.kerf.engine.transaction.Transaction;
import java.sql.Connection;
import java.sql.SQLException;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.List;
import java.util.Map;

/** What one client has to do with groups of sources: the primaries that it relies on, and the writes that it has yet to report. */
final class Membership implements ClientState {
    private final Client client;
    private final Map<Object, Object> attributes = new HashMap<>();
    private final Map<Source, Source> primaries = new HashMap<>();
    private final List<Source> written = new ArrayList<>();

    Membership(Client client) {
        this.client = client;
    }

    /** A transaction, a temporary table or a lock cannot follow a group to a new primary. */
    Source primary(Source group) throws SQLException {
        Source now = client.executors.sources.primary(group);
        Source before = primaries.get(group);
        if (before == now) {
            return now;
        }
        if (before != null) {
            String change = "The primary of " + group + " has changed from " + before + " to " + now;
            if (client.pins.has(before)) {
                throw new KerfException(
                        ErrorCode.CLOSED,
                        change + ", which lacks this session's temporary tables and locks. Open a new connection");
            }
            if (hasJoined(before.name())) {
                throw abort(new KerfException(
                        ErrorCode.ROLLED_BACK, change + ", so the transaction is rolled back. Try it again"));
            }
        }
        primaries.put(group, now);
        return now;
    }

    private KerfException abort(KerfException cause) {
        client.lock.lock();
        try {
            Transaction begun = client.begun();
            if (begun != null) {
                begun.abort(cause);
            }
            return cause;
        } finally {
            client.lock.unlock();
        }
    }

    /** After a RELOAD. What could keep a plugin's classes loaded goes. */
    void moved(List<Lease> pins) {
        attributes
                .entrySet()
                .removeIf(entry -> !(entry.getKey() instanceof String
                        && (entry.getValue() instanceof String || entry.getValue() instanceof Long)));
        primaries.clear();
        for (Lease pin : pins) {
            Source group = client.executors.sources.groupOf(pin.source());
            if (group != null) {
                primaries.put(group, pin.source());
            }
        }
    }

    void transactionEnded() {
        if (!primaries.isEmpty()) {
            primaries.values().removeIf(primary -> !client.pins.has(primary));
        }
    }

    void writesTo(Source member) {
        if (!written.contains(member)) {
            written.add(member);
        }
    }

    /** A remote does not tell which primaries it writes to. */
    void writesAnywhere() {
        for (Source source : client.executors.sources.all()) {
            if (source.isMember() && !client.executors.sources.isReplica(source)) {
                writesTo(source);
            }
        }
    }

    boolean awaitsReplicas() {
        return client.executors.memberListeners.stream().anyMatch(listener -> listener.awaitsReplicas(this));
    }

    /** Call this when the writes so far are committed, or may be. */
    void reportWrites() {
        while (!written.isEmpty()) {
            Source member = written.remove(written.size() - 1);
            for (MemberListener listener : client.executors.memberListeners) {
                listener.committed(this, member.name());
            }
        }
    }

    void forgetWrites() {
        written.clear();
    }

    /** Whether the redirects will avoid it from now on. */
    boolean reportFailure(Source source, SQLException failure) {
        boolean avoided = false;
        for (MemberListener listener : client.executors.memberListeners) {
            avoided |= source.isMember() && listener.failed(source.name(), failure);
        }
        return avoided;
    }

    private Characteristics characteristics() {
        Transaction begun = client.begun();
        return begun != null ? begun.characteristics() : client.nextCharacteristics();
    }

    @Override
    public boolean readOnly() {
        return characteristics().readOnly();
    }

    @Override
    public boolean serializable() {
        return characteristics().isolation() == Connection.TRANSACTION_SERIALIZABLE;
    }

    @Override
    public boolean hasJoined(String source) {
        Transaction begun = client.begun();
        Source found = begun == null ? null : client.executors.sources.find(source);
        return begun != null && found != null && begun.hasJoined(found);
    }

    @Override
    public boolean isPinnedTo(String source) {
        Source found = !client.pins.isEmpty() ? client.executors.sources.find(source) : null;
        return found != null && client.pins.has(found);
    }

    @Override
    public boolean ownsThread() {
        return client.activity.ownsThread();
    }

    @Override
    public Map<Object, Object> attributes() {
        return attributes;
    }
}
