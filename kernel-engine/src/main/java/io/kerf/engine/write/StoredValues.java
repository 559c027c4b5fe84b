package io.kerf.engine.write;

import io.kerf.api.error.KerfException;
import io.kerf.api.schema.ColumnSchema;
import io.kerf.api.schema.TypeFamily;
import io.kerf.api.sql.Dialect;
import io.kerf.engine.bind.Scan;
import java.math.BigDecimal;
import java.math.RoundingMode;
import java.sql.SQLException;
import java.util.Locale;
import java.util.UUID;

/** Tells what a {@link UniqueColumn} would store for the values that a statement gives, or refuses where it cannot. */
record StoredValues(Scan table, ColumnSchema column, Dialect dialect) {
    Object of(Object given) throws SQLException {
        Object value = read(given);
        if (value instanceof Number number && dialect == Dialect.MYSQL && !fits(number)) {
            // Under IGNORE or a lax SQL mode the shard would store the nearest value that fits, unchecked.
            throw new SQLException("Out of range value for column '" + column.name() + "'", "22003", 1264);
        }
        return value;
    }

    private boolean fits(Number number) {
        String type = column.type().toLowerCase(Locale.ROOT);
        boolean unsigned = type.contains("unsigned");
        BigDecimal exact = number instanceof BigDecimal decimal ? decimal : BigDecimal.valueOf(number.longValue());
        return !(unsigned && exact.signum() < 0)
                && (column.family() == TypeFamily.INTEGER
                        ? exact.toBigInteger().bitLength() <= CountedColumn.bits(type) + (unsigned ? 1 : 0)
                        : exact.signum() == 0
                                || exact.precision() - exact.scale() <= column.precision() - column.scale());
    }

    private Object read(Object value) throws KerfException {
        boolean number = column.family() == TypeFamily.INTEGER || column.family() == TypeFamily.DECIMAL;
        if (number && (value instanceof Long || value instanceof Integer)) {
            return ((Number) value).longValue();
        }
        String text = value.toString();
        if (number && text.strip().matches("[-+]?[0-9]{1,65}(\\.[0-9]{0,40})?([eE][-+]?[0-9]{1,2})?")) {
            BigDecimal exact = new BigDecimal(text.strip());
            if ((value instanceof Double || value instanceof Float)
                    && column.scale() >= 0
                    && exact.setScale(column.scale(), RoundingMode.HALF_UP)
                                    .compareTo(exact.setScale(column.scale(), RoundingMode.HALF_EVEN))
                            != 0) {
                throw KerfException.refused(
                        "the value " + text + " for " + table.table() + "." + column.name(),
                        "Kerf keeps that column unique over all shards, and cannot tell which way it will be rounded");
            }
            return column.scale() < 0 ? exact : exact.setScale(column.scale(), RoundingMode.HALF_UP);
        }
        if (number || !(value instanceof String || value instanceof Number || value instanceof UUID)) {
            throw KerfException.refused(
                    "this value for " + table.table() + "." + column.name(),
                    "Kerf keeps that column unique over all shards, and must be able to read it. Give a number or a"
                            + " text, or list the key under application-unique-keys");
        }
        return text;
    }
}
