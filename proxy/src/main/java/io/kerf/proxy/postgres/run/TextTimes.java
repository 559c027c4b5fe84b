package io.kerf.proxy.postgres.run;

import io.kerf.api.error.KerfException;
import io.kerf.api.sql.Expr;
import io.kerf.api.sql.From;
import io.kerf.api.sql.Node;
import io.kerf.api.sql.Span;
import io.kerf.api.sql.With;
import io.kerf.engine.lex.Lexed;
import io.kerf.engine.parse.Parser;
import io.kerf.proxy.postgres.client.Client;
import io.kerf.proxy.postgres.sql.Edits;
import io.kerf.proxy.postgres.sql.Placeholders;
import io.kerf.proxy.postgres.sql.RelativeLiteral;
import java.sql.SQLException;
import java.util.ArrayList;
import java.util.Collections;
import java.util.List;
import java.util.function.Predicate;

/** The casts that make a time of a text which may be 'now'. A server reads that as the statement runs. */
final class TextTimes {
    private static final String NOW = "E'\\\\mnow\\\\M'";

    private final Client client;
    private final String sql;
    private final List<Node> nodes;

    private TextTimes(Client client, String sql, boolean prepared) throws SQLException {
        this.client = client;
        this.sql = sql;
        this.nodes = Parser.parse(Lexed.of(sql, client.syntax(), prepared)).descendants();
    }

    /** For a text whose literals that are times have been written out. */
    static String writeInto(String sql, boolean prepared, Client client) throws SQLException {
        List<Span> texts = RelativeLiteral.in(sql, client.syntax()).stream()
                .filter(literal -> literal.isNow() && literal.mayBeTime())
                .map(RelativeLiteral::span)
                .toList();
        if (texts.isEmpty()) {
            return sql;
        }
        List<Expr.Cast> casts = new TextTimes(client, sql, prepared)
                .casts(node -> node instanceof Expr.Literal && texts.contains(node.span()));
        String now = casts.isEmpty() ? "" : client.syntax().literal(RelativeTimes.now(client));
        Edits edits = new Edits();
        for (Expr.Cast cast : casts) {
            if (cast.descendants().stream().anyMatch(Expr.Parameter.class::isInstance)) {
                throw refusal();
            }
            String value = cast.value().span().textIn(sql);
            String type = cast.type().span().textIn(sql);
            edits.replace(
                    cast.span(),
                    ("(CASE WHEN (%1$s)::text ~* %3$s THEN pg_catalog.regexp_replace((%1$s)::text, %3$s, %4$s, 'gi')::%2$s"
                                    + " ELSE (%1$s)::%2$s END)::%2$s")
                            .formatted(value, type, NOW, now));
        }
        return edits.applyTo(sql);
    }

    /** Whether a parameter whose text is 'now' is only cast, and at last to a time. */
    static boolean isCast(int index, Placeholders text, Client client) throws SQLException {
        Predicate<Node> isIt = node ->
                node instanceof Expr.Parameter parameter && text.numbers().get(parameter.index()) == index + 1;
        List<Expr.Cast> casts = new TextTimes(client, text.sql(), true).casts(isIt);
        boolean onlyCast = casts.stream()
                .flatMap(cast -> cast.descendants().stream())
                .allMatch(node -> node instanceof Expr.Cast || isIt.test(node));
        if (!casts.isEmpty() && !(onlyCast && casts.size() == Collections.frequency(text.numbers(), index + 1))) {
            throw refusal();
        }
        return !casts.isEmpty();
    }

    /** The innermost casts to a time that one of these values may reach. */
    private List<Expr.Cast> casts(Predicate<Node> isNow) throws SQLException {
        // One that a subquery gives comes back as a column.
        boolean handedOn = nodes.stream()
                .filter(node ->
                        node instanceof From.Derived || node instanceof From.Function || node instanceof With.Cte)
                .anyMatch(from -> from.descendants().stream().anyMatch(isNow) && !isOnlyCompared(from, isNow));
        List<Expr.Cast> found = new ArrayList<>();
        for (Node node : nodes) {
            if (node instanceof Expr.Cast cast
                    && ((cast.descendants().stream().anyMatch(isNow) && !isOnlyCompared(cast, isNow))
                            || (handedOn && cast.descendants().stream().anyMatch(Expr.Column.class::isInstance)))
                    && isToTime(cast)) {
                found.add(cast);
            }
        }
        return found.stream()
                .filter(cast ->
                        found.stream().noneMatch(other -> cast.value().span().contains(other.span())))
                .toList();
    }

    private static boolean isOnlyCompared(Node node, Predicate<Node> isNow) {
        return node instanceof Expr.Compare
                || node instanceof Expr.In
                || (!isNow.test(node) && node.children().stream().allMatch(child -> isOnlyCompared(child, isNow)));
    }

    private boolean isToTime(Expr.Cast cast) throws SQLException {
        int type = RelativeTimes.typeNamed(cast.type().span().textIn(sql), client);
        boolean time = client.types.holdsTimes(type);
        // The text of a composite has other fields too.
        if (time && client.types.hasFields(type)) {
            if (cast.value() instanceof Expr.Row
                    || cast.value() instanceof Expr.Array
                    || cast.value() instanceof Expr.Literal
                    || cast.value() instanceof Expr.Parameter) {
                return false;
            }
            throw refusal();
        }
        return time;
    }

    private static KerfException refusal() {
        return KerfException.refused(
                "'now' in a text that is then made a time", "each source would read its own clock. Use now()");
    }
}
