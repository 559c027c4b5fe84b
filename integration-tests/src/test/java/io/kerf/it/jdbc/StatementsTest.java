package io.kerf.it.jdbc;

import static java.sql.ResultSet.CONCUR_READ_ONLY;
import static java.sql.ResultSet.TYPE_SCROLL_INSENSITIVE;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import io.kerf.api.sql.Dialect;
import io.kerf.engine.Kerf;
import io.kerf.engine.KerfDataSource;
import io.kerf.it.support.Queries;
import java.sql.BatchUpdateException;
import java.sql.CallableStatement;
import java.sql.Connection;
import java.sql.PreparedStatement;
import java.sql.ResultSet;
import java.sql.SQLException;
import java.sql.SQLFeatureNotSupportedException;
import java.sql.Statement;
import java.sql.Types;
import java.util.List;
import java.util.Random;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.TimeUnit;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.EnumSource;

class StatementsTest {
    @ParameterizedTest
    @EnumSource
    void resultsAndCountsFollowEachOther(Drivers driver) throws Exception {
        try (Twins twins = Twins.withItems(driver, 9)) {
            twins.compare((connection, seen) -> {
                try (Statement statement = connection.createStatement()) {
                    for (String sql : List.of(
                            "SELECT name FROM item WHERE id = 3",
                            "SELECT name FROM item WHERE id > 6 ORDER BY id",
                            "SELECT COUNT(*), MAX(id) FROM item",
                            "UPDATE item SET name = 'x' WHERE id < 6",
                            "DELETE FROM item WHERE id = 99")) {
                        seen.note(sql, () -> statement.execute(sql));
                        seen.note("count", statement::getUpdateCount);
                        seen.note("rows", statement::getResultSet);
                        seen.note("more", statement::getMoreResults);
                        seen.note("count", statement::getLargeUpdateCount);
                        seen.note("rows", statement::getResultSet);
                    }
                    seen.note(
                            "rows for a count", () -> statement.executeUpdate("SELECT id FROM item WHERE id = 1") < 0);
                    statement.setMaxRows(4);
                    seen.note("merged", () -> statement.executeQuery("SELECT id FROM item ORDER BY id DESC"));
                    seen.note("concatenated", () -> Transcript.rows(statement.executeQuery("SELECT id FROM item"))
                            .size());
                    seen.note("sum", () -> statement.executeQuery("SELECT SUM(id) FROM item"));
                    statement.setMaxRows(1);
                    seen.note(
                            "one shard",
                            () -> statement.executeQuery("SELECT id FROM item WHERE id IN (1, 5) ORDER BY id"));
                    seen.note("not for writes", () -> statement.executeUpdate("UPDATE item SET name = 'y'"));
                }
            });
        }
    }

    @ParameterizedTest
    @EnumSource
    void aMergersOwnColumnsAreHidden(Drivers driver) throws Exception {
        try (Twins twins = Twins.withItems(driver, 5)) {
            twins.compare((connection, seen) -> {
                try (Statement statement = connection.createStatement();
                        ResultSet rows =
                                statement.executeQuery("SELECT name, name AS Other FROM item ORDER BY id DESC")) {
                    seen.note("before the first row", () -> rows.getString(1));
                    rows.next();
                    seen.note("width", () -> rows.getMetaData().getColumnCount());
                    seen.note("by label", () -> rows.getString("NAME") + rows.findColumn("other"));
                    seen.note("qualified", () -> rows.findColumn("item.name"));
                    seen.note("hidden label", () -> rows.findColumn("id"));
                    seen.note("hidden value", () -> rows.getString(3));
                    seen.note("hidden metadata", () -> rows.getMetaData().getColumnLabel(3));
                    seen.note("column 0", () -> rows.getString(0));
                }
            });
        }
    }

    @ParameterizedTest
    @EnumSource
    void theCursorKnowsWhereItStands(Drivers driver) throws Exception {
        try (Twins twins = Twins.withItems(driver, 5)) {
            twins.compare((connection, seen) -> {
                for (String where : List.of("id > 2", "id = 1", "id > 9")) {
                    try (Statement statement = connection.createStatement();
                            ResultSet rows =
                                    statement.executeQuery("SELECT id FROM item WHERE " + where + " ORDER BY id")) {
                        seen.note("before", rows::isBeforeFirst);
                        while (rows.next()) {
                            seen.note(
                                    "row", () -> List.of(rows.getRow(), rows.isFirst(), rows.isLast(), rows.getInt(1)));
                        }
                        seen.note("after", () -> List.of(rows.isAfterLast(), rows.getRow(), rows.next()));
                    }
                }
                try (Statement statement = connection.createStatement(TYPE_SCROLL_INSENSITIVE, CONCUR_READ_ONLY);
                        ResultSet rows = statement.executeQuery("SELECT id FROM item ORDER BY id")) {
                    Random random = new Random(1);
                    for (int step = 0; step < 200; step++) {
                        int choice = random.nextInt(6);
                        seen.note("move " + choice, () -> switch (choice) {
                            case 0 -> rows.first();
                            case 1 -> rows.last();
                            case 2 -> rows.getRow() > 0 && rows.previous();
                            case 3 -> rows.getRow() > 0 && rows.next();
                            case 4 -> rows.getRow() == 3 && rows.relative(random.nextInt(5) - 2);
                            default -> rows.absolute(random.nextInt(15) - 7);
                        });
                        seen.note(
                                "on",
                                () -> rows.getRow() == 0 ? 0 : List.of(rows.getRow(), rows.getInt(1), rows.isLast()));
                    }
                }
            });
        }
    }

    @ParameterizedTest
    @EnumSource
    void batchesReportCountsInTheCallersOrder(Drivers driver) throws Exception {
        try (Twins twins = Twins.withItems(driver, 4)) {
            twins.compare((connection, seen) -> {
                try (PreparedStatement update =
                                connection.prepareStatement("UPDATE item SET name = 'b' WHERE id IN (?, ?)");
                        Statement plain = connection.createStatement()) {
                    for (int[] ids : new int[][] {{1, 2}, {8, 9}, {3, 9}, {4, 1}}) {
                        update.setInt(1, ids[0]);
                        update.setInt(2, ids[1]);
                        update.addBatch();
                    }
                    seen.note("prepared", update::executeBatch);
                    seen.note("emptied", update::executeLargeBatch);
                    plain.addBatch("DELETE FROM item");
                    plain.clearBatch();
                    plain.addBatch("INSERT INTO item (id) VALUES (5), (6)");
                    plain.addBatch("DELETE FROM item WHERE id > 3");
                    seen.note("plain", plain::executeLargeBatch);
                }
            });
            try (PreparedStatement insert = twins.kerf.prepareStatement("INSERT INTO item (id) VALUES (?)")) {
                for (int id = 100; id < 2100; id++) {
                    insert.setInt(1, id);
                    insert.addBatch();
                }
                assertThat(insert.executeBatch()).hasSize(2000).doesNotContain(0, Statement.EXECUTE_FAILED);
                insert.addBatch();
                assertThatThrownBy(insert::executeBatch)
                        .isInstanceOfSatisfying(BatchUpdateException.class, e -> assertThat(e.getSQLState())
                                .startsWith("23"));
                insert.setNull(1, Types.INTEGER);
                insert.addBatch();
                assertThatThrownBy(insert::executeBatch).isInstanceOf(BatchUpdateException.class);
                assertThat(insert.executeBatch()).isEmpty();
            }
            assertThat(Transcript.query(twins.kerf, "SELECT COUNT(*) FROM item"))
                    .containsExactly("2003");
        }
    }

    @ParameterizedTest
    @EnumSource
    void generatedKeysComeInTheOrderOfTheRows(Drivers driver) throws Exception {
        try (Twins twins = new Twins(driver)) {
            twins.execute("CREATE TABLE note (id "
                    + driver.pick("BIGINT AUTO_INCREMENT", "BIGINT AUTO_INCREMENT", "BIGSERIAL")
                    + " PRIMARY KEY, body VARCHAR(9))");
            List<String> lines = twins.compare((connection, seen) -> {
                String sql = "INSERT INTO note (body) VALUES ('a')";
                try (Statement plain = connection.createStatement();
                        PreparedStatement insert = connection.prepareStatement(
                                "INSERT INTO note (body) VALUES (?)", new String[] {"id"})) {
                    plain.executeUpdate(sql, Statement.RETURN_GENERATED_KEYS);
                    seen.note("plain", plain::getGeneratedKeys);
                    insert.setString(1, "b");
                    insert.execute();
                    try (ResultSet keys = insert.getGeneratedKeys()) {
                        seen.note(
                                "prepared",
                                () -> keys.next() + " " + keys.getLong(1) + " "
                                        + keys.getMetaData().getColumnLabel(1));
                    }
                    for (int i = 0; i < 3; i++) {
                        insert.addBatch();
                    }
                    insert.executeBatch();
                    seen.note("batch", insert::getGeneratedKeys);
                }
            });
            assertThat(lines).contains("batch: [3, 4, 5]");
        }
    }

    @ParameterizedTest
    @EnumSource
    void keysThatKerfGeneratesFindTheirRows(Drivers driver) throws Exception {
        try (Twins twins = new Twins(driver)) {
            Queries.run(twins.kerf, "CREATE TABLE ticket (id BIGINT PRIMARY KEY, seat INT)");
            try (PreparedStatement insert = twins.kerf.prepareStatement(
                    "INSERT INTO ticket (seat) VALUES (?), (?)", Statement.RETURN_GENERATED_KEYS)) {
                for (int seat = 1; seat < 10; seat += 2) {
                    insert.setInt(1, seat);
                    insert.setInt(2, seat + 1);
                    insert.addBatch();
                }
                assertThat(insert.executeBatch()).containsExactly(2, 2, 2, 2, 2);
                ResultSet keys = insert.getGeneratedKeys();
                for (int seat = 1; seat <= 10; seat++) {
                    assertThat(keys.next()).isTrue();
                    assertThat(Transcript.query(twins.kerf, "SELECT seat FROM ticket WHERE id = " + keys.getLong(1)))
                            .containsExactly(String.valueOf(seat));
                }
                assertThat(keys.next()).isFalse();
            }
        }
    }

    @ParameterizedTest
    @EnumSource
    void computedRowsAreReadLikeTheDatabasesOwn(Drivers driver) throws Exception {
        try (Twins twins = Twins.withItems(driver, 10)) {
            twins.compare((connection, seen) -> {
                try (Statement statement = connection.createStatement();
                        ResultSet rows = statement.executeQuery(
                                "SELECT COUNT(*) AS n, AVG(id) AS mean, SUM(id * 100000000) AS big, MAX(id) AS top FROM item")) {
                    rows.next();
                    for (String label : List.of("n", "mean", "big", "top")) {
                        int column = rows.findColumn(label);
                        seen.note(
                                label,
                                () -> List.of(
                                        rows.getString(label),
                                        rows.getObject(label).getClass(),
                                        rows.getLong(label),
                                        rows.getDouble(label),
                                        rows.getBigDecimal(label),
                                        rows.wasNull(),
                                        rows.getMetaData().getColumnTypeName(column)));
                        seen.note("as int", () -> rows.getInt(label));
                    }
                }
            });
        }
    }

    @ParameterizedTest
    @EnumSource(names = {"MARIADB", "CONNECTOR_J", "POSTGRESQL"})
    void timeoutAndCancelStopEveryShard(Drivers driver) throws Exception {
        String slow = driver.pick(
                "", "SELECT id FROM item WHERE SLEEP(60) = 1", "SELECT id FROM item WHERE pg_sleep(60) IS NULL");
        try (Twins twins = Twins.withItems(driver, 4);
                Statement statement = twins.kerf.createStatement()) {
            statement.setQueryTimeout(1);
            assertThatThrownBy(() -> Transcript.rows(statement.executeQuery(slow)))
                    .isInstanceOf(SQLException.class);
            statement.setQueryTimeout(0);
            CompletableFuture<String> running = CompletableFuture.supplyAsync(() -> {
                try {
                    return Transcript.attempt(() -> statement.executeQuery(slow));
                } catch (Exception e) {
                    throw new IllegalStateException(e);
                }
            });
            while (!running.isDone()) {
                TimeUnit.MILLISECONDS.sleep(100);
                statement.cancel();
            }
            assertThat(running.get()).isEqualTo(Transcript.FAILS);
            assertThat(Transcript.rows(statement.executeQuery("SELECT id FROM item")))
                    .hasSize(4);
        }
    }

    @ParameterizedTest
    @EnumSource(names = {"MARIADB", "CONNECTOR_J", "POSTGRESQL"})
    void warningsOutliveTheShardsConnection(Drivers driver) throws Exception {
        try (Twins twins = Twins.withItems(driver, 1)) {
            List<String> lines = twins.compare((connection, seen) -> {
                try (Statement statement = connection.createStatement()) {
                    statement.execute(
                            driver.pick("", "INSERT IGNORE INTO item (id) VALUES (1)", "DROP TABLE IF EXISTS absent"));
                    seen.note("warned", () -> statement.getWarnings() != null);
                    statement.execute("UPDATE item SET name = 'a' WHERE id = 1");
                    seen.note("next", statement::getWarnings);
                }
            });
            assertThat(lines).contains("warned: true");
        }
    }

    @ParameterizedTest
    @EnumSource
    void callsTakeParametersAndGiveResults(Drivers driver) throws Exception {
        String url = driver.createDatabase();
        try (KerfDataSource kerf = Kerf.builder()
                        .yaml("dataSources: {ds: {jdbcUrl: '" + url + "', username: kerf, password: kerf}}")
                        .build();
                Connection connection = kerf.getConnection();
                Connection direct = driver.backend.connect(url)) {
            Queries.run(
                    direct,
                    driver.pick(
                            "CREATE ALIAS magnitude FOR 'java.lang.Math.abs(int)'",
                            "CREATE PROCEDURE magnitude(n INT) BEGIN SELECT ABS(n); SELECT 'second'; END",
                            "CREATE FUNCTION magnitude(n INT) RETURNS INT LANGUAGE sql AS 'SELECT abs(n)'"));
            try (CallableStatement call = connection.prepareCall("{call magnitude(?)}")) {
                call.setInt(1, -7);
                assertThat(call.execute()).isTrue();
                assertThat(call.getResultSet().getStatement()).isSameAs(call);
                assertThat(Transcript.rows(call.getResultSet())).containsExactly("7");
                if (driver.backend.dialect() == Dialect.MYSQL) {
                    assertThat(call.getMoreResults()).isTrue();
                    assertThat(Transcript.rows(call.getResultSet())).containsExactly("second");
                    assertThat(call.getMoreResults()).isFalse();
                    assertThat(call.getUpdateCount()).isZero();
                }
                assertThat(call.getMoreResults()).isFalse();
                assertThat(call.getUpdateCount()).isEqualTo(-1);
                assertThatThrownBy(() -> call.registerOutParameter("n", Types.INTEGER))
                        .isInstanceOf(SQLFeatureNotSupportedException.class)
                        .hasMessageContaining("named parameters");
            }
        }
    }

    @Test
    void aFinalTableHasTheValuesThatWereGenerated() throws Exception {
        try (Twins twins = new Twins(Drivers.H2)) {
            twins.execute(
                    "CREATE TABLE item (id BIGINT GENERATED BY DEFAULT AS IDENTITY PRIMARY KEY, n INT,"
                            + " twice INT GENERATED ALWAYS AS (2 * n), tags INT ARRAY DEFAULT ARRAY[1], doc JSON DEFAULT JSON '[1]')");
            assertThat(twins.compare((connection, seen) -> {
                        try (PreparedStatement insert = connection.prepareStatement(
                                "select id, twice, tags, doc from final table ( insert into item (n,id) values (?,default) )")) {
                            seen.note("type", () -> insert.getMetaData().getColumnTypeName(1));
                            for (int n = 0; n < 3; n++) {
                                insert.setInt(1, n);
                                seen.note("row", insert::executeQuery);
                            }
                        }
                        try (PreparedStatement insert = connection.prepareStatement(
                                "INSERT INTO item (n) VALUES (?2 - ?1)", Statement.RETURN_GENERATED_KEYS)) {
                            for (int n = 0; n < 2; n++) {
                                insert.setInt(1, n);
                                insert.setInt(2, 9);
                                insert.addBatch();
                            }
                            seen.note("counts", insert::executeBatch);
                            seen.note("keys", insert::getGeneratedKeys);
                        }
                        seen.note("all", () -> Transcript.query(connection, "SELECT id, n FROM item ORDER BY id"));
                    }))
                    .noneMatch(line -> line.endsWith(Transcript.FAILS));
        }
    }

    @ParameterizedTest
    @EnumSource
    void callsGiveOutParameters(Drivers driver) throws Exception {
        try (Twins twins = Twins.withItems(driver, 5)) {
            Dialect dialect = driver.backend.dialect();
            if (dialect == Dialect.MYSQL) {
                twins.execute("CREATE PROCEDURE tally(OUT n INT, low INT, INOUT d DATE) BEGIN SELECT COUNT(*) INTO n"
                        + " FROM item WHERE id > low; SET d = d + INTERVAL n DAY; END");
            } else if (dialect == Dialect.POSTGRESQL) {
                twins.execute(
                        "CREATE FUNCTION tally(OUT n INT, low INT, INOUT d DATE) LANGUAGE sql"
                                + " AS 'SELECT count(*)::int, d + count(*)::int FROM item WHERE id > low'",
                        "CREATE PROCEDURE twice(a INT, OUT b INT) LANGUAGE plpgsql AS 'BEGIN b := 2 * a; END'",
                        "CREATE FUNCTION above(low INT) RETURNS refcursor LANGUAGE plpgsql AS 'DECLARE c refcursor;"
                                + " BEGIN OPEN c FOR SELECT * FROM item WHERE id > low ORDER BY id; RETURN c; END'");
            }
            if (dialect != Dialect.H2) {
                twins.execute("CREATE FUNCTION total(low INT) RETURNS INT "
                        + (dialect == Dialect.MYSQL ? "READS SQL DATA" : "LANGUAGE sql")
                        + (dialect == Dialect.MYSQL ? " RETURN (%s)" : " AS '%s'")
                                .formatted("SELECT SUM(id) FROM item WHERE id > low"));
            }
            if (dialect == Dialect.MYSQL) {
                assertThat(Transcript.query(twins.kerf, "SELECT " + Twins.NAME + ".total(2)"))
                        .isEqualTo(Transcript.query(twins.direct, "SELECT total(2)"));
            }
            assertThat(twins.compare((connection, seen) -> {
                        try (CallableStatement call = connection.prepareCall(
                                dialect == Dialect.H2
                                        ? "{? = call NULLIF(CAST(? AS INT), 9)}"
                                        : "{? = call total(?)}")) {
                            call.registerOutParameter(1, Types.INTEGER);
                            for (int low : new int[] {2, 9}) {
                                call.setInt(2, low);
                                call.execute();
                                seen.note(
                                        "value", () -> call.getInt(1) + " " + call.wasNull() + " " + call.getObject(1));
                            }
                        }
                        if (dialect != Dialect.H2) {
                            try (CallableStatement call = connection.prepareCall("{call tally(?, ?, ?)}")) {
                                call.registerOutParameter(1, Types.INTEGER);
                                call.registerOutParameter(3, Types.DATE);
                                call.setInt(2, 1);
                                call.setObject(3, java.time.LocalDate.of(2024, 2, 27));
                                boolean hasRows = call.execute();
                                seen.note("rows", () -> hasRows);
                                seen.note("count", () -> call.getObject(1));
                                seen.note("day", () -> call.getDate(3));
                            }
                        }
                        if (dialect == Dialect.POSTGRESQL) {
                            connection.setAutoCommit(false);
                            try (CallableStatement call = connection.prepareCall("{? = call above(?)}");
                                    CallableStatement procedure = connection.prepareCall("CALL twice(?, ?)")) {
                                call.registerOutParameter(1, Types.REF_CURSOR);
                                call.setInt(2, 2);
                                seen.note("rows", call::execute);
                                seen.note("cursor", () -> call.getObject(1, ResultSet.class));
                                call.execute();
                                seen.note("cursor", () -> call.getObject(1));
                                procedure.setInt(1, 4);
                                procedure.registerOutParameter(2, Types.INTEGER);
                                procedure.execute();
                                seen.note("twice", () -> procedure.getInt(2));
                            }
                            connection.commit();
                        }
                    }))
                    .noneMatch(line -> line.endsWith(Transcript.FAILS));
        }
    }

    @ParameterizedTest
    @EnumSource
    void quotedTextStaysText(Drivers driver) throws Exception {
        try (Twins twins = new Twins(driver);
                Statement statement = twins.kerf.createStatement()) {
            String text = "a\\' OR '1'='1";
            String label = "x`y\"z";
            ResultSet rows = statement.executeQuery(
                    "SELECT " + statement.enquoteLiteral(text) + " AS " + statement.enquoteIdentifier(label, false));
            assertThat(rows.next()).isTrue();
            assertThat(rows.getString(label)).isEqualTo(text);
        }
    }
}
