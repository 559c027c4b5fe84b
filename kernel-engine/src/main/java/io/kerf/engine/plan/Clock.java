package io.kerf.engine.plan;

import io.kerf.api.rewrite.SqlText;
import io.kerf.api.schema.FunctionTraits;
import io.kerf.api.sql.Dialect;
import io.kerf.api.sql.Expr;
import io.kerf.api.sql.Select;
import io.kerf.engine.bind.Bound;
import io.kerf.engine.execute.MemoryRows;
import io.kerf.engine.rewrite.EditSet;
import io.kerf.engine.rewrite.Template;
import io.kerf.engine.source.Source;
import java.sql.Connection;
import java.sql.ResultSet;
import java.sql.SQLException;
import java.sql.Statement;
import java.util.ArrayList;
import java.util.List;
import java.util.Locale;
import java.util.Objects;
import java.util.stream.Collectors;
import org.jspecify.annotations.Nullable;

/** Gives NOW() and its kin one value on all shards of a run: it is read once from a database and written into the SQL. */
public final class Clock {
    private static final String NOW = "CAST(now() AS VARCHAR)";

    private final String query;
    private final Source source;

    private Clock(String query, Source source) {
        this.query = query;
        this.source = source;
    }

    /** Replaces each call that {@link #typeOf} knows. */
    static void pin(Bound bound, EditSet edits, Source source) throws SQLException {
        List<Expr.Call> calls = new ArrayList<>();
        for (Expr.Call call : bound.all(Expr.Call.class)) {
            if (bound.function(call).dependence() == FunctionTraits.Dependence.CLOCK && typeOf(call, bound) != null) {
                calls.add(call);
            }
        }
        String text = bound.dialect() == Dialect.MYSQL ? "CHAR" : "VARCHAR";
        // Each row of a long INSERT may have a call, and a select list is short.
        List<String> spellings =
                calls.stream().map(call -> bound.text(call.span())).distinct().toList();
        Clock clock = new Clock(
                spellings.stream()
                        .map(call -> "CAST(" + call + " AS " + text + ")")
                        .collect(Collectors.joining(
                                ", ", "SELECT ", bound.dialect() == Dialect.POSTGRESQL ? ", " + NOW : "")),
                source);
        boolean labels = bound.dialect() == Dialect.POSTGRESQL
                && bound.all(Select.Item.class).stream()
                        .anyMatch(item -> item.alias() == null
                                && calls.stream().anyMatch(call -> item.span().contains(call.span())));
        for (Expr.Call call : calls) {
            int index = spellings.indexOf(bound.text(call.span()));
            SqlText value = SqlText.of("CAST(")
                    .value(new Template.Inline(run -> clock.read((Run) run).get(index)))
                    .text(" AS " + typeOf(call, bound) + ")");
            // PostgreSQL labels a column after its function, or after the column of a subquery.
            edits.replace(
                    call.span(),
                    labels
                            ? SqlText.of("(SELECT ")
                                    .append(value)
                                    .text(" AS "
                                            + Dialect.POSTGRESQL.quote(
                                                    call.name().last().name().toLowerCase(Locale.ROOT))
                                            + ")")
                            : value);
        }
    }

    /** PostgreSQL's now() for stored code. Call it once the statement's own SQL is rendered. */
    public static String now(Run run, Source source) throws SQLException {
        List<String> readings = new Clock("SELECT " + NOW, source).read(run);
        return readings.get(readings.size() - 1);
    }

    /** The type of a call that reads the clock; null if it does more than that. */
    public static @Nullable String typeOf(Expr.Call call, Bound bound) {
        if (call.arguments().size() > 1 || !call.arguments().stream().allMatch(Expr.Literal.class::isInstance)) {
            return null;
        }
        String digits = call.arguments().isEmpty()
                ? ""
                : "(" + bound.text(call.arguments().get(0).span()) + ")";
        if (bound.dialect() == Dialect.MYSQL) {
            return switch (call.function()) {
                case "NOW", "CURRENT_TIMESTAMP", "LOCALTIME", "LOCALTIMESTAMP", "UTC_TIMESTAMP" -> "DATETIME" + digits;
                case "CURDATE", "CURRENT_DATE", "UTC_DATE" -> "DATE";
                case "CURTIME", "CURRENT_TIME", "UTC_TIME" -> "TIME" + digits;
                case "UNIX_TIMESTAMP" -> "SIGNED";
                default -> null;
            };
        }
        boolean h2 = bound.dialect() == Dialect.H2;
        return switch (call.function()) {
            case "NOW" -> h2 ? "TIMESTAMP" + digits : "TIMESTAMP WITH TIME ZONE";
            case "CURRENT_TIMESTAMP", "TRANSACTION_TIMESTAMP", "STATEMENT_TIMESTAMP" ->
                "TIMESTAMP" + digits + " WITH TIME ZONE";
            case "LOCALTIMESTAMP" -> "TIMESTAMP" + digits;
            case "CURRENT_DATE", "CURDATE" -> "DATE";
            case "CURRENT_TIME" -> "TIME" + digits + " WITH TIME ZONE";
            case "LOCALTIME", "CURTIME" -> "TIME" + digits;
            default -> null;
        };
    }

    private List<String> read(Run run) throws SQLException {
        List<String> readings = run.clock();
        if (readings == null) {
            Source asked = run.shards().isEmpty() ? source : run.shards().get(0).source();
            readings = run.executor().withConnection(run.call().route(asked), this::read);
            run.clock(readings);
        }
        return readings;
    }

    private List<String> read(Connection connection) throws SQLException {
        try (Statement statement = connection.createStatement();
                ResultSet row = statement.executeQuery(query)) {
            return MemoryRows.copyOf(row).all().get(0).stream()
                    .map(cell -> Objects.requireNonNull(cell.text()))
                    .toList();
        }
    }
}
