package io.kerf.proxy.mysql;

import io.kerf.api.error.ErrorCode;
import io.kerf.api.error.KerfException;
import io.kerf.api.error.UnplacedKey;
import io.kerf.api.sql.Dialect;
import io.kerf.engine.logical.LogicalFailures;
import io.kerf.engine.session.Engine;
import io.kerf.engine.session.Session;
import io.kerf.engine.source.driver.Sql;
import io.kerf.engine.unit.Parameters;
import io.kerf.engine.unit.Unit;
import io.kerf.proxy.access.Unplanned;
import io.kerf.proxy.mysql.packet.Column;
import io.kerf.proxy.mysql.text.Verb;
import java.sql.Connection;
import java.sql.PreparedStatement;
import java.sql.SQLException;
import java.util.Optional;
import java.util.Set;
import org.jspecify.annotations.Nullable;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;

/** Finds the error that a server gives a statement which Kerf has stopped before any source saw it. The statement never runs. */
record ForestalledErrors(String sql, Verb verb, Client client) {
    private static final Logger LOG = LoggerFactory.getLogger(ForestalledErrors.class);

    /** An unknown column, a row of another width, and an unknown function. */
    private static final Set<Integer> OF_TEXT = Set.of(1054, 1136, 1305, 1630);

    /** A value that is out of range, cut, or not of the column's type. */
    private static final Set<Integer> OF_VALUE = Set.of(1264, 1265, 1292, 1366, 1367, 1406);

    private static final int NOT_NULL = 1;
    private static final int AUTO_INCREMENT = 0x200;
    private static final int NO_DEFAULT = 0x1000;

    /** Kerf's own error stands unless a server rejects the statement too. */
    SQLException of(KerfException own) {
        boolean refused = own.code() == ErrorCode.REFUSED;
        if ((verb != Verb.QUERY && !verb.changesRows())
                || !(refused || own.code() == ErrorCode.NULL_KEY || own.code() == ErrorCode.BAD_KEY)) {
            return own;
        }
        try {
            SQLException found = ofText();
            if (found == null
                    && own.getCause() instanceof UnplacedKey key
                    && !Verb.mentions(sql, client.syntax(), "IGNORE")) {
                found = ofKey(key);
            }
            Engine engine = client.session().engine();
            return found == null ? own : new LogicalFailures(engine.names(), engine.databaseName(), sql).of(found);
        } catch (SQLException e) {
            LOG.debug("No source tells what it would make of a statement", e);
            return own;
        }
    }

    /** Each source must find such a fault, since one may only lack what another has. */
    private @Nullable SQLException ofText() throws SQLException {
        SQLException first = null;
        for (Unit unit : Unplanned.standIns(client.session(), sql, client.syntax())) {
            try {
                StandIns.ask(unit, client);
                return null;
            } catch (SQLException e) {
                if (!OF_TEXT.contains(e.getErrorCode())) {
                    return null;
                }
                first = first == null ? e : first;
            }
        }
        return first;
    }

    private @Nullable SQLException ofKey(UnplacedKey key) throws SQLException {
        Session session = client.session();
        String query = "SELECT " + Dialect.MYSQL.quote(key.column()) + " FROM " + Dialect.MYSQL.quote(key.table());
        Unit unit = session.representative(session.prepare(query), client.call(new Parameters(0)));
        return session.executor()
                .withConnection(unit.source(), shard -> Optional.ofNullable(ofKey(key, unit, shard)))
                .orElse(null);
    }

    private @Nullable SQLException ofKey(UnplacedKey key, Unit unit, Connection shard) throws SQLException {
        Column column = StandIns.columns(unit.sql(), shard).get(0);
        Object value = key.value();
        if (value != null) {
            return client.syntax().mariaDb() ? ofValue(value, column.names(), shard) : null;
        }
        // In another mode a server may store 0 or an empty text.
        if ((column.flags() & (NOT_NULL | AUTO_INCREMENT)) != NOT_NULL
                || !String.valueOf(Sql.text(shard, "SELECT @@sql_mode")).contains("STRICT_")) {
            return null;
        }
        String name = column.names().original();
        if (!key.isOmitted()) {
            return new SQLException("Column '" + name + "' cannot be null", "23000", 1048);
        }
        return (column.flags() & NO_DEFAULT) == 0
                ? null
                : new SQLException("Field '" + name + "' doesn't have a default value", "HY000", 1364);
    }

    /** Has MariaDB store the value in a variable of the column's name and type. */
    private static @Nullable SQLException ofValue(Object value, Column.Names names, Connection shard)
            throws SQLException {
        String column = Dialect.MYSQL.quote(names.original());
        String table = Dialect.MYSQL.quote(names.originalTable());
        try (PreparedStatement block = shard.prepareStatement(
                "BEGIN NOT ATOMIC DECLARE %1$s TYPE OF %2$s.%1$s DEFAULT ?; END".formatted(column, table))) {
            block.setObject(1, value);
            block.execute();
            return null;
        } catch (SQLException e) {
            if (!OF_VALUE.contains(e.getErrorCode())) {
                throw e;
            }
            // The number of its row is not known.
            String message = Replies.message(e)
                    .replace("``.``.", Dialect.MYSQL.quote(names.schema()) + "." + table + ".")
                    .replaceFirst(" at row \\d+$", "");
            return new SQLException(message, Replies.state(e), e.getErrorCode());
        }
    }
}
