package io.kerf.engine.unit;

import java.sql.Connection;
import java.sql.ResultSet;
import java.sql.SQLException;
import java.sql.SQLWarning;
import java.sql.Statement;
import java.util.stream.IntStream;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;

/**
 * What a MySQL INSERT of Kerf's is to the client's statement, so that the source's messages can be told as that statement's.
 *
 * @param rows for each of its rows, the number that this has in the statement; empty if that lists none
 * @param mark null unless it is a part of an upsert. It is needed where a lone row that is left as it is counts like a new one
 * @param tellsKey whether it has the last row and its text has the mark already, for that row's key
 */
@SuppressWarnings("ArrayRecordComponent") // never compared or changed
public record Share(int[] rows, @Nullable Mark mark, boolean tellsKey) {
    /** A row that UPDATE IGNORE moves. INSERT IGNORE warns of a duplicate, where that does not. */
    public static final Share MOVED_ROW = new Share(new int[0], null, false);

    private static final int DUPLICATE = 1062;

    private static final int SYNTAX_ERROR = 1064;

    /** It leaves the conditions as they are. MariaDB has their rows from 10.7 on. */
    private static final String ROW_NUMBERS = """
            BEGIN NOT ATOMIC DECLARE n, r, i INT DEFAULT 0; DECLARE s TEXT CHARSET ascii DEFAULT '0'; GET DIAGNOSTICS n = NUMBER;
            WHILE i < n DO SET i = i + 1; GET DIAGNOSTICS CONDITION i r = ROW_NUMBER; SET s = CONCAT(s, ' ', r); END WHILE;
            SELECT s LIMIT 1; END""";

    /** So many of the statement's rows, all in one unit. */
    public static Share ofRows(int count) {
        return new Share(IntStream.rangeClosed(1, count).toArray(), null, false);
    }

    /** For a statement of Kerf's that takes up the client's after so many rows. */
    public Share after(int before) {
        return new Share(IntStream.of(rows).map(row -> row + before).toArray(), mark, tellsKey);
    }

    /** The unit's row for each condition of the connection's last statement, or 0. Empty if the server cannot tell. */
    private static int[] ask(Connection connection) throws SQLException {
        if (!connection.getMetaData().getDatabaseProductVersion().contains("MariaDB")) {
            return new int[0];
        }
        try (Statement statement = connection.createStatement()) {
            statement.execute(ROW_NUMBERS);
            ResultSet numbers = statement.getResultSet();
            numbers.next();
            return Stream.of(numbers.getString(1).split(" "))
                    .skip(1)
                    .mapToInt(Integer::parseInt)
                    .toArray();
        } catch (SQLException e) {
            if (e.getErrorCode() != SYNTAX_ERROR) {
                throw e;
            }
            return new int[0];
        }
    }

    /** The statement has just given them. Its connection is asked for the rows that they do not name. */
    public @Nullable SQLWarning retell(@Nullable SQLWarning first, Statement statement) throws SQLException {
        boolean unclear = Warnings.all(first).stream()
                .anyMatch(warning -> rows.length > 1
                        ? Warnings.named(warning) == 0 && !isKerfs(warning)
                        : Repeats.isOfStatement(warning));
        int[] asked = unclear ? ask(statement.getConnection()) : new int[0];
        SQLWarning head = new SQLWarning();
        SQLWarning last = head;
        int row = listed(1);
        int at = 0;
        for (SQLWarning warning = first; warning != null; warning = warning.getNextWarning(), at++) {
            int named = listed(Warnings.named(warning));
            int known = named == 0 && at < asked.length ? listed(asked[at]) : named;
            row = known > 0 ? known : row;
            if (!isKerfs(warning)) {
                last = Warnings.append(
                        last, warning, renumbered(warning), known == 0 && Repeats.isOfStatement(warning) ? 0 : row);
            }
        }
        return head.getNextWarning();
    }

    /** The statement's row that a retold error is about, or the earliest that it can be. */
    public int rowOf(SQLException error, Connection connection) throws SQLException {
        int named = Warnings.named(error);
        int[] asked = named == 0 && rows.length > 1 ? ask(connection) : new int[0];
        return named > 0 ? named : Math.max(listed(1), asked.length == 0 ? 0 : listed(asked[asked.length - 1]));
    }

    public SQLException retell(SQLException error) {
        String message = renumbered(error);
        try {
            return message.equals(error.getMessage()) ? error : Reworded.as(error, message);
        } catch (ReflectiveOperationException e) {
            return error;
        }
    }

    private boolean isKerfs(SQLWarning warning) {
        if (rows.length == 0) {
            return warning.getErrorCode() == DUPLICATE;
        }
        return mark != null
                && warning.getErrorCode() == Mark.WARNING
                && String.valueOf(warning.getMessage()).contains(Mark.WARNING_TEXT);
    }

    private String renumbered(SQLException said) {
        int row = listed(Warnings.named(said));
        return row == 0 ? String.valueOf(said.getMessage()) : Warnings.naming(said, row);
    }

    /** The statement's number for one of the unit's rows; 0 if it has none. */
    private int listed(int own) {
        return own > 0 && own <= rows.length ? rows[own - 1] : 0;
    }
}
