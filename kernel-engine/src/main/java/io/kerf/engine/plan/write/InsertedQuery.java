package io.kerf.engine.plan.write;

import io.kerf.api.bind.BoundQuery;
import io.kerf.api.error.KerfException;
import io.kerf.api.rewrite.SqlText;
import io.kerf.api.schema.ColumnSchema;
import io.kerf.api.sql.Dialect;
import io.kerf.api.sql.Dml;
import io.kerf.api.sql.Expr;
import io.kerf.api.sql.Name;
import io.kerf.api.sql.Node;
import io.kerf.api.sql.Query;
import io.kerf.api.sql.Select;
import io.kerf.api.sql.Span;
import io.kerf.engine.bind.Bound;
import io.kerf.engine.bind.Scan;
import io.kerf.engine.plan.Draft;
import io.kerf.engine.plan.Run;
import io.kerf.engine.plan.restate.Phrase;
import io.kerf.engine.plan.restate.ValueQuery;
import io.kerf.engine.rewrite.EditSet;
import io.kerf.engine.rewrite.Template;
import io.kerf.engine.write.Form;
import io.kerf.engine.write.Value;
import java.sql.SQLException;
import java.util.ArrayList;
import java.util.Comparator;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.Set;
import java.util.TreeMap;
import java.util.stream.Collectors;
import java.util.stream.IntStream;
import org.jspecify.annotations.Nullable;

/** The query of an INSERT … SELECT, as a query on logical tables whose values are read exactly. */
final class InsertedQuery {
    private final Dialect dialect;
    private final ValueQuery reader;
    private final Template with;
    private final Template head;
    private final Template rest;
    private final String cap;
    private final boolean nests;
    /** Each column's expression; empty if items cannot be added to the select list, so that the query is wrapped. */
    private final List<Template> items = new ArrayList<>();

    private final List<@Nullable ColumnSchema> keys = new ArrayList<>();
    private final Map<Integer, InsertedCells.Asked> drawn = new TreeMap<>();
    private final List<Span> borrowed = new ArrayList<>();
    private final Set<String> written;

    InsertedQuery(Draft draft, Dml.Insert insert, Query query, Scan table, InsertedCells cells) throws SQLException {
        Bound bound = draft.bound();
        dialect = bound.dialect();
        reader = new ValueQuery(dialect, draft.describe());
        written = ChosenRowsPlan.actualNames(List.of(table));
        cells.columns().forEach(column -> keys.add(cells.key(column)));
        EditSet edits = draft.logicalEdits().fork();
        Select select = query.body() instanceof Select plain && isExtensible(bound, query, plain) ? plain : null;
        List<BoundQuery.Output> outputs =
                select == null ? List.of() : bound.outputsOf(select).orElse(List.of());
        List<SqlText> expressions = new ArrayList<>();
        for (BoundQuery.Output output : outputs) {
            expression(bound, output, outputs).ifPresent(expressions::add);
        }
        for (int i = 0; i < outputs.size(); i++) {
            Expr expr = outputs.get(i).item().expr();
            Needs needs = Needs.of(bound, expr);
            if (needs.draws()
                    && needs.columns().isEmpty()
                    && bound.isRowByRow(query)
                    && query.orderBy().stream().noneMatch(key -> key.expr().mayBePosition())) {
                drawn.put(
                        i,
                        new InsertedCells.Asked(
                                SqlText.EMPTY.copy(expr.span()), i < keys.size() ? keys.get(i) : null, true, false));
                edits.replace(expr.span(), SqlText.of("0"));
            }
        }
        SqlText more = SqlText.EMPTY;
        for (Expr.Column column : borrowedColumns(bound, insert, table)) {
            if (select == null || select.groupBy() != null) {
                throw KerfException.refused(
                        draft.describe(),
                        "its ON DUPLICATE KEY UPDATE refers to a column of a query that is not a plain SELECT. Use VALUES()");
            }
            borrowed.add(column.span());
            expressions.add(SqlText.EMPTY.copy(column.span()));
            more = more.text(", ").copy(column.span()).text(" AS kerf_more_" + borrowed.size());
        }
        if (select != null
                && !outputs.isEmpty()
                && select.groupBy() == null
                && expressions.size() == outputs.size() + borrowed.size()) {
            expressions.forEach(expression -> items.add(edits.compile(expression)));
        }
        int cut = select == null
                ? query.span().end()
                : select.items().get(select.items().size() - 1).span().end();
        with = edits.compile(Clauses.with(insert));
        head = edits.compile(
                SqlText.EMPTY.copy(new Span(query.span().start(), cut)).append(more));
        rest = edits.compile(new Span(cut, query.span().end()));
        cap = query.limit() == null && query.locks().isEmpty() && !(query.body() instanceof Query)
                ? ValueQuery.cap(dialect)
                : "";
        nests = insert.with() != null && query.with() != null;
    }

    /** Whether one more item changes nothing else. A random one would not be the value that the rows were sorted by. */
    private static boolean isExtensible(Bound bound, Query query, Select select) throws SQLException {
        boolean random = false;
        for (Select.Item item : select.items()) {
            random |= Needs.of(bound, item).random();
            for (Node node : item.descendants()) {
                // The item that spells its value may be a CASE, which takes no such function.
                if (node instanceof Expr.Call call && bound.function(call).returnsRows()) {
                    return false;
                }
            }
        }
        return !select.distinct()
                && !select.items().isEmpty()
                && select.items().get(0).span().start() > select.span().start()
                && !(random && (!query.orderBy().isEmpty() || select.having() != null));
    }

    private static Optional<SqlText> expression(Bound bound, BoundQuery.Output output, List<BoundQuery.Output> all) {
        if (!(output.item().expr() instanceof Expr.Star star)) {
            return Optional.of(SqlText.EMPTY.copy(output.item().expr().span()));
        }
        String name = output.name();
        if (name == null
                || all.stream()
                                .filter(other ->
                                        other.item().span().equals(output.item().span())
                                                && name.equalsIgnoreCase(other.name()))
                                .count()
                        > 1) {
            return Optional.empty();
        }
        Name table = star.table();
        return Optional.of((table == null
                        ? SqlText.EMPTY
                        : SqlText.EMPTY.copy(table.span()).text("."))
                .text(bound.dialect().quote(name)));
    }

    /** MySQL's upsert also sees the tables that were selected from. */
    private static List<Expr.Column> borrowedColumns(Bound bound, Dml.Insert insert, Scan table) throws SQLException {
        List<Expr.Column> columns = new ArrayList<>();
        for (Dml.Assignment assignment :
                bound.dialect() == Dialect.MYSQL ? Clauses.assignments(insert) : List.<Dml.Assignment>of()) {
            Needs.of(bound, assignment.value()).columns().stream()
                    .filter(column -> bound.column(column)
                            .filter(found -> found.table() == table)
                            .isEmpty())
                    .forEach(columns::add);
        }
        columns.sort(Comparator.comparingInt(column -> column.span().start()));
        return columns;
    }

    /** The columns that come from a sequence, and are left to be drawn. */
    Map<Integer, InsertedCells.Asked> drawn() {
        return drawn;
    }

    /** Where the upsert refers to the query's tables. Each row ends in those values. */
    List<Span> borrowed() {
        return borrowed;
    }

    List<List<Value>> read(Run run) throws SQLException {
        return run.locking(
                written,
                () -> reader.read(
                        run,
                        (extra, width) -> text(extra, width, run),
                        position -> position < keys.size() ? keys.get(position) : null));
    }

    Phrase text(Map<Integer, Form> extra, int width, Run run) throws SQLException {
        Phrase query = new Phrase(run).add(head);
        if (!items.isEmpty() && !nests) {
            Map<Integer, Phrase> expressions = new HashMap<>();
            for (int position : extra.keySet()) {
                expressions.put(position, new Phrase(run).add(items.get(Math.min(position, items.size() - 1))));
            }
            ValueQuery.addItems(query, extra, expressions::get);
        }
        query.add(rest).add(cap);
        Phrase whole = new Phrase(run).add(with);
        if (extra.isEmpty() || (!items.isEmpty() && !nests)) {
            return nests ? whole.add("SELECT * FROM (").add(query).add(") kerf_rows") : whole.add(query);
        }
        String names = IntStream.range(0, width).mapToObj(i -> "kerf_" + i).collect(Collectors.joining(", "));
        // MariaDB cannot name the columns of a derived table.
        if (dialect == Dialect.MYSQL) {
            whole.add("WITH kerf_rows (" + names + ") AS (").add(query).add(") ");
        }
        ValueQuery.addItems(whole.add("SELECT " + names), extra, position -> new Phrase(run).add("kerf_" + position));
        return dialect == Dialect.MYSQL
                ? whole.add(" FROM kerf_rows")
                : whole.add(" FROM (").add(query).add(") kerf_rows (" + names + ")");
    }
}
