package io.kerf.api.value;

import io.kerf.api.schema.ColumnSchema;
import io.kerf.api.sql.Dialect;
import java.sql.ResultSet;
import java.sql.SQLException;
import org.jspecify.annotations.Nullable;

/**
 * Takes the values of one column from a database to another of its kind, unchanged. They travel as text that the
 * database itself writes and reads, so that no driver rounds them, or shifts them to a time zone.
 */
public sealed interface Carrier permits MySqlCarrier, PostgresCarrier, H2Carrier {

    /** The carrier of a column. Make it while planning; any thread may then use it. */
    static Carrier of(Dialect dialect, ColumnSchema column) {
        return switch (dialect) {
            case MYSQL -> new MySqlCarrier(column);
            case POSTGRESQL -> new PostgresCarrier(column);
            case H2 -> new H2Carrier(column);
        };
    }

    /**
     * What an INSERT of {@link #literal literals} starts with, up to INTO. MySQL's TIMESTAMP is exact only there: it is
     * written in UTC, since a wall clock shows one hour of the year twice.
     */
    static String insert(Dialect dialect, boolean ignore) {
        String verb = ignore ? " IGNORE" : "";
        String settings = "time_zone='+00:00', sql_mode='STRICT_ALL_TABLES,ALLOW_INVALID_DATES,NO_AUTO_VALUE_ON_ZERO'";
        // MariaDB finds no zone by a name in UTF-16.
        return dialect != Dialect.MYSQL
                ? "INSERT"
                : "/*M! SET STATEMENT " + settings.replace("='", "=_ascii'") + " FOR */ INSERT /*+ SET_VAR("
                        + settings.replace(", ", ") SET_VAR(") + ") */" + verb;
    }

    /** The column whose values it carries. */
    ColumnSchema column();

    /** The expression to select in place of the column, which is given as SQL. */
    String select(String column);

    /** As {@link #select}, for a table's column in SQL that Kerf does not plan: it may raise a setting for the moment, and so loses no digit. */
    default String selectInFull(String column) {
        return select(column);
    }

    /**
     * Reads what {@link #select} gave; null for NULL. Numbers come as their digits, and plain text as it is.
     *
     * @throws SQLException also if the value does not fit the column, whose definition must then have changed
     */
    @Nullable
    String read(ResultSet row, int position) throws SQLException;

    /** SQL for a value that was read, to store in a column of this type or to compare with one. */
    String literal(@Nullable String value);

    /** The type, as CREATE TABLE takes it. */
    String type();

    /** The COLLATE clause that the type needs, with a space before it; else empty. */
    String collate();
}
