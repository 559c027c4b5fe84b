package io.kerf.engine.merge.rows;

import io.kerf.api.merge.Cell;
import java.sql.ResultSet;
import java.sql.SQLException;
import org.jspecify.annotations.Nullable;

/** Takes a value from one of a group's rows: the first, or the one that has the least or the greatest key. */
public final class Pick<T> implements Fold<T> {
    /** MIN or MAX of a key. */
    public record Extreme(KeyColumn key, boolean greatest) {}

    private final Step<ResultSet, T> reader;
    private final T ofNoRows;
    private final @Nullable KeyReader keys;
    private final int sign;
    private KeyValue best = new KeyValue();
    private KeyValue candidate = new KeyValue();
    private boolean empty;
    private T value;

    public Pick(Step<ResultSet, T> reader, T ofNoRows, @Nullable Extreme extreme, ShardResults results)
            throws SQLException {
        this.reader = reader;
        this.ofNoRows = ofNoRows;
        keys = extreme == null ? null : extreme.key().open(results);
        sign = extreme != null && extreme.greatest() ? 1 : -1;
        value = ofNoRows;
    }

    public static Measure<Cell> cell(int column, @Nullable Extreme extreme) {
        return results -> {
            int at = results.position(column);
            return new Pick<>(row -> Cell.read(row, at, results.execution()), Cell.NULL, extreme, results);
        };
    }

    @Override
    public void reset() {
        empty = true;
        value = ofNoRows;
    }

    @Override
    public void add(ResultSet row) throws SQLException {
        if ((keys != null && improves(keys, row)) || empty) {
            value = reader.apply(row);
            empty = false;
        }
    }

    private boolean improves(KeyReader keys, ResultSet row) throws SQLException {
        keys.read(row, candidate);
        if (empty || (!candidate.isNull && (best.isNull || sign * keys.compare(candidate, best) > 0))) {
            KeyValue spare = best;
            best = candidate;
            candidate = spare;
            return true;
        }
        return false;
    }

    @Override
    public T result() {
        return value;
    }
}
