package io.kerf.engine.merge.rows;

import io.kerf.api.error.KerfException;
import io.kerf.api.merge.Cell;
import io.kerf.api.sql.Dialect;
import io.kerf.engine.merge.rows.ShardResults.Form;
import java.math.BigDecimal;
import java.math.MathContext;
import java.math.RoundingMode;
import java.sql.SQLException;

/**
 * The type of a column that holds a sum or an average.
 *
 * @param decfloat whether it is H2's DECFLOAT
 * @param javaText whether its driver writes a double as Java does, whatever the server has sent
 * @param unrounded whether a double's text keeps the digits beyond the scale
 */
record NumberColumn(
        Dialect dialect, Form form, int precision, int scale, boolean decfloat, boolean javaText, boolean unrounded) {
    /** From this scale on, MySQL shows a double with as many digits as it has. */
    private static final int MYSQL_FREE_SCALE = 31;

    private static final int MYSQL_MAX_DIGITS = 65;

    static NumberColumn of(ShardResults results, int column) throws SQLException {
        Dialect dialect = results.dialect();
        Form form = results.form(column);
        if (!form.isExact() && !form.isApproximate()) {
            throw results.unexpected(column);
        }
        boolean decfloat = dialect == Dialect.H2 && results.typeName(column).equals("DECFLOAT");
        boolean javaText = dialect == Dialect.H2
                || (results.metaData().getClass().getName().startsWith("com.mysql.")
                        && !results.execution().wantsServerText());
        return new NumberColumn(
                dialect,
                form,
                results.precision(column),
                results.scale(column),
                decfloat,
                javaText,
                results.execution().wantsUnroundedFloats());
    }

    Cell sum(Number sum) throws KerfException {
        if (dialect == Dialect.MYSQL && sum instanceof BigDecimal decimal && decimal.precision() > MYSQL_MAX_DIGITS) {
            throw Total.outOfRange();
        }
        return cell(sum);
    }

    /** @param signedZero whether a quotient that is cut to zero keeps its sign, unless it is then rounded */
    Cell average(Number sum, long count, boolean signedZero) {
        Number quotient = quotient(sum, count);
        Cell cell = cell(quotient);
        boolean minus = signedZero
                && !javaText
                && quotient instanceof BigDecimal exact
                && exact.signum() == 0
                && Numbers.isMySqlWhole(scale)
                && Numbers.decimal(sum).signum() < 0;
        return minus ? new Cell(cell.value(), "-" + cell.text()) : cell;
    }

    private Number quotient(Number sum, long count) {
        if (form.isApproximate() || (sum instanceof Double && !decfloat)) {
            // An average adds to a positive zero, where PostgreSQL's sum begins with its first value.
            return (sum.doubleValue() + 0.0) / count;
        }
        BigDecimal exact = Numbers.decimal(sum);
        return switch (dialect) {
            case MYSQL -> Numbers.mySqlAverage(exact, count, scale);
            case POSTGRESQL -> Numbers.postgresAverage(exact, count);
            case H2 ->
                decfloat ? Numbers.h2DecfloatAverage(exact, count, precision) : Numbers.h2Average(exact, count, scale);
        };
    }

    /** A computed number as the driver would give it. */
    private Cell cell(Number number) {
        if (number instanceof BigDecimal decimal) {
            return decimalCell(decimal);
        }
        if (number instanceof Long) {
            return new Cell(number, number.toString());
        }
        // Connector/J reports the free scale as 0. A sum that really has that scale is whole anyway.
        if (dialect == Dialect.MYSQL && scale > 0 && scale < MYSQL_FREE_SCALE) {
            BigDecimal shown = BigDecimal.valueOf(number.doubleValue());
            if (shown.scale() > scale) {
                shown = new BigDecimal(number.doubleValue());
            }
            shown = shown.setScale(scale, RoundingMode.HALF_EVEN);
            String text = javaText ? Double.toString(shown.doubleValue()) : shown.toPlainString();
            return new Cell(shown.doubleValue(), unrounded ? number.toString() : text);
        }
        return new Cell(number, javaText ? number.toString() : Numbers.approximateText(number, dialect));
    }

    private Cell decimalCell(BigDecimal decimal) {
        if (decfloat) {
            BigDecimal normal = decimal.round(new MathContext(precision)).stripTrailingZeros();
            return new Cell(normal, normal.toString());
        }

        return new Cell(decimal, javaText && dialect == Dialect.MYSQL ? decimal.toString() : decimal.toPlainString());
    }
}
