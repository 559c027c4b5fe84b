package io.kerf.proxy.mysql;

import io.kerf.api.error.ErrorCode;
import io.kerf.api.error.KerfException;
import io.kerf.api.sql.Statement;
import io.kerf.engine.lex.Command;
import io.kerf.engine.lex.Lexed;
import io.kerf.engine.logical.LogicalFailures;
import io.kerf.engine.parse.Parser;
import io.kerf.engine.session.Engine;
import io.kerf.engine.session.Prepared;
import io.kerf.engine.session.Session;
import io.kerf.engine.unit.MemoryMetaData;
import io.kerf.engine.unit.Parameters;
import io.kerf.proxy.mysql.text.Verb;
import java.sql.SQLException;
import java.util.List;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;

/** The columns that a prepared statement will have, as one of its shards describes them. */
final class Description {
    private static final Logger LOG = LoggerFactory.getLogger(Description.class);

    private static final int SYNTAX_ERROR = 1064;

    private Description() {}

    /** Empty also if they cannot be told yet. Each execution sends them anyway, and has the errors that are Kerf's own. */
    static List<ColumnCache.Defined> of(String sql, Verb verb, Client client) throws SQLException {
        List<ColumnCache.Defined> columns = of(sql, verb, client, OtherDatabase.mayLeave(client));
        if (verb == Verb.QUERY) {
            return QueryColumns.correct(columns, sql, client);
        }
        return verb == Verb.SHOW
                ? ShownColumns.described(client.protocol.lists.correct(columns, client), sql, client)
                : columns;
    }

    private static List<ColumnCache.Defined> of(String sql, Verb verb, Client client, boolean mayLeave)
            throws SQLException {
        Session session = client.session();
        Prepared prepared = session.prepare(OwnValues.fill(sql, verb, client));
        Command command = session.command(prepared);
        if (command != null) {
            return StandIns.define(new MemoryMetaData(session.columns(command)), client);
        }
        boolean reads = verb == Verb.QUERY || verb == Verb.SHOW || verb == Verb.DESCRIBE;
        if (!reads && !verb.changesRows()) {
            if (verb == Verb.OTHER) {
                checkSyntax(prepared, client);
            }
            return List.of();
        }
        List<ColumnCache.Defined> columns;
        try {
            columns = StandIns.ask(
                    session.representative(prepared, client.call(new Parameters(prepared.parameterCount()))), client);
        } catch (KerfException e) {
            OtherDatabase other =
                    e.code() == ErrorCode.REFUSED && mayLeave ? OtherDatabase.of(sql, verb, true, client) : null;
            if (other != null) {
                return client.visit(other.name(), () -> of(sql, verb, client, false));
            }
            if (e.code() == ErrorCode.CLOSED || e.code().sqlState().startsWith("42")) {
                throw e;
            }
            // No source has all of its tables, or the first that has them is down.
            columns = reads && (e.code() == ErrorCode.REFUSED || e.code().isOutage())
                    ? StandIns.describe(() -> session.standIns(prepared), client)
                    : List.of();
        } catch (SQLException e) {
            Engine engine = session.engine();
            throw new LogicalFailures(engine.names(), engine.databaseName(), sql).of(e);
        }
        // A write may begin with a query of Kerf's.
        return reads || Verb.mentions(sql, client.syntax(), "RETURNING") ? columns : List.of();
    }

    /** Only a source can tell whether a statement that Kerf cannot parse is SQL. Other errors wait for its execution. */
    private static void checkSyntax(Prepared prepared, Client client) throws SQLException {
        if (!(Parser.parse(Lexed.of(prepared.sql(), client.syntax(), true)) instanceof Statement.Unparsed)) {
            return;
        }
        try {
            StandIns.ask(
                    client.session().representative(prepared, client.call(new Parameters(prepared.parameterCount()))),
                    client);
        } catch (SQLException e) {
            if (e.getErrorCode() == SYNTAX_ERROR) {
                throw e;
            }
            LOG.debug("A statement cannot be checked before it runs", e);
        }
    }
}
