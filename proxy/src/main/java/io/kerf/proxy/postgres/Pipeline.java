package io.kerf.proxy.postgres;

import io.kerf.engine.source.Failures;
import io.kerf.engine.unit.Outcome;
import io.kerf.proxy.postgres.client.Client;
import io.kerf.proxy.postgres.client.Portal;
import io.kerf.proxy.postgres.sql.Request;
import io.kerf.proxy.postgres.wire.Replies;
import java.sql.BatchUpdateException;
import java.sql.SQLException;
import java.util.ArrayList;
import java.util.List;
import java.util.Objects;
import java.util.regex.Pattern;
import org.jspecify.annotations.Nullable;

/**
 * The writes of a pipeline that have yet to run, and the answers between them. Neighbours of one statement go to the shards
 * as a batch, in one round trip to each.
 */
final class Pipeline {
    /** Fewer would not pay for the savepoint. */
    private static final int MIN_BATCH = 6;

    private static final int MAX_WRITES = 1000;
    private static final long MAX_BYTES = 1 << 20;
    private static final String SAVEPOINT = "kerf_batch";

    /** The classes of error that running the same again would not repeat, or only after another wait. */
    private static final Pattern NOT_OF_A_ROW = Pattern.compile("(?!40P01|55P03)(08|40|53|55|57|HY|XX)...");

    private static final String LOCK_TIMEOUT = "lock_timeout";
    private static final String BRIEFLY = "10ms";

    /** With the answers that are due after it. */
    private record Write(Portal portal, boolean describes, List<Replies.Signal> then) {
        String sql() {
            return Objects.requireNonNull(Objects.requireNonNull(portal.parsed).placeholders)
                    .sql();
        }
    }

    private final Client client;
    private final Performer performer;
    private List<Write> writes = new ArrayList<>();
    private long bytes;

    Pipeline(Client client, Performer performer) {
        this.client = client;
        this.performer = performer;
    }

    boolean isEmpty() {
        return writes.isEmpty();
    }

    void add(Portal portal, boolean describes) throws SQLException {
        writes.add(new Write(portal, describes, new ArrayList<>(2)));
        portal.postponed = true;
        bytes += portal.bytes + portal.request.sql().length();
        if (writes.size() >= MAX_WRITES || bytes >= MAX_BYTES) {
            run();
        }
    }

    /** Sends an answer, once the writes before it have had theirs. */
    void signal(Replies.Signal signal) throws SQLException {
        if (writes.isEmpty()) {
            client.replies.owe(signal);
            return;
        }
        List<Replies.Signal> then = writes.get(writes.size() - 1).then();
        then.add(signal);
        if (then.size() > 2) {
            run();
        }
    }

    void run() throws SQLException {
        if (writes.isEmpty()) {
            return;
        }
        List<Write> due = writes;
        writes = new ArrayList<>();
        bytes = 0;
        int start = 0;
        for (int end = 1; end <= due.size(); end++) {
            if (end == due.size() || !due.get(end).sql().equals(due.get(start).sql())) {
                run(due.subList(start, end));
                start = end;
            }
        }
    }

    private void run(List<Write> alike) throws SQLException {
        List<Outcome> outcomes = alike.size() < MIN_BATCH ? null : batch(alike);
        for (int i = 0; i < alike.size(); i++) {
            Write write = alike.get(i);
            if (outcomes == null) {
                performer.run(write.portal(), write.describes(), 0, Performer.Next.STATEMENT);
            } else {
                performer.answer(
                        write.portal(), write.describes(), outcomes.get(i).count());
            }
            write.then().forEach(client.replies::owe);
        }
    }

    /** Null if it is undone, and the writes must run one by one: to wait for locks in turn, or to find the first that fails. */
    private @Nullable List<Outcome> batch(List<Write> alike) throws SQLException {
        Request request = alike.get(0).portal().request;
        performer.request = request;
        client.blocks.checkUsable(request);
        client.blocks.open();
        client.settings.revealTo(request);
        client.channels.running(request);
        client.executor().savepoint(SAVEPOINT);
        client.batchNotices.clear();
        List<Outcome> outcomes;
        try {
            outcomes = sendWithoutWaiting(alike);
        } catch (SQLException e) {
            SQLException cause = e;
            while (cause instanceof BatchUpdateException && cause.getCause() instanceof SQLException inner) {
                cause = inner;
            }
            if (NOT_OF_A_ROW.matcher(Failures.state(cause)).matches()) {
                throw cause;
            }
            outcomes = null;
        }
        for (int i = 0; outcomes != null && i < outcomes.size(); i++) {
            // A driver that rewrites batches gives no counts.
            outcomes = outcomes.get(i).count() < 0 ? null : outcomes;
        }
        if (outcomes == null) {
            client.executor().rollbackTo(SAVEPOINT);
        } else {
            client.batchNotices.forEach(client.replies::notices);
        }
        client.executor().release(SAVEPOINT);
        return outcomes;
    }

    /** A batch takes its locks out of order. If it waited for one, clients that keep to an order could still deadlock. */
    private List<Outcome> sendWithoutWaiting(List<Write> alike) throws SQLException {
        return client.executor()
                .assuming(
                        LOCK_TIMEOUT,
                        BRIEFLY,
                        () -> client.session.executeBatch(
                                client.session.prepare(alike.get(0).sql()),
                                alike.stream()
                                        .map(write -> Objects.requireNonNull(write.portal().parameters))
                                        .toList(),
                                client.newCall()));
    }
}
