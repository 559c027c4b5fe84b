package io.kerf.api.value;

import io.kerf.api.error.KerfException;
import io.kerf.api.schema.Collation;
import io.kerf.api.schema.ColumnSchema;
import io.kerf.api.schema.TypeFamily;
import io.kerf.api.sql.Dialect;
import java.sql.ResultSet;
import java.sql.SQLException;
import java.util.regex.Pattern;
import org.jspecify.annotations.Nullable;

/** Every type of PostgreSQL reads what it writes as text. */
record PostgresCarrier(ColumnSchema column) implements Carrier {

    private static final Pattern OF_FLOATS = Pattern.compile(
            "(real|double precision)\\[.*|_float[48]|_?(point|line|lseg|box|path|polygon|circle)(\\[])?");
    private static final String ROUNDED = "rounded";

    /** A cast to text would strip a CHAR. */
    @Override
    public String select(String sql) {
        boolean single = column.family() == TypeFamily.FLOAT;
        if (single || OF_FLOATS.matcher(column.type()).matches()) {
            // Below 1 that setting rounds a float's text, so its bits are sent.
            return "CASE WHEN CAST(current_setting('extra_float_digits') AS int) > 0 THEN CAST(" + sql
                    + " AS text) ELSE "
                    + (single ? "'x' || encode(float8send(" + sql + "), 'hex')" : "'" + ROUNDED + "'") + " END";
        }
        return column.family() == TypeFamily.TEXT ? sql : "CAST(" + sql + " AS text)";
    }

    @Override
    public @Nullable String read(ResultSet row, int position) throws SQLException {
        String text = row.getString(position);
        if (column.family() == TypeFamily.FLOAT && text != null && text.startsWith("x")) {
            return Double.toString(Double.longBitsToDouble(Long.parseUnsignedLong(text.substring(1), 16)));
        }
        if (ROUNDED.equals(text) && OF_FLOATS.matcher(column.type()).matches()) {
            throw KerfException.refused(
                    "to carry a value of type " + column.type(), "extra_float_digits is below 1, which would round it");
        }
        return Fit.checked(text, column);
    }

    /** It has no type, and takes that of its place. */
    @Override
    public String literal(@Nullable String value) {
        if (value == null) {
            return "NULL";
        }
        String text = value.replace("'", "''");
        return text.indexOf('\\') < 0 ? "'" + text + "'" : "E'" + text.replace("\\", "\\\\") + "'";
    }

    @Override
    public String type() {
        return column.type();
    }

    @Override
    public String collate() {
        Collation collation = column.collation();
        return collation == null
                        || collation.name().isEmpty()
                        || collation.name().equals("default")
                ? ""
                : " COLLATE " + Dialect.POSTGRESQL.quote(collation.name());
    }
}
