package io.kerf.proxy.mysql;

import io.kerf.engine.execute.Step;
import io.kerf.engine.logical.StandIn;
import io.kerf.engine.unit.Unit;
import io.kerf.proxy.mysql.driver.OnServer;
import io.kerf.proxy.mysql.driver.SourceDriver;
import io.kerf.proxy.mysql.packet.Column;
import java.sql.Connection;
import java.sql.PreparedStatement;
import java.sql.ResultSetMetaData;
import java.sql.SQLException;
import java.sql.Statement;
import java.util.ArrayList;
import java.util.List;
import org.jspecify.annotations.Nullable;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;

/** Has a source describe a statement, which it prepares and never runs. */
final class StandIns {
    private static final Logger LOG = LoggerFactory.getLogger(StandIns.class);

    private StandIns() {}

    /** A column of a table that one source lacks is taken from the next. Empty if none can describe the statement. */
    static List<ColumnCache.Defined> describe(Step<List<Unit>> standIns, Client client) throws SQLException {
        List<Column> best = new ArrayList<>();
        first(standIns, unit -> {
            List<Column> told = client.session()
                    .executor()
                    .withConnection(unit.source(), shard -> columns(text(unit, shard, client), shard));
            if (best.isEmpty()) {
                best.addAll(told);
            }
            for (int i = 0; i < Math.min(best.size(), told.size()); i++) {
                best.set(i, standsIn(best.get(i)) ? told.get(i) : best.get(i));
            }
            return best.stream().anyMatch(StandIns::standsIn) ? null : best;
        });
        List<ColumnCache.Defined> columns = new ArrayList<>();
        for (Column column : best) {
            columns.add(ColumnCache.define(column, client));
        }
        return columns;
    }

    /** So MariaDB calls the database of a JSON_TABLE. */
    private static boolean standsIn(Column column) {
        return column.names().schema().equals("*any*");
    }

    static List<Column> columns(String sql, Connection shard) throws SQLException {
        try (PreparedStatement statement = OnServer.FORWARD.prepare(shard, sql)) {
            return SourceDriver.columns(statement.getMetaData());
        }
    }

    /** The same, with each column in its own character set. */
    static List<Column> unconverted(Step<List<Unit>> standIns, Client client) throws SQLException {
        return first(standIns, unit -> client.session()
                .executor()
                .withConnection(unit.source(), shard -> unconverted(text(unit, shard, client), shard)));
    }

    private static List<Column> unconverted(String sql, Connection shard) throws SQLException {
        try (Statement setting = shard.createStatement()) {
            try {
                setting.execute("SET character_set_results = NULL");
                // The comment keeps a driver from answering with what it has prepared before.
                return columns("/* as stored */ " + sql, shard);
            } finally {
                restore(setting, shard);
            }
        }
    }

    private static String text(Unit unit, Connection shard, Client client) throws SQLException {
        return client.session().executor().hasWideCharset() ? StandIn.widened(unit.sql(), shard) : unit.sql();
    }

    private static void restore(Statement setting, Connection shard) throws SQLException {
        try {
            setting.execute("SET character_set_results = utf8mb4");
        } catch (SQLException e) {
            // Its driver would misread every later text.
            shard.abort(Runnable::run);
            throw e;
        }
    }

    private interface Question<T> {
        /** Null to ask the next source too. */
        @Nullable
        List<T> about(Unit unit) throws SQLException;
    }

    private static <T> List<T> first(Step<List<Unit>> standIns, Question<T> question) {
        try {
            for (Unit unit : standIns.run()) {
                try {
                    List<T> answer = question.about(unit);
                    if (answer != null) {
                        return answer;
                    }
                } catch (SQLException e) {
                    LOG.debug("{} cannot describe a statement", unit.source(), e);
                }
            }
        } catch (SQLException e) {
            LOG.debug("A statement cannot be described", e);
        }
        return List.of();
    }

    static List<ColumnCache.Defined> ask(Unit unit, Client client) throws SQLException {
        return client.session().executor().withConnection(unit.source(), shard -> {
            try (PreparedStatement statement = OnServer.FORWARD.prepare(shard, text(unit, shard, client))) {
                return define(statement.getMetaData(), client);
            }
        });
    }

    static List<ColumnCache.Defined> define(@Nullable ResultSetMetaData about, Client client) throws SQLException {
        List<ColumnCache.Defined> columns = new ArrayList<>();
        for (int i = 1; about != null && i <= about.getColumnCount(); i++) {
            columns.add(client.protocol.columns.define(about, i, client));
        }
        return columns;
    }
}
