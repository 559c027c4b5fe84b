package io.kerf.engine.merge;

import io.kerf.api.bind.BoundQuery;
import io.kerf.api.error.KerfException;
import io.kerf.api.rewrite.SqlText;
import io.kerf.api.run.Execution;
import io.kerf.api.run.Operand;
import io.kerf.api.sql.Dialect;
import io.kerf.api.sql.Expr;
import io.kerf.api.sql.Limit;
import io.kerf.engine.merge.rows.Page;
import java.math.BigDecimal;
import java.math.BigInteger;
import java.sql.SQLException;
import java.util.regex.Pattern;
import org.jspecify.annotations.Nullable;

/** LIMIT and OFFSET, whose values may differ from run to run. */
record Paging(Dialect dialect, Operand offset, Operand count, boolean withTies) {
    private static final Operand NO_OFFSET = execution -> 0L;
    private static final Operand ONE_ROW = execution -> 1L;
    private static final Operand NO_LIMIT = execution -> Long.MAX_VALUE;
    private static final long INVALID = -1;
    private static final Pattern DIGITS = Pattern.compile("[0-9]{1,18}");

    static Paging of(BoundQuery query, QueryParts parts) throws Declined {
        Limit limit = parts.limit();
        if (limit == null) {
            return new Paging(query.dialect(), NO_OFFSET, NO_LIMIT, false);
        }
        if (limit.percent()) {
            throw new Declined("FETCH PERCENT", "it needs the number of all rows first");
        }
        if (limit.withTies() && parts.orderBy().isEmpty()) {
            throw new Declined("WITH TIES", "it needs an ORDER BY");
        }
        return new Paging(
                query.dialect(),
                operand(query, limit.offset(), NO_OFFSET),
                operand(query, limit.count(), limit.oneRow() ? ONE_ROW : NO_LIMIT),
                limit.withTies());
    }

    private static Operand operand(BoundQuery query, @Nullable Expr expr, Operand absent) throws Declined {
        if (expr == null) {
            return absent;
        }
        boolean whole = expr.descendants().stream()
                .noneMatch(node -> node instanceof Expr.Literal literal
                        && literal.kind() != Expr.Literal.Kind.INTEGER
                        && literal.kind() != Expr.Literal.Kind.STRING);
        return query.operand(expr)
                .filter(operand -> whole)
                .orElseThrow(() -> new Declined("a computed LIMIT or OFFSET", "only the database can tell its value"));
    }

    /** The clause that makes a shard give its rows up to the end of the page. */
    SqlText forShards(QueryParts parts) {
        Limit limit = parts.limit();
        if (limit == null) {
            return SqlText.EMPTY;
        }
        if (limit.offset() == null && !parts.select().span().contains(limit.span())) {
            return SqlText.of(" ").copy(limit.span());
        }
        // A value that is no number of rows goes to the database, so that the error is its own.
        Operand skipped = execution -> {
            Object value = offset.value(execution);
            return rows(value, 0) == INVALID ? sendable(value) : (Object) 0L;
        };
        Operand taken = execution -> {
            Object value = count.value(execution);
            long rows = rows(value, Long.MAX_VALUE);
            return rows == INVALID
                    ? sendable(value)
                    : (Object) Page.end(Math.max(0, rows(offset.value(execution), 0)), rows);
        };
        boolean counted = limit.count() != null || limit.oneRow();
        if (dialect == Dialect.MYSQL && counted && !withTies) {
            return SqlText.of(" LIMIT ").value(taken).text(" OFFSET ").value(skipped);
        }
        SqlText clause = SqlText.of(" OFFSET ").value(skipped).text(" ROWS");
        return counted
                ? clause.text(" FETCH FIRST ").value(taken).text(withTies ? " ROWS WITH TIES" : " ROWS ONLY")
                : clause;
    }

    private static @Nullable Object sendable(@Nullable Object value) {
        return value == null || value instanceof Number || value instanceof String ? value : (Object) 0L;
    }

    /** How many rows a shard returns at most under {@link #forShards}. */
    long mostRows(Execution execution) throws SQLException {
        long skipped = rows(offset.value(execution), 0);
        long taken = rows(count.value(execution), Long.MAX_VALUE);
        return withTies || skipped == INVALID || taken == INVALID ? Long.MAX_VALUE : Page.end(skipped, taken);
    }

    Page page(Execution execution) throws SQLException {
        Object counted = count.value(execution);
        long skipped = rows(offset.value(execution), 0);
        long taken = rows(counted, Long.MAX_VALUE);
        if (skipped == INVALID || taken == INVALID) {
            throw KerfException.declined("this LIMIT or OFFSET across shards", "it is not a whole number from 0 up");
        }
        return new Page(skipped, taken, withTies);
    }

    /** PostgreSQL takes NULL for a clause left out. In MySQL, 18446744073709551615 is the way to say all rows. */
    private long rows(@Nullable Object value, long ofNull) {
        if (value instanceof Integer || value instanceof Long || value instanceof Short || value instanceof Byte) {
            return Math.max(INVALID, ((Number) value).longValue());
        }
        if (value == null) {
            return dialect == Dialect.POSTGRESQL ? ofNull : INVALID;
        }
        if (value instanceof String text
                && dialect != Dialect.MYSQL
                && DIGITS.matcher(text).matches()) {
            return Long.parseLong(text);
        }
        BigInteger whole = value instanceof BigDecimal decimal && decimal.scale() == 0
                ? decimal.unscaledValue()
                : value instanceof BigInteger big ? big : null;
        if (whole == null || whole.signum() < 0) {
            return INVALID;
        }
        if (whole.bitLength() < Long.SIZE) {
            return whole.longValue();
        }
        return dialect == Dialect.MYSQL && whole.bitLength() == Long.SIZE ? Long.MAX_VALUE : INVALID;
    }
}
