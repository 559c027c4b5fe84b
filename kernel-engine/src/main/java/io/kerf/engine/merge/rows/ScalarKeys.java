package io.kerf.engine.merge.rows;

import io.kerf.api.error.KerfException;
import io.kerf.api.merge.Cell;
import io.kerf.api.run.DateStyle;
import io.kerf.api.run.Execution;
import io.kerf.api.sql.Dialect;
import java.math.BigDecimal;
import java.sql.ResultSet;
import java.sql.SQLException;
import java.time.LocalDate;
import java.time.LocalDateTime;
import java.time.LocalTime;
import java.time.OffsetDateTime;
import java.util.Map;
import java.util.UUID;
import org.jspecify.annotations.Nullable;

/** Readers of the values that have a natural order. */
public final class ScalarKeys {
    private ScalarKeys() {}

    /** For a number of any type, a boolean, a date or a time. */
    public static KeyReader of(ShardResults results, int column) throws SQLException {
        int at = results.position(column);
        ShardResults.Form form = results.form(column);
        DateStyle style = results.execution().dateStyle();
        if (style != null && (form == ShardResults.Form.DATE || form == ShardResults.Form.TIMESTAMP)) {
            return styled(at, style, results.execution());
        }
        return switch (form) {
            case LONG -> whole(at);
            case DECIMAL -> new Decimal(at);
            case BOOLEAN -> truth(at);
            // The text and the binary form of one REAL are different doubles.
            case REAL -> (row, into) -> setDouble(row.getFloat(at), row.wasNull(), into);
            case DOUBLE -> (row, into) -> setDouble(row.getDouble(at), row.wasNull(), into);
            case DATE -> date(at);
            case TIME -> time(at);
            // PostgreSQL's driver reports both kinds of timestamp alike, and gives one without a zone as UTC.
            case TIMESTAMP -> results.dialect() == Dialect.POSTGRESQL ? instant(at) : dateTime(at);
            case INSTANT -> instant(at);
            case CHAR, TEXT, BINARY, OTHER -> throw results.unexpected(column);
        };
    }

    private static KeyReader whole(int at) {
        return (row, into) -> {
            into.high = row.getLong(at);
            into.isNull = into.high == 0 && row.wasNull();
        };
    }

    private static KeyReader truth(int at) {
        return (row, into) -> {
            into.high = row.getBoolean(at) ? 1 : 0;
            into.isNull = row.wasNull();
        };
    }

    /** The two zeros are equal, and NaN is equal to itself and above all else. */
    static void setDouble(double value, boolean isNull, KeyValue into) {
        long bits = Double.doubleToLongBits(value + 0.0);
        into.high = bits ^ ((bits >> 63) >>> 1);
        into.isNull = isNull;
    }

    private static KeyReader styled(int at, DateStyle style, Execution execution) {
        return (row, into) -> {
            String text = Cell.read(row, at, execution).text();
            into.isNull = text == null;
            into.high = text == null ? 0 : style.rank(text);
        };
    }

    private static KeyReader date(int at) {
        return (row, into) -> {
            LocalDate date = row.getObject(at, LocalDate.class);
            into.isNull = date == null;
            into.high = date == null ? 0 : date.toEpochDay();
        };
    }

    private static KeyReader time(int at) {
        return (row, into) -> {
            LocalTime time = row.getObject(at, LocalTime.class);
            into.isNull = time == null;
            into.high = time == null ? 0 : time.toNanoOfDay();
        };
    }

    private static KeyReader dateTime(int at) {
        return (row, into) -> {
            LocalDateTime time = row.getObject(at, LocalDateTime.class);
            into.isNull = time == null;
            if (time != null) {
                into.high = time.toLocalDate().toEpochDay();
                into.low = time.toLocalTime().toNanoOfDay();
            }
        };
    }

    private static KeyReader instant(int at) {
        return (row, into) -> {
            OffsetDateTime time = row.getObject(at, OffsetDateTime.class);
            into.isNull = time == null;
            if (time != null) {
                into.high = time.toEpochSecond();
                into.low = time.getNano();
            }
        };
    }

    /** Java compares the halves of a UUID as signed, and the databases as unsigned. */
    public static KeyReader uuid(int at) {
        return (row, into) -> {
            UUID uuid = row.getObject(at, UUID.class);
            into.isNull = uuid == null;
            if (uuid != null) {
                into.high = uuid.getMostSignificantBits() ^ Long.MIN_VALUE;
                into.low = uuid.getLeastSignificantBits() ^ Long.MIN_VALUE;
            }
        };
    }

    public static KeyReader label(int at, Map<String, Integer> positions) {
        return (row, into) -> {
            String label = row.getString(at);
            into.isNull = label == null;
            if (label != null) {
                Integer position = positions.get(label);
                if (position == null) {
                    throw KerfException.refused(
                            "sorting by an enum", "it has gained a label since Kerf read the table's metadata");
                }
                into.high = position;
            }
        };
    }

    /** Exact numbers, among which PostgreSQL has infinities and NaN. */
    public record Decimal(int at) implements KeyReader {
        @Override
        public void read(ResultSet row, KeyValue into) throws SQLException {
            set((Number) row.getObject(at), into);
        }

        public static void set(@Nullable Number number, KeyValue into) {
            into.isNull = number == null;
            if (number instanceof Double special && !Double.isFinite(special)) {
                into.high = special.isNaN() ? 2 : (long) Math.signum(special);
                into.rest = BigDecimal.ZERO;
            } else if (number != null) {
                into.high = 0;
                into.rest = Numbers.decimal(number);
            }
        }

        @Override
        public int compare(KeyValue one, KeyValue other) {
            return one.high != other.high
                    ? Long.compare(one.high, other.high)
                    : ((BigDecimal) one.rest()).compareTo((BigDecimal) other.rest());
        }
    }
}
