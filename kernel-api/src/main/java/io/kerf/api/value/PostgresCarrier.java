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

    /** The types of PostgreSQL's own that hold no float, and their arrays. */
    private static final Pattern WITHOUT_FLOATS = Pattern.compile(
            "_?(jsonb?|jsonpath|xml|inet|cidr|macaddr8?|interval|(var)?bit|money|oid|reg\\w+|[xtc]id8?|pg_\\w+|void|\"char\""
                    + "|ts(vector|query)|(int[48]|num|ts|tstz|date)(multi)?range|(small|big)?int(eger|[248])?|numeric|bool(ean)?"
                    + "|text|name|(bp|var)?char(acter)?|bytea|uuid|date|time(stamp)?(tz)?)([ (\\[].*)?");

    private static final String ROUNDED = "kerf_rounded";

    /** A cast to text would strip a CHAR. */
    @Override
    public String select(String sql) {
        String text = "CAST(" + sql + " AS text)";
        if (column.family() != TypeFamily.FLOAT && !mayHoldFloats()) {
            return column.family() == TypeFamily.TEXT ? sql : text;
        }
        // Below 1 that setting rounds a float's text, so its bits are sent.
        return "CASE WHEN CAST(current_setting('extra_float_digits') AS int) > 0 THEN " + text + " ELSE "
                + (mayHoldFloats() ? unlessRounded(sql) : "'x' || encode(float8send(" + sql + "), 'hex')") + " END";
    }

    /** An array's elements are computed in their order. */
    @Override
    public String selectInFull(String sql) {
        return !mayHoldFloats()
                ? select(sql)
                : ("CASE WHEN CAST(current_setting('%2$s') AS int) > 0 THEN CAST(%1$s AS text) ELSE (SELECT"
                                + " CASE WHEN set_config('%2$s', kerf_steps[1], true) <> '' THEN kerf_steps[3] END FROM (SELECT"
                                + " ARRAY[current_setting('%2$s'), set_config('%2$s', '3', true), CAST(%1$s AS text)] AS kerf_steps"
                                + " OFFSET 0) AS kerf_raised) END")
                        .formatted(sql, "extra_float_digits");
    }

    /** The text is read back as the field of a row, which needs no name for its type. */
    private static String unlessRounded(String sql) {
        return ("CASE WHEN record_image_eq(ROW(%1$s), jsonb_populate_record(ROW(%1$s), jsonb_build_object('f1', %2$s)))"
                        + " THEN %2$s ELSE '%3$s' END")
                .formatted(sql, "CAST(" + sql + " AS text)", ROUNDED);
    }

    private boolean mayHoldFloats() {
        return column.family() == TypeFamily.OTHER
                && !WITHOUT_FLOATS.matcher(column.type()).matches();
    }

    @Override
    public @Nullable String read(ResultSet row, int position) throws SQLException {
        String text = row.getString(position);
        if (column.family() == TypeFamily.FLOAT && text != null && text.startsWith("x")) {
            return Double.toString(Double.longBitsToDouble(Long.parseUnsignedLong(text.substring(1), 16)));
        }
        if (ROUNDED.equals(text) && mayHoldFloats()) {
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
