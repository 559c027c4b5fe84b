package io.kerf.proxy.mysql;

import io.kerf.api.error.KerfException;
import io.kerf.engine.execute.Call;
import io.kerf.engine.lex.Scanner;
import io.kerf.engine.lex.Syntax;
import io.kerf.engine.session.Prepared;
import io.kerf.engine.unit.KeyRequest;
import io.kerf.engine.unit.Outcome;
import io.kerf.engine.unit.Parameters;
import io.kerf.proxy.mysql.driver.Overheard;
import io.kerf.proxy.mysql.packet.Capability;
import io.kerf.proxy.mysql.packet.Payload;
import io.kerf.proxy.mysql.text.BinaryLiterals;
import io.kerf.proxy.mysql.text.ClientCharset;
import io.kerf.proxy.mysql.text.Limited;
import io.kerf.proxy.mysql.text.StatementEnds;
import io.kerf.proxy.mysql.text.Verb;
import io.kerf.proxy.net.Wire;
import java.sql.SQLException;
import java.sql.SQLTimeoutException;
import java.util.List;
import org.jspecify.annotations.Nullable;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;

/** Runs a client's statements, and has their results written. An error is thrown, and ends the command. */
final class Runner {
    private static final Logger LOG = LoggerFactory.getLogger(Runner.class);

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

    private final Answers answers;
    private boolean released;

    Runner(Client client, Replies replies) {
        this.client = client;
        this.replies = replies;
        this.answers = new Answers(client, replies);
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
        answers.cursor = wanted;
    }

    void run(Request request) throws SQLException {
        try {
            runAnywhere(request);
        } catch (KerfException e) {
            throw new ForestalledErrors(request.sql(), request.verb(), client).of(e);
        }
    }

    private void runAnywhere(Request request) throws SQLException {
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
        String sql = request.statement().plainQuery() && client.hasDatabase()
                ? request.sql()
                : OwnValues.fill(request.sql(), request.verb(), client);
        switch (request.verb()) {
            case NONE -> answers.done(request);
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
                answers.write(request, execute(request, sql));
            }
            case TRANSACTION -> transaction(request, sql);
            case CALL -> call(request, sql);
            case QUERY -> query(request, sql);
            case OTHER -> other(request, sql);
            default -> answers.write(request, execute(request, sql));
        }
    }

    /** Whether the client has asked for its connection to end. */
    boolean isReleased() {
        return released;
    }

    /** The RELEASE after a COMMIT or ROLLBACK is about the client's connection, and so is not for the kernel. */
    private void transaction(Request request, String sql) throws SQLException {
        int release = Verb.release(sql, client.syntax());
        if (release < 0) {
            answers.write(request, execute(request, sql));
            return;
        }
        Request last = new Request(request.statement(), null, request.parameters(), request.known(), false);
        answers.write(last, execute(last, sql.substring(0, release)));
        released = true;
    }

    /** What its one shard has sent before an error comes before that error. */
    private void query(Request request, String sql) throws SQLException {
        Relay relay = client.tally.relay;
        relay.expect(answers.cursor == null ? sql : null);
        try {
            Outcome outcome;
            try {
                outcome = execute(request, sql);
            } catch (SQLException e) {
                Overheard heard = relay.failed();
                if (heard != null) {
                    answers.beforeError(request, heard);
                }
                throw e;
            }
            answers.write(request, outcome);
        } finally {
            relay.expect(null);
        }
    }

    /** The results that a procedure has given before it failed come before its error. */
    private void call(Request request, String sql) throws SQLException {
        CallResults results = new CallResults(client, client.syntax());
        answers.procedure = results;
        try {
            Outcome outcome;
            try {
                outcome = execute(request, sql);
            } catch (SQLException e) {
                try {
                    answers.soFar(
                            new Request(request.statement(), null, request.parameters(), request.known(), true),
                            results);
                } catch (SQLException withinResult) {
                    LOG.debug("A procedure's results end early", withinResult);
                }
                throw e;
            }
            answers.write(request, outcome);
        } finally {
            answers.procedure = null;
        }
    }

    private void other(Request request, String sql) throws SQLException {
        if (request.prepared() != null || !client.named.covers(sql)) {
            answers.write(request, execute(request, sql));
            return;
        }
        String info =
                client.named.run(sql, inner -> run(new Request(inner, null, new Parameters(0), null, request.more())));
        if (info != null) {
            client.session().executor().ended(0);
            replies.ok(0, 0, answers.status(request.more()), 0, info);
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
        answers.done(request);
    }

    private void set(Request request, String sql) throws SQLException {
        OwnAssignments own = OwnAssignments.of(sql, request.prepared() != null, client);
        if (own == null) {
            answers.write(request, execute(request, sql));
            return;
        }
        if (!own.rest().isEmpty()) {
            execute(request, own.rest()).close();
        }
        own.apply();
        answers.done(request);
    }

    private void show(Request request, String sql) throws SQLException {
        Diagnostics.Shown own = client.diagnostics.show(
                new Scanner(sql, client.syntax()), client.session().engine());
        if (own == null) {
            answers.write(request, execute(request, sql));
            return;
        }
        answers.diagnostics(request, own);
    }

    private Outcome execute(Request request, String sql) throws SQLException {
        if (client.charsets.results.asStored()) {
            answers.forms = request.prepared() == null
                    ? client.protocol.stored.of(request.sql(), false, request.verb(), client)
                    : client.protocol.stored.of(request.sql(), request.parameters(), request.verb(), client);
        }
        Call call = client.call(request.parameters());
        long most = answers.mostRows(request);
        call.maxRows(most == Limited.NO_LIMIT ? 0 : Math.max(1, most));
        call.timeoutMillis(request.statement().millis());
        call.keys(request.verb() == Verb.INSERT ? KeyRequest.DEFAULT : null);
        client.tally.begin(
                client.syntax(),
                request.parameters(),
                request.binary(),
                answers.procedure,
                client.can(Capability.FOUND_ROWS));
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
}
