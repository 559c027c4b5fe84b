package io.kerf.plugin.federation.outline;

import io.kerf.api.bind.BoundColumn;
import io.kerf.api.bind.BoundQuery;
import io.kerf.api.bind.ImpliedNames;
import io.kerf.api.bind.TableScan;
import io.kerf.api.merge.Route;
import io.kerf.api.schema.FunctionTraits;
import io.kerf.api.sql.Dialect;
import io.kerf.api.sql.Expr;
import io.kerf.api.sql.From;
import io.kerf.api.sql.Identifier;
import io.kerf.api.sql.Node;
import io.kerf.api.sql.Query;
import io.kerf.api.sql.Select;
import io.kerf.api.sql.Span;
import io.kerf.api.sql.Window;
import io.kerf.api.sql.With;
import java.sql.SQLException;
import java.util.ArrayList;
import java.util.Collection;
import java.util.Comparator;
import java.util.HashMap;
import java.util.IdentityHashMap;
import java.util.List;
import java.util.Map;
import java.util.NavigableMap;
import java.util.Objects;
import java.util.TreeMap;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;

/** A query's selects and FROM items, and what its names stand for. Nodes are compared by identity. */
public final class Outline {
    /** Each is planned for the shards and again for the final query. */
    private static final long MOST_NODES = Runtime.getRuntime().maxMemory() / 2 / 1000;

    /** Each may be an input of its own, and those are compared in pairs. */
    private static final int MOST_TABLES = 1000;

    public final BoundQuery query;
    public final Route route;
    public final Dialect dialect;
    final boolean countsAllRows;
    public final Domains domains;
    /** The outer ones first. */
    public final List<Block> blocks = new ArrayList<>();

    private final List<Node> nodes;
    private final Map<Class<?>, List<Node>> byKind = new HashMap<>();
    private final Map<String, List<With.Cte>> ctes = new TreeMap<>(String.CASE_INSENSITIVE_ORDER);
    private final Map<String, Integer> mentions = new TreeMap<>(String.CASE_INSENSITIVE_ORDER);
    private final IdentityHashMap<Node, Block> bySelect = new IdentityHashMap<>();

    private final NavigableMap<Integer, Block> byStart = new TreeMap<>();
    private final IdentityHashMap<Block, @Nullable Block> enclosing = new IdentityHashMap<>();
    private final IdentityHashMap<Node, Leaf> readers = new IdentityHashMap<>();
    private final IdentityHashMap<Node, Node> parents = new IdentityHashMap<>();
    private final IdentityHashMap<From, Leaf> leaves = new IdentityHashMap<>();
    private final IdentityHashMap<Expr.Call, FunctionTraits> traits = new IdentityHashMap<>();
    private final IdentityHashMap<Expr.Column, Slot> systemColumns = new IdentityHashMap<>();
    private final IdentityHashMap<Block, List<Expr.Call>> ownCalls = new IdentityHashMap<>();
    private final IdentityHashMap<Block, Boolean> aggregating = new IdentityHashMap<>();
    private final List<Node> unportable = new ArrayList<>();
    /** The fields that may be calls, of which nothing is known. */
    private final List<Expr> hiddenCalls = new ArrayList<>();

    public Outline(BoundQuery query, Route route) throws SQLException {
        this.query = query;
        this.route = route;
        this.dialect = query.dialect();
        this.nodes = query.syntax().descendants();
        if (nodes.size() > MOST_NODES) {
            throw new Declined(
                    "a query of " + nodes.size() + " terms",
                    "its plan would not fit in half the Java heap. Split it, or raise -Xmx");
        }
        if (query.tables().size() > MOST_TABLES) {
            throw new Declined(
                    "a query that names tables " + query.tables().size() + " times",
                    "the limit across shards is " + MOST_TABLES + ". Split it");
        }
        Map<Span, TableScan> scans = new HashMap<>();
        query.tables().forEach(scan -> scans.put(scan.name().span(), scan));
        boolean assigns = all(Expr.Operation.class).stream()
                .anyMatch(operation -> operation.operator().equals(":="));
        for (Node node : nodes) {
            node.children().forEach(child -> parents.put(child, node));
            if (node instanceof Select select) {
                Block block = new Block(
                        select,
                        wrappers(select),
                        item -> item instanceof From.Table table
                                ? scans.get(table.name().span())
                                : null);
                blocks.add(block);
                bySelect.put(select, block);
                block.leaves.forEach(leaf -> leaves.put(leaf.from, leaf));
            } else if (node instanceof Expr.Call call) {
                traits.put(call, query.function(call));
            } else if (node instanceof With.Cte cte) {
                ctes.computeIfAbsent(cte.name().name(), absent -> new ArrayList<>())
                        .add(cte);
            } else if (node instanceof From.Table table
                    && !scans.containsKey(table.name().span())) {
                mentions.merge(table.name().last().name(), 1, Integer::sum);
            } else if (node instanceof Expr expr && query.mayHideCall(expr)) {
                hiddenCalls.add(expr);
                unportable.add(expr);
            }
            if ((node instanceof Expr.Call call && !route.isPortable(call))
                    || (node instanceof Expr.Variable variable && (variable.system() || assigns))
                    || (node instanceof Expr.Operation operation && staysInPlace(operation))) {
                unportable.add(node);
            }
        }
        unportable.addAll(Skipped.risks(this));
        this.countsAllRows =
                blocks.stream().anyMatch(block -> block.select.modifiers().contains("SQL_CALC_FOUND_ROWS"));
        nestBlocks();
        domains = new Domains(this);
        for (Block block : blocks) {
            block.leaves.forEach(leaf -> Stream.ofNullable(soleQuery(leaf)).forEach(read -> readers.put(read, leaf)));
        }
        for (Expr.Column column : all(Expr.Column.class)) {
            if (slot(column) == null) {
                SystemColumns.bind(this, column).ifPresent(slot -> systemColumns.put(column, slot));
            }
        }
    }

    private List<Query> wrappers(Select select) {
        List<Query> wrappers = new ArrayList<>();
        for (Node inner = select; parents.get(inner) instanceof Query outer; inner = outer) {
            wrappers.add(outer);
        }
        return wrappers;
    }

    @SuppressWarnings("unchecked")
    public <T> List<T> all(Class<T> kind) {
        return (List<T>) byKind.computeIfAbsent(
                kind, absent -> nodes.stream().filter(kind::isInstance).toList());
    }

    public @Nullable Node parent(Node node) {
        return parents.get(node);
    }

    public Leaf leaf(From item) {
        return Objects.requireNonNull(leaves.get(item));
    }

    /** The block of a query that is just one select. */
    public @Nullable Block block(Query plain) {
        return blockOf(plain.body());
    }

    /** Null unless it is a select. */
    public @Nullable Block blockOf(Node node) {
        return bySelect.get(node);
    }

    /** The innermost block around a node. */
    public @Nullable Block blockAround(Node node) {
        Map.Entry<Integer, Block> last = byStart.floorEntry(node.span().start());
        return innermost(last == null ? null : last.getValue(), node);
    }

    private @Nullable Block innermost(@Nullable Block from, Node node) {
        Block block = from;
        while (block != null && !Nodes.holds(block.whole(), node)) {
            block = enclosing.get(block);
        }
        return block;
    }

    private void nestBlocks() {
        List<Block> inText = new ArrayList<>(blocks);
        inText.sort(Comparator.<Block>comparingInt(block -> block.whole().span().start())
                .thenComparingInt(block -> -block.whole().span().end()));
        Block previous = null;
        for (Block block : inText) {
            enclosing.put(block, innermost(previous, block.whole()));
            byStart.put(block.whole().span().start(), block);
            previous = block;
        }
    }

    public @Nullable Slot slot(Expr expr) {
        return expr instanceof Expr.Column column
                ? query.reference(column)
                        .map(found -> new Slot(leaf(found.item()), found.position()))
                        .orElse(systemColumns.get(column))
                : null;
    }

    /** The table's column that a name stands for, also through derived tables. */
    public @Nullable Slot stored(Expr name) {
        Slot slot = slot(name);
        return slot == null || slot.leaf().scan != null
                ? slot
                : query.column(name).stream()
                        .flatMap(origin -> leaves.values().stream()
                                .filter(leaf -> origin.table().equals(leaf.scan))
                                .map(leaf -> new Slot(leaf, leaf.columns.indexOf(origin.column()))))
                        .findFirst()
                        .orElse(null);
    }

    /** Null if it is not known. */
    public BoundQuery.@Nullable Output output(Select select, int position) {
        List<BoundQuery.Output> outputs = query.outputs(select).orElse(List.of());
        return position >= 0 && position < outputs.size() ? outputs.get(position) : null;
    }

    /** The FROM item's column that a select returns as it is. */
    public @Nullable Slot slotOf(BoundQuery.Output output, Block block) {
        BoundColumn origin = output.column();
        if (!(output.item().expr() instanceof Expr.Star) || origin == null) {
            return slot(output.item().expr());
        }
        return block.leaves.stream()
                .filter(leaf -> origin.table().equals(leaf.scan))
                .map(leaf -> new Slot(leaf, leaf.columns.indexOf(origin.column())))
                .findFirst()
                .orElse(null);
    }

    /** The FROM item that a name surely belongs to, also if that is a function, whose columns are not known. */
    public @Nullable Leaf leafOf(Expr.Column column) {
        Slot slot = slot(column);
        Block block = blockAround(column);
        if (slot != null || block == null) {
            return slot == null ? null : slot.leaf();
        }
        String name = column.name().name();
        boolean elsewhere = column.table() == null
                && (block.sharesColumns()
                        || block.leaves.stream()
                                .anyMatch(leaf -> !leaf.named(name).isEmpty()));
        for (Leaf leaf : elsewhere ? List.<Leaf>of() : block.leaves) {
            if (leaf.from instanceof From.Function function
                    && function.alias() != null
                    && !Nodes.holds(function, column)) {
                From.Alias alias = function.alias();
                List<Identifier> names =
                        column.table() != null || alias.columns().isEmpty() ? List.of(alias.name()) : alias.columns();
                String wanted = column.table() != null ? column.table().last().name() : name;
                if (names.stream().anyMatch(each -> each.name().equals(wanted))) {
                    return leaf;
                }
            }
        }
        return null;
    }

    /** The CTE that a name means, if no other has that name. */
    public With.@Nullable Cte cte(From.Table table) {
        List<With.Cte> named = ctes.getOrDefault(table.name().last().name(), List.of());
        return named.size() == 1 && leaf(table).scan == null ? named.get(0) : null;
    }

    /** The query of a derived table, or of a CTE that is read nowhere else. */
    public @Nullable Query soleQuery(Leaf leaf) {
        if (!(leaf.from instanceof From.Table table) || leaf.scan != null) {
            return leaf.from instanceof From.Derived derived ? derived.query() : null;
        }
        With.Cte cte = cte(table);
        int uses = mentions.getOrDefault(table.name().last().name(), 0);
        return cte != null && uses == 1 && cte.body() instanceof Query body && !Nodes.holds(body, table) ? body : null;
    }

    /** The block that reads this query and nothing else, if no other reads it. */
    @Nullable
    Block soleReader(Node body) {
        Leaf reader = reader(body);
        return reader != null && reader.region.block.leaves.size() == 1 ? reader.region.block : null;
    }

    /** The FROM item that stands for this query, if no other does. */
    public @Nullable Leaf reader(Node body) {
        return readers.get(body);
    }

    /** Whether each row or group of a block gives one row, whichever others there are. */
    public boolean isRowByRow(Block block) {
        return !hasWindows(block)
                && isPortable(block.whole())
                && calls(block).stream().noneMatch(call -> traits(call).returnsRows());
    }

    public FunctionTraits traits(Expr.Call call) {
        return Objects.requireNonNull(traits.get(call));
    }

    public boolean isAggregate(Node node) {
        return node instanceof Expr.Call call
                && call.over() == null
                && traits(call).aggregate()
                && !call.function().equals("GROUPING");
    }

    /** The calls that a block evaluates itself, without those of its subqueries. */
    public List<Expr.Call> calls(Block block) {
        return ownCalls.computeIfAbsent(block, absent -> block.evaluated().stream()
                .flatMap(clause -> Nodes.within(clause, Expr.Call.class).stream())
                .filter(call -> blockAround(call) == block)
                .toList());
    }

    /** A node, and those that it lies in, from the inside out. */
    public Stream<Node> upFrom(Node node) {
        return Stream.iterate(node, Objects::nonNull, parents::get);
    }

    /** Those of a block's own calls that a node lies in, from the inside out. */
    public Stream<Expr.Call> callsAround(Block block, Node node) {
        return upFrom(node)
                .flatMap(above -> above instanceof Expr.Call call ? Stream.of(call) : Stream.empty())
                .filter(call -> blockAround(call) == block && block.isEvaluated(call));
    }

    /** Whether a block may fold its rows: an aggregate in a subquery can belong to it too. */
    public boolean mayAggregate(Block block) {
        return aggregating.computeIfAbsent(
                block,
                absent -> block.select.groupBy() != null
                        || block.select.having() != null
                        || calls(block).stream().anyMatch(this::isAggregate)
                        || borrowsAggregate(block));
    }

    private boolean mayHideCall(Block block) {
        return hiddenCalls.stream().anyMatch(call -> Nodes.holds(block.whole(), call));
    }

    public boolean borrowsAggregate(Block block) {
        return mayHideCall(block)
                || block.evaluated().stream()
                        .flatMap(clause -> Nodes.within(clause, Expr.Call.class).stream())
                        .filter(call -> isAggregate(call) && blockAround(call) != block)
                        .flatMap(call -> Nodes.within(call, Expr.Column.class).stream())
                        .map(this::slot)
                        .anyMatch(slot -> slot == null || slot.leaf().region.block == block);
    }

    /** Whether the rows of a block see each other, by a window or by DISTINCT ON. */
    public boolean hasWindows(Block block) {
        return !block.select.distinctOn().isEmpty()
                || block.select.qualify() != null
                || mayHideCall(block)
                || calls(block).stream().anyMatch(call -> call.over() != null);
    }

    /** Whether each row of a block gives one row, but for what its windows and DISTINCT ON do. */
    public boolean hasOnlyWindows(Block block) {
        return block.select.qualify() == null
                && !block.isSortedOutside()
                && isPortable(block.whole())
                && calls(block).stream().noneMatch(call -> traits(call).returnsRows());
    }

    public List<Expr.Call> windows(Block block) {
        return calls(block).stream().filter(call -> call.over() != null).toList();
    }

    /** Those of a window's partition keys that surely mean no alias. */
    public List<Expr> partitionOf(Block block, Expr.Call call) {
        Window own = Objects.requireNonNull(call.over());
        Identifier base = own.base();
        return Stream.concat(
                        Stream.of(own),
                        block.select.windows().stream()
                                .filter(named -> base != null
                                        && named.name() != null
                                        && named.name().name().equals(base.name())))
                .flatMap(window -> window.partitionBy().stream())
                .filter(key -> key instanceof Expr.Column column
                        && (column.table() != null
                                || block.aliased(column.name().name()).stream()
                                        .allMatch(item -> query.same(item.expr(), key))))
                .toList();
    }

    /** Whether it means the same on every source, however often it is evaluated. */
    public boolean isPortable(Node node) {
        return unportable.stream().noneMatch(inner -> Nodes.holds(node, inner));
    }

    /** Whether the shards of these tables can evaluate an expression that names some of their columns. */
    public boolean isOver(Expr expr, Collection<Leaf> tables) {
        boolean namesAny = false;
        for (Node node : expr.descendants()) {
            if (node instanceof Expr.Column column) {
                Slot slot = slot(column);
                boolean own = slot != null && tables.contains(slot.leaf());
                namesAny |= own;
                if (!own && !(slot == null ? isAliasWithin(expr, column) : Nodes.holds(expr, slot.leaf().from))) {
                    return false;
                }
            } else if ((node instanceof Expr.Star star && star.table() != null)
                    || (node instanceof From.Table table
                            && (table.sampled() || leaf(table).columns.isEmpty()))) {
                return false;
            }
        }
        return namesAny && isPortable(expr);
    }

    /** H2 prints a derived table and reads it again, and then takes all that follows AT TIME ZONE for the zone. */
    private boolean staysInPlace(Expr.Operation operation) {
        return operation.operator().equals(":=")
                || (dialect == Dialect.H2 && operation.operator().equals("AT TIME ZONE"));
    }

    public boolean isAliasWithin(Node expr, Expr.Column column) {
        Block block = blockAround(column);
        return column.table() == null
                && block != null
                && Nodes.holds(expr, block.select)
                && followsItems(block, column)
                && !block.aliased(column.name().name()).isEmpty();
    }

    private static boolean followsItems(Block block, Node node) {
        return block.isEvaluated(node) && block.itemAround(node).isEmpty();
    }

    /** Whether a name in it may mean an item of the block's select list, and not the column that it is bound to. */
    public boolean isShadowed(Block block, Expr expr) {
        return (dialect == Dialect.H2 || followsItems(block, expr))
                && Nodes.within(expr, Expr.Column.class).stream()
                        .filter(column -> column.table() == null)
                        .anyMatch(column -> block.aliased(column.name().name()).stream()
                                .anyMatch(item -> !Nodes.holds(item, column)
                                        && (slot(column) == null || !Objects.equals(slot(column), slot(item.expr())))));
    }

    /** What a key of GROUP BY or ORDER BY stands for, if it is an ordinal or an alias; null if that is not sure. */
    public @Nullable Expr meaning(Block block, Expr key, boolean sorts) {
        List<Select.Item> items = block.select.items();
        if (key instanceof Expr.Literal literal) {
            return query.constant(literal) instanceof Integer ordinal
                            && ordinal >= 1
                            && ordinal <= items.size()
                            && items.stream().limit(ordinal).noneMatch(item -> item.expr()
                                    .expands())
                    ? items.get(ordinal - 1).expr()
                    : null;
        }
        if (key instanceof Expr.Column column && column.table() == null && (sorts || slot(key) == null)) {
            String name = column.name().name();
            List<Select.Item> named = items.stream()
                    .filter(item -> name.equalsIgnoreCase(Labels.of(item, dialect)))
                    .toList();
            if (!named.isEmpty()) {
                boolean sure = named.size() == 1
                        && (dialect == Dialect.MYSQL || name.equals(Labels.of(named.get(0), dialect)));
                return sure ? named.get(0).expr() : null;
            }
            if (items.stream()
                    .anyMatch(
                            item -> Labels.of(item, dialect) == null && ImpliedNames.mayBe(item.expr(), name, query))) {
                return null;
            }
        }
        return key.mayBePosition() || isShadowed(block, key) ? null : key;
    }

    /** The columns that a block groups by as they are. */
    public List<Slot> groupSlots(Block block) {
        return block.groupKeys().stream()
                .flatMap(key -> Stream.ofNullable(meaning(block, key, false)))
                .flatMap(key -> Stream.ofNullable(slot(key)))
                .toList();
    }

    /** Whether it only matters that a block has some row. */
    public boolean isExistence(Block block) {
        return block.query != null
                && block.limit() == null
                && block.orderBy().isEmpty()
                && block.select.groupBy() == null
                && block.select.having() == null
                && parent(block.query) instanceof Expr.Subquery subquery
                && parent(subquery) instanceof Expr.Operation operation
                && operation.operator().equals("EXISTS");
    }
}
