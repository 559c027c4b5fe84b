package io.kerf.engine.execute;

import io.kerf.api.bind.Effect;
import io.kerf.api.error.ErrorCode;
import io.kerf.api.error.KerfException;
import io.kerf.api.sql.Dialect;
import io.kerf.engine.source.Failures;
import io.kerf.engine.source.Lease;
import io.kerf.engine.source.driver.StatementCache;
import io.kerf.engine.transaction.Transaction;
import io.kerf.engine.unit.BatchEntry;
import io.kerf.engine.unit.Outcome;
import io.kerf.engine.unit.Unit;
import java.sql.BatchUpdateException;
import java.sql.PreparedStatement;
import java.sql.SQLException;
import java.sql.Statement;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;

/**
 * One run of a batch. As on one database, a failure in PostgreSQL undoes all of it, while in MySQL and H2 each entry
 * stands or falls alone.
 */
final class Batch {
    /** Units of one source that go as one JDBC batch: the same prepared statement, or plain ones. */
    private static final class Group {
        final List<Unit> units = new ArrayList<>();
        int[] entries = new int[16];

        void add(Unit unit, int entry) {
            if (units.size() == entries.length) {
                entries = Arrays.copyOf(entries, entries.length * 2);
            }
            entries[units.size()] = entry;
            units.add(unit);
        }

        boolean takes(Unit unit) {
            Unit first = units.get(0);
            return first.slots() == null
                    ? unit.slots() == null
                    : unit.slots() != null && unit.sql().equals(first.sql());
        }
    }

    private final Client client;
    private final List<BatchEntry> entries;
    private final Call call;
    private final List<Group> groups = new ArrayList<>();
    private final long[] counts;
    private final @Nullable MemoryRows[] keys;
    private boolean spreads;
    private boolean continues;
    private @Nullable SQLException failure;

    Batch(Client client, List<BatchEntry> entries, Call call) {
        this.client = client;
        this.entries = entries;
        this.call = call;
        this.counts = new long[entries.size()];
        this.keys = new MemoryRows[call.keys() == null ? 0 : entries.size()];
        group();
    }

    /** A unit for each text that it sends. */
    private List<Unit> samples() {
        return groups.stream()
                .flatMap(group -> group.units.stream().limit(group.units.get(0).slots() == null ? Long.MAX_VALUE : 1))
                .toList();
    }

    List<Outcome> run() throws SQLException {
        try {
            client.indirect.around(samples(), Effect.WRITE, () -> {
                if (client.dialect() == Dialect.POSTGRESQL) {
                    whole();
                } else if (spreads) {
                    wholeOrSingly();
                } else {
                    continues = true;
                    send(Lanes.Policy.INDEPENDENT);
                }
                return List.of();
            });
        } catch (SQLException e) {
            failure = e;
            if (!continues || isRolledBack()) {
                Arrays.fill(counts, Statement.EXECUTE_FAILED);
            }
        }
        if (failure != null) {
            throw new BatchUpdateException(
                    failure.getMessage(), failure.getSQLState(), failure.getErrorCode(), counts, failure);
        }
        List<Outcome> outcomes = new ArrayList<>(counts.length);
        for (int i = 0; i < counts.length; i++) {
            outcomes.add(Done.of(counts[i], keys.length == 0 ? null : keys[i], null));
        }
        return outcomes;
    }

    private boolean isRolledBack() {
        Transaction begun = client.begun();
        return begun != null && begun.isDoomed();
    }

    /** Two texts may name one table if an entry has several units, and then the order on each source is kept. */
    private void group() {
        for (int i = 0; i < entries.size() && !spreads; i++) {
            spreads = entries.get(i).units().size() > 1;
        }
        int sources = client.executors.sources.pooled().size();
        @Nullable Group[] latest = new Group[sources];
        List<Map<String, Group>> bySql = new ArrayList<>();
        for (int i = 0; i < sources; i++) {
            bySql.add(new HashMap<>());
        }
        for (int i = 0; i < entries.size(); i++) {
            List<Unit> units = entries.get(i).units();
            counts[i] = units.isEmpty() ? 0 : Statement.EXECUTE_FAILED;
            for (int u = 0; u < units.size(); u++) {
                Unit unit = units.get(u);
                int source = unit.source().index();
                boolean ordered = spreads || unit.slots() == null;
                Group group = ordered ? latest[source] : bySql.get(source).get(unit.sql());
                if (group == null || !group.takes(unit)) {
                    group = new Group();
                    groups.add(group);
                    bySql.get(source).put(unit.sql(), group);
                }
                latest[source] = group;
                group.add(unit, i);
            }
        }
    }

    private void whole() throws SQLException {
        client.atomically(() -> {
            send(spreads ? Lanes.Policy.FIRST_ALONE : Lanes.Policy.TOGETHER);
            return true;
        });
    }

    /** Each entry must be atomic. That is cheap for the whole, and only a failure needs them one by one. */
    private void wholeOrSingly() throws SQLException {
        try {
            whole();
            return;
        } catch (SQLException e) {
            if (!isOwnFault(e)) {
                throw e;
            }
        }
        continues = true;
        Arrays.fill(counts, Statement.EXECUTE_FAILED);
        for (int i = 0; i < entries.size(); i++) {
            try {
                Batch single = new Batch(client, entries.subList(i, i + 1), call);
                single.whole();
                counts[i] = single.counts[0];
                System.arraycopy(single.keys, 0, keys, Math.min(i, keys.length), single.keys.length);
            } catch (SQLException e) {
                if (!isOwnFault(e)) {
                    throw e;
                }
                failure = failure == null ? e : failure;
            }
        }
    }

    /** Whether the error is about one entry's data, so that the others can go on. */
    private boolean isOwnFault(SQLException e) {
        return Failures.isOfData(e) && !isRolledBack() && !client.isAtomic() && client.borrower.stop() == null;
    }

    private void send(Lanes.Policy policy) throws SQLException {
        if (groups.isEmpty()) {
            return;
        }
        List<Unit> heads = groups.stream().map(group -> group.units.get(0)).toList();
        // A lane that holds row locks and shares the statement's fate must be the only one on its source.
        try (Lanes lanes = Lanes.open(client, heads, Effect.WRITE, 1)) {
            SQLException failed = lanes.run(policy, this::sendLane);
            if (failed != null) {
                throw client.failed(failed);
            }
        }
    }

    private void sendLane(Lease lease, int[] positions) throws SQLException {
        SQLException first = null;
        for (int position : positions) {
            try {
                if (keys.length == 0) {
                    sendGroup(lease, groups.get(position));
                } else {
                    sendSingly(lease, groups.get(position));
                }
            } catch (SQLException e) {
                SQLException error = e instanceof BatchUpdateException
                                && e.getCause() instanceof SQLException cause
                                && Objects.equals(cause.getSQLState(), e.getSQLState())
                        ? cause
                        : e;
                if (lease.isBroken() && !lease.inTransaction()) {
                    error = Failures.outcomeUnknown("a part of the batch was sent to " + lease.source(), error);
                }
                if (first == null) {
                    first = error;
                } else {
                    first.addSuppressed(error);
                }
                if (!continues || !isOwnFault(error)) {
                    break;
                }
            }
        }
        if (first != null) {
            throw first;
        }
    }

    private void sendGroup(Lease lease, Group group) throws SQLException {
        Sender sender = client.executors.sender;
        StatementCache.Entry entry = sender.ready(
                lease, group.units.get(0), entries.get(group.entries[0]).parameters(), null, 0, 0);
        try {
            for (int i = 0; i < group.units.size(); i++) {
                Unit unit = group.units.get(i);
                int[] slots = unit.slots();
                if (slots == null) {
                    entry.statement().addBatch(unit.sql());
                } else {
                    PreparedStatement statement = (PreparedStatement) entry.statement();
                    if (i > 0) {
                        Sender.bind(
                                statement, slots, entries.get(group.entries[i]).parameters());
                    }
                    statement.addBatch();
                }
            }
        } catch (SQLException | RuntimeException e) {
            entry.discard();
            throw e;
        }
        try {
            record(group, sender.sendBatch(client, lease, entry, group.units));
        } catch (SQLException e) {
            // A timeout or cancel has the driver's error as its cause.
            Throwable own = e instanceof BatchUpdateException || lease.isBroken() ? e : e.getCause();
            if (own instanceof BatchUpdateException batch && batch.getUpdateCounts() != null) {
                record(group, batch.getUpdateCounts());
            }
            throw e;
        }
    }

    private synchronized void record(Group group, int[] results) {
        for (int i = 0; i < Math.min(results.length, group.units.size()); i++) {
            record(group.entries[i], results[i]);
        }
    }

    private void record(int entry, long count) {
        long before = counts[entry];
        if (before == Statement.EXECUTE_FAILED) {
            counts[entry] = count;
        } else if (!entries.get(entry).copies()) {
            counts[entry] = before < 0 || count < 0 ? Statement.SUCCESS_NO_INFO : before + count;
        }
    }

    /** Drivers give a batch's keys in one list, from which an entry that made none or several cannot be told. */
    private void sendSingly(Lease lease, Group group) throws SQLException {
        Sender sender = client.executors.sender;
        SQLException first = null;
        for (int i = 0; i < group.units.size(); i++) {
            Unit unit = group.units.get(i);
            int position = group.entries[i];
            try {
                StatementCache.Entry entry =
                        sender.ready(lease, unit, entries.get(position).parameters(), call.keys(), 0, 0);
                Outcome outcome = sender.send(client, lease, entry, unit, Effect.WRITE, call.keys());
                if (outcome instanceof Held) {
                    entry.discard();
                    throw new KerfException(ErrorCode.UNEXPECTED_RESULT, "A statement of a batch returned rows");
                }
                record(position, outcome);
            } catch (SQLException e) {
                if (!continues || !isOwnFault(e)) {
                    throw e;
                }
                first = first == null ? e : first;
            }
        }
        if (first != null) {
            throw first;
        }
    }

    private synchronized void record(int entry, Outcome outcome) throws SQLException {
        record(entry, outcome.count());
        MemoryRows before = keys[entry];
        if (outcome.keys() instanceof MemoryRows more) {
            if (before == null) {
                keys[entry] = more;
            } else if (!entries.get(entry).copies()) {
                keys[entry] = new MemoryRows(
                        before.columns(),
                        Stream.concat(before.all().stream(), more.all().stream())
                                .toList());
            }
        }
    }
}
