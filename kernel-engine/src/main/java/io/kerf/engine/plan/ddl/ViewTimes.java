package io.kerf.engine.plan.ddl;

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
import java.util.regex.Pattern;
import org.jspecify.annotations.Nullable;

/**
 * PostgreSQL reads a time's text once, by the zone, the date style and the clock of the session that makes a view. Only
 * the server knows which texts are times, so it is asked for the type of a parameter in the place of each.
 */
final class ViewTimes {
    private static final Pattern MAY_BE_TIME =
            Pattern.compile("(?i)\\d[-/.:, ]+\\w|[-/. ]\\d|\\d{6}|now|today|tomorrow|yesterday");
    private static final Pattern TIME_TYPE =
            Pattern.compile("(?i)\\b(date|time(stamp)?(tz)?|(date|ts|tstz)(multi)?range)\\b");
    private static final String TYPE =
            "SELECT parameter_types[1] FROM pg_catalog.pg_prepared_statements WHERE name = 'kerf_view'";

    private final Change change;
    private final Bound bound;
    private final Span query;
    private final SqlText end;
    private final String source;
    private final int[] nodes;

    /** The query has its stand-ins for this source by now; {@code end} follows it. */
    ViewTimes(Change change, Span query, SqlText end, String source, int[] nodes) throws SQLException {
        this.bound = change.bound();
        this.change = change;
        this.query = query;
        this.end = end;
        this.source = source;
        this.nodes = nodes;
    }

    /** For each time's text, a literal that every session reads alike. */
    Map<Span, String> settled() throws SQLException {
        Map<Span, String> times = new HashMap<>();
        List<Span> texts = bound.all(Expr.Literal.class).stream()
                .filter(literal -> change.dialect() == Dialect.POSTGRESQL && literal.kind() == Expr.Literal.Kind.STRING)
                .map(Expr.Literal::span)
                .filter(text -> query.contains(text)
                        && MAY_BE_TIME.matcher(change.text(text)).find())
                .toList();
        for (Span text : texts) {
            String type = typeOf(text);
            if (type != null && TIME_TYPE.matcher(type).find()) {
                String sql = "SELECT pg_catalog.set_config('DateStyle', 'ISO', true), CAST(CAST(" + change.text(text)
                        + " AS " + type + ") AS text)";
                String value = leavingNoTrace(connection -> Sql.row(connection, sql, row -> row.getString(2)));
                times.put(text, change.syntax().literal(value));
            }
        }
        return times;
    }

    private @Nullable String typeOf(Span text) throws SQLException {
        for (Expr outer : bound.all(Expr.class)) {
            int place = outer.children().stream().map(Node::span).toList().indexOf(text);
            if (place < 0) {
                continue;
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
        return leavingNoTrace(connection -> prepare(connection, sql)).orElse(null);
    }

    private <T> T leavingNoTrace(Catalog.Work<T> work) throws SQLException {
        return change.inSession(
                source,
                connection -> connection.getAutoCommit() ? work.apply(connection) : Sql.undone(connection, work));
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
