package io.kerf.proxy.mysql;

import io.kerf.api.error.KerfException;
import io.kerf.engine.execute.Step;
import io.kerf.engine.unit.Unit;
import io.kerf.proxy.mysql.driver.OnServer;
import java.sql.PreparedStatement;
import java.sql.ResultSetMetaData;
import java.sql.SQLException;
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
        try {
            for (Unit unit : standIns.run()) {
                try {
                    return ask(unit, client);
                } catch (SQLException e) {
                    LOG.debug("{} cannot describe a statement", unit.source(), e);
                }
            }
        } catch (KerfException e) {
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
