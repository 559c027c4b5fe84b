package io.kerf.engine.merge.rows;

import io.kerf.api.error.KerfException;
import io.kerf.api.merge.Cell;
import io.kerf.api.sql.Dialect;
import io.kerf.engine.merge.rows.ShardResults.Form;
import java.math.BigInteger;
import java.sql.ResultSet;
import java.sql.SQLException;
import java.util.List;
import java.util.Optional;
import java.util.function.BinaryOperator;
import org.jspecify.annotations.Nullable;

/** The aggregates that are computed from the shards' partial results. */
public final class Folds {
    /** MySQL divides with as many words of nine digits as the values at hand need, whatever their declared scale. */
    private static final int MYSQL_ONE_WORD = 9;

    private Folds() {}

    public static Measure<Cell> count(int column) {
        return results -> Fold.map(new Total(results, column), total -> {
            Number count = total.orElse(0L);
            return new Cell(count, count.toString());
        });
    }

    /** Adds the column {@code precise} if {@code column} is approximate, because MySQL may round what it shows. */
    public static Measure<Cell> sum(int column, int precise) {
        return results -> {
            NumberColumn type = NumberColumn.of(results, column);
            Total total = new Total(results, type.form().isApproximate() ? precise : column);
            return Fold.map(total, sum -> sum.isEmpty() ? Cell.NULL : type.sum(sum.get()));
        };
    }

    /**
     * The columns that an average is made of.
     *
     * @param shown the column of the select list: the next, or a COALESCE of it
     * @param column the shard's own average, which has the type of the result
     * @param preciseSum the sum to take if that type is approximate
     * @param mixedScales whether the values may have fewer digits after the point than their type
     * @param signedZero whether the server has a negative zero, as MariaDB does
     */
    public record Average(
            int shown, int column, int sum, int preciseSum, int count, boolean mixedScales, boolean signedZero)
            implements Measure<Cell> {
        @Override
        public Fold<Cell> open(ShardResults results) throws SQLException {
            NumberColumn type = NumberColumn.of(results, column);
            int added = type.form().isApproximate() ? preciseSum : sum;
            if (type.form() != results.form(shown) || results.form(added) == Form.REAL) {
                throw results.unexpected(shown);
            }
            if (type.dialect() == Dialect.MYSQL
                    && mixedScales
                    && type.form().isExact()
                    && type.scale() >= MYSQL_ONE_WORD) {
                throw KerfException.refused(
                        "AVG of an expression with so many digits after the point",
                        "MySQL's last digits depend on its plan; cast the expression to a DECIMAL");
            }
            Total sums = new Total(results, added);
            Total counts = new Total(results, count);
            return new Fold.Composite<>(List.of(sums, counts)) {
                @Override
                public Cell result() throws SQLException {
                    Optional<Number> total = sums.result();
                    return total.isEmpty()
                            ? Cell.NULL
                            : type.average(
                                    total.get(), counts.result().orElseThrow().longValue(), signedZero);
                }
            };
        }
    }

    /** BIT_AND and its kin, in the type of the partial results. */
    public static Measure<Cell> bits(int column, BinaryOperator<BigInteger> operator) {
        return results -> {
            if (!results.form(column).isExact()) {
                throw results.unexpected(column);
            }
            return new Bits(results.position(column), operator);
        };
    }

    private static final class Bits implements Fold<Cell> {
        private final int at;
        private final BinaryOperator<BigInteger> operator;
        private @Nullable Number bits;

        Bits(int at, BinaryOperator<BigInteger> operator) {
            this.at = at;
            this.operator = operator;
        }

        @Override
        public void reset() {
            bits = null;
        }

        @Override
        public void add(ResultSet row) throws SQLException {
            if (row.getObject(at) instanceof Number part) {
                bits = bits == null ? part : like(part, operator.apply(big(bits), big(part)));
            }
        }

        private static BigInteger big(Number number) {
            return Numbers.decimal(number).toBigInteger();
        }

        private static Number like(Number model, BigInteger value) {
            if (model instanceof Integer) {
                return value.intValue();
            }
            if (model instanceof Long) {
                return value.longValue();
            }
            return value;
        }

        @Override
        public Cell result() {
            return bits == null ? Cell.NULL : new Cell(bits, bits.toString());
        }
    }

    /**
     * COALESCE of an aggregate. A shard on which the bare aggregate, in the column {@code bare}, is NULL shows the
     * fallback in {@code column}; that is the result if no shard has more to say.
     */
    public static Measure<Cell> orElse(Measure<Cell> aggregate, int column, int bare) {
        return results -> {
            Fold<Cell> value = aggregate.open(results);
            Fold<Cell> fallback = Pick.cell(column, null).open(results);
            int bareAt = results.position(bare);
            return new Fold.Composite<>(List.of(value, fallback)) {
                @Override
                public void add(ResultSet row) throws SQLException {
                    (row.getObject(bareAt) == null ? fallback : value).add(row);
                }

                @Override
                public Cell result() throws SQLException {
                    Cell result = value.result();
                    return result.value() == null ? fallback.result() : result;
                }
            };
        };
    }
}
