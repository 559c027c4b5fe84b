package io.kerf.it.jdbc;

import static java.nio.charset.StandardCharsets.UTF_8;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import io.kerf.engine.Kerf;
import io.kerf.engine.KerfDataSource;
import io.kerf.it.support.Queries;
import java.io.ByteArrayInputStream;
import java.io.InputStream;
import java.io.Reader;
import java.io.StringReader;
import java.math.BigDecimal;
import java.net.URI;
import java.sql.Array;
import java.sql.Blob;
import java.sql.Clob;
import java.sql.Connection;
import java.sql.Date;
import java.sql.JDBCType;
import java.sql.PreparedStatement;
import java.sql.SQLException;
import java.sql.Time;
import java.sql.Timestamp;
import java.sql.Types;
import java.time.LocalDate;
import java.time.OffsetDateTime;
import java.util.Calendar;
import java.util.GregorianCalendar;
import java.util.List;
import java.util.Set;
import java.util.TimeZone;
import java.util.TreeSet;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.EnumSource;

class SettersTest {
    private static final Timestamp STAMP = Timestamp.valueOf("2024-01-31 23:30:00.125");

    private interface Setter {
        void set(PreparedStatement statement) throws Exception;
    }

    private record Case(String column, Setter setter) {}

    private static InputStream bytes() {
        return new ByteArrayInputStream("some bytes".getBytes(UTF_8));
    }

    private static Reader text() {
        return new StringReader("some t\u00ebxt");
    }

    private static Calendar zone(String id) {
        return new GregorianCalendar(TimeZone.getTimeZone(id));
    }

    private static List<Case> cases() {
        return List.of(
                new Case("flag", s -> s.setBoolean(1, true)),
                new Case("amount", s -> s.setByte(1, (byte) -3)),
                new Case("amount", s -> s.setShort(1, (short) 300)),
                new Case("amount", s -> s.setInt(1, 70_000)),
                new Case("amount", s -> s.setLong(1, 9007199254740993L)),
                new Case("amount", s -> s.setFloat(1, 0.1f)),
                new Case("amount", s -> s.setDouble(1, 0.1)),
                new Case("amount", s -> s.setBigDecimal(1, new BigDecimal("1.250"))),
                new Case("amount", s -> s.setNull(1, Types.DECIMAL)),
                new Case("amount", s -> s.setObject(1, 12)),
                new Case("amount", s -> s.setObject(1, "13", Types.INTEGER)),
                new Case("amount", s -> s.setObject(1, 2.75, Types.INTEGER)),
                new Case("amount", s -> s.setObject(1, new BigDecimal("1.2345"), Types.DECIMAL, 2)),
                new Case("amount", s -> s.setObject(1, 14L, JDBCType.BIGINT)),
                new Case("amount", s -> s.setObject(1, new BigDecimal("1.2345"), JDBCType.DECIMAL, 1)),
                new Case("note", s -> s.setString(1, "O'Neil \\ ?")),
                new Case("note", s -> s.setNString(1, "\u674e")),
                new Case("note", s -> s.setNull(1, Types.VARCHAR, "varchar")),
                new Case(
                        "note",
                        s -> s.setURL(1, URI.create("http://example.test/a").toURL())),
                new Case("note", s -> s.setCharacterStream(1, text())),
                new Case("note", s -> s.setCharacterStream(1, text(), 4)),
                new Case("note", s -> s.setCharacterStream(1, text(), 6L)),
                new Case("note", s -> s.setCharacterStream(1, null)),
                new Case("note", s -> s.setNCharacterStream(1, text())),
                new Case("note", s -> s.setNCharacterStream(1, text(), 4L)),
                new Case("note", s -> s.setAsciiStream(1, bytes())),
                new Case("note", s -> s.setAsciiStream(1, bytes(), 4)),
                new Case("note", s -> s.setAsciiStream(1, bytes(), 6L)),
                new Case("note", s -> s.setClob(1, text())),
                new Case("note", s -> s.setClob(1, text(), 4L)),
                new Case("note", s -> s.setNClob(1, text())),
                new Case("note", s -> s.setNClob(1, text(), 6L)),
                new Case("note", s -> s.setObject(1, text())),
                new Case("note", s -> s.setObject(1, null)),
                new Case("body", s -> s.setBytes(1, new byte[] {0, -1})),
                new Case("body", s -> s.setBinaryStream(1, bytes())),
                new Case("body", s -> s.setBinaryStream(1, bytes(), 4)),
                new Case("body", s -> s.setBinaryStream(1, bytes(), 6L)),
                new Case("body", s -> s.setBlob(1, bytes())),
                new Case("body", s -> s.setBlob(1, bytes(), 4L)),
                new Case("body", s -> s.setObject(1, bytes(), Types.LONGVARBINARY)),
                new Case("born", s -> s.setDate(1, Date.valueOf("2024-02-29"))),
                new Case("born", s -> s.setDate(1, Date.valueOf("2024-03-01"), zone("Pacific/Honolulu"))),
                new Case("born", s -> s.setObject(1, LocalDate.of(2020, 1, 1))),
                new Case("clock", s -> s.setTime(1, Time.valueOf("10:11:12"))),
                new Case("clock", s -> s.setTime(1, Time.valueOf("10:11:12"), zone("Asia/Kolkata"))),
                new Case("seen", s -> s.setTimestamp(1, STAMP)),
                new Case("seen", s -> s.setTimestamp(1, STAMP, zone("Asia/Kolkata"))),
                new Case("seen", s -> s.setTimestamp(1, null)),
                new Case("seen", s -> s.setObject(1, STAMP.toLocalDateTime(), Types.TIMESTAMP)),
                new Case("seen", s -> s.setObject(1, OffsetDateTime.parse("2024-01-01T01:00+05:00"))));
    }

    private static Twins twins(Drivers driver) throws SQLException {
        Twins twins = new Twins(driver);
        twins.execute(
                "CREATE TABLE item (id INT PRIMARY KEY, flag BOOLEAN, amount DECIMAL(30, 12), note VARCHAR(40), born DATE,"
                        + " clock TIME, "
                        + driver.pick(
                                "seen TIMESTAMP(3), body BLOB)",
                                "seen DATETIME(3), body BLOB)",
                                "seen TIMESTAMP(3), body BYTEA)"),
                "INSERT INTO item (id) VALUES (0), (1), (2), (3)");
        return twins;
    }

    @ParameterizedTest
    @EnumSource
    void everySetterReachesEveryShardAsTheDriverWouldSendIt(Drivers driver) throws Exception {
        try (Twins twins = twins(driver)) {
            List<String> lines = twins.compare((connection, seen) -> {
                int number = 0;
                for (Case one : cases()) {
                    try (PreparedStatement update =
                            connection.prepareStatement("UPDATE item SET " + one.column() + " = ?")) {
                        seen.note("case " + number++, () -> {
                            one.setter().set(update);
                            return update.executeUpdate();
                        });
                    }
                    seen.note("stored", () -> Transcript.query(connection, "SELECT " + one.column() + " FROM item"));
                }
            });
            assertThat(lines).contains("stored: [some, some, some, some]");
        }
    }

    @ParameterizedTest
    @EnumSource
    void aBatchKeepsValuesThatTheApplicationChangesAfterwards(Drivers driver) throws Exception {
        try (Twins twins = twins(driver);
                PreparedStatement update =
                        twins.kerf.prepareStatement("UPDATE item SET body = ?, seen = ?, note = ? WHERE id = ?")) {
            byte[] buffer = {0};
            Timestamp time = new Timestamp(0);
            update.setCharacterStream(3, text());
            for (int id = 0; id < 4; id++) {
                buffer[0] = (byte) id;
                time.setTime(Timestamp.valueOf("2024-01-31 23:30:0" + id).getTime());
                update.setBytes(1, buffer);
                update.setObject(2, time);
                update.setInt(4, id);
                update.addBatch();
            }
            assertThat(update.executeBatch()).hasSize(4);
            for (int id = 0; id < 4; id++) {
                assertThat(Transcript.query(twins.kerf, "SELECT body, note FROM item WHERE id = " + id))
                        .containsExactly("0x0" + id + "|some t\u00ebxt");
                assertThat(Transcript.query(
                                twins.kerf, "SELECT id FROM item WHERE seen = '2024-01-31 23:30:0" + id + "'"))
                        .containsExactly(String.valueOf(id));
            }
        }
    }

    @ParameterizedTest
    @EnumSource
    void aKeyThatTheDriverConvertsIsNeverMisrouted(Drivers driver) throws Exception {
        try (Twins twins = twins(driver)) {
            twins.compare((connection, seen) -> {
                try (PreparedStatement select = connection.prepareStatement("SELECT id FROM item WHERE id = ?")) {
                    for (Object key : List.of("3", 2.75, new BigDecimal("1.5"), true, 2L)) {
                        seen.note("key " + key, () -> {
                            select.setObject(1, key, Types.INTEGER);
                            return select.executeQuery();
                        });
                    }
                }
            });
            twins.compare((connection, seen) -> {
                try (PreparedStatement insert = connection.prepareStatement("INSERT INTO item (id) VALUES (?)")) {
                    // One driver rounds the second, and another cuts it off.
                    for (Object key : List.of("7", 8.75)) {
                        insert.setObject(1, key, Types.INTEGER);
                        assertThat(insert.executeUpdate()).isEqualTo(1);
                    }
                }
                for (int id = 7; id <= 9; id++) {
                    String sql = "SELECT id FROM item WHERE id = " + id;
                    seen.note(sql, () -> Transcript.query(connection, sql));
                }
            });
        }
    }

    @ParameterizedTest
    @EnumSource
    void aCalendarMovesARowToTheMonthThatIsStored(Drivers driver) throws Exception {
        String url = driver.createDatabase();
        String yaml = """
                dataSources:
                  ds: {jdbcUrl: '%s', username: kerf, password: kerf}
                rules:
                - !SHARDING
                  tables:
                    event:
                      actualDataNodes: ds.event_${202401..202402}
                      tableStrategy: {standard: {shardingColumn: seen, shardingAlgorithmName: monthly}}
                  shardingAlgorithms:
                    monthly:
                      type: INTERVAL
                      props: {datetime-pattern: 'yyyy-MM-dd HH:mm:ss', datetime-lower: '2024-01-01 00:00:00',
                        datetime-upper: '2024-02-29 23:59:59', sharding-suffix-pattern: yyyyMM, datetime-interval-unit: MONTHS}
                """.formatted(url);
        try (KerfDataSource kerf = Kerf.builder().yaml(yaml).build();
                Connection connection = kerf.getConnection();
                Connection shard = driver.backend.connect(url)) {
            Queries.run(
                    connection,
                    "CREATE TABLE event (seen " + driver.pick("TIMESTAMP(3)", "DATETIME(3)", "TIMESTAMP(3)") + ")");
            try (PreparedStatement insert = connection.prepareStatement("INSERT INTO event (seen) VALUES (?)")) {
                insert.setTimestamp(1, STAMP, new GregorianCalendar());
                insert.executeUpdate();
                insert.setTimestamp(1, STAMP, zone("GMT+15:00"));
                insert.executeUpdate();
            }
            assertThat(Transcript.query(shard, "SELECT EXTRACT(DAY FROM seen) FROM event_202401"))
                    .containsExactly("31");
            assertThat(Transcript.query(shard, "SELECT EXTRACT(DAY FROM seen) FROM event_202402"))
                    .containsExactly("1");
        }
    }

    @ParameterizedTest
    @EnumSource(names = {"H2", "MARIADB", "CONNECTOR_J"})
    void largeObjectsMadeByTheConnectionGoToEveryShard(Drivers driver) throws Exception {
        try (Twins twins = twins(driver)) {
            List<String> lines = twins.compare((connection, seen) -> {
                Blob blob = connection.createBlob();
                blob.setBytes(1, new byte[] {1, 2, 3});
                Clob clob = connection.createClob();
                try (java.io.Writer writer = clob.setCharacterStream(1)) {
                    writer.write("h\u00e9llo");
                }
                seen.note(
                        "parts", () -> Transcript.show(blob.getBytes(2, 2)) + clob.getSubString(2, 3) + clob.length());
                try (PreparedStatement update = connection.prepareStatement("UPDATE item SET body = ?, note = ?")) {
                    update.setBlob(1, blob);
                    update.setClob(2, clob);
                    update.executeUpdate();
                }
                seen.note("stored", () -> Set.copyOf(Transcript.query(connection, "SELECT body, note FROM item")));
            });
            assertThat(lines).contains("stored: [0x010203|h\u00e9llo]");
        }
    }

    @ParameterizedTest
    @EnumSource(names = {"H2", "POSTGRESQL"})
    void anArrayMadeByTheConnectionGoesToEveryShard(Drivers driver) throws Exception {
        try (Twins twins = twins(driver)) {
            List<String> lines = twins.compare((connection, seen) -> {
                Array ids = connection.createArrayOf("integer", new Integer[] {1, 2, 9});
                seen.note("array", () -> ids.getBaseType() + ids.getBaseTypeName() + Transcript.show(ids));
                seen.note("as rows", () -> ids.getResultSet(2, 2));
                try (PreparedStatement select = connection.prepareStatement("SELECT id FROM item WHERE id = ANY(?)")) {
                    select.setArray(1, ids);
                    seen.note("found", () -> new TreeSet<>(Transcript.rows(select.executeQuery())));
                    select.setObject(1, ids);
                    seen.note("as object", () -> new TreeSet<>(Transcript.rows(select.executeQuery())));
                }
            });
            assertThat(lines).contains("found: [1, 2]");
        }
    }

    @Test
    void missingAndSurplusParametersAreNamed() throws Exception {
        try (Twins twins = twins(Drivers.H2);
                PreparedStatement update = twins.kerf.prepareStatement("UPDATE item SET note = ? WHERE id = ?")) {
            assertThatThrownBy(() -> update.setInt(3, 1)).hasMessageContaining("no parameter 3");
            assertThatThrownBy(() -> update.setInt(0, 1)).hasMessageContaining("no parameter 0");
            update.setInt(2, 1);
            assertThatThrownBy(update::execute).hasMessageContaining("Parameter 1 has no value");
            assertThatThrownBy(update::addBatch).hasMessageContaining("Parameter 1 has no value");
            update.setString(1, "a");
            assertThat(update.executeUpdate()).isEqualTo(1);
            update.clearParameters();
            assertThatThrownBy(update::execute).hasMessageContaining("has no value");
        }
    }
}
