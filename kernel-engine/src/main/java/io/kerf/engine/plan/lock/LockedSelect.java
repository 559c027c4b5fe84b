package io.kerf.engine.plan.lock;

import io.kerf.api.bind.BoundColumn;
import io.kerf.api.bind.BoundQuery;
import io.kerf.api.bind.ImpliedNames;
import io.kerf.api.rewrite.SqlText;
import io.kerf.api.schema.ColumnSchema;
import io.kerf.api.schema.FunctionTraits;
import io.kerf.api.sql.Dialect;
import io.kerf.api.sql.Dml;
import io.kerf.api.sql.Expr;
import io.kerf.api.sql.From;
import io.kerf.api.sql.Identifier;
import io.kerf.api.sql.Limit;
import io.kerf.api.sql.Name;
import io.kerf.api.sql.Node;
import io.kerf.api.sql.Query;
import io.kerf.api.sql.Select;
import io.kerf.api.sql.SortKey;
import io.kerf.api.sql.Span;
import io.kerf.engine.bind.Bound;
import io.kerf.engine.bind.Scan;
import io.kerf.engine.parse.Token;
import io.kerf.engine.plan.Clock;
import io.kerf.engine.write.RowKey;
import java.sql.SQLException;
import java.util.ArrayList;
import java.util.List;
import java.util.Objects;
import java.util.Optional;
import java.util.function.Predicate;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;

/**
 * A locking query whose rows can be told by the keys of the tables that it locks.
 *
 * @param leaves the items of its FROM clause, without their joins
 * @param order its ORDER BY for another select list
 */
record LockedSelect(Query query, Select select, List<From> leaves, List<Table> tables, SqlText order) {
    /**
     * A table whose rows it locks. The key includes what tells a row's shard.
     *
     * @param from the table, or a derived table that shows the keys of some of its rows
     */
    record Table(From from, Scan scan, RowKey key, Query.Lock lock) {
        String prefix() {
            return key.dialect().quote(knownAs(from).name()) + ".";
        }
    }

    /** Null unless the query takes rows of its tables, or a number of them, and depends on nothing around it. */
    static @Nullable LockedSelect of(Bound bound, Query query) throws SQLException {
        boolean postgres = bound.dialect() == Dialect.POSTGRESQL;
        if ((query.locks().size() != 1 && !postgres)
                || (query.limit() != null && !isPlain(query.limit(), query, bound))
                || (query.with() != null && !(postgres && isRepeatable(bound, query.with())))
                || !(query.body() instanceof Select select)
                || select.distinct()
                || select.modifiers().contains("SQL_CALC_FOUND_ROWS")
                || (select.into() != null && !select.into().variables())
                || query.examined() != null
                || select.groupBy() != null
                || select.having() != null
                || !select.windows().isEmpty()
                || select.qualify() != null
                || !bound.text(select.span()).regionMatches(true, 0, "SELECT", 0, 6)
                || (!query.equals(bound.syntax()) && looksOutside(bound, query))) {
            return null;
        }
        List<Query> subqueries = bound.all(Query.class).stream()
                .filter(other -> !other.span().contains(query.span()))
                .toList();
        if (!bound.isRowByRow(query, subqueries) || selectsSets(bound, query, select, subqueries)) {
            return null;
        }
        List<From> leaves =
                select.from().stream().flatMap(from -> leaves(from, true)).toList();
        List<From> present =
                select.from().stream().flatMap(from -> leaves(from, false)).toList();
        List<Table> tables = new ArrayList<>();
        for (From leaf : leaves) {
            List<Query.Lock> locks = query.locks().stream()
                    .filter(lock -> reaches(bound, lock, leaf))
                    .toList();
            if (!locks.isEmpty()) {
                Optional<Table> table = locks.size() == 1 && present.contains(leaf)
                        ? table(bound, leaf, locks.get(0))
                        : Optional.empty();
                if (table.isEmpty()) {
                    return null;
                }
                tables.add(table.get());
            }
        }
        int named = query.locks().stream()
                .mapToInt(lock -> named(bound, lock).size())
                .sum();
        SqlText order = order(bound, query, select, leaves);
        return order == null || tables.isEmpty() || tables.size() < named
                ? null
                : new LockedSelect(query, select, leaves, tables, order);
    }

    /** H2 lists columns there, and ignores them. */
    private static List<Name> named(Bound bound, Query.Lock lock) {
        return bound.dialect() == Dialect.H2 ? List.of() : lock.tables();
    }

    /** The rows of a function or a CTE take no lock. */
    private static boolean reaches(Bound bound, Query.Lock lock, From leaf) {
        List<Name> named = named(bound, lock);
        return named.isEmpty()
                ? !(leaf instanceof From.Function)
                        && !(leaf instanceof From.Table table
                                && bound.dialect() == Dialect.POSTGRESQL
                                && scan(bound, table).isEmpty())
                : named.stream().anyMatch(name -> isKnownAs(leaf, name));
    }

    /** Whether each step of a claim may evaluate it anew. */
    private static boolean isRepeatable(Bound bound, Node part) throws SQLException {
        for (Node node : part.descendants()) {
            if (node instanceof Dml
                    || (node instanceof Query query && !query.locks().isEmpty())
                    || (node instanceof From.Table table && table.sampled())
                    || (node instanceof Expr.Call call
                            && bound.function(call).dependence() != FunctionTraits.Dependence.NONE
                            && !Clock.isRead(call, bound))) {
                return false;
            }
        }
        return true;
    }

    /** PostgreSQL rejects a lock on such a query, but would not see one on the rows that were claimed for it. */
    private static boolean selectsSets(Bound bound, Query query, Select select, List<Query> subqueries)
            throws SQLException {
        for (Expr.Call call : bound.all(Expr.Call.class)) {
            Predicate<Node> around = node -> node.span().contains(call.span());
            if (bound.function(call).returnsRows()
                    && (select.items().stream().anyMatch(around)
                            || query.orderBy().stream().anyMatch(around))
                    && subqueries.stream().noneMatch(around)) {
                return true;
            }
        }
        return false;
    }

    /** Its locking clauses. */
    Span locks() {
        return new Span(
                query.locks().get(0).span().start(),
                query.locks().get(query.locks().size() - 1).span().end());
    }

    /** Its locking clause, for a query of one of its tables. */
    SqlText lockOf(Table table) {
        List<Name> named = table.lock().tables();
        Span whole = table.lock().span();
        return named.size() < 2 || table.key().dialect() == Dialect.H2
                ? SqlText.of(" ").copy(whole)
                : SqlText.of(" ")
                        .copy(new Span(whole.start(), named.get(0).span().start()))
                        .copy(knownAs(table.from()).span())
                        .copy(new Span(named.get(named.size() - 1).span().end(), whole.end()));
    }

    /** The words SKIP LOCKED, with which its locking clause ends. */
    Span skipping(Bound bound) {
        Span whole = locks();
        List<Token> words = Token.all(bound.text(whole), bound.lexed().syntax());
        return new Span(whole.start() + words.get(words.size() - 2).span().start(), whole.end());
    }

    /**
     * Its WHERE clause without the conditions that read other rows than those it locks, which MySQL takes from the snapshot.
     * Null if its joins or its order read such rows.
     */
    @Nullable
    SqlText rowFilter(Bound bound) throws SQLException {
        List<Node> deciding = new ArrayList<>(select.from());
        List<BoundQuery.Output> outputs = bound.outputsOf(select).orElse(List.of());
        for (SortKey key : query.orderBy()) {
            BoundQuery.Output output = output(bound, key.expr(), outputs);
            deciding.add(output == null ? key : output.item().expr());
        }
        for (Node node : deciding) {
            if (readsOtherRows(bound, node)) {
                return null;
            }
        }
        SqlText filter = SqlText.of(" WHERE 1 = 1");
        for (Expr condition : conjuncts(select.where()).toList()) {
            if (!readsOtherRows(bound, condition)) {
                filter = filter.text(" AND (").copy(condition.span()).text(")");
            }
        }
        return tables.size() < leaves.size() ? null : filter;
    }

    private static Stream<Expr> conjuncts(@Nullable Expr condition) {
        return condition instanceof Expr.And and
                ? and.operands().stream().flatMap(LockedSelect::conjuncts)
                : Stream.ofNullable(condition);
    }

    private static boolean readsOtherRows(Bound bound, Node root) throws SQLException {
        for (Node node : root.descendants()) {
            if (node instanceof Query
                    || (node instanceof Expr.Call call
                            && bound.function(call).dependence().compareTo(FunctionTraits.Dependence.READS) >= 0)) {
                return true;
            }
        }
        return false;
    }

    private static boolean isPlain(Limit limit, Query query, Bound bound) throws SQLException {
        return !limit.withTies()
                && !limit.percent()
                && (limit.oneRow()
                        || !isLimited(limit)
                        || isValue(limit.count(), bound)
                        || isComputable(limit.count(), bound))
                && (limit.offset() == null || isValue(limit.offset(), bound) || isComputable(limit.offset(), bound))
                && limit.span().start() >= query.body().span().end();
    }

    /** False for LIMIT ALL, LIMIT NULL and a lone OFFSET. */
    static boolean isLimited(Limit limit) {
        return limit.oneRow()
                || (limit.count() != null
                        && !(limit.count() instanceof Expr.Keyword word && word.word() == Expr.Keyword.Word.NULL));
    }

    /** Whether a query of its own can select it, and gives the same each time. */
    private static boolean isComputable(@Nullable Expr count, Bound bound) throws SQLException {
        return count != null
                && bound.dialect() == Dialect.POSTGRESQL
                && isRepeatable(bound, count)
                && count.descendants().stream().noneMatch(node -> node instanceof Query || node instanceof Expr.Column);
    }

    static boolean isValue(@Nullable Expr expr, Bound bound) {
        if (expr instanceof Expr.Cast cast) {
            return isValue(cast.value(), bound) && bound.operand(cast).isPresent();
        }
        return expr instanceof Expr.Literal || expr instanceof Expr.Parameter;
    }

    /** With {@code all}, also those that a row can lack or that have no name outside their join. */
    private static Stream<From> leaves(From from, boolean all) {
        if (!(from instanceof From.Join join)) {
            return Stream.of(from);
        }
        boolean inner = join.kind() == From.Join.Kind.INNER;
        return Stream.concat(
                        all || inner || join.kind() == From.Join.Kind.LEFT ? leaves(join.left(), all) : Stream.empty(),
                        all || inner || join.kind() == From.Join.Kind.RIGHT
                                ? leaves(join.right(), all)
                                : Stream.empty())
                .filter(leaf -> all || join.alias() == null);
    }

    private static boolean isKnownAs(From leaf, Name name) {
        return (leaf instanceof From.Table || leaf.alias() != null)
                && knownAs(leaf).name().equals(name.last().name());
    }

    private static Identifier knownAs(From leaf) {
        return leaf instanceof From.Table table
                ? table.knownAs()
                : Objects.requireNonNull(leaf.alias()).name();
    }

    private static Optional<Scan> scan(Bound bound, From.Table table) {
        return bound.scans().stream()
                .filter(scan -> scan.name().equals(table.name()))
                .findFirst();
    }

    private static Optional<Table> table(Bound bound, From leaf, Query.Lock lock) throws SQLException {
        if (leaf instanceof From.Table from) {
            return scan(bound, from).flatMap(scan -> scan.schema()
                    .flatMap(schema -> RowKey.of(bound.dialect(), schema))
                    .map(key -> new Table(from, scan, key.with(RowKey.placing(scan)), lock)));
        }
        From.Alias alias = leaf.alias();
        if (bound.dialect() != Dialect.POSTGRESQL
                || alias == null
                || !alias.columns().isEmpty()
                || !(leaf instanceof From.Derived derived)
                || derived.lateral()
                || !(derived.query().body() instanceof Select select)
                || !keepsRows(bound, derived.query(), select)) {
            return Optional.empty();
        }
        List<BoundQuery.Output> outputs = bound.outputsOf(select).orElse(List.of());
        return table(bound, select.from().get(0), lock)
                .filter(inner -> inner.key().columns().stream().allMatch(column -> shows(outputs, column)))
                .map(inner -> new Table(leaf, inner.scan(), inner.key(), lock));
    }

    /** Whether each of its rows is one of its only FROM item. */
    private static boolean keepsRows(Bound bound, Query query, Select select) throws SQLException {
        return query.with() == null
                && query.limit() == null
                && !select.distinct()
                && select.distinctOn().isEmpty()
                && select.groupBy() == null
                && select.having() == null
                && select.from().size() == 1
                && bound.isRowByRow(query)
                && isRepeatable(bound, query)
                && !selectsSets(bound, query, select, List.of());
    }

    /** Whether a column is among them under its own name. */
    private static boolean shows(List<BoundQuery.Output> outputs, ColumnSchema column) {
        return outputs.stream()
                .anyMatch(output -> column.name().equals(output.name())
                        && output.column() != null
                        && output.column().column().equals(column));
    }

    private static boolean looksOutside(Bound bound, Query query) {
        List<Scan> own = bound.scans().stream()
                .filter(scan -> query.span().contains(scan.name().span()))
                .toList();
        for (Node node : query.descendants()) {
            boolean outer = node instanceof Expr.Column column
                    && bound.column(column)
                            .filter(found -> own.contains(found.table()))
                            .isEmpty();
            if (outer
                    || (node instanceof From.Table named
                            && own.stream().noneMatch(scan -> scan.name().equals(named.name())))) {
                return true;
            }
        }
        return false;
    }

    /** Null if a key depends on the select list in a way that cannot be spelled out. */
    private static @Nullable SqlText order(Bound bound, Query query, Select select, List<From> leaves) {
        List<BoundQuery.Output> outputs = bound.outputsOf(select).orElse(null);
        List<SqlText> keys = new ArrayList<>();
        for (SortKey key : query.orderBy()) {
            BoundQuery.Output output = outputs == null ? null : output(bound, key.expr(), outputs);
            if (output != null && output.item().expr().mayBePosition()) {
                continue;
            }
            SqlText value = output == null ? null : value(bound, output, leaves);
            if (value != null) {
                keys.add(SqlText.EMPTY
                        .copy(new Span(key.span().start(), key.expr().span().start()))
                        .append(value)
                        .copy(new Span(key.expr().span().end(), key.span().end())));
            } else if (outputs != null
                    && output == null
                    && !key.expr().mayBePosition()
                    && outputs.stream().noneMatch(each -> mayBeNamed(bound, key.expr(), each))
                    && key.descendants().stream().noneMatch(node -> isAlias(bound, node, select))) {
                keys.add(SqlText.EMPTY.copy(key.span()));
            } else {
                return null;
            }
        }
        return keys.isEmpty() ? SqlText.EMPTY : SqlText.of(" ORDER BY ").append(SqlText.join(", ", keys));
    }

    /** The column of the result that a sort key names by its label or position. */
    private static BoundQuery.@Nullable Output output(Bound bound, Expr key, List<BoundQuery.Output> outputs) {
        if (bound.dialect() == Dialect.MYSQL
                && key.mayBePosition()
                && key instanceof Expr.Operation sign
                && sign.operator().equals("+")) {
            return output(bound, sign.operands().get(0), outputs);
        }
        if (key instanceof Expr.Literal literal && bound.constant(literal) instanceof Integer position) {
            return position >= 1 && position <= outputs.size() ? outputs.get(position - 1) : null;
        }
        return outputs.stream()
                .filter(output -> isNamed(bound, key, label(bound, output)))
                .findFirst()
                .orElse(null);
    }

    private static @Nullable String label(Bound bound, BoundQuery.Output output) {
        return output.name() != null
                ? output.name()
                : ImpliedNames.of(output.item().expr(), bound.dialect());
    }

    private static boolean mayBeNamed(Bound bound, Expr key, BoundQuery.Output output) {
        return key instanceof Expr.Column column
                && column.table() == null
                && label(bound, output) == null
                && ImpliedNames.mayBe(output.item().expr(), column.name().name(), bound);
    }

    private static @Nullable SqlText value(Bound bound, BoundQuery.Output output, List<From> leaves) {
        Expr expr = output.item().expr();
        if (!(expr instanceof Expr.Star)) {
            return SqlText.of(" (").copy(expr.span()).text(") ");
        }
        BoundColumn column = output.column();
        for (From leaf : leaves) {
            if (leaves.size() == 1 && leaf instanceof From.Derived && leaf.alias() != null && output.name() != null) {
                return SqlText.of(" " + bound.dialect().quote(knownAs(leaf).name(), output.name()) + " ");
            }
            if (column != null
                    && leaf instanceof From.Table table
                    && table.name().equals(column.table().name())) {
                return SqlText.of(" "
                        + bound.dialect()
                                .quote(table.knownAs().name(), column.column().name()) + " ");
            }
        }
        return null;
    }

    /** Within an expression, a name that is no table's column can be an alias. */
    private static boolean isAlias(Bound bound, Node node, Select select) {
        return node instanceof Expr.Column column
                && bound.column(column).isEmpty()
                && select.items().stream()
                        .anyMatch(item -> item.alias() != null
                                && isNamed(bound, column, item.alias().name()));
    }

    private static boolean isNamed(Bound bound, Expr expr, @Nullable String label) {
        return expr instanceof Expr.Column column
                && column.table() == null
                && (bound.dialect() == Dialect.MYSQL
                        ? column.name().name().equalsIgnoreCase(label)
                        : column.name().name().equals(label));
    }
}
