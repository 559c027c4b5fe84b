package io.kerf.engine.logical;

import io.kerf.api.bind.BoundStatement;
import io.kerf.api.error.KerfException;
import io.kerf.api.rewrite.Edits;
import io.kerf.api.rewrite.SQLRewriter;
import io.kerf.api.rewrite.SqlText;
import io.kerf.api.schema.DataNode;
import io.kerf.api.sql.Ddl;
import io.kerf.api.sql.Dialect;
import io.kerf.api.sql.Expr;
import io.kerf.api.sql.From;
import io.kerf.api.sql.Name;
import io.kerf.api.sql.Node;
import io.kerf.api.sql.Select;
import io.kerf.api.sql.Span;
import io.kerf.engine.bind.Bound;
import io.kerf.engine.bind.Placer;
import io.kerf.engine.bind.Scan;
import io.kerf.engine.lex.Syntax;
import io.kerf.engine.rewrite.EditSet;
import io.kerf.engine.source.driver.Sql;
import java.sql.SQLException;
import java.util.ArrayList;
import java.util.List;
import java.util.regex.Matcher;
import java.util.regex.Pattern;
import org.jspecify.annotations.Nullable;

/** PostgreSQL's casts to the row type of a sharded table, as in {@code NULL::orders}. A shard's type stands for it. */
public record RowTypes(Placer placer) implements SQLRewriter {
    /** The name at the end of a type, which may be that of an array. */
    private static final Pattern LAST = Pattern.compile("(?:\"([^\"]++)\"|([\\p{L}\\w$]++))[\\s\\[\\]]*+$");

    /** {@code span} is that of the table's name. */
    private record Use(Expr.Cast cast, Span span, String table, List<DataNode> nodes) {
        String on(String source, Syntax syntax) {
            return Dialect.POSTGRESQL.quote(nodes.stream()
                    .filter(node -> node.source().equals(source))
                    .map(node -> syntax.fold(table).equals(table) ? syntax.fold(node.table()) : node.table())
                    .findFirst()
                    .orElse(table));
        }
    }

    private List<Use> uses(Bound bound) throws SQLException {
        List<Use> uses = new ArrayList<>(0);
        for (Expr.Cast cast : bound.dialect() == Dialect.POSTGRESQL && !(bound.syntax() instanceof Ddl)
                ? bound.all(Expr.Cast.class)
                : List.<Expr.Cast>of()) {
            Span type = cast.type().span();
            String text = bound.text(type);
            Matcher last = LAST.matcher(text);
            if (!last.find()) {
                continue;
            }
            String table = last.group(1) != null
                    ? last.group(1)
                    : bound.lexed().syntax().fold(last.group(2));
            List<DataNode> nodes = placer.ruleTables().get(table);
            // A built-in type of that name comes first, and a shard with that name needs no other.
            if (nodes != null
                    && bound.catalog()
                            .withConnection(
                                    nodes.get(0).source(),
                                    connection -> Sql.textOrNull(connection, "SELECT to_regtype(?)", text) == null)) {
                int quote = last.group(1) == null ? 0 : 2;
                int start = type.start() + last.start();
                uses.add(new Use(cast, new Span(start, start + table.length() + quote), table, nodes));
            }
        }
        return uses;
    }

    @Override
    public int order() {
        return 0;
    }

    /** For a statement with tables, which runs where they are. */
    @Override
    public void rewrite(BoundStatement statement, Edits edits) throws SQLException {
        if (statement instanceof Bound bound && !bound.scans().isEmpty()) {
            Syntax syntax = bound.lexed().syntax();
            for (Use use : uses(bound)) {
                Scan first = bound.scans().get(0);
                edits.replace(use.span(), SqlText.EMPTY.perNode(first, node -> use.on(node.source(), syntax)));
                for (Span item : unlabelled(use, bound)) {
                    edits.insert(item.end(), SqlText.of(label(use)));
                }
            }
        }
    }

    /** For a part of a statement that reads only some of its tables. The same set if there is no such cast. */
    public static EditSet beside(Scan table, Bound bound, EditSet edits) throws SQLException {
        List<Use> uses = new RowTypes(bound.placer()).uses(bound);
        Syntax syntax = bound.lexed().syntax();
        EditSet own = uses.isEmpty() ? edits : edits.fork();
        uses.forEach(
                use -> own.replace(use.span(), SqlText.EMPTY.perNode(table, node -> use.on(node.source(), syntax))));
        return own;
    }

    /** For the query that a source finishes from gathered rows. */
    public static void on(String source, Bound bound, Edits edits) throws SQLException {
        for (Use use : new RowTypes(bound.placer()).uses(bound)) {
            edits.replace(use.span(), SqlText.of(use.on(source, bound.lexed().syntax())));
        }
    }

    /** For one without, which runs on the default source. */
    void rewrite(Bound bound, String defaultSource, Splice splice) throws SQLException {
        for (Use use : bound.scans().isEmpty() ? uses(bound) : List.<Use>of()) {
            splice.replace(use.span(), use.on(defaultSource, bound.lexed().syntax()));
            unlabelled(use, bound).forEach(item -> splice.append(item, label(use)));
        }
    }

    /** Answers pg_typeof of such a cast, or of the whole row of a sharded table or a stored view, with the logical name as a text. */
    void answerTypeOf(Bound bound, Splice splice) throws SQLException {
        for (Expr.Call call :
                bound.dialect() == Dialect.POSTGRESQL ? bound.all(Expr.Call.class) : List.<Expr.Call>of()) {
            if (!call.function().equals("PG_TYPEOF") || call.arguments().size() != 1) {
                continue;
            }
            Expr value = call.arguments().get(0);
            String table = uses(bound).stream()
                    .filter(use -> use.cast().equals(value))
                    .map(Use::table)
                    .findFirst()
                    .orElse(tableOfRow(value, bound));
            refuseWithin(value, bound);
            if (table != null && value.descendants().stream().noneMatch(Expr.Parameter.class::isInstance)) {
                String array = value instanceof Expr.Cast cast
                                && bound.text(cast.type().span()).endsWith("]")
                        ? " || '[]'"
                        : "";
                splice.replace(
                        call.span(),
                        "(SELECT pg_catalog.quote_ident(%s)%s AS pg_typeof)"
                                .formatted(bound.lexed().syntax().literal(table), array));
            }
        }
    }

    /** The type of an array of such rows, say, would be named after a shard or a subquery. */
    private static void refuseWithin(Expr value, Bound bound) throws SQLException {
        boolean passes = value instanceof Expr.Array
                || (value instanceof Expr.Call call && call.function().matches("ARRAY_AGG|COALESCE|NULLIF"));
        for (Node part : passes ? value.children() : List.<Node>of()) {
            String table = part instanceof Expr expr ? tableOfRow(expr, bound) : null;
            if (table != null) {
                throw KerfException.refused(
                        "this pg_typeof", "over shards it can name only the type of a plain row of " + table);
            }
        }
    }

    private static @Nullable String tableOfRow(Expr value, Bound bound) throws SQLException {
        Expr whole = value instanceof Expr.Star star && star.table() != null
                ? new Expr.Column(star.span(), null, star.table().last())
                : value;
        if (!(whole instanceof Expr.Column row) || row.table() != null || bound.isResolved(row)) {
            return null;
        }
        From table = bound.all(From.class).size() == 1
                ? bound.all(From.class).get(0)
                : TableOids.table(
                        bound, new Expr.Column(row.span(), new Name(row.span(), List.of(row.name())), row.name()));
        for (Scan scan : bound.scans()) {
            if (table instanceof From.Table named
                    && named.knownAs().name().equals(row.name().name())
                    && scan.name().equals(named.name())
                    && (scan.keyed() != null
                            || ViewQueries.of(scan, bound.catalog()).isPresent())) {
                return scan.table();
            }
        }
        return null;
    }

    /** Such an item is called after its type. */
    private static List<Span> unlabelled(Use use, Bound bound) {
        return bound.all(Select.Item.class).stream()
                .filter(item -> item.alias() == null && item.expr().equals(use.cast()))
                .filter(item -> use.cast().value() instanceof Expr.Literal
                        || use.cast().value() instanceof Expr.Keyword
                        || use.cast().value() instanceof Expr.Parameter)
                .map(Select.Item::span)
                .toList();
    }

    private static String label(Use use) {
        return " AS " + Dialect.POSTGRESQL.quote(use.table());
    }
}
