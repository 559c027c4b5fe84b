package io.kerf.engine.write;

import io.kerf.api.schema.Catalog;
import io.kerf.api.schema.ColumnSchema;
import io.kerf.api.sql.Dialect;
import io.kerf.engine.execute.Call;
import io.kerf.engine.source.driver.Sql;
import java.math.BigDecimal;
import java.sql.Connection;
import java.sql.SQLException;
import java.util.List;
import java.util.Locale;

/**
 * An AUTO_INCREMENT, SERIAL or IDENTITY column of a table that lies on several nodes.
 *
 * @param nodes those that exist
 * @param start with {@code step}, the values that it may take
 * @param most the bound of its sequence
 * @param always whether it takes a value only with OVERRIDING SYSTEM VALUE
 * @param keepsZero whether the server's own SQL mode stores a 0, and does not count
 */
public record CountedColumn(
        ColumnSchema column,
        List<ActualTable> nodes,
        long start,
        long step,
        long most,
        boolean always,
        boolean keepsZero) {
    /** Finds the other PostgreSQL transactions that have written a table. */
    static final String WRITERS = """
            SELECT 1 FROM pg_locks WHERE relation = to_regclass(?) AND mode = 'RowExclusiveLock'
            AND database = (SELECT oid FROM pg_database WHERE datname = current_database())
            AND pid IS DISTINCT FROM pg_backend_pid()""";

    private static final String SEQUENCE =
            " FROM pg_sequence WHERE seqrelid = CAST(pg_get_serial_sequence(?, ?) AS regclass)";

    static CountedColumn describe(Connection connection, ColumnSchema column, List<ActualTable> nodes)
            throws SQLException {
        ActualTable first = nodes.get(0);
        if (first.dialect() == Dialect.MYSQL) {
            return new CountedColumn(column, nodes, 1, 1, Long.MAX_VALUE, false, keepsZero(connection));
        }
        boolean h2 = first.dialect() == Dialect.H2;
        String both = h2
                ? first.aboutColumn(
                        connection, "CONCAT(IDENTITY_START, ' ', IDENTITY_INCREMENT, ' ', IDENTITY_MAXIMUM)", column)
                : Sql.textOrNull(
                        connection,
                        "SELECT concat(seqstart, ' ', seqincrement, ' ', seqmax)" + SEQUENCE,
                        first.sql(),
                        column.name());
        String[] numbers = (both == null || both.isBlank() ? "1 1 " + Long.MAX_VALUE : both).split(" ", 3);
        boolean always = "ALWAYS".equals(first.aboutColumn(connection, "IDENTITY_GENERATION", column));
        return new CountedColumn(
                column,
                nodes,
                Long.parseLong(numbers[0]),
                Long.parseLong(numbers[1]),
                Long.parseLong(numbers[2]),
                always,
                true);
    }

    /** Whether a MySQL session stores a 0. */
    public static boolean keepsZero(Connection connection) throws SQLException {
        return String.valueOf(Sql.textOrNull(connection, "SELECT @@sql_mode")).contains("NO_AUTO_VALUE_ON_ZERO");
    }

    /** Lends a connection to a logical source. */
    @FunctionalInterface
    interface Lending {
        long withConnection(String source, Catalog.Work<Long> work) throws SQLException;
    }

    /** The last value that a row has, or that the database's own counter has passed. The client sees its own rows too. */
    long highest(Call call) throws SQLException {
        long passed = call.withConnection(nodes.get(0).source(), this::passed);
        return floor(Math.max(passed, stored(call::readingTables)), passed);
    }

    /** The highest value of a row; the lowest long if there is none. */
    long stored(Lending lending) throws SQLException {
        long highest = Long.MIN_VALUE;
        for (ActualTable node : nodes) {
            String query = "SELECT MAX(" + node.dialect().quote(column.name()) + ") FROM " + node.sql();
            highest = Math.max(highest, lending.withConnection(node.source(), connection -> {
                String found = Sql.textOrNull(connection, query);
                return found == null ? Long.MIN_VALUE : whole(new BigDecimal(found));
            }));
        }
        return highest;
    }

    /** Whether another PostgreSQL transaction has written the table, so that it may have rows that nobody sees yet. */
    boolean isBeingWritten(Call call) throws SQLException {
        for (ActualTable node : nodes) {
            if (call.withConnection(
                    node.source(), connection -> Sql.textOrNull(connection, WRITERS, node.sql()) != null)) {
                return true;
            }
        }
        return false;
    }

    /** Sets the sequence of the first node, which checks the value and tells where a new count starts. */
    void setSequence(long value, boolean used, Call call) throws SQLException {
        ActualTable first = nodes.get(0);
        String query = "SELECT setval(pg_get_serial_sequence(?, ?), " + value + ", " + used + ")";
        call.withConnection(
                first.source(), connection -> Sql.textOrNull(connection, query, first.sql(), column.name()) != null);
    }

    private long passed(Connection connection) throws SQLException {
        ActualTable first = nodes.get(0);
        String next =
                switch (first.dialect()) {
                    case H2 -> first.aboutColumn(connection, "IDENTITY_BASE", column);
                    case MYSQL ->
                        Sql.textOrNull(
                                connection,
                                "SELECT AUTO_INCREMENT FROM INFORMATION_SCHEMA.TABLES"
                                        + " WHERE TABLE_SCHEMA = DATABASE() AND TABLE_NAME = ?",
                                first.name());
                    case POSTGRESQL -> {
                        String sequence = Sql.textOrNull(
                                connection,
                                "SELECT CAST(CAST(seqrelid AS regclass) AS text)" + SEQUENCE
                                        + " AND has_sequence_privilege(seqrelid, 'SELECT')",
                                first.sql(),
                                column.name());
                        yield sequence == null
                                ? null
                                : Sql.textOrNull(
                                        connection,
                                        "SELECT CAST(last_value AS numeric) + CASE WHEN is_called THEN " + step
                                                + " ELSE 0 END FROM " + sequence);
                    }
                };
        return (next == null ? start : whole(new BigDecimal(next))) - step;
    }

    /** The nearest long. */
    public static long whole(BigDecimal number) {
        return number.max(BigDecimal.valueOf(Long.MIN_VALUE))
                .min(BigDecimal.valueOf(Long.MAX_VALUE))
                .add(new BigDecimal("0.5"))
                .min(BigDecimal.valueOf(Long.MAX_VALUE))
                .longValue();
    }

    /** The highest value that the column can be counted to. */
    long limit() {
        String type = column.type().toLowerCase(Locale.ROOT);
        int bits = bits(type);
        return bits == 63 ? most : Math.min(most, (1L << (type.contains("unsigned") ? bits + 1 : bits)) - 1);
    }

    /** Of an integer type in lower case, without the sign. */
    static int bits(String type) {
        return switch (type.split("[( ]", 2)[0]) {
            case "tinyint" -> 7;
            case "smallint" -> 15;
            case "mediumint" -> 23;
            case "int", "integer" -> 31;
            default -> 63;
        };
    }

    /** The highest value that is not above this one, and a whole number of steps from the other. */
    long floor(long value, long other) {
        return value - Math.floorMod(Math.floorMod(value, step) - Math.floorMod(other, step), step);
    }
}
