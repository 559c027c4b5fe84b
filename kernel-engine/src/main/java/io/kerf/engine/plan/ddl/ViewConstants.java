package io.kerf.engine.plan.ddl;

import io.kerf.api.error.KerfException;
import io.kerf.api.rewrite.SqlText;
import io.kerf.api.schema.Catalog;
import io.kerf.api.sql.Dialect;
import io.kerf.api.sql.Expr;
import io.kerf.api.sql.Node;
import io.kerf.api.sql.Span;
import io.kerf.engine.bind.Bound;
import io.kerf.engine.source.driver.Sql;
import java.sql.Connection;
import java.sql.SQLException;
import java.util.Comparator;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.regex.Matcher;
import java.util.regex.Pattern;
import org.jspecify.annotations.Nullable;

/**
 * PostgreSQL reads a constant once, by the zone, the styles, the search path and the clock of the session that makes a view.
 * Only the server knows the type of a text, so it is asked for that of a parameter in the place of each.
 */
final class ViewConstants {
    private static final Pattern MAY_BE_TIME_OR_MONEY = Pattern.compile("(?i)\\d|now|today|tomorrow|yesterday");
    private static final Pattern BY_SESSION = Pattern.compile(
            "(?i)\\b(date|time(stamp)?(tz)?|(date|ts|tstz)(multi)?range|interval|reg(config|dictionary|type|proc\\w*))\\b");
    private static final String USERS_TYPE =
            "SELECT 1 FROM pg_catalog.pg_type WHERE oid >= 16384 AND oid = pg_catalog.to_regtype(?)";
    /** Printed so, an interval has a sign on each field that needs one, and a name has its schema. */
    private static final String PRINT =
            "SELECT pg_catalog.format('%%s', v) FROM (SELECT %s AS v, pg_catalog.set_config('IntervalStyle',"
                    + " 'postgres', true), pg_catalog.set_config('DateStyle', 'ISO', true),"
                    + " pg_catalog.set_config('search_path', '', true) OFFSET 0) kerf_view";

    /** Money is a count of the smallest coins, whose worth and spelling follow lc_monetary. */
    private static final String COINS =
            "SELECT CAST(CAST('x' || pg_catalog.encode(pg_catalog.cash_send(CAST(%s AS money)), 'hex') AS bit(64)) AS int8)";

    private static final String MONEY =
            "(CAST(1 AS money) / CAST(10 ^ pg_catalog.scale(CAST(CAST(0 AS money) AS numeric)) AS int8) * CAST('%s' AS int8))";
    private static final Pattern OF_MONEY = Pattern.compile("(?i)(pg_catalog\\.)?\"?money\"?(\\s*(\\[|array).*)?");

    private static final String HOLDS_MONEY = """
            WITH RECURSIVE parts (oid) AS (
              SELECT CAST(pg_catalog.to_regtype(?) AS oid)
              UNION SELECT part FROM parts JOIN pg_catalog.pg_type t USING (oid), LATERAL (
                VALUES (t.typbasetype), (t.typelem)
                UNION ALL SELECT atttypid FROM pg_catalog.pg_attribute WHERE attrelid = t.typrelid
                UNION ALL SELECT rngsubtype FROM pg_catalog.pg_range r
                  WHERE CAST(t.oid AS text) IN (CAST(rngtypid AS text), pg_catalog.to_jsonb(r) ->> 'rngmultitypid')) held (part))
            SELECT 1 FROM parts WHERE oid = CAST('pg_catalog.money' AS regtype)""";

    private static final String TYPE =
            "SELECT parameter_types[1] FROM pg_catalog.pg_prepared_statements WHERE name = 'kerf_view'";

    private final Change change;
    private final Bound bound;
    private final Span query;
    private final SqlText end;
    private final String source;
    private final int[] nodes;

    /** The query has its stand-ins for this source by now; {@code end} follows it. */
    ViewConstants(Change change, Span query, SqlText end, String source, int[] nodes) throws SQLException {
        this.bound = change.bound();
        this.change = change;
        this.query = query;
        this.end = end;
        this.source = source;
        this.nodes = nodes;
    }

    /** For each such constant, one that every session reads alike. */
    Map<Span, String> settled() throws SQLException {
        Map<Span, String> constants = new HashMap<>();
        for (Expr expr : change.dialect() == Dialect.POSTGRESQL ? bound.all(Expr.class) : List.<Expr>of()) {
            if (expr instanceof Expr.Operation compare && compare.operator().equals("=")) {
                settleNulls(compare, constants);
            }
            Span text = expr.span();
            if (!(expr instanceof Expr.Literal literal
                    && literal.kind() == Expr.Literal.Kind.STRING
                    && query.contains(text))) {
                continue;
            }
            Expr cast = bound.all(Expr.class).stream()
                    .filter(outer -> (outer instanceof Expr.Cast || isInterval(outer))
                            && outer.children().contains(expr))
                    .findFirst()
                    .orElse(null);
            boolean asked = cast != null
                    || MAY_BE_TIME_OR_MONEY.matcher(change.text(text)).find()
                    || isFirstArgument(expr);
            String type = asked ? typeOf(text) : null;
            Matcher money = OF_MONEY.matcher(String.valueOf(type));
            if (money.matches()) {
                settleMoney(text, cast, money.group(2) != null, constants);
            } else if (type != null && (BY_SESSION.matcher(type).find() || isUsers(type))) {
                if (isUsers(type)
                        && !aside(connection -> Sql.rows(connection, HOLDS_MONEY, type))
                                .isEmpty()) {
                    throw KerfException.refused(
                            "a text for type " + type + ", which holds money, in a view over shards",
                            "its readers may have another lc_monetary. Build the value from CAST('...' AS money)");
                }
                // The fields after INTERVAL '1' tell what it means.
                String value = cast != null && cast.span().start() < text.start()
                        ? change.text(cast.span())
                        : "CAST(" + change.text(text) + " AS " + type + ")";
                constants.put(
                        text,
                        " "
                                + change.syntax()
                                        .literal(aside(connection ->
                                                Sql.row(connection, PRINT.formatted(value), row -> row.getString(1)))));
            }
        }
        return constants;
    }

    private void settleMoney(Span text, @Nullable Expr cast, boolean array, Map<Span, String> constants)
            throws SQLException {
        if (array) {
            throw KerfException.refused(
                    "a text for an array of money in a view over shards",
                    "its readers may have another lc_monetary. Write ARRAY[...]");
        }
        String coins = aside(connection -> Sql.text(connection, COINS.formatted(change.text(text))));
        String value = MONEY.formatted(coins);
        constants.put(cast == null ? text : cast.span(), cast == null ? value : " CAST(" + value + " AS money)");
    }

    private static boolean isInterval(Expr expr) {
        return expr instanceof Expr.Operation operation && operation.operator().equals("INTERVAL");
    }

    /** As the name of a text search configuration is. */
    private boolean isFirstArgument(Expr text) {
        return bound.all(Expr.Call.class).stream()
                .anyMatch(call ->
                        call.function().contains("TS") && call.arguments().indexOf(text) == 0);
    }

    private boolean isUsers(String type) throws SQLException {
        return !change.inSession(source, connection -> Sql.rows(connection, USERS_TYPE, type))
                .isEmpty();
    }

    /** With transform_null_equals, a bare NULL makes the comparison an IS NULL. */
    private void settleNulls(Expr compare, Map<Span, String> constants) throws SQLException {
        for (Node side : compare.children()) {
            if (side instanceof Expr.Keyword keyword && keyword.word() == Expr.Keyword.Word.NULL) {
                if (change.inSession(source, connection -> Sql.text(connection, "SHOW transform_null_equals"))
                        .equals("on")) {
                    throw KerfException.refused(
                            "= NULL in a view over shards",
                            "its readers may not have transform_null_equals. Write IS NULL");
                }
                constants.put(side.span(), "NULL::unknown");
            }
        }
    }

    /** What the work sets for its transaction, or fails at, leaves the client's alone. */
    private <T> T aside(Catalog.Work<T> work) throws SQLException {
        return change.inSession(
                source,
                connection -> connection.getAutoCommit() ? work.apply(connection) : Sql.undone(connection, work));
    }

    private @Nullable String typeOf(Span text) throws SQLException {
        for (Expr outer : bound.all(Expr.class)) {
            int place = outer.children().stream().map(Node::span).toList().indexOf(text);
            if (place < 0) {
                continue;
            }
            if (isInterval(outer)) {
                return "interval";
            }
            if (outer instanceof Expr.Cast cast) {
                return change.text(cast.type().span());
            }
            // An expression of the select list has to stay the same as that of GROUP BY.
            List<Span> alike = bound.all(Expr.class).stream()
                    .filter(other -> bound.same(outer, other))
                    .map(other -> other.children().get(place).span())
                    .sorted(Comparator.comparingInt(Span::start))
                    .toList();
            String type = asParameter(List.of(text));
            return type != null || alike.size() == 1 ? type : asParameter(alike);
        }
        // An item of a union takes the type of the other operands.
        return asParameter(List.of(text));
    }

    /** Null if no type follows from these places, as in a call that takes any. */
    private @Nullable String asParameter(List<Span> places) throws SQLException {
        SqlText text = SqlText.of("PREPARE kerf_view AS ");
        int at = query.start();
        for (Span place : places) {
            text = text.copy(new Span(at, place.start())).text(" $1 ");
            at = place.end();
        }
        String sql = change.render(text.copy(new Span(at, query.end())).append(end), nodes);
        return aside(connection -> prepare(connection, sql)).orElse(null);
    }

    private static Optional<String> prepare(Connection connection, String sql) throws SQLException {
        try {
            Sql.run(connection, sql);
        } catch (SQLException e) {
            // A fault of the query itself will fail the view's creation.
            if (String.valueOf(e.getSQLState()).matches("(42|22|0A)...")) {
                return Optional.empty();
            }
            throw e;
        }
        String type = Sql.textOrNull(connection, TYPE);
        Sql.run(connection, "DEALLOCATE kerf_view");
        return Optional.ofNullable(type);
    }
}
