package io.kerf.it.merge;

import static io.kerf.it.merge.LargeTable.ROWS;
import static io.kerf.it.merge.LargeTable.WIDTH;

import io.kerf.engine.Kerf;
import io.kerf.engine.KerfDataSource;
import io.kerf.it.proxy.RunningProxy;
import java.io.IOException;
import java.sql.Connection;
import java.sql.DriverManager;
import java.sql.ResultSet;
import java.sql.SQLException;
import java.sql.Statement;
import java.util.BitSet;
import java.util.List;

/** Reads results that are larger than its heap, with default settings, from each configuration that it is given. */
final class SmallHeap {
    private static final String PAD = "REPEAT('x', " + WIDTH + ")";
    private static final String FEDERATED =
            "SELECT a.id * 200 + b.id, " + PAD + " FROM big a, big b WHERE a.id < 200 AND b.id < 200";

    private SmallHeap() {}

    public static void main(String[] configurations) throws SQLException, IOException {
        for (String yaml : configurations) {
            try (KerfDataSource kerf = Kerf.builder().yaml(yaml).build();
                    Connection connection = kerf.getConnection()) {
                scan(connection, "SELECT id, " + PAD + " FROM big ORDER BY id", ROWS, true, false);
                scan(connection, "SELECT id, " + PAD + " FROM big", ROWS, false, false);
                scan(
                        connection,
                        "SELECT id, REPEAT('x', 300000) FROM big WHERE id < 300 ORDER BY id",
                        300,
                        true,
                        false);
                scan(connection, "SELECT id, " + PAD + " FROM big ORDER BY id LIMIT 1000000", ROWS, true, false);
                scan(connection, FEDERATED, ROWS, false, false);
                if (!yaml.contains("jdbc:h2:")) {
                    // In MySQL a TIMESTAMP needs a temporary table, and a read-only transaction another connection.
                    scan(connection, FEDERATED.replace(" FROM", ", a.seen FROM"), ROWS, false, false);
                    connection.setReadOnly(true);
                    scan(connection, FEDERATED.replace(" FROM", ", a.seen FROM"), ROWS, false, false);
                    connection.setReadOnly(false);
                    wideRows(connection);
                    callsOfFunctions(connection, yaml.contains("jdbc:postgresql:"));
                }
                connection.setAutoCommit(false);
                // MySQL's union would change the flag, so the shards of a source are asked in turn.
                scan(connection, "SELECT id, " + PAD + ", flag FROM big ORDER BY id", ROWS, true, true);
                scan(
                        connection,
                        "SELECT n, " + PAD + ", COUNT(*) FROM big GROUP BY n ORDER BY n",
                        ROWS / 2,
                        true,
                        false);
                connection.commit();
            }
            if (!yaml.contains("jdbc:h2:") && !yaml.contains("jdbc:mysql:")) {
                throughProxy(yaml);
            }
        }
    }

    /** Such a query may write. */
    private static void callsOfFunctions(Connection connection, boolean postgres) throws SQLException {
        try (Statement statement = connection.createStatement()) {
            statement.execute("CREATE OR REPLACE FUNCTION same(x INT) RETURNS INT "
                    + (postgres ? "LANGUAGE plpgsql AS 'BEGIN RETURN x; END'" : "RETURN x"));
        }
        scan(connection, "SELECT same(id), " + PAD + " FROM big", ROWS, false, false);
        scan(connection, FEDERATED.replace("a.id * 200", "same(a.id) * 200"), ROWS, false, false);
    }

    /** Only PostgreSQL's driver has to fetch rows that it has not measured. */
    private static void wideRows(Connection connection) throws SQLException {
        String sql =
                "SELECT id, REPEAT('x', CASE WHEN id < %d THEN 2000 ELSE 2000000 END) FROM big WHERE id < %d ORDER BY id";
        scan(connection, sql.formatted(0, 24) + " LIMIT 30", 24, true, false);
        try {
            scan(connection, sql.formatted(2000, 2040), 2040, true, false);
        } catch (SQLException e) {
            if (!e.getMessage().contains("rows this wide")) {
                throw e;
            }
        }
    }

    /** There the result of one shard is streamed too. */
    private static void throughProxy(String yaml) throws SQLException, IOException {
        try (RunningProxy proxy = RunningProxy.start(yaml + RunningProxy.USERS)) {
            for (String sql : List.of(
                    "WITH RECURSIVE n(x) AS (SELECT 0 UNION ALL SELECT x + 1 FROM n WHERE x < 199) SELECT a.x * 200 + b.x, "
                            + PAD + " FROM n a, n b",
                    FEDERATED.replace(" FROM", ", a.seen FROM"),
                    "SELECT id, " + PAD + ", flag FROM big ORDER BY seen, id")) {
                String url = proxy.url() + (proxy.url().contains("?") ? "&" : "?")
                        + "defaultFetchSize=100&defaultRowFetchSize=100";
                try (Connection connection = DriverManager.getConnection(url, "root", RunningProxy.PASSWORD)) {
                    connection.setAutoCommit(false);
                    scan(connection, sql, ROWS, sql.contains("ORDER BY"), false);
                }
            }
        }
    }

    private static void scan(Connection connection, String sql, int expected, boolean sorted, boolean interrupted)
            throws SQLException {
        BitSet seen = new BitSet();
        int count = 0;
        try (Statement statement = connection.createStatement();
                Statement other = connection.createStatement();
                ResultSet rows = statement.executeQuery(sql)) {
            for (; rows.next(); count++) {
                if (interrupted && count == 10) {
                    other.execute("UPDATE big SET s = 'new' WHERE id IN (0, 1)");
                    connection.commit();
                }
                seen.set(rows.getInt(1));
                if ((sorted && rows.getInt(1) != count) || rows.getString(2).length() < WIDTH) {
                    throw new AssertionError("Row " + count + " is wrong: " + sql);
                }
            }
        }
        if (count != expected || seen.cardinality() != expected) {
            throw new AssertionError(count + " rows: " + sql);
        }
    }
}
