package io.kerf.proxy.postgres;

import io.kerf.proxy.postgres.client.Answer;
import io.kerf.proxy.postgres.client.Client;
import io.kerf.proxy.postgres.client.Parsed;
import io.kerf.proxy.postgres.client.Portal;
import io.kerf.proxy.postgres.copy.Copies;
import io.kerf.proxy.postgres.copy.CopyIn;
import io.kerf.proxy.postgres.copy.CopyStatement;
import io.kerf.proxy.postgres.run.Describer;
import io.kerf.proxy.postgres.run.Runner;
import io.kerf.proxy.postgres.sql.CursorSyntax;
import io.kerf.proxy.postgres.sql.Request;
import io.kerf.proxy.postgres.type.Builtin;
import io.kerf.proxy.postgres.wire.Column;
import io.kerf.proxy.postgres.wire.Message;
import io.kerf.proxy.postgres.wire.Replies;
import io.kerf.proxy.postgres.wire.ServerError;
import java.sql.SQLException;
import java.util.List;
import java.util.Objects;
import org.jspecify.annotations.Nullable;

/** Runs a portal, within the transaction that it needs, and sends its answer. */
final class Performer {
    /** What follows a statement. */
    enum Next {
        STATEMENT,
        SYNC,
        /** That of a simple query, whose last statement is complete only when it is committed. */
        END
    }

    /** The statement that an error would be about. */
    @Nullable
    Request request;

    private final Client client;
    private final Describer describer;
    private final Runner runner;
    private final Copies copies;
    private @Nullable CopyIn copy;

    Performer(Client client, Describer describer) {
        this.client = client;
        this.describer = describer;
        this.runner = new Runner(client);
        this.copies = new Copies(client, describer);
    }

    /** @param limit 0 for all rows */
    void run(Portal portal, boolean describes, int limit, Next next) throws SQLException {
        request = portal.request;
        client.blocks.checkUsable(portal.request);
        if (next == Next.STATEMENT) {
            client.blocks.holdFor(portal.request);
        }
        Answer answer = portal.answer;
        if (answer != null && answer.columns() == null) {
            throw new ServerError("55000", "the portal has already run");
        }
        Request.Kind kind = portal.request.kind();
        CopyStatement copying =
                kind == Request.Kind.COPY ? CopyStatement.parse(portal.request.sql(), client.syntax()) : null;
        if (kind == Request.Kind.EMPTY || copying != null) {
            describe(portal, null, describes);
            runWithoutRows(portal.request, copying, next);
            return;
        }
        if (answer == null) {
            if (next == Next.SYNC
                    && !client.executor().inTransaction()
                    && portal.request.tag().startsWith("SELECT")) {
                // It ends with the Sync, so a server never computes the rest.
                portal.maxRows = limit;
            }
            try {
                answer = start(portal, limit);
            } catch (SQLException e) {
                new FailedStart(client, describer, portal, e).send(describes, limit);
                throw e;
            }
            // A simple query is described only once its write is over.
            answer.sendNotices(portal.parsed == null && !portal.request.tag().startsWith("SELECT"));
        }
        if (portal.stored != null) {
            // An Execute may name a cursor.
            portal.stored.aimAtRest();
            answer = answer.with(portal.request.tag(), portal.stored);
        }
        describe(portal, answer.columns(), describes);
        String tag = answer.send(portal.formats, limit);
        if (tag == null) {
            client.replies.send(Replies.Signal.SUSPENDED);
        } else {
            complete(tag, next == Next.END);
        }
    }

    /** For a write that has run in a batch. */
    void answer(Portal portal, boolean describes, long count) throws SQLException {
        portal.answer = new Answer(client, portal.request.tag(), count);
        describe(portal, null, describes);
        complete(portal.request.tag() + count, false);
    }

    private Answer start(Portal portal, int limit) throws SQLException {
        if (limit > 0
                && client.executor().inTransaction()
                && portal.request.tag().startsWith("SELECT")) {
            portal.demand = limit;
            portal.locks = CursorSyntax.locks(portal.request.sql(), client.syntax());
        }
        Parsed parsed = portal.parsed;
        // A write must not have run by the time that its columns turn out to have changed.
        if (parsed != null
                && parsed.promised != null
                && parsed.generation != client.session.engine().generation()
                && !portal.request.tag().startsWith("SELECT")) {
            parsed.promise(client, describer.describe(parsed).columns());
        }
        if (mayFailToSend(portal)) {
            client.blocks.open();
        }
        Answer answer = runner.run(portal);
        portal.answer = answer;
        if (parsed != null) {
            parsed.promise(client, answer.columns());
        }
        return answer;
    }

    /** Whether it is a write whose rows may be impossible to convert. That error must not come after its commit. */
    private boolean mayFailToSend(Portal portal) throws SQLException {
        List<Column> promised = portal.parsed == null ? null : portal.parsed.promised;
        boolean risky = !client.replies.encoding().isUtf8()
                || !client.settings.hasExactFloats()
                || (portal.formats.anyBinary() && client.settings.dates() != null)
                || (promised != null && promised.stream().anyMatch(column -> Builtin.holdsRecords(column.type())));
        return risky && portal.request.isWriteWithRows(client.syntax());
    }

    private void describe(Portal portal, @Nullable List<Column> columns, boolean wanted) throws ServerError {
        if (wanted && (columns != null || portal.parsed != null)) {
            client.replies.describe(columns, portal.formats);
        }
    }

    private void runWithoutRows(Request statement, @Nullable CopyStatement copying, Next next) throws SQLException {
        if (copying == null) {
            client.replies.send(Replies.Signal.EMPTY_QUERY);
        } else if (copying.in()) {
            client.settings.revealTo(statement);
            copy = copies.start(copying);
        } else {
            complete("COPY " + copies.send(copying, statement), next == Next.END);
        }
    }

    private void complete(String tag, boolean commitsFirst) throws SQLException {
        if (commitsFirst) {
            client.blocks.finish();
        }
        client.replies.complete(tag);
        client.wire.drain();
    }

    boolean isCopying() {
        return copy != null;
    }

    void abandonCopy() {
        copy = null;
    }

    /** Takes a message during COPY FROM STDIN. */
    void copy(char type, Message message, boolean endsQuery) throws SQLException {
        CopyIn running = Objects.requireNonNull(copy);
        switch (type) {
            case 'd' -> running.take(message.rest());
            case 'c' -> {
                copy = null;
                complete("COPY " + running.finish(), endsQuery);
            }
            case 'f' ->
                throw new ServerError("57014", "COPY from stdin failed: " + message.string(client.replies.encoding()));
            // A driver sends these behind every Execute, before it knows that this one is a COPY.
            case 'H', 'S' -> {}
            default ->
                throw new ServerError(
                        "08P01", "unexpected message type 0x%02X during COPY from stdin".formatted((int) type));
        }
    }
}
