package io.kerf.proxy.postgres;

import io.kerf.api.error.KerfException;
import io.kerf.api.merge.Cell;
import io.kerf.engine.execute.Call;
import io.kerf.engine.execute.MemoryMetaData;
import io.kerf.engine.execute.MemoryRows;
import io.kerf.engine.execute.Outcome;
import io.kerf.engine.parse.Scanner;
import io.kerf.engine.source.StatementCache;
import io.kerf.proxy.postgres.sql.Assignment;
import io.kerf.proxy.postgres.sql.CursorSyntax;
import io.kerf.proxy.postgres.sql.Request;
import io.kerf.proxy.postgres.sql.Tokens;
import io.kerf.proxy.postgres.wire.Formats;
import io.kerf.proxy.postgres.wire.ServerError;
import java.sql.Connection;
import java.sql.SQLException;
import java.sql.SQLWarning;
import java.util.List;

/** Runs a statement: in the kernel, unless it is about what only the protocol has. */
final class Runner {
    private static final String NO_TRANSACTION = "25P01";
    private static final StatementCache.Way PREPARED = Connection::prepareStatement;

    private final Client client;

    Runner(Client client) {
        this.client = client;
    }

    Answer run(Portal portal) throws SQLException {
        Request request = portal.request;
        return switch (request.kind()) {
            case BEGIN, COMMIT, ROLLBACK -> control(request);
            case SAVEPOINT, ROLLBACK_TO -> {
                if (client.blocks.isImplicit()) {
                    throw new ServerError(NO_TRANSACTION, "savepoints can only be used in transaction blocks");
                }
                yield inKernel(portal);
            }
            case SET -> set(portal);
            case SHOW -> show(portal);
            case DECLARE -> declare(portal);
            case FETCH -> fetch(portal);
            case PREPARE -> {
                new SqlPrepared(client).prepare(request);
                yield done(request);
            }
            case EXECUTE -> inKernel(new SqlPrepared(client).bind(request));
            case CLOSE -> drop(portal, client.portals);
            case DEALLOCATE -> drop(portal, client.statements);
            case DISCARD_ALL -> {
                Answer answer = inKernel(portal);
                client.statements.clear();
                client.settings.reset(null);
                yield answer;
            }
            case LISTEN ->
                throw KerfException.refused("LISTEN", "it passes on no notifications. Listen on a data source");
            default -> inKernel(portal);
        };
    }

    private Answer inKernel(Portal portal) throws SQLException {
        Request request = portal.request;
        if (request.kind() != Request.Kind.SET) {
            client.settings.revealTo(request);
        }
        Call call = client.newCall();
        Parsed parsed = portal.parsed;
        // Text without parameters shares its plan with those that differ in their literals.
        if (parsed == null
                || parsed.placeholders == null
                || portal.parameters == null
                || (portal.parameters.count() == 0 && !parsed.named)) {
            // If DDL from outside has changed its columns, the driver prepares anew; but a transaction would fail.
            if (request.tag().startsWith("SELECT") && !client.executor().inTransaction()) {
                call.lookups(PREPARED);
            }
            return Answer.of(client, request.tag(), client.session.execute(request.sql(), call), call);
        }
        call.parameters(portal.parameters);
        return Answer.of(
                client,
                request.tag(),
                client.session.execute(client.session.prepare(parsed.placeholders.sql()), call),
                call);
    }

    private Answer done(Request request) {
        return new Answer(client, request.tag(), 0);
    }

    private Answer control(Request request) throws SQLException {
        boolean ends = request.kind() != Request.Kind.BEGIN;
        boolean failed = client.executor().hasFailed();
        boolean implicit = client.blocks.isImplicit();
        if (ends) {
            client.portals.clear();
        }
        try (Outcome outcome = client.session.execute(request.sql(), client.newCall())) {
            client.blocks.handOver();
            SQLWarning warning = outcome.warnings();
            if (implicit && ends) {
                client.replies.notice(new ServerError(NO_TRANSACTION, "there is no transaction in progress"));
            } else if (warning != null && !implicit && !failed) {
                client.replies.notice(ServerError.of(warning));
            }
        }
        if (ends) {
            client.settings.transactionEnded(request.kind() == Request.Kind.COMMIT && !failed);
        }
        return new Answer(client, failed ? "ROLLBACK" : request.tag(), 0);
    }

    private Answer set(Portal portal) throws SQLException {
        Assignment set = Assignment.parse(portal.request.sql(), client.syntax());
        if (set != null && client.settings.keeps(set)) {
            return done(portal.request);
        }
        Answer answer = inKernel(portal);
        if (set != null && set.value() == null && !set.local()) {
            client.settings.reset(set.name().equals("all") ? null : set.name());
        }
        return answer;
    }

    private Answer show(Portal portal) throws SQLException {
        Assignment asked = Assignment.parse(portal.request.sql(), client.syntax());
        String value = asked == null ? null : client.settings.show(asked.name());
        if (asked == null || value == null) {
            return inKernel(portal);
        }
        return Answer.of(
                client,
                portal.request.tag(),
                new MemoryRows(
                        List.of(MemoryMetaData.Column.text(asked.name())), List.of(List.of(new Cell(value, value)))));
    }

    private Answer declare(Portal portal) throws SQLException {
        CursorSyntax.Declaration declared = CursorSyntax.declaration(portal.request, client.syntax());
        if (declared == null) {
            return inKernel(portal);
        }
        if (!client.executor().inTransaction()) {
            throw new ServerError(NO_TRANSACTION, "DECLARE CURSOR can only be used in transaction blocks");
        }
        Portal cursor = new Portal(
                declared.query(), portal.parsed, portal.parameters, declared.binary() ? Formats.BINARY : Formats.TEXT);
        client.portals.put(declared.name(), cursor, portal.request.sql().length());
        try {
            cursor.answer = inKernel(cursor);
        } catch (SQLException e) {
            client.portals.remove(declared.name());
            throw e;
        }
        return done(portal.request);
    }

    private Answer fetch(Portal portal) throws SQLException {
        CursorSyntax.Fetch fetch = CursorSyntax.fetch(portal.request, client.syntax());
        Portal cursor = client.portals.find(fetch.name());
        if (cursor == null) {
            // A function may have opened it.
            return inKernel(portal);
        }
        if (fetch.count() < 0) {
            throw new ServerError("55000", "cursor can only scan forward");
        }
        if (cursor.request.kind() != Request.Kind.PLANNED) {
            throw new ServerError("55000", "portal \"" + fetch.name() + "\" cannot be run");
        }
        Answer whole = cursor.answer != null ? cursor.answer : inKernel(cursor);
        cursor.answer = whole;
        Answer part = whole.part(portal.request.tag(), fetch.count());
        if (portal.request.tag().startsWith("FETCH")) {
            portal.formats = portal.parsed == null ? cursor.formats : portal.formats;
            return part;
        }
        long moved = 0;
        while (part.next() != null) {
            moved++;
        }
        return new Answer(client, portal.request.tag(), moved);
    }

    /** CLOSE or DEALLOCATE. A SCROLL cursor is on the connection that the client keeps. */
    private Answer drop(Portal portal, Named<?> kept) throws SQLException {
        Scanner tokens = new Scanner(portal.request.sql(), client.syntax());
        tokens.next();
        tokens.accept("PREPARE");
        boolean all = tokens.is("ALL");
        String name = Tokens.name(tokens);
        Tokens.expectEnd(tokens);
        if (all) {
            kept.clear();
        } else if (kept.remove(name)) {
            return done(portal.request);
        }
        if (portal.request.kind() == Request.Kind.CLOSE && client.executor().hasPins()) {
            return inKernel(portal);
        }
        if (!all) {
            throw kept.missing(name);
        }
        return done(portal.request);
    }
}
