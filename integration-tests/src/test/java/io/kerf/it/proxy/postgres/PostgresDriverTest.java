package io.kerf.it.proxy.postgres;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import io.kerf.it.support.Twin;
import java.io.StringReader;
import java.sql.Connection;
import java.sql.PreparedStatement;
import java.sql.ResultSet;
import java.sql.ResultSetMetaData;
import java.sql.SQLException;
import java.sql.Statement;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.List;
import java.util.stream.Collectors;
import java.util.stream.IntStream;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;
import org.postgresql.PGConnection;
import org.postgresql.copy.CopyManager;

/** PostgreSQL's JDBC driver, as a client of the proxy. */
class PostgresDriverTest {
    @ParameterizedTest
    @ValueSource(
            strings = {"", "prepareThreshold=-1", "preferQueryMode=simple", "reWriteBatchedInserts=true&autosave=always"
            })
    void seesWhatItSeesOfOneDatabase(String options) throws Exception {
        assertThat(seen(Pair.shared().kerf(), options))
                .isEqualTo(seen(Pair.shared().direct(), options));
    }

    private static List<String> seen(Pair.Side side, String options) throws SQLException {
        List<String> seen = new ArrayList<>();
        try (Connection connection = side.connect(options);
                PreparedStatement insert = connection.prepareStatement("INSERT INTO note (id, body) VALUES (?, ?)");
                PreparedStatement notes = connection.prepareStatement("SELECT id, body FROM note ORDER BY id");
                PreparedStatement item = connection.prepareStatement("SELECT * FROM item WHERE id = ?")) {
            connection.setAutoCommit(false);
            for (int id = 0; id < 30; id++) {
                insert.setLong(1, id);
                insert.setString(2, id % 7 == 0 ? null : "it's " + id);
                insert.addBatch();
            }
            seen.add(Arrays.toString(insert.executeBatch()));
            notes.setFetchSize(4);
            try (ResultSet rows = notes.executeQuery()) {
                while (rows.next()) {
                    item.setInt(1, rows.getInt(1));
                    seen.add(rows.getString(2) + shown(item.executeQuery()));
                }
            }
            connection.rollback();
        }
        return seen;
    }

    private static List<String> shown(ResultSet rows) throws SQLException {
        List<String> shown = new ArrayList<>();
        ResultSetMetaData about = rows.getMetaData();
        while (rows.next()) {
            for (int i = 1; i <= about.getColumnCount(); i++) {
                shown.add(Arrays.asList(
                                rows.getObject(i),
                                about.getColumnTypeName(i),
                                about.getPrecision(i),
                                about.getTableName(i),
                                about.isNullable(i))
                        .toString());
            }
        }
        return shown;
    }

    @Test
    void aFailedCopyNamesItsLineAndLeavesNothing() throws Exception {
        try (Connection connection = Pair.shared().kerf().connect("")) {
            CopyManager copies = connection.unwrap(PGConnection.class).getCopyAPI();
            String rows =
                    IntStream.rangeClosed(1, 1100).mapToObj(id -> id + "\t1\n").collect(Collectors.joining());
            for (String bad : List.of("5\t1", "2000\t0", "2000\tx", "x\t1", "\\N\t1", "2000")) {
                assertThatThrownBy(() -> copies.copyIn(
                                "COPY note (id, n) FROM STDIN", new StringReader(rows + bad + "\n3000\t1\n")))
                        .hasMessageContaining("COPY note, line 1101");
            }
            assertThat(count(connection)).isZero();
        }
    }

    private static long count(Connection connection) throws SQLException {
        try (Statement statement = connection.createStatement();
                ResultSet rows = statement.executeQuery("SELECT count(*) FROM note")) {
            rows.next();
            return rows.getLong(1);
        }
    }

    @Test
    void aQueryThatGroupsByAPrimaryKeyIsDescribed() throws Exception {
        String sql = "SELECT n.*, f.weight, count(*) FROM near n JOIN far f ON f.id >= n.id GROUP BY 1, f.id";
        assertThat(labels(Pair.shared().kerf(), sql))
                .isEqualTo(labels(Pair.shared().direct(), sql));
    }

    private static List<String> labels(Pair.Side side, String sql) throws SQLException {
        try (Connection connection = side.connect("");
                PreparedStatement statement = connection.prepareStatement(sql)) {
            List<String> labels = new ArrayList<>();
            ResultSetMetaData about = statement.getMetaData();
            for (int i = 1; i <= about.getColumnCount(); i++) {
                labels.add(about.getColumnLabel(i) + " " + about.getColumnTypeName(i));
            }
            return labels;
        }
    }

    @Test
    void aCancelRequestStopsEveryShard() throws Exception {
        try (Connection connection = Pair.shared().kerf().connect("");
                Statement statement = connection.createStatement()) {
            statement.setQueryTimeout(1);
            assertThatThrownBy(() -> statement.execute("SELECT id, pg_sleep(600) FROM item"))
                    .isInstanceOfSatisfying(
                            SQLException.class, e -> assertThat(e.getSQLState()).isEqualTo("57014"));
            connection.unwrap(PGConnection.class).cancelQuery();
            assertThat(count(connection)).isZero();
        }
    }

    @Test
    void aDisconnectRollsBackAndFreesTheLocks() throws Exception {
        Pair.Side kerf = Pair.shared().kerf();
        try (RawClient client = RawClient.loggedIn(kerf)) {
            assertThat(client.query("BEGIN; INSERT INTO note (id) VALUES (1), (2); COPY note (id) FROM STDIN")
                            .until('G'))
                    .contains("C INSERT 0 2");
            client.copyData("3\n").flush();
        }
        try (Connection connection = kerf.connect("options=-clock_timeout%3D1min")) {
            connection.setAutoCommit(false);
            Twin.execute(connection, "INSERT INTO note (id) VALUES (1), (2)");
            assertThat(count(connection)).isEqualTo(2);
        }
    }
}
