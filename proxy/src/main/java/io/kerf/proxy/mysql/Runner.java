package io.kerf.proxy.mysql;

import io.kerf.api.error.KerfException;
import io.kerf.api.merge.Cell;
import io.kerf.api.merge.Rows;
import io.kerf.engine.execute.Call;
import io.kerf.engine.execute.MemoryRows;
import io.kerf.engine.lex.Scanner;
import io.kerf.engine.lex.Syntax;
import io.kerf.engine.logical.LogicalFailures;
import io.kerf.engine.session.Engine;
import io.kerf.engine.session.Prepared;
import io.kerf.engine.unit.KeyRequest;
import io.kerf.engine.unit.MemoryMetaData;
import io.kerf.engine.unit.Outcome;
import io.kerf.engine.unit.Parameters;
import io.kerf.proxy.mysql.driver.Overheard;
import io.kerf.proxy.mysql.driver.SourceDriver;
import io.kerf.proxy.mysql.packet.Capability;
import io.kerf.proxy.mysql.packet.Payload;
import io.kerf.proxy.mysql.packet.Status;
import io.kerf.proxy.mysql.text.BinaryLiterals;
import io.kerf.proxy.mysql.text.ClientCharset;
import io.kerf.proxy.mysql.text.Limited;
import io.kerf.proxy.mysql.text.StatementEnds;
import io.kerf.proxy.mysql.text.Verb;
import io.kerf.proxy.net.Wire;
import java.math.BigInteger;
import java.sql.SQLException;
import java.sql.SQLTimeoutException;
import java.sql.SQLWarning;
import java.util.Collections;
import java.util.List;
import java.util.regex.Pattern;
import org.jspecify.annotations.Nullable;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;

/** Runs a client's statements, and writes their results. An error is thrown, and ends the command. */
final class Runner {
    private static final Logger LOG = LoggerFactory.getLogger(Runner.class);
    private static final Pattern UNSIGNED = Pattern.compile("-?[0-9]{1,20}");

    /**
     * One statement to run.
     *
     * @param prepared null unless its question marks are parameters
     * @param known null unless the client has prepared it, and so gets its rows by the binary protocol
     * @param more whether another statement's results will follow
     */
    record Request(
            Limited statement,
            @Nullable Prepared prepared,
            Parameters parameters,
            @Nullable KnownColumns known,
            boolean more) {
        boolean binary() {
            return known != null;
        }

        String sql() {
            return statement.sql();
        }

        Verb verb() {
            return statement.verb();
        }
    }

    private final Client client;
    private final Replies replies;

    /** Of the running statement's columns, if the client wants its texts as they are stored. */
    private List<@Nullable StoredForm> forms = List.of();

    /** Null unless a procedure is running. */
    private @Nullable CallResults procedure;

    private @Nullable Cursor cursor;
    private boolean released;

    Runner(Client client, Replies replies) {
        this.client = client;
        this.replies = replies;
    }

    /** COM_QUERY. */
    void query(Payload message) throws SQLException {
        ClientCharset charset = client.charsets.client;
        ClientCharset.Decoded decoded = client.charsets.statements(message);
        String sql = decoded.text();
        int start = 0;
        for (boolean more = true; more; ) {
            Syntax syntax = client.syntax();
            int end = StatementEnds.next(sql, start, syntax);
            more = StatementEnds.anyAfter(sql, end, syntax);
            if (more && !client.multiStatements) {
                throw severalStatements(sql, end);
            }
            text(sql.substring(start, end), decoded.plain() ? null : charset, more);
            more &= !released;
            start = end + 1;
            if (more && client.isAborted()) {
                throw new Wire.Closed();
            }
            if (more && charset != client.charsets.client) {
                byte[] rest = charset.encode(sql.substring(start));
                charset = client.charsets.client;
                decoded = charset.decode(rest, 0, rest.length);
                sql = decoded.text();
                start = 0;
            }
            if (more) {
                replies.packets.drain();
            }
        }
    }

    static SQLException severalStatements(String sql, int end) {
        return new SQLException(
                "You have an error in your SQL syntax: this call takes one statement, but there is another near '%.80s'"
                        .formatted(sql.substring(end + 1).strip()),
                "42000",
                1064);
    }

    /** @param charset null if the text can go to a source as it is */
    private void text(String typed, @Nullable ClientCharset charset, boolean more) throws SQLException {
        Limited statement = Limited.of(typed, client.syntax());
        String sql = statement.sql();
        Verb verb = statement.verb();
        BinaryLiterals safe = charset == null
                ? new BinaryLiterals(sql, List.of())
                : BinaryLiterals.of(sql, charset, client.syntax(), verb.changesRows() || verb == Verb.QUERY);
        Parameters parameters = new Parameters(safe.parameters().size());
        for (int i = 0; i < parameters.count(); i++) {
            parameters.set(i, safe.parameters().get(i), ParameterValues.BYTES);
        }
        if (!client.hasDatabase() && verb != Verb.USE) {
            NoDatabase.admit(safe.sql(), verb, parameters.count() > 0, client);
        }
        Prepared prepared = parameters.count() == 0 ? null : client.session().prepare(safe.sql());
        if (prepared != null && prepared.parameterCount() != parameters.count()) {
            throw new SQLException(
                    "You have an error in your SQL syntax: only a prepared statement takes a ?", "42000", 1064);
        }
        run(new Request(statement.with(safe.sql()), prepared, parameters, null, more));
    }

    /** For the statements from here on: where a query's rows are to wait, or null to send them. */
    void keepRowsIn(@Nullable Cursor wanted) {
        cursor = wanted;
    }

    void run(Request request) throws SQLException {
        try {
            runTimed(request);
        } catch (KerfException e) {
            OtherDatabase.retry(e, request, client, () -> {
                Prepared there =
                        request.prepared() == null ? null : client.session().prepare(request.sql());
                runTimed(
                        new Request(request.statement(), there, request.parameters(), request.known(), request.more()));
                return request;
            });
        }
    }

    private void runTimed(Request request) throws SQLException {
        try {
            dispatch(request);
        } catch (SQLTimeoutException e) {
            throw request.statement().millis() == 0
                    ? e
                    : new SQLException(
                            "Query execution was interrupted (max_statement_time exceeded)", "70100", 1969, e);
        }
    }

    private void dispatch(Request request) throws SQLException {
        String sql = OwnValues.fill(request.sql(), request.verb(), client);
        switch (request.verb()) {
            case NONE -> done(request);
            case USE -> use(request, sql);
            case SET -> set(request, sql);
            case SHOW -> show(request, sql);
            case LOAD -> {
                if (Verb.mentions(sql, client.syntax(), "LOCAL", "INFILE")) {
                    throw new SQLException(
                            "Kerf refuses LOAD DATA LOCAL: it cannot route the rows of a file. Use INSERT",
                            "42000",
                            1148);
                }
                answer(request, execute(request, sql));
            }
            case TRANSACTION -> transaction(request, sql);
            case CALL -> call(request, sql);
            case QUERY -> query(request, sql);
            case OTHER -> other(request, sql);
            default -> answer(request, execute(request, sql));
        }
    }

    private int status(boolean more) throws SQLException {
        return client.status() | (more ? Status.MORE_RESULTS : 0);
    }

    private void done(Request request) throws SQLException {
        replies.ok(status(request.more()));
    }

    /** Whether the client has asked for its connection to end. */
    boolean isReleased() {
        return released;
    }

    /** The RELEASE after a COMMIT or ROLLBACK is about the client's connection, and so is not for the kernel. */
    private void transaction(Request request, String sql) throws SQLException {
        int release = Verb.release(sql, client.syntax());
        if (release < 0) {
            answer(request, execute(request, sql));
            return;
        }
        Request last = new Request(request.statement(), null, request.parameters(), request.known(), false);
        answer(last, execute(last, sql.substring(0, release)));
        released = true;
    }

    /** What its one shard has sent before an error comes before that error. */
    private void query(Request request, String sql) throws SQLException {
        Relay relay = client.tally.relay;
        relay.expect(cursor == null ? sql : null);
        try {
            Outcome outcome;
            try {
                outcome = execute(request, sql);
            } catch (SQLException e) {
                Overheard heard = relay.failed();
                if (heard != null) {
                    ResultWriter writer = ownWriter(heard.definitions().size(), List.of(), request);
                    writer.defineAsSent(heard.definitions());
                    chooseCharsets(request, writer, null, 0);
                    writeColumns(request, writer, 0);
                    writer.writeDropped(heard, mostRows(request));
                }
                throw e;
            }
            answer(request, outcome);
        } finally {
            relay.expect(null);
        }
    }

    /** The results that a procedure has given before it failed come before its error. */
    private void call(Request request, String sql) throws SQLException {
        CallResults results = new CallResults(client, client.syntax());
        procedure = results;
        try {
            Outcome outcome;
            try {
                outcome = execute(request, sql);
            } catch (SQLException e) {
                try {
                    answerSoFar(
                            new Request(request.statement(), null, request.parameters(), request.known(), true),
                            results);
                } catch (SQLException withinResult) {
                    LOG.debug("A procedure's results end early", withinResult);
                }
                throw e;
            }
            answer(request, outcome);
        } finally {
            procedure = null;
        }
    }

    private void answerSoFar(Request request, CallResults results) throws SQLException {
        try (Outcome before = results.unfinished()) {
            if (before != null && before.rows() != null) {
                answer(request, before);
            }
        }
        for (SourceDriver.Rowless result : results.withheld()) {
            List<byte[]> definitions = result.definitions();
            ResultWriter writer = ownWriter(definitions.size(), List.of(), request);
            writer.defineAsSent(definitions);
            chooseCharsets(request, writer, null, 0);
            writeColumns(request, writer, 0);
            if (result.whole()) {
                replies.endOfRows(status(true), 0);
            }
        }
    }

    private ResultWriter ownWriter(int width, List<List<Cell>> rows, Request request) throws SQLException {
        List<MemoryMetaData.Column> texts = Collections.nCopies(width, MemoryMetaData.Column.text(""));
        return new ResultWriter(client, replies, new MemoryRows(texts, rows), request.known());
    }

    private void other(Request request, String sql) throws SQLException {
        if (request.prepared() != null || !client.named.covers(sql)) {
            answer(request, execute(request, sql));
            return;
        }
        String info =
                client.named.run(sql, inner -> run(new Request(inner, null, new Parameters(0), null, request.more())));
        if (info != null) {
            client.session().executor().ended(0);
            replies.ok(0, 0, status(request.more()), 0, info);
        }
    }

    private void use(Request request, String sql) throws SQLException {
        Scanner token = new Scanner(sql, client.syntax());
        token.next();
        String database = token.name();
        token.next();
        if (database == null || !token.atEnd()) {
            throw new SQLException("You have an error in your SQL syntax: USE takes a database's name", "42000", 1064);
        }
        client.use(database);
        done(request);
    }

    private void set(Request request, String sql) throws SQLException {
        OwnAssignments own = OwnAssignments.of(sql, request.prepared() != null, client);
        if (own == null) {
            answer(request, execute(request, sql));
            return;
        }
        if (!own.rest().isEmpty()) {
            execute(request, own.rest()).close();
        }
        own.apply();
        done(request);
    }

    private void show(Request request, String sql) throws SQLException {
        Diagnostics.Shown own = client.diagnostics.show(
                new Scanner(sql, client.syntax()), client.session().engine());
        if (own == null) {
            answer(request, execute(request, sql));
            return;
        }
        ResultWriter writer = ownWriter(own.columns().size(), own.rows(), request);
        writer.define(own.columns());
        if (client.charsets.results.asStored()) {
            writer.restore(List.of(), Verb.SHOW);
        }
        writer.writeColumns(status(request.more()));
        writer.writeRows(Limited.NO_LIMIT);
        // For ROW_COUNT().
        client.session().executor().ended(-1);
        replies.endOfRows(status(request.more()), 0);
    }

    private long mostRows(Request request) throws SQLException {
        return request.statement().mostRows(client.selectLimit, client.syntax());
    }

    private Outcome execute(Request request, String sql) throws SQLException {
        if (client.charsets.results.asStored()) {
            forms = request.prepared() == null
                    ? client.protocol.stored.of(request.sql(), false, request.verb(), client)
                    : client.protocol.stored.of(request.sql(), request.parameters(), request.verb(), client);
        }
        Call call = client.call(request.parameters());
        long most = mostRows(request);
        call.maxRows(most == Limited.NO_LIMIT ? 0 : Math.max(1, most));
        call.timeoutMillis(request.statement().millis());
        call.keys(request.verb() == Verb.INSERT ? KeyRequest.DEFAULT : null);
        client.tally.begin(
                client.syntax(), request.parameters(), request.binary(), procedure, client.can(Capability.FOUND_ROWS));
        Prepared prepared = request.prepared();
        if (prepared == null) {
            return client.session().execute(sql, call);
        }
        if (request.binary()
                && request.verb() == Verb.QUERY
                && call.parameters().way() == null) {
            call.lookups(client.protocol.lookups);
        }
        return client.session()
                .execute(sql.equals(request.sql()) ? prepared : client.session().prepare(sql), call);
    }

    private void answer(Request request, Outcome outcome) throws SQLException {
        try (outcome) {
            for (boolean another = true; another; ) {
                Rows rows = outcome.rows();
                another = rows == null ? count(request, outcome) : rows(request, outcome, rows);
            }
        } catch (SQLException e) {
            // One that comes among the rows has not passed through the session.
            Engine engine = client.session().engine();
            throw new LogicalFailures(engine.names(), engine.databaseName(), request.sql()).of(e);
        }
    }

    /** Returns whether the outcome has moved on to another result. */
    private boolean rows(Request request, Outcome outcome, Rows rows) throws SQLException {
        Verb verb = request.verb();
        ResultWriter writer = new ResultWriter(client, replies, rows, request.known());
        SQLWarning early = null;
        if (verb == Verb.SHOW) {
            writer.correctList(request.sql());
            if (ListedVariables.areShownBy(request.sql(), client)) {
                writer.correctVariables();
            }
        } else if (verb == Verb.QUERY
                && (request.known() == null || request.known().corrected)
                && writer.hasOtherColumns()) {
            if (QueryColumns.mayDiffer(request.sql())) {
                // The connection forgets them if it has to describe the query.
                early = QueryColumns.mayAsk(request.sql()) ? outcome.warnings() : null;
                writer.correctQuery(request.sql());
            }
            writer.correctArguments();
        }
        int flags = procedure != null && procedure.holdsParameters(rows) ? Status.OUT_PARAMETERS : 0;
        int definition = verb == Verb.SHOW ? ShownColumns.definition(request.sql(), client.syntax()) : -1;
        if (definition >= 0) {
            writer.correctDefinition(definition);
        }
        chooseCharsets(request, writer, rows, flags);
        if (cursor != null) {
            writer.keepRows(mostRows(request), cursor);
            writer.writeColumns();
            flags = Status.CURSOR_EXISTS;
        } else {
            writeColumns(request, writer, flags);
            if (definition >= 0) {
                writer.writeDefinition();
            } else {
                writeRows(writer, mostRows(request));
            }
        }
        boolean another = outcome.advance();
        List<Diagnostics.Entry> warnings =
                another ? List.of() : Diagnostics.of(early != null ? early : outcome.warnings());
        int count = warnings.isEmpty() ? 0 : warnings.size() + client.tally.unlisted();
        if (!another) {
            outcome.close();
            client.diagnostics.ended(warnings, count, request.sql(), verb);
            if (verb == Verb.QUERY) {
                writer.keepColumns();
            }
        }
        replies.endOfRows(status(another || request.more()) | flags, count);
        return another;
    }

    private void writeRows(ResultWriter writer, long most) throws SQLException {
        try {
            writer.writeRows(most);
        } catch (SQLException e) {
            Overheard heard = client.tally.relay.failed();
            if (heard != null) {
                writer.writeDropped(heard, most);
            }
            throw e;
        }
    }

    private void writeColumns(Request request, ResultWriter writer, int flags) throws SQLException {
        if (procedure != null && !client.can(Capability.MULTI_RESULTS | Capability.MULTI_STATEMENTS)) {
            throw new SQLException("PROCEDURE can't return a result set in the given context", "0A000", 1312);
        }
        writer.writeColumns(status(request.more() || procedure != null) | flags);
    }

    /** @param rows null if the driver has withheld the result */
    private void chooseCharsets(Request request, ResultWriter writer, @Nullable Rows rows, int flags)
            throws SQLException {
        CallResults results = procedure;
        if (results != null && results.areUnconverted() && flags == Status.OUT_PARAMETERS) {
            writer.restore(results.formsOfParameters(), Verb.CALL);
        } else if (results != null && results.areUnconverted()) {
            writer.keepAsSent();
        } else if (client.charsets.results.asStored()) {
            writer.restore(results == null || rows == null ? forms : results.formsOf(rows), request.verb());
        }
    }

    /** As {@link #rows}. */
    private boolean count(Request request, Outcome outcome) throws SQLException {
        Verb verb = request.verb();
        long found = Math.max(0, outcome.count());
        boolean selects = verb == Verb.INSERT && Verb.insertsQuery(request.sql(), client.syntax());
        Tally.Total total = client.tally.total(verb, request.sql(), selects, found, client.can(Capability.FOUND_ROWS));
        long insertId = insertId(outcome.keys(), total.insertId());
        if (selects && Verb.mentions(request.sql(), client.syntax(), "DUPLICATE", "KEY", "UPDATE")) {
            // Here a server tells only of a key that it has made.
            BigInteger made = client.session().executor().lastInsertId();
            insertId = made != null && made.longValue() == insertId ? insertId : 0;
        }
        boolean another = outcome.advance();
        List<Diagnostics.Entry> warnings =
                total.warnings() > 0 || another ? total.entries() : Diagnostics.of(outcome.warnings());
        int count = Math.max(total.warnings(), warnings.isEmpty() ? 0 : warnings.size() + client.tally.unlisted());
        long affected = client.can(Capability.FOUND_ROWS) ? found : total.changed();
        if (affected != found) {
            // For ROW_COUNT().
            client.session().executor().ended(affected);
        }
        if (!another) {
            outcome.close();
        }
        client.diagnostics.ended(warnings, count, request.sql(), verb);
        replies.ok(affected, insertId, status(another || request.more()), count, total.info());
        return another;
    }

    /** The first key that Kerf or the source has made. One that is no number cannot be told. */
    private static long insertId(@Nullable Rows keys, long reported) throws SQLException {
        if (keys == null || !keys.next()) {
            return reported;
        }
        String key = keys.text(1);
        return key != null && UNSIGNED.matcher(key).matches() ? new BigInteger(key).longValue() : reported;
    }
}
