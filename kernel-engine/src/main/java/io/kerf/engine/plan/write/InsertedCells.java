package io.kerf.engine.plan.write;

import io.kerf.api.error.KerfException;
import io.kerf.api.rewrite.SqlText;
import io.kerf.api.schema.ColumnSchema;
import io.kerf.api.schema.FunctionTraits;
import io.kerf.api.schema.TableSchema;
import io.kerf.api.sql.Dialect;
import io.kerf.api.sql.Dml;
import io.kerf.api.sql.Expr;
import io.kerf.api.sql.Node;
import io.kerf.api.sql.Query;
import io.kerf.api.sql.Select;
import io.kerf.api.sql.Span;
import io.kerf.engine.bind.Bound;
import io.kerf.engine.bind.Scan;
import io.kerf.engine.lex.Lexed;
import io.kerf.engine.parse.Parser;
import io.kerf.engine.plan.Draft;
import io.kerf.engine.plan.restate.Destination;
import io.kerf.engine.write.Defaults;
import java.sql.SQLException;
import java.util.ArrayList;
import java.util.Collections;
import java.util.Comparator;
import java.util.EnumSet;
import java.util.HashMap;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import java.util.Optional;
import java.util.Set;
import java.util.TreeSet;
import org.jspecify.annotations.Nullable;

/** Finds the values of an INSERT that have to be computed before its rows can go to their shards or copies. */
final class InsertedCells {
    /**
     * A value that is computed first: an expression of the statement, or a column's default.
     *
     * @param key the column, if Kerf has to read the value: to place the row, or to move a counter
     * @param once whether all rows get the same value
     * @param destination the column, if it is all of that column's value
     * @param collated whether an expression around it needs its collation
     */
    record Asked(
            SqlText expression,
            @Nullable ColumnSchema key,
            boolean draws,
            boolean once,
            @Nullable Destination destination,
            boolean collated) {
        Asked(SqlText expression, @Nullable ColumnSchema key, boolean draws, boolean once) {
            this(expression, key, draws, once, null, false);
        }
    }

    /** A place in the statement that gets such a value. */
    record Gap(Span span, Asked value) {}

    private final Draft draft;
    private final Bound bound;
    private final Dml.Insert insert;
    private final Scan table;
    private final Defaults defaults;
    private final String subject;
    private final InsertedRows inserted;
    private final boolean allKeys;
    private final boolean readsOthers;
    private final Set<String> placing = new TreeSet<>(String.CASE_INSENSITIVE_ORDER);
    private final Set<String> filled = new TreeSet<>(String.CASE_INSENSITIVE_ORDER);
    private final Set<String> counted = new TreeSet<>(String.CASE_INSENSITIVE_ORDER);
    /** Those of the keys by which Kerf looks for the rows that new ones meet. */
    private final Set<String> probed = new TreeSet<>(String.CASE_INSENSITIVE_ORDER);

    private final Map<String, Optional<Asked>> fallbacks = new HashMap<>();

    private final List<String> columns;
    private final List<List<Gap>> rows = new ArrayList<>();
    private final Map<String, Optional<Asked>> added = new LinkedHashMap<>();
    private final List<Gap> tail = new ArrayList<>();
    private boolean dependsOnRow;

    /** With {@code allKeys} the database computes each sharding key, also one that Kerf could follow. */
    InsertedCells(Draft draft, Dml.Insert insert, Scan table, Defaults defaults, boolean allKeys) throws SQLException {
        this.draft = draft;
        this.bound = draft.bound();
        this.insert = insert;
        this.table = table;
        this.defaults = defaults;
        this.subject = draft.describe();
        this.inserted = InsertedRows.of(insert, table);
        this.allKeys = allKeys;
        this.readsOthers =
                table.replicated() || bound.scans().stream().anyMatch(scan -> scan != table && !scan.replicated());
        Optional.ofNullable(table.keyed()).ifPresent(keyed -> placing.addAll(keyed.columns()));
        table.placement().generated().forEach(column -> filled.add(column.name()));
        defaults.counters(bound, table)
                .forEach(counter -> counted.add(counter.column().column().name()));
        filled.addAll(counted);
        defaults.uniqueColumns(bound, table)
                .forEach(unique -> counted.add(unique.column().name()));
        Conflicts.keys(draft, insert, table).forEach(probed::addAll);
        columns = givenColumns();
        for (List<Expr> row : Objects.requireNonNullElse(inserted.rows(), List.<List<Expr>>of())) {
            List<Gap> gaps = new ArrayList<>();
            for (int i = 0; i < (table.schema().isEmpty() ? row.size() : Math.min(row.size(), columns.size())); i++) {
                Expr value = row.get(i);
                ask(value, i < columns.size() ? columns.get(i) : "column " + (i + 1))
                        .ifPresent(asked -> gaps.add(new Gap(value.span(), asked)));
            }
            rows.add(gaps);
        }
        for (ColumnSchema column : table.schema().map(TableSchema::columns).orElse(List.of())) {
            if (new InsertedRows(columns, null).position(column.name()) < 0
                    && (filled.contains(column.name()) || fallback(column).isPresent())) {
                added.put(column.name(), fallback(column));
            }
        }
        if (insert.upsert() != null) {
            for (Node part : insert.upsert().children()) {
                findGaps(part, false);
            }
            tail.sort(Comparator.comparingInt(gap -> gap.span().start()));
        }
    }

    /** Without a list PostgreSQL takes fewer values than there are columns, and MySQL none. */
    private List<String> givenColumns() {
        List<List<Expr>> values = inserted.rows();
        int width = values != null
                ? values.get(0).size()
                : insert.source() instanceof Query query && query.body() instanceof Select select
                        ? bound.outputsOf(select).map(List::size).orElse(Integer.MAX_VALUE)
                        : Integer.MAX_VALUE;
        boolean fewer = insert.columnList() == null
                && width < inserted.columns().size()
                && (width == 0 || bound.dialect() == Dialect.POSTGRESQL);
        return fewer ? inserted.columns().subList(0, width) : inserted.columns();
    }

    static boolean isBare(Expr value) {
        return value instanceof Expr.Literal || value instanceof Expr.Parameter || value instanceof Expr.Keyword;
    }

    /** As Kerf itself writes a value: perhaps with a sign or a type. */
    private static boolean isConstant(Expr value) {
        List<Node> parts = value.children();
        return isBare(value)
                || ((value instanceof Expr.Cast || value instanceof Expr.Operation)
                        && parts.size() == 1
                        && parts.get(0) instanceof Expr part
                        && isBare(part));
    }

    /** The column, if Kerf has to read its values. */
    @Nullable
    ColumnSchema key(String column) {
        return placing.contains(column) || counted.contains(column) || probed.contains(column)
                ? table.schema().flatMap(schema -> schema.column(column)).orElse(null)
                : null;
    }

    AssignedValue assigned(Dml.Assignment assignment) {
        return assigned(assignment.columns().get(0).name().name());
    }

    AssignedValue assigned(String column) {
        return new AssignedValue(
                bound, table.schema().flatMap(schema -> schema.column(column)).orElse(null));
    }

    @Nullable
    Destination destination(String column, @Nullable Expr value) {
        return Destination.of(bound.dialect(), table, column, value != null && isBare(value));
    }

    private Optional<Asked> ask(Expr value, String column) throws SQLException {
        if (InsertedRows.isDefault(value)) {
            ColumnSchema schema =
                    table.schema().flatMap(found -> found.column(column)).orElse(null);
            return schema == null ? Optional.empty() : fallback(schema);
        }
        if (isBare(value) && !(allKeys && placing.contains(column))) {
            return Optional.empty();
        }
        ColumnSchema key = key(column);
        Needs needs = Needs.ofValue(draft, value);
        boolean unseen = probed.contains(column) && !isConstant(value);
        if (placing.contains(column) || counted.contains(column)) {
            unseen |= allKeys || bound.operand(value).isEmpty();
        }
        if (!unseen && !isElsewhere(needs)) {
            return Optional.empty();
        }
        if (!needs.columns().isEmpty()) {
            throw KerfException.refused(
                    subject, "the value of " + column + " has to be computed first, and it refers to a column");
        }
        SqlText stored = assigned(column).of(value, SqlText.EMPTY.copy(value.span()));
        return Optional.of(new Asked(stored, key, needs.draws(), false, destination(column, value), false));
    }

    /** Whether a shard or a copy cannot be left to compute it. */
    private boolean isElsewhere(Needs needs) {
        boolean spread = table.placement().nodes().size() > 1;
        boolean several = table.replicated()
                || (spread && (inserted.rows() == null || inserted.rows().size() > 1));
        return (needs.queries() && (readsOthers || needs.random()))
                || (needs.draws() && spread)
                || (needs.random() && table.replicated())
                || (needs.oneDatabase() && (several || draft.callsElsewhere()));
    }

    /** The column's default, if it has to be computed first. */
    private Optional<Asked> fallback(ColumnSchema column) throws SQLException {
        Optional<Asked> known = fallbacks.get(column.name());
        if (known == null) {
            boolean draws = column.defaultValue() == ColumnSchema.Default.COUNTER;
            boolean needed = !filled.contains(column.name())
                    && table.placement().nodes().size() > 1
                    && (placing.contains(column.name())
                            || counted.contains(column.name())
                            || draws
                            || (table.replicated() && column.defaultValue() == ColumnSchema.Default.VOLATILE));
            String sql = needed ? defaults.sql(bound, table, column) : null;
            known = sql == null ? Optional.empty() : askDefault(sql, column, draws);
            fallbacks.put(column.name(), known);
        }
        return known;
    }

    private Optional<Asked> askDefault(String sql, ColumnSchema column, boolean draws) throws SQLException {
        List<Node> nodes = Parser.parse(Lexed.of("SELECT " + sql, bound.lexed().syntax(), false))
                .descendants();
        Set<FunctionTraits.Dependence> dependences = EnumSet.of(FunctionTraits.Dependence.NONE);
        for (Node node : nodes) {
            if (node instanceof Expr.Call call) {
                dependences.add(bound.function(call).dependence());
            }
        }
        if (nodes.stream().anyMatch(Expr.Column.class::isInstance)) {
            if (dependences.size() > 1 || placing.contains(column.name())) {
                throw KerfException.refused(
                        "leaving " + table.table() + "." + column.name() + " to the database",
                        "its default has to be computed first, and it refers to a column. Give the value");
            }
            return Optional.empty();
        }
        boolean once = !draws
                && nodes.get(0) instanceof Query
                && Collections.max(dependences).compareTo(FunctionTraits.Dependence.CLOCK) <= 0;
        return Optional.of(new Asked(SqlText.of(sql), key(column.name()), draws, once));
    }

    /** The largest parts of an upsert that a shard cannot compute, and that need no row. */
    private void findGaps(Node node, boolean isList) throws SQLException {
        Needs needs = Needs.of(bound, node);
        if (!isElsewhere(needs)) {
            return;
        }
        boolean value = node instanceof Expr
                && !isList
                && !(node instanceof Expr.Row)
                && !(node instanceof Expr.Operation operation
                        && Set.of("INTERVAL", "[]=").contains(operation.operator()));
        if (value && needs.columns().isEmpty() && node.descendants().stream().noneMatch(this::isOfWrittenRow)) {
            SqlText text = SqlText.EMPTY.copy(node.span());
            Destination destination = null;
            boolean collated = false;
            for (Dml.Assignment assignment : Clauses.assignments(insert)) {
                if (assignment.value().span().contains(node.span())) {
                    text = assigned(assignment).ofPart(assignment.value(), (Expr) node);
                    collated = !needs.draws() && assigned(assignment).mayLoseCollation(assignment.value(), (Expr) node);
                    if (assignment.value().equals(node)
                            && assignment.columns().get(0).table() == null) {
                        destination =
                                destination(assignment.columns().get(0).name().name(), assignment.value());
                    }
                }
            }
            tail.add(new Gap(
                    node.span(),
                    new Asked(text, null, needs.draws(), !needs.random() && !needs.draws(), destination, collated)));
        } else if (node instanceof Query) {
            dependsOnRow = true;
        } else {
            for (Node child : node.children()) {
                findGaps(
                        child,
                        node instanceof Expr.Quantified
                                || (node instanceof Dml.Assignment assignment
                                        && assignment.columns().size() > 1));
            }
        }
    }

    /** Also what Kerf cannot resolve, such as EXCLUDED. */
    private boolean isOfWrittenRow(Node node) {
        return (node instanceof Expr.Column column
                        && (!bound.isResolved(column)
                                || bound.column(column)
                                        .filter(found -> found.table() == table)
                                        .isPresent()))
                || (node instanceof Expr.Call call && call.function().matches("VALUES?"));
    }

    /** Whether a sharding key is an expression, which Kerf may not be able to follow in every run. */
    boolean computesKeys() {
        return Objects.requireNonNullElse(inserted.rows(), List.<List<Expr>>of()).stream()
                .flatMap(row -> placing.stream().map(column -> InsertedRows.value(row, inserted.position(column))))
                .anyMatch(value -> value != null && !isConstant(value));
    }

    boolean needsStaging() {
        boolean unlisted = insert.columnList() == null && insert.set().isEmpty();
        return inserted.rows() == null
                || rows.stream().anyMatch(gaps -> !gaps.isEmpty())
                || added.values().stream().anyMatch(asked -> asked.isPresent() || unlisted)
                || !tail.isEmpty();
    }

    /** Whether a subquery of its upsert depends on the row, and reads rows that the row's shard does not have. */
    boolean dependsOnRow() {
        return dependsOnRow;
    }

    /** Those that the statement gives values for. */
    List<String> columns() {
        return columns;
    }

    /** The gaps of each listed row. */
    List<List<Gap>> rows() {
        return rows;
    }

    /** The columns that the statement leaves out and the staged one has. Without a value they get DEFAULT, which Kerf fills in. */
    Map<String, Optional<Asked>> added() {
        return added;
    }

    /** The gaps of the upsert, in the order of the text. */
    List<Gap> tail() {
        return tail;
    }
}
