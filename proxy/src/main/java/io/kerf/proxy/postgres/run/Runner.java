package io.kerf.proxy.postgres.run;

import io.kerf.api.error.KerfException;
import io.kerf.api.merge.Cell;
import io.kerf.api.sql.Dml;
import io.kerf.api.sql.Node;
import io.kerf.api.sql.Select;
import io.kerf.engine.execute.Call;
import io.kerf.engine.execute.MemoryRows;
import io.kerf.engine.execute.Step;
import io.kerf.engine.lex.Lexed;
import io.kerf.engine.lex.Scanner;
import io.kerf.engine.parse.Parser;
import io.kerf.engine.source.driver.StatementCache;
import io.kerf.engine.unit.MemoryMetaData;
import io.kerf.engine.unit.Outcome;
import io.kerf.engine.unit.Parameters;
import io.kerf.proxy.postgres.client.Answer;
import io.kerf.proxy.postgres.client.Client;
import io.kerf.proxy.postgres.client.Named;
import io.kerf.proxy.postgres.client.Parsed;
import io.kerf.proxy.postgres.client.Portal;
import io.kerf.proxy.postgres.client.StoredRows;
import io.kerf.proxy.postgres.order.Remains;
import io.kerf.proxy.postgres.sql.Assignment;
import io.kerf.proxy.postgres.sql.CursorSyntax;
import io.kerf.proxy.postgres.sql.Placeholders;
import io.kerf.proxy.postgres.sql.Request;
import io.kerf.proxy.postgres.sql.Tokens;
import io.kerf.proxy.postgres.type.Pgjdbc;
import io.kerf.proxy.postgres.wire.Column;
import io.kerf.proxy.postgres.wire.Formats;
import io.kerf.proxy.postgres.wire.ServerError;
import java.sql.Connection;
import java.sql.SQLException;
import java.sql.SQLWarning;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import java.util.regex.Pattern;
import org.jspecify.annotations.Nullable;

/** Runs a statement: in the kernel, unless it is about what only the protocol has. */
public final class Runner {
    private static final String NO_TRANSACTION = "25P01";
    private static final Pattern MAY_WRITE = Pattern.compile("(?i)\\b(into|update|delete)\\b");
    private static final StatementCache.Way PREPARED = Connection::prepareStatement;

    private static final StatementCache.Way ANEW = Pgjdbc::preparedForEachRun;

    private final Client client;

    public Runner(Client client) {
        this.client = client;
    }

    public Answer run(Portal portal) throws SQLException {
        Request request = portal.request;
        return switch (request.kind()) {
            case BEGIN, COMMIT, ROLLBACK -> control(request);
            case SAVEPOINT, ROLLBACK_TO -> {
                if (client.blocks.isImplicit()) {
                    throw new ServerError(
                            NO_TRANSACTION, savepointCommand(request) + " can only be used in transaction blocks");
                }
                Answer answer = inKernel(portal);
                client.savepoints.follow(request);
                yield answer;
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
                client.portals.removeIf(cursor -> cursor.hold != Portal.Hold.NONE);
                client.channels.close();
                client.settings.reset(null);
                yield answer;
            }
            case LISTEN -> {
                client.channels.run(request);
                yield done(request);
            }
            default -> inKernel(request.tag().equals("EXPLAIN") ? new SqlPrepared(client).explained(portal) : portal);
        };
    }

    private static String savepointCommand(Request request) {
        return request.tag().equals("SAVEPOINT")
                ? "SAVEPOINT"
                : (request.kind() == Request.Kind.ROLLBACK_TO ? "ROLLBACK TO" : "RELEASE") + " SAVEPOINT";
    }

    private Answer inKernel(Portal portal) throws SQLException {
        Request request = portal.request;
        if (request.kind() != Request.Kind.SET) {
            client.settings.revealTo(request);
            client.channels.running(request);
        }
        Parsed parsed = portal.parsed;
        Placeholders marks = parsed == null ? null : parsed.placeholders;
        // Text without parameters shares its plan with those that differ in their literals.
        Parameters parameters = parsed == null
                        || marks == null
                        || portal.parameters == null
                        || (portal.parameters.count() == 0 && !parsed.named)
                ? null
                : portal.parameters;
        String sql = parameters == null || marks == null ? request.sql() : marks.sql();
        if (parsed == null && request.kind() == Request.Kind.PLANNED) {
            Tokens.refuseParameters(request, client.syntax());
        }
        sql = RelativeTimes.writeInto(sql, parameters != null, portal, client);
        CurrentRow current = request.tag().equals("UPDATE ") || request.tag().equals("DELETE ")
                ? CurrentRow.of(client, sql, parameters != null)
                : null;
        sql = current == null ? sql : current.sql();
        client.settings.checkSetConfig(sql, parameters);
        String told = OwnState.writeInto(sql, parameters != null, client);
        Answer answer = inKernel(portal, told, parameters);
        List<Column> columns = answer.columns();
        try {
            if (current != null) {
                current.written();
            }
            return columns == null || request.kind() != Request.Kind.PLANNED
                    ? answer
                    : answer.as(TypedColumns.of(client, parsed, sql, parameters != null, columns));
        } catch (SQLException e) {
            answer.close();
            throw e;
        }
    }

    private Answer inKernel(Portal portal, String sql, @Nullable Parameters parameters) throws SQLException {
        SentValues sent = SentValues.of(client, portal, sql, parameters != null);
        try {
            if (sent == null) {
                return execute(portal, sql, parameters);
            }
            List<Column> shown = sent.shown();
            return shown != null
                    ? execute(portal, sent.text().sql(), sent.parameters(portal, parameters, client.syntax()))
                            .showing(shown, sent.twins())
                    : client.settings.withExactFloats(() -> execute(portal, sql, parameters));
        } catch (SQLException e) {
            if (sent != null || portal.locks) {
                // The source was asked for other columns.
                Remains.relayed(e, false);
            }
            try {
                return TypeProbes.instead(client, sql, parameters != null, e, other -> send(portal, other, parameters));
            } catch (KerfException own) {
                throw new ForestalledErrors(client).of(portal, own);
            }
        }
    }

    private Answer execute(Portal portal, String sql, @Nullable Parameters parameters) throws SQLException {
        if (portal.declaration == null && !portal.locks) {
            return send(portal, sql, parameters);
        }
        TypeProbes.Use<Answer> send = text -> send(portal, text, parameters);
        Step<Answer> start = () -> CursorKeys.run(client, portal, sql, parameters, send);
        return portal.locks || portal.demand == 0 ? start.run() : FirstRow.start(client, sql, start, send);
    }

    private Answer send(Portal portal, String sql, @Nullable Parameters parameters) throws SQLException {
        Request request = portal.request;
        Call call = client.settings.dates() != null && SentValues.onlyShows(sql, parameters != null, request, client)
                ? client.newShowingCall()
                : client.newCall();
        call.demand(portal.demand);
        call.maxRows(portal.maxRows);
        if (parameters == null) {
            // If DDL from outside has changed its columns, the driver prepares anew; but a transaction would fail.
            if (request.tag().startsWith("SELECT") && !client.executor().inTransaction()) {
                call.lookups(PREPARED);
            }
            return Answer.of(client, request.tag(), client.session.execute(sql, call), call);
        }
        if (portal.parsed != null && portal.parsed.relative) {
            parameters.prepareBy(ANEW);
        }
        call.parameters(parameters);
        return Answer.of(client, request.tag(), client.session.execute(client.session.prepare(sql), call), call);
    }

    private Answer done(Request request) {
        return new Answer(client, request.tag(), 0);
    }

    private Answer control(Request request) throws SQLException {
        boolean ends = request.kind() != Request.Kind.BEGIN;
        boolean failed = client.executor().hasFailed();
        boolean implicit = client.blocks.isImplicit();
        if (ends) {
            client.closePortals();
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
            client.transactionEnded(request.kind() == Request.Kind.COMMIT && !failed);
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
        boolean inTransaction = client.executor().inTransaction();
        if (!inTransaction && !declared.hold()) {
            throw new ServerError(NO_TRANSACTION, "DECLARE CURSOR can only be used in transaction blocks");
        }
        refuseWrites(declared.query());
        Portal cursor = new Portal(
                declared.query(), portal.parsed, portal.parameters, declared.binary() ? Formats.BINARY : Formats.TEXT);
        cursor.declaration = Objects.requireNonNullElse(client.query, portal.request.sql());
        cursor.locks = declared.locks();
        cursor.demand = declared.hold() || Boolean.TRUE.equals(declared.scroll()) ? 0 : 1;
        cursor.bothFormats = declared.binary() || portal.formats.anyBinary();
        client.portals.put(declared.name(), cursor, cursor.declaration.length());
        try {
            Answer answer = inKernel(cursor);
            cursor.answer = answer;
            if (answer.columns() == null) {
                throw new ServerError("42601", "DECLARE CURSOR must not contain INTO");
            }
            if (declared.hold() || Boolean.TRUE.equals(declared.scroll())) {
                cursor.stored = new StoredRows(answer.rows(), !Boolean.FALSE.equals(declared.scroll()));
                cursor.stored.fill(answer);
                // What made the rows may hold them all.
                cursor.answer = answer.with(declared.query().tag(), cursor.stored);
            }
        } catch (SQLException e) {
            client.portals.remove(declared.name());
            throw e;
        }
        cursor.hold = !declared.hold() ? Portal.Hold.NONE : inTransaction ? Portal.Hold.PENDING : Portal.Hold.KEPT;
        return done(portal.request);
    }

    /** Before it runs, since outside a transaction nothing would undo it. */
    private void refuseWrites(Request query) throws SQLException {
        if (!MAY_WRITE.matcher(query.sql()).find()) {
            return;
        }
        String sql = new Placeholders(query.sql(), client.syntax(), Map.of()).sql();
        for (Node node : Parser.parse(Lexed.of(sql, client.syntax(), true)).descendants()) {
            if (node instanceof Dml) {
                throw new ServerError("0A000", "DECLARE CURSOR must not contain data-modifying statements in WITH");
            }
            if (node instanceof Select select && select.into() != null) {
                throw new ServerError("42601", "DECLARE CURSOR must not contain INTO");
            }
        }
    }

    private Answer fetch(Portal portal) throws SQLException {
        CursorSyntax.Fetch fetch = CursorSyntax.fetch(portal.request, client.syntax());
        Portal cursor = client.portals.find(fetch.name());
        if (cursor == null) {
            // A function may have opened it.
            return inKernel(portal);
        }
        if (cursor.request.kind() != Request.Kind.PLANNED) {
            throw new ServerError("55000", "portal \"" + fetch.name() + "\" cannot be run");
        }
        Answer whole = cursor.answer != null ? cursor.answer : inKernel(cursor);
        cursor.answer = whole;
        String tag = portal.request.tag();
        if (tag.startsWith("FETCH")) {
            whole.requireSameStyle();
        }
        Answer part;
        if (cursor.stored != null) {
            cursor.stored.aim(fetch);
            part = whole.with(tag, cursor.stored);
        } else {
            long ahead = fetch.count() - (fetch.way() == CursorSyntax.Way.ABSOLUTE ? whole.position() : 0);
            if (ahead <= 0) {
                throw StoredRows.backward();
            }
            boolean several = fetch.way() == CursorSyntax.Way.ROWS;
            skip(whole.part(tag, several ? 0 : ahead - 1));
            part = whole.part(tag, several ? ahead : 1);
        }
        if (tag.startsWith("FETCH")) {
            portal.formats = portal.parsed == null ? cursor.formats : portal.formats;
            return part;
        }
        return new Answer(client, tag, skip(part));
    }

    private static long skip(Answer part) throws SQLException {
        long count = 0;
        while (part.next() != null) {
            count++;
        }
        return count;
    }

    /** CLOSE or DEALLOCATE. A function's cursor is on a connection that the client keeps. */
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
            throw portal.request.kind() == Request.Kind.CLOSE
                    ? new ServerError("34000", "cursor \"" + name + "\" does not exist")
                    : kept.missing(name);
        }
        return done(portal.request);
    }
}
