package io.kerf.engine.plan.write;

import io.kerf.api.bind.BoundColumn;
import io.kerf.api.bind.BoundQuery;
import io.kerf.api.error.KerfException;
import io.kerf.api.rewrite.SqlText;
import io.kerf.api.schema.Collation;
import io.kerf.api.schema.ColumnSchema;
import io.kerf.api.sql.Dialect;
import io.kerf.api.sql.Dml;
import io.kerf.api.sql.Expr;
import io.kerf.api.sql.From;
import io.kerf.api.sql.Identifier;
import io.kerf.api.sql.Name;
import io.kerf.api.sql.Node;
import io.kerf.api.sql.Query;
import io.kerf.api.sql.Select;
import io.kerf.api.sql.Span;
import io.kerf.api.sql.With;
import io.kerf.engine.bind.Bound;
import io.kerf.engine.bind.Scan;
import io.kerf.engine.plan.Draft;
import io.kerf.engine.plan.restate.Phrase;
import io.kerf.engine.rewrite.Template;
import io.kerf.engine.write.Value;
import java.sql.SQLException;
import java.util.ArrayList;
import java.util.Comparator;
import java.util.Iterator;
import java.util.List;
import java.util.Objects;
import org.jspecify.annotations.Nullable;

/** The RETURNING list of a write by key. A column of other tables is read with the rows, and written in as a value. */
record Returning(List<List<Template>> items, List<NewColumns.Carried> carried, List<ColumnSchema> types) {

    /** A column of a FROM item, by the names that the statement knows. */
    private record Named(String qualifier, String name, ColumnSchema type) {}

    static Returning of(Draft draft, Dml dml, Scan table) throws SQLException {
        Bound bound = draft.bound();
        Returning list = new Returning(new ArrayList<>(), new ArrayList<>(), new ArrayList<>());
        for (Select.Item item : dml.returning()) {
            Needs needs = Needs.of(bound, item);
            BoundColumn column = bound.column(item.expr()).orElse(null);
            if (item.expr() instanceof Expr.Star star) {
                list.addStar(draft, dml, table, star);
            } else if (!needs.queries()
                    && !needs.oneDatabase()
                    && needs.columns().stream().allMatch(used -> bound.column(used)
                            .map(found -> found.table() == table)
                            .orElseGet(() -> isWholeRow(bound, used, table)))) {
                list.items.add(List.of(draft.spreadEdits().compile(item.span())));
            } else if (column != null && item.expr() instanceof Expr.Column named) {
                String label = bound.text(
                        Objects.requireNonNullElse(item.alias(), named.name()).span());
                list.carry(draft, SqlText.EMPTY.copy(named.span()), column.column(), label);
            } else if (!needs.queries() && !needs.oneDatabase() && bound.dialect() == Dialect.POSTGRESQL) {
                list.addMixed(draft, item, needs, table);
            } else {
                throw refused();
            }
        }
        return list;
    }

    private static boolean isWholeRow(Bound bound, Expr.Column column, Scan table) {
        Identifier name = nameOf(Target.mention(bound, table));
        return bound.dialect() == Dialect.POSTGRESQL
                && column.table() == null
                && name != null
                && name.name().equals(column.name().name());
    }

    private static KerfException refused() {
        return KerfException.refused(
                "this RETURNING across shards",
                "Kerf cannot carry what it reads to the shard of each written row. Use a query of its own");
    }

    private void carry(Draft draft, SqlText value, ColumnSchema type, String label) throws SQLException {
        types.add(type);
        carried.add(new NewColumns.Carried(draft.logicalEdits().compile(value), null, false, null));
        items.add(List.of(
                draft.spreadEdits().compile(SqlText.EMPTY), draft.spreadEdits().compile(SqlText.of(" AS " + label))));
    }

    /** An expression with gaps for the columns of other tables. As a subquery, each still lends the item its name. */
    private void addMixed(Draft draft, Select.Item item, Needs needs, Scan table) throws SQLException {
        List<Template> pieces = new ArrayList<>();
        SqlText piece = SqlText.EMPTY;
        int from = item.span().start();
        for (Expr.Column used : needs.columns().stream()
                .sorted(Comparator.comparingInt(column -> column.span().start()))
                .toList()) {
            BoundColumn column = draft.bound().column(used).orElseThrow(Returning::refused);
            if (column.table() != table) {
                types.add(column.column());
                carried.add(new NewColumns.Carried(draft.logicalEdits().compile(used.span()), null, false, null));
                pieces.add(draft.spreadEdits()
                        .compile(piece.copy(new Span(from, used.span().start())).text("(SELECT ")));
                Collation collation = column.column().collation();
                String collate = collation == null || collation.name().equals("default")
                        ? ""
                        : " COLLATE " + Dialect.POSTGRESQL.quote(collation.name());
                piece = SqlText.of(
                        collate + " AS " + draft.bound().text(used.name().span()) + ")");
                from = used.span().end();
            }
        }
        pieces.add(draft.spreadEdits()
                .compile(piece.copy(new Span(from, item.span().end()))));
        items.add(pieces);
    }

    private void addStar(Draft draft, Dml dml, Scan table, Expr.Star star) throws SQLException {
        Bound bound = draft.bound();
        Name wanted = star.table();
        int before = items.size();
        for (From from : Clauses.tables(dml)) {
            Identifier name = nameOf(from);
            if (wanted != null
                    && (name == null
                            || !name.name().equalsIgnoreCase(wanted.last().name()))) {
                continue;
            }
            if (from instanceof From.Table own && own.name().equals(table.name())) {
                items.add(List.of(draft.spreadEdits().compile(SqlText.of("*"))));
                continue;
            }
            for (Named column : columnsOf(bound, from)) {
                String label = bound.dialect().quote(column.name());
                carry(draft, SqlText.of(column.qualifier() + "." + label), column.type(), label);
            }
        }
        if (items.size() == before) {
            throw refused();
        }
    }

    private static From.@Nullable Alias aliasOf(From from) {
        return from instanceof From.Table table
                ? table.alias()
                : from instanceof From.Derived derived ? derived.alias() : null;
    }

    private static @Nullable Identifier nameOf(From from) {
        From.Alias alias = aliasOf(from);
        return alias != null
                ? alias.name()
                : from instanceof From.Table table ? table.name().last() : null;
    }

    /** Of a table, or of a query that selects plain columns. */
    private static List<Named> columnsOf(Bound bound, From from) throws KerfException {
        From.Alias alias = aliasOf(from);
        Identifier name = nameOf(from);
        if (name == null || (alias != null && !alias.columns().isEmpty())) {
            throw refused();
        }
        String qualifier = bound.text(name.span());
        Node body = from instanceof From.Derived derived ? derived.query() : null;
        if (from instanceof From.Table table) {
            for (Scan scan : bound.scans()) {
                if (scan.name().equals(table.name())) {
                    return scan.schema().orElseThrow(Returning::refused).columns().stream()
                            .map(column -> new Named(qualifier, column.name(), column))
                            .toList();
                }
            }
            body = bound.all(With.Cte.class).stream()
                    .filter(cte -> cte.name().name().equals(table.name().last().name())
                            && cte.columns().isEmpty())
                    .map(With.Cte::body)
                    .findFirst()
                    .orElse(null);
        }
        if (!(body instanceof Query query && query.body() instanceof Select select)) {
            throw refused();
        }
        List<Named> columns = new ArrayList<>();
        for (BoundQuery.Output output : bound.outputsOf(select).orElseThrow(Returning::refused)) {
            BoundColumn column = bound.column(output.item().expr()).orElseThrow(Returning::refused);
            columns.add(new Named(qualifier, Objects.requireNonNull(output.name()), column.column()));
        }
        return columns;
    }

    /** Its own, which are the last of a row's values. */
    List<Value> values(List<Value> all) {
        return all.subList(all.size() - carried.size(), all.size());
    }

    void addTo(Phrase sql, int[] nodes, List<Value> all) throws SQLException {
        addTo(sql, " RETURNING ", nodes, all);
    }

    void addTo(Phrase sql, String keyword, int[] nodes, List<Value> all) throws SQLException {
        Iterator<Value> values = values(all).iterator();
        Iterator<ColumnSchema> columns = types.iterator();
        for (int i = 0; i < items.size(); i++) {
            sql.add(i == 0 ? keyword : ", ").add(items.get(i).get(0), nodes);
            for (Template piece : items.get(i).subList(1, items.get(i).size())) {
                sql.add("CAST(" + values.next().exactSql() + " AS "
                                + columns.next().type() + ")")
                        .add(piece, nodes);
            }
        }
    }
}
