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
import io.kerf.api.sql.QueryBody;
import io.kerf.api.sql.Select;
import io.kerf.api.sql.SortKey;
import io.kerf.api.sql.Span;
import io.kerf.engine.bind.Bound;
import io.kerf.engine.bind.Scan;
import io.kerf.engine.plan.Draft;
import io.kerf.engine.plan.Run;
import io.kerf.engine.plan.restate.Destination;
import io.kerf.engine.plan.restate.HiddenDigits;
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
    /** The query that warns as the write would, if that is another: see {@link QuietNumbers}. */
    private final @Nullable Template quiet;

    private final String cap;
    private final boolean nests;
    private final boolean mariaDb;
    /** Each column's expression; empty if items cannot be added to the select list, so that the query is wrapped. */
    private final List<Template> items = new ArrayList<>();

    private final List<@Nullable ColumnSchema> keys = new ArrayList<>();
    private final Map<Integer, InsertedCells.Asked> drawn = new TreeMap<>();
    private final List<Span> borrowed = new ArrayList<>();
    /** The positions of the values that are read from further items, which follow the borrowed ones. */
    private final List<Integer> respelled = new ArrayList<>();

    /** Of the borrowed texts that need theirs, by their position among the borrowed values. */
    private final Map<Integer, String> collations = new HashMap<>();

    private final Map<Integer, Destination> destinations = new HashMap<>();
    private final Set<String> written;

    InsertedQuery(Draft draft, Dml.Insert insert, Query query, Scan table, InsertedCells cells) throws SQLException {
        Bound bound = draft.bound();
        dialect = bound.dialect();
        mariaDb = bound.lexed().syntax().mariaDb();
        reader = new ValueQuery(dialect, draft.describe(), Clauses.strictness(bound, insert));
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
        findDestinations(bound, innermost(query).body(), cells);
        SqlText more = SqlText.EMPTY;
        for (Expr.Column column : borrowedColumns(bound, insert, table)) {
            if (select == null || select.groupBy() != null) {
                throw KerfException.refused(
                        draft.describe(),
                        "its ON DUPLICATE KEY UPDATE refers to a column of a query that is not a plain SELECT. Use VALUES()");
            }
            Dml.Assignment assignment = Clauses.assignments(insert).stream()
                    .filter(each -> each.span().contains(column.span()))
                    .findFirst()
                    .orElseThrow();
            AssignedValue assigned = cells.assigned(assignment);
            assigned.collation(assignment.value(), column).ifPresent(name -> collations.put(borrowed.size(), name));
            SqlText value = assigned.ofPart(assignment.value(), column);
            borrowed.add(column.span());
            expressions.add(value);
            more = more.text(", ").append(value).text(" AS kerf_more_" + borrowed.size());
        }
        for (Map.Entry<Integer, SqlText> stored :
                asStored(bound, query, table, cells).entrySet()) {
            // A further item warns once more, but leaves the item as it is for the clauses that name it.
            if (select == null
                    || (query.orderBy().isEmpty()
                            && select.having() == null
                            && (select.groupBy() == null
                                    || aggregates(
                                            bound,
                                            outputs.get(stored.getKey()).item().expr()))
                            && !outputs.get(stored.getKey()).item().expr().expands())) {
                edits.replace(placeOf(draft, query, stored.getKey()), stored.getValue());
                continue;
            }
            respelled.add(stored.getKey());
            expressions.add(stored.getValue());
            more = more.text(", ").append(stored.getValue()).text(" AS kerf_stored_" + respelled.size());
        }
        if (select != null
                && !outputs.isEmpty()
                && select.groupBy() == null
                && expressions.size() == outputs.size() + borrowed.size() + respelled.size()) {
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
        boolean direct = mariaDb
                && select != null
                && select.groupBy() == null
                && select.having() == null
                && query.orderBy().isEmpty()
                && !isBuffered(bound, query, select, table);
        EditSet quieted = draft.logicalEdits().fork();
        boolean respells = false;
        for (int i = 0; direct && i < outputs.size(); i++) {
            respells |= QuietNumbers.respell(bound, outputs.get(i).item().expr(), quieted);
        }
        quiet = respells && insert.with() == null ? quieted.compile(query.span()) : null;
    }

    private void findDestinations(Bound bound, QueryBody body, InsertedCells cells) throws SQLException {
        List<BoundQuery.Output> outputs =
                body instanceof Select select ? bound.outputsOf(select).orElse(List.of()) : List.of();
        int width = body instanceof QueryBody.SetOperation ? keys.size() : Math.min(keys.size(), outputs.size());
        for (int i = 0; i < width; i++) {
            Destination destination = cells.destination(
                    cells.columns().get(i),
                    outputs.isEmpty() ? null : outputs.get(i).item().expr());
            if (destination != null && !drawn.containsKey(i)) {
                destinations.put(i, destination);
            }
        }
    }

    /** See {@link AssignedValue}. On their way through a temporary table, values lose the digits that they do not show. */
    private Map<Integer, SqlText> asStored(Bound bound, Query query, Scan table, InsertedCells cells)
            throws SQLException {
        Map<Integer, SqlText> stored = new TreeMap<>();
        if (dialect != Dialect.MYSQL || !(innermost(query).body() instanceof Select select)) {
            return stored;
        }
        boolean buffered = isBuffered(bound, query, select, table);
        List<BoundQuery.Output> outputs = bound.outputsOf(select).orElse(List.of());
        for (int i = 0; i < Math.min(outputs.size(), cells.columns().size()); i++) {
            BoundQuery.Output output = outputs.get(i);
            Expr value = output.item().expr();
            SqlText text = expression(bound, output, outputs).orElse(null);
            if (text == null || drawn.containsKey(i)) {
                continue;
            }
            AssignedValue assigned = cells.assigned(cells.columns().get(i));
            Optional<SqlText> other = assigned.converted(value, output.column(), text);
            if (other.isEmpty() && !buffered) {
                other = assigned.unrounded(
                        value, value.expands() && output.column() == null ? output.name() : null, text);
                if (other.isPresent() && mayBeBuffered(bound, query, select, value)) {
                    assigned.refuseIfKept(value);
                    // Either is the answer of some plan, and this is the likelier.
                    boolean rounded = select.distinct() || (select.groupBy() != null && !aggregates(bound, value));
                    other = rounded ? Optional.empty() : other;
                }
            }
            if (other.isPresent()) {
                stored.put(i, other.get());
            }
        }
        return stored;
    }

    /** Whether every plan passes the rows through a temporary table. */
    private static boolean isBuffered(Bound bound, Query query, Select select, Scan table) throws SQLException {
        boolean random = false;
        for (SortKey key : query.orderBy()) {
            random |= Needs.of(bound, key).random();
        }
        return random
                || select.modifiers().contains("SQL_BUFFER_RESULT")
                || (!select.distinct() && !isExtensible(bound, query, select))
                || select.items().stream()
                        .flatMap(item -> item.descendants().stream())
                        .anyMatch(node -> node instanceof Expr.Call call && call.over() != null)
                || bound.scans().stream()
                        .anyMatch(scan -> scan != table && scan.table().equals(table.table()));
    }

    /** Whether it depends on the indexes and the order of the joins. A quotient of a group's totals is computed last. */
    private static boolean mayBeBuffered(Bound bound, Query query, Select select, Expr value) throws SQLException {
        Select.GroupBy groups = select.groupBy();
        if (groups == null) {
            return (select.distinct()
                            || (!query.orderBy().isEmpty() && select.fromItems().size() > 1))
                    && !aggregates(bound, value);
        }
        List<SortKey> order = query.orderBy();
        boolean may = select.distinct()
                || !aggregates(bound, value)
                || order.size() > groups.keys().size();
        for (int i = 0; !may && i < order.size(); i++) {
            may = !bound.text(order.get(i).expr().span())
                    .equals(bound.text(groups.keys().get(i).span()));
        }
        return may || HiddenDigits.areAggregated(value);
    }

    private static Query innermost(Query query) {
        return query.body() instanceof Query inner ? innermost(inner) : query;
    }

    private static Span placeOf(Draft draft, Query query, int position) throws SQLException {
        Expr value = draft.bound()
                .outputsOf((Select) innermost(query).body())
                .orElseThrow()
                .get(position)
                .item()
                .expr();
        if (value.expands()) {
            throw KerfException.refused(
                    draft.describe(),
                    "a column of its star would be stored as another value than a query shows. List the columns");
        }
        return value.span();
    }

    private static boolean aggregates(Bound bound, Expr value) throws SQLException {
        for (Node node : value.descendants()) {
            if (node instanceof Expr.Call call && bound.function(call).aggregate()) {
                return true;
            }
        }
        return false;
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
        ValueQuery.Columns columns = new ValueQuery.Columns(position -> null, this::key, destinations::get);
        List<List<Value>> rows = run.locking(
                written,
                () -> reader.read(
                        run,
                        (extra, width) -> text(extra, width, run),
                        columns,
                        quiet == null ? null : new Phrase(run).add(quiet)));
        if (!respelled.isEmpty() || !collations.isEmpty()) {
            rows.replaceAll(this::withStored);
        }
        return rows;
    }

    private @Nullable ColumnSchema key(int position) {
        int further = position - keys.size() - borrowed.size();
        return position < keys.size()
                ? keys.get(position)
                : further >= 0 && further < respelled.size() ? keys.get(respelled.get(further)) : null;
    }

    private List<Value> withStored(List<Value> row) {
        int width = row.size() - respelled.size();
        List<Value> stored = new ArrayList<>(row.subList(0, width));
        for (int i = 0; i < respelled.size(); i++) {
            stored.set(respelled.get(i), row.get(width + i));
        }
        collations.forEach((position, collation) -> {
            int at = width - borrowed.size() + position;
            Value value = stored.get(at);
            String sql = mariaDb
                    ? StoredValue.likeColumn(value.sql(), collation)
                    : StoredValue.insisting(value.sql(), collation);
            stored.set(at, new Value(sql, value.text(), value.kind()));
        });
        return stored;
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
