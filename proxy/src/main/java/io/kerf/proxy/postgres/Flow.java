package io.kerf.proxy.postgres;

import io.kerf.api.error.ErrorCode;
import io.kerf.api.error.KerfException;
import io.kerf.proxy.net.Wire;
import io.kerf.proxy.postgres.client.Client;
import io.kerf.proxy.postgres.client.Portal;
import io.kerf.proxy.postgres.run.CaughtInsert;
import io.kerf.proxy.postgres.run.Describer;
import io.kerf.proxy.postgres.sql.Request;
import io.kerf.proxy.postgres.sql.Script;
import io.kerf.proxy.postgres.wire.Formats;
import io.kerf.proxy.postgres.wire.Malformed;
import io.kerf.proxy.postgres.wire.Message;
import io.kerf.proxy.postgres.wire.Replies;
import io.kerf.proxy.postgres.wire.ServerError;
import java.sql.SQLException;
import java.sql.SQLWarning;
import org.jspecify.annotations.Nullable;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;

/** The order of things after the login: simple queries, the pipeline of extended ones, COPY, and what follows an error. */
final class Flow {
    private static final Logger LOG = LoggerFactory.getLogger(Flow.class);

    final Client client;
    private final Performer performer;
    private final Extended extended;

    /** The rest of a simple query, while a COPY of it waits for data. */
    private @Nullable Script script;

    /** After an error in an extended query, until Sync. */
    private boolean skipping;

    /** Whether extended messages have come since the last ReadyForQuery. */
    private boolean pipelining;

    Flow(Client client) {
        this.client = client;
        Describer describer = new Describer(client);
        this.performer = new Performer(client, describer);
        this.extended = new Extended(client, describer, performer);
    }

    boolean isIdle() {
        return !pipelining && !client.executor().inTransaction();
    }

    @FunctionalInterface
    private interface Step {
        void run() throws SQLException;
    }

    /** Throws only if the session is beyond use. */
    void take(char type, Message message, boolean syncIsNext) throws SQLException {
        if (performer.isCopying()) {
            copy(type, message);
            return;
        }
        if (!pipelining) {
            client.forgetCancel();
        }
        switch (type) {
            // The rest of a COPY that has failed.
            case 'd', 'c', 'f' -> {}
            case 'S' -> {
                message.end();
                if (!skipping) {
                    attempt(() -> extended.settle(true));
                }
                skipping = false;
                attempt(client.blocks::finish);
                ready();
            }
            case 'Q', 'F' -> {
                skipping = skipping || !attempt(() -> extended.settle(false));
                if (!skipping) {
                    continueQuery(() -> startQuery(type, message));
                }
            }
            default -> {
                pipelining |= type != 'H';
                skipping = skipping || !attempt(() -> extended.take(type, message, syncIsNext));
                if (type == 'H' && !syncIsNext) {
                    client.replies.settle();
                    client.wire.flush();
                }
            }
        }
    }

    private void ready() {
        pipelining = false;
        performer.request = null;
        client.ready();
    }

    private void startQuery(char type, Message message) throws SQLException {
        client.replies.settle();
        if (type == 'F') {
            new FunctionCalls(client).call(message);
            return;
        }
        String sql = message.string(client.replies.encoding());
        message.end();
        client.query = sql;
        client.statements.remove("");
        client.portals.remove("");
        Script statements = new Script(sql, client.syntax());
        if (!statements.hasNext()) {
            client.replies.send(Replies.Signal.EMPTY_QUERY);
            return;
        }
        Request first = statements.next();
        if (statements.hasNext()) {
            CaughtInsert caught = CaughtInsert.of(client, sql);
            if (caught != null) {
                caught.run();
                return;
            }
            new Grammar(client).check(sql);
        }
        script = statements;
        run(first, statements.hasNext());
    }

    private void run(Request request, boolean more) throws SQLException {
        Portal portal = new Portal(request, null, null, Formats.TEXT);
        try {
            performer.run(portal, true, 0, more ? Performer.Next.STATEMENT : Performer.Next.END);
        } finally {
            portal.close();
        }
    }

    /** Runs the statements of a simple query, up to its end, an error, or a COPY that waits for data. */
    private void continueQuery(Step first) throws SQLException {
        attempt(() -> {
            first.run();
            while (script != null && script.hasNext() && !performer.isCopying()) {
                run(script.next(), script.hasNext());
            }
            if (!performer.isCopying()) {
                client.blocks.finish();
            }
        });
        if (!performer.isCopying()) {
            script = null;
            ready();
        }
    }

    private void copy(char type, Message message) throws SQLException {
        Step step = () -> performer.copy(type, message, script != null && !script.hasNext());
        if (script != null) {
            continueQuery(step);
        } else {
            skipping = !attempt(step);
        }
    }

    private boolean attempt(Step step) throws SQLException {
        SQLException failure;
        try {
            step.run();
            return true;
        } catch (SQLException e) {
            failure = e;
        } catch (Malformed | Wire.Closed e) {
            throw e;
        } catch (RuntimeException e) {
            LOG.warn("A statement of {} failed unexpectedly", client.user, e);
            failure = new ServerError("XX000", "Kerf failed on this statement: " + e);
        }
        if (failure instanceof KerfException kerf && kerf.code() == ErrorCode.CLOSED) {
            throw failure;
        }
        performer.abandonCopy();
        client.blocks.failed(failure);
        for (Throwable earlier : failure.getSuppressed()) {
            if (earlier instanceof SQLWarning notices) {
                client.replies.notices(notices);
            }
        }
        client.replies.error(LogicalErrors.of(failure, client, performer.request));
        return false;
    }
}
