package io.kerf.engine.logical;

import io.kerf.api.sql.Dialect;
import io.kerf.api.sql.Expr;
import io.kerf.api.sql.From;
import io.kerf.api.sql.Identifier;
import io.kerf.api.sql.Name;
import io.kerf.api.sql.Span;
import io.kerf.engine.bind.Binder;
import io.kerf.engine.bind.Bound;
import io.kerf.engine.lex.Lexed;
import io.kerf.engine.parse.Parser;
import io.kerf.engine.parse.Token;
import io.kerf.engine.source.driver.Sql;
import java.sql.Connection;
import java.sql.PreparedStatement;
import java.sql.SQLException;
import java.util.List;
import java.util.Set;

/** Spells PostgreSQL's {@code t.f} and {@code (x).f} as the calls that they are, where f is a user's function and no column. */
final class FieldCalls {
    private static final Set<String> SYSTEM_COLUMNS = Set.of("ctid", "tableoid", "xmin", "xmax", "cmin", "cmax");

    /** Fails where the first value has no such field, and else is like the second. */
    private static final String PROBE =
            "(CASE WHEN EXISTS (SELECT FROM (SELECT %1$s.*) kerf_a JOIN (SELECT %1$s.*) kerf_b USING (%2$s)) THEN %3$s END)";

    private enum Verdict {
        FIELD,
        CALL,
        UNKNOWN
    }

    private FieldCalls() {}

    static void rewrite(Bound bound, Splice splice) throws SQLException {
        for (Expr expr : bound.dialect() == Dialect.POSTGRESQL ? bound.all(Expr.class) : List.<Expr>of()) {
            if (expr instanceof Expr.Column column && column.table() != null && !bound.isResolved(column)) {
                Identifier field = column.name();
                if (isFunction(bound, field.name())
                        && (lacks(bound, column)
                                || isNoField(bound, column, column.table().span(), field.name()))) {
                    splice.replace(
                            column.span(),
                            bound.text(field.span()) + "("
                                    + bound.text(column.table().span()) + ".*)");
                }
            } else if (expr instanceof Expr.Operation field && field.operator().equals(".")) {
                List<Token> tokens = Token.all(
                        field.span().textIn(bound.lexed().sql()), bound.lexed().syntax());
                String name = tokens.get(tokens.size() - 1).value();
                Expr value = field.operands().get(0);
                int dot = field.span().start()
                        + tokens.get(tokens.size() - 2).span().start();
                if (isFunction(bound, name)
                        && (lacksAsRow(bound, value, name)
                                || isNoField(bound, field, new Span(field.span().start(), dot), name))) {
                    splice.around(
                            field.span(),
                            new Span(field.span().start(), dot),
                            Dialect.POSTGRESQL.quote(name) + "(",
                            ")");
                }
            }
        }
    }

    private static boolean lacksAsRow(Bound bound, Expr value, String field) {
        Name row = value instanceof Expr.Star star
                ? star.table()
                : value instanceof Expr.Column column && column.table() == null && !bound.isResolved(column)
                        ? new Name(column.span(), List.of(column.name()))
                        : null;
        return row != null
                && lacks(bound, new Expr.Column(value.span(), row, new Identifier(value.span(), field, true)));
    }

    /** Has a source say whether a value, which is written before the dot, lacks the field. Notes it if it surely has it. */
    private static boolean isNoField(Bound bound, Expr use, Span value, String field) throws SQLException {
        Splice splice = new Splice(bound.lexed().sql());
        splice.replace(
                use.span(),
                PROBE.formatted(bound.text(value), Dialect.POSTGRESQL.quote(field), bound.text(use.span())));
        Lexed text = bound.lexed().rewritten(splice.apply(bound.syntax().span()));
        Bound probe = new Binder(text, Parser.parse(text), bound.placer(), bound.catalog()).bind();
        for (String source : bound.catalog().sources()) {
            String sql = StandIn.on(source, probe);
            Verdict verdict = sql == null
                    ? Verdict.UNKNOWN
                    : bound.catalog()
                            .withAnyCopy(
                                    source,
                                    own -> own.getAutoCommit()
                                            ? ask(own, sql)
                                            : Sql.undone(own, same -> ask(same, sql)));
            if (verdict == Verdict.FIELD) {
                bound.fieldEnds().set(use.span().end());
            }
            if (verdict != Verdict.UNKNOWN) {
                return verdict == Verdict.CALL;
            }
        }
        return false;
    }

    private static Verdict ask(Connection connection, String probe) {
        try (PreparedStatement statement = connection.prepareStatement(probe)) {
            statement.getMetaData();
            return Verdict.FIELD;
        } catch (SQLException e) {
            // It is no row, or one without that column.
            return "42809".equals(e.getSQLState())
                            || ("42703".equals(e.getSQLState())
                                    && String.valueOf(e.getMessage()).contains("USING"))
                    ? Verdict.CALL
                    : Verdict.UNKNOWN;
        }
    }

    /** Whether its table's columns are known, and none has that name. */
    private static boolean lacks(Bound bound, Expr.Column column) {
        From.Table table = TableOids.table(bound, column);
        return table != null
                && (table.alias() == null || table.alias().columns().isEmpty())
                && !isHidden(bound, table.knownAs().name())
                && bound.scans().stream()
                        .filter(scan -> scan.name().equals(table.name()) && !scan.isSystem())
                        .flatMap(scan -> scan.schema().stream())
                        .anyMatch(schema -> schema.column(column.name().name()).isEmpty());
    }

    /** Whether a FROM item that is no table has that name too. */
    private static boolean isHidden(Bound bound, String name) {
        return bound.all(From.class).stream()
                .filter(item -> !(item instanceof From.Table))
                .map(From::alias)
                .anyMatch(alias -> alias != null && alias.name().name().equals(name));
    }

    private static boolean isFunction(Bound bound, String field) throws SQLException {
        return !SYSTEM_COLUMNS.contains(field)
                && bound.catalog().routines().stream()
                        .anyMatch(routine ->
                                !routine.procedure() && routine.name().equals(field));
    }
}
