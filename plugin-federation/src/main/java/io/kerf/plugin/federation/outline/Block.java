package io.kerf.plugin.federation.outline;

import io.kerf.api.bind.TableScan;
import io.kerf.api.sql.Expr;
import io.kerf.api.sql.From;
import io.kerf.api.sql.Limit;
import io.kerf.api.sql.Node;
import io.kerf.api.sql.Query;
import io.kerf.api.sql.Select;
import io.kerf.api.sql.SortKey;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import java.util.NavigableMap;
import java.util.Optional;
import java.util.TreeMap;
import java.util.function.Function;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;

/** One select, with the ORDER BY and LIMIT that apply to it alone. */
public final class Block {
    public final Select select;
    /** Null if it is an operand of a set operation. */
    public final @Nullable Query query;

    public final List<Region> regions = new ArrayList<>();
    public final List<Leaf> leaves = new ArrayList<>();
    public final List<From.Join> joins = new ArrayList<>();

    /** Its query, and those that are only parentheses around that. */
    private final List<Query> wrappers;

    // A select may have thousands of items, and each is asked about.
    private final List<Node> evaluated;
    private final List<Node> afterItems;
    private final NavigableMap<Integer, Node> evaluatedByStart = new TreeMap<>();
    private final Map<String, List<Select.Item>> byAlias = new TreeMap<>(String.CASE_INSENSITIVE_ORDER);

    Block(Select select, List<Query> wrappers, Function<From, @Nullable TableScan> scans) {
        this.select = select;
        this.wrappers = wrappers;
        this.query = wrappers.isEmpty() ? null : wrappers.get(0);
        Region root = region(null, null);
        select.from().forEach(item -> add(item, root, scans));
        root.conjuncts.addAll(conjuncts(select.where()));
        evaluated = Stream.concat(select.children().stream(), orderBy().stream())
                .filter(node -> !(node instanceof From || node.equals(select.where())))
                .toList();
        afterItems = evaluated.stream()
                .filter(node -> !(node instanceof Select.Item))
                .toList();
        evaluated.forEach(clause -> evaluatedByStart.merge(
                clause.span().start(), clause, (one, other) -> Nodes.holds(one, other) ? one : other));
        for (Select.Item item : select.items()) {
            if (item.alias() != null) {
                byAlias.computeIfAbsent(item.alias().name(), absent -> new ArrayList<>())
                        .add(item);
            }
        }
    }

    private Region region(@Nullable Region parent, From.@Nullable Join join) {
        Region region = new Region(this, parent, join);
        regions.add(region);
        return region;
    }

    private void add(From item, Region region, Function<From, @Nullable TableScan> scans) {
        if (!(item instanceof From.Join join)) {
            Leaf leaf = new Leaf(item, region, scans.apply(item));
            leaves.add(leaf);
            region.leaves.add(leaf);
            return;
        }
        joins.add(join);
        if (join.kind() == From.Join.Kind.FULL) {
            Region left = region(region, null);
            add(join.left(), left, scans);
            Region right = region(region, null);
            add(join.right(), right, scans);
            left.opposite = right;
            right.opposite = left;
            left.fullJoin = conjuncts(join.on());
            right.fullJoin = left.fullJoin;
            return;
        }
        Region conditioned = join.kind() == From.Join.Kind.INNER ? region : region(region, join);
        add(join.left(), join.kind() == From.Join.Kind.RIGHT ? conditioned : region, scans);
        add(join.right(), join.kind() == From.Join.Kind.LEFT ? conditioned : region, scans);
        conditioned.conjuncts.addAll(conjuncts(join.on()));
        if (join.natural() || !join.using().isEmpty()) {
            conditioned.sharing.add(join);
        }
    }

    public static List<Expr> conjuncts(@Nullable Expr predicate) {
        if (predicate instanceof Expr.And and) {
            return and.operands().stream()
                    .flatMap(operand -> conjuncts(operand).stream())
                    .toList();
        }
        return predicate == null ? List.of() : List.of(predicate);
    }

    public Region root() {
        return regions.get(0);
    }

    /** All the text in which its tables can be named. */
    public Node whole() {
        return wrappers.isEmpty() ? select : wrappers.get(wrappers.size() - 1);
    }

    /** A database may take an ORDER BY after the parentheses for the select's own. */
    public boolean isSortedOutside() {
        return wrappers.stream().skip(1).anyMatch(outer -> !outer.orderBy().isEmpty());
    }

    public List<SortKey> orderBy() {
        return query == null ? List.of() : query.orderBy();
    }

    public @Nullable Limit limit() {
        return query == null ? null : query.limit();
    }

    public List<Expr> groupKeys() {
        return select.groupBy() == null ? List.of() : select.groupBy().keys();
    }

    /** What is evaluated after the rows are joined and filtered. */
    public List<Node> evaluated() {
        return evaluated;
    }

    /** The same without the select list. */
    List<Node> afterItems() {
        return afterItems;
    }

    private @Nullable Node clauseAround(Node node) {
        Map.Entry<Integer, Node> last = evaluatedByStart.floorEntry(node.span().start());
        return last != null && Nodes.holds(last.getValue(), node) ? last.getValue() : null;
    }

    public Optional<Select.Item> itemAround(Node node) {
        return clauseAround(node) instanceof Select.Item item ? Optional.of(item) : Optional.empty();
    }

    public boolean inFrom(Node node) {
        return select.from().stream().anyMatch(item -> item.span().contains(node.span()));
    }

    public boolean isEvaluated(Node node) {
        return clauseAround(node) != null;
    }

    /** Whether an alias of a join hides the names of its tables. */
    public boolean hidesNames() {
        return joins.stream().anyMatch(join -> join.alias() != null);
    }

    /** Whether the table is within an aliased join, and the name outside it. */
    boolean hides(Leaf leaf, Expr.Column name) {
        return joins.stream()
                .anyMatch(join -> join.alias() != null
                        && join.span().contains(leaf.from.span())
                        && !join.span().contains(name.span()));
    }

    public boolean joinsNaturally() {
        return joins.stream().anyMatch(From.Join::natural);
    }

    public boolean sharesColumns() {
        return joins.stream().anyMatch(join -> join.natural() || !join.using().isEmpty());
    }

    /** The items with this alias, in any letter case. */
    public List<Select.Item> aliased(String name) {
        return byAlias.getOrDefault(name, List.of());
    }
}
