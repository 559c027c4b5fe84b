package io.kerf.engine.audit;

import io.kerf.api.schema.Collation;
import io.kerf.api.schema.ColumnSchema;
import io.kerf.api.schema.TypeFamily;
import io.kerf.api.sql.Dialect;
import io.kerf.api.value.Carrier;
import io.kerf.engine.source.driver.Sql;
import java.math.BigDecimal;
import java.sql.ResultSet;
import java.sql.SQLException;
import java.text.Collator;
import java.util.HexFormat;
import java.util.Locale;
import java.util.stream.Stream;

/**
 * Gives a column's values a form that is the same just where the database calls them equal.
 *
 * @param sql what to select
 */
record Equality(String sql, Form form) {
    /** Reads what was selected, of a value that is not NULL. */
    @FunctionalInterface
    interface Form {
        String read(ResultSet row, int at) throws SQLException;
    }

    static Equality of(ColumnSchema column, Shard shard, TableReader reader) throws SQLException {
        Dialect dialect = reader.dialect();
        String name = dialect.quote(column.name());
        String type = column.type().toLowerCase(Locale.ROOT);
        Collation collation = column.collation();
        boolean loose = column.family() == TypeFamily.TEXT && (collation == null || !collation.exact());
        if (dialect == Dialect.POSTGRESQL && (loose || type.endsWith("citext") || type.equals("jsonb"))) {
            // The hash of a type agrees with its equality, under any collation. Two seeds rule out chance.
            return new Equality(
                    "hash_array_extended(ARRAY[%1$s], 1) || ' ' || hash_array_extended(ARRAY[%1$s], 2)".formatted(name),
                    ResultSet::getString);
        }
        if (loose && collation != null) {
            String trimmed = collation.padded() ? "RTRIM(" + name + ")" : name;
            return dialect == Dialect.MYSQL
                    ? new Equality("HEX(WEIGHT_STRING(" + trimmed + "))", ResultSet::getString)
                    : new Equality(trimmed, h2(collation, shard, reader));
        }
        if (dialect == Dialect.H2 && column.family() == TypeFamily.INSTANT) {
            return new Equality(name + " AT TIME ZONE 'UTC'", ResultSet::getString);
        }
        if (dialect == Dialect.POSTGRESQL && type.startsWith("interval")) {
            return new Equality("CAST(justify_interval(" + name + ") AS text)", ResultSet::getString);
        }
        Carrier carrier = Carrier.of(dialect, column);
        boolean fractional = column.family() == TypeFamily.DECIMAL || column.family() == TypeFamily.FLOAT;
        return new Equality(carrier.select(name), (row, at) -> {
            String text = String.valueOf(carrier.read(row, at));
            return fractional ? number(text) : text;
        });
    }

    private static String number(String text) {
        try {
            return new BigDecimal(text).stripTrailingZeros().toString();
        } catch (NumberFormatException infinite) {
            return text;
        }
    }

    /** H2 compares with the JDK's collators, but shows no keys of them. */
    private static Form h2(Collation collation, Shard shard, TableReader reader) throws SQLException {
        boolean caseless = collation.name().endsWith(" IGNORECASE");
        String language = collation.name().replaceFirst(" .*", "");
        if (language.equals("OFF")) {
            return (row, at) -> caseless ? fold(row.getString(at)) : row.getString(at);
        }
        Collator collator = Collator.getInstance(Stream.of(Collator.getAvailableLocales())
                .filter(locale ->
                        language.equalsIgnoreCase(locale.toString()) || language.equalsIgnoreCase(h2Name(locale)))
                .findFirst()
                .orElse(Locale.ROOT));
        String strength = "SELECT CASE WHEN 'e' = '\u00e8' THEN 0 WHEN 'e' = 'E' THEN 1 ELSE 2 END";
        collator.setStrength(Integer.parseInt(reader.on(shard, connection -> Sql.text(connection, strength))));
        return (row, at) -> {
            String text = caseless ? row.getString(at).toUpperCase(Locale.ROOT) : row.getString(at);
            return HexFormat.of().formatHex(collator.getCollationKey(text).toByteArray());
        };
    }

    private static String h2Name(Locale locale) {
        return (locale.getDisplayLanguage(Locale.ENGLISH) + " " + locale.getDisplayCountry(Locale.ENGLISH))
                .strip()
                .replace(' ', '_');
    }

    /** As {@link String#equalsIgnoreCase} sees it. */
    private static String fold(String text) {
        StringBuilder folded = new StringBuilder();
        text.codePoints().forEach(c -> folded.appendCodePoint(Character.toLowerCase(Character.toUpperCase(c))));
        return folded.toString();
    }
}
