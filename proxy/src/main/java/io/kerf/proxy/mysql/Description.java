package io.kerf.proxy.mysql;

import io.kerf.api.error.ErrorCode;
import io.kerf.api.error.KerfException;
import io.kerf.engine.execute.MemoryMetaData;
import io.kerf.engine.execute.Parameters;
import io.kerf.engine.execute.Unit;
import io.kerf.engine.parse.Command;
import io.kerf.engine.session.Prepared;
import io.kerf.engine.session.Session;
import io.kerf.proxy.mysql.driver.OnServer;
import io.kerf.proxy.mysql.text.Verb;
import java.sql.Connection;
import java.sql.PreparedStatement;
import java.sql.ResultSetMetaData;
import java.sql.SQLException;
import java.util.ArrayList;
import java.util.List;
import org.jspecify.annotations.Nullable;

/** The columns that a prepared statement will have, as one of its shards describes them. */
final class Description {
    private Description() {}

    /** Empty also if they cannot be told yet. Each execution sends them anyway, and has the errors that are Kerf's own. */
    static List<ColumnCache.Defined> of(String sql, Verb verb, Client client) throws SQLException {
        Session session = client.session();
        Prepared prepared = session.prepare(OwnValues.fill(sql, verb, client));
        Command command = session.command(prepared);
        if (command != null) {
            return define(new MemoryMetaData(session.columns(command)), client);
        }
        boolean reads = verb == Verb.QUERY || verb == Verb.SHOW || verb == Verb.DESCRIBE;
        if (!reads && !verb.changesRows()) {
            return List.of();
        }
        try {
            Unit unit = session.representative(prepared, client.call(new Parameters(prepared.parameterCount())));
            List<ColumnCache.Defined> columns =
                    session.executor().withConnection(unit.source(), shard -> ask(shard, unit.sql(), client));
            // A write may begin with a query of Kerf's.
            return reads || Verb.mentions(sql, client.syntax(), "RETURNING") ? columns : List.of();
        } catch (KerfException e) {
            if (e.code() == ErrorCode.CLOSED || e.code().sqlState().startsWith("42")) {
                throw e;
            }
            return List.of();
        }
    }

    private static List<ColumnCache.Defined> ask(Connection shard, String sql, Client client) throws SQLException {
        try (PreparedStatement statement = OnServer.FORWARD.prepare(shard, sql)) {
            return define(statement.getMetaData(), client);
        }
    }

    private static List<ColumnCache.Defined> define(@Nullable ResultSetMetaData about, Client client)
            throws SQLException {
        List<ColumnCache.Defined> columns = new ArrayList<>();
        for (int i = 1; about != null && i <= about.getColumnCount(); i++) {
            columns.add(client.protocol.columns.define(about, i, client));
        }
        return columns;
    }
}
