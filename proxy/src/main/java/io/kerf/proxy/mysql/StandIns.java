package io.kerf.proxy.mysql;

import io.kerf.engine.execute.Step;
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

    /** On the first source that can. Empty if none does. */
    static List<ColumnCache.Defined> describe(Step<List<Unit>> standIns, Client client) throws SQLException {
        return first(standIns, unit -> ask(unit, client));
    }

    /** The same, with each column in its own character set. */
    static List<Column> unconverted(Step<List<Unit>> standIns, Client client) throws SQLException {
        return first(
                standIns,
                unit -> client.session().executor().withConnection(unit.source(), shard -> unconverted(unit, shard)));
    }

    private static List<Column> unconverted(Unit unit, Connection shard) throws SQLException {
        try (Statement setting = shard.createStatement()) {
            try {
                setting.execute("SET character_set_results = NULL");
                // The comment keeps a driver from answering with what it has prepared before.
                try (PreparedStatement statement = OnServer.FORWARD.prepare(shard, "/* as stored */ " + unit.sql())) {
                    return SourceDriver.columns(statement.getMetaData());
                }
            } finally {
                restore(setting, shard);
            }
        }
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
        List<T> about(Unit unit) throws SQLException;
    }

    private static <T> List<T> first(Step<List<Unit>> standIns, Question<T> question) {
        try {
            for (Unit unit : standIns.run()) {
                try {
                    return question.about(unit);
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
            try (PreparedStatement statement = OnServer.FORWARD.prepare(shard, unit.sql())) {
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
