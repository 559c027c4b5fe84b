package io.kerf.engine.merge.rows;

import io.kerf.api.error.ErrorCode;
import io.kerf.api.error.KerfException;
import io.kerf.engine.merge.rows.ShardResults.Form;
import java.math.BigDecimal;
import java.sql.ResultSet;
import java.sql.SQLException;
import java.util.Optional;

/** Adds up a column in the arithmetic of its type. The sum of nothing but NULLs is empty. */
final class Total implements Fold<Optional<Number>> {
    private final int at;
    private final Form form;
    private boolean empty;
    private long whole;
    private BigDecimal exact = BigDecimal.ZERO;

    /** Among decimals, the sum of PostgreSQL's infinities and NaNs. */
    private double approximate;

    Total(ShardResults results, int column) throws SQLException {
        at = results.position(column);
        form = results.form(column);
        if (!form.isExact() && !form.isApproximate()) {
            throw results.unexpected(column);
        }
    }

    @Override
    public void reset() {
        empty = true;
        whole = 0;
        exact = BigDecimal.ZERO;
        approximate = -0.0;
    }

    @Override
    public void add(ResultSet row) throws SQLException {
        if (form == Form.LONG) {
            long part = row.getLong(at);
            long sum = whole + part;
            if (((whole ^ sum) & (part ^ sum)) < 0) {
                throw outOfRange();
            }
            whole = sum;
            empty = empty && part == 0 && row.wasNull();
        } else if (row.getObject(at) instanceof Number part) {
            if (part instanceof Double || part instanceof Float) {
                addApproximate(part.doubleValue());
            } else {
                exact = exact.add(Numbers.decimal(part));
            }
            empty = false;
        }
    }

    private void addApproximate(double part) throws KerfException {
        double sum = form == Form.REAL ? (float) (approximate + part) : approximate + part;
        if (Double.isInfinite(sum) && Double.isFinite(approximate) && Double.isFinite(part)) {
            throw outOfRange();
        }
        approximate = sum;
    }

    static KerfException outOfRange() {
        return new KerfException(ErrorCode.OUT_OF_RANGE, "The sum over all shards is out of range for its type");
    }

    @Override
    public Optional<Number> result() {
        if (empty) {
            return Optional.empty();
        }
        if (form == Form.LONG) {
            return Optional.of(whole);
        }
        if (form == Form.REAL) {
            return Optional.of((float) approximate);
        }
        return form == Form.DOUBLE || !Double.isFinite(approximate) ? Optional.of(approximate) : Optional.of(exact);
    }
}
