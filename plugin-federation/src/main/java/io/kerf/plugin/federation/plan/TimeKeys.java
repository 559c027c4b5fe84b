package io.kerf.plugin.federation.plan;

import io.kerf.api.bind.BoundColumn;
import io.kerf.api.bind.BoundQuery;
import io.kerf.api.rewrite.Edits;
import io.kerf.api.rewrite.SqlText;
import io.kerf.api.schema.ColumnSchema;
import io.kerf.api.schema.TypeFamily;
import io.kerf.api.sql.Comparison;
import io.kerf.api.sql.Dialect;
import io.kerf.api.sql.Expr;
import io.kerf.api.sql.From;
import io.kerf.api.sql.Identifier;
import io.kerf.api.sql.Node;
import io.kerf.api.sql.Query;
import io.kerf.api.sql.QueryBody;
import io.kerf.api.sql.Select;
import io.kerf.plugin.federation.outline.Block;
import io.kerf.plugin.federation.outline.Equality;
import io.kerf.plugin.federation.outline.Leaf;
import io.kerf.plugin.federation.outline.Nodes;
import io.kerf.plugin.federation.outline.Outline;
import io.kerf.plugin.federation.outline.Slot;
import io.kerf.plugin.federation.outline.Types;
import java.util.HashSet;
import java.util.List;
import java.util.Optional;
import java.util.Set;
import java.util.regex.Pattern;
import java.util.stream.IntStream;
import java.util.stream.Stream;

/**
 * MariaDB indexes gathered rows by itself. A number that is no valid time equals the time 0 in a scan, but not in a search of
 * such an index.
 */
record TimeKeys(Outline outline) {

    private static final Pattern GIVES_TIME =
            Pattern.compile("TIME|SEC_TO_TIME|MAKETIME|TIMEDIFF|(ADD|SUB)TIME|STR_TO_DATE");
    /** Their result has the type of their arguments. */
    private static final Pattern KEEPS_TYPE =
            Pattern.compile("CASE.*|[-+]|COALESCE|IF(NULL)?|NULLIF|NVL2?|LEAST|GREATEST|MIN|MAX"
                    + "|LAG|LEAD|\\w+_VALUE|DATE_(ADD|SUB)|(ADD|SUB)DATE|TIMESTAMPADD");

    /** The values that must not be keys, since a TIME may be equated with a number. */
    List<Expr> unkeyed(Clusters clusters) {
        return outline.all(Expr.class).stream()
                .filter(expr -> !clusters.isAbsorbed(expr))
                .flatMap(TimeKeys::equated)
                .filter(this::mixes)
                .flatMap(List::stream)
                // A BIT gets no index, and would compare otherwise as a function's result.
                .filter(side -> !side.expands() && !familyOf(side).equals(Optional.of(TypeFamily.OTHER)))
                .distinct()
                .toList();
    }

    /** Whether USING, NATURAL or a star may equate them, so that there is no value to edit. */
    boolean mixesUnnamed() {
        return outline.dialect == Dialect.MYSQL
                && (outline.blocks.stream().anyMatch(this::sharesMixed)
                        || outline.all(Expr.class).stream()
                                .flatMap(TimeKeys::equated)
                                .anyMatch(pair -> pair.stream().anyMatch(Expr::expands) && mixes(pair)));
    }

    void forbidKeys(Edits edits) {
        if (mixesUnnamed()) {
            edits.insert(
                    outline.query.syntax().span().start(),
                    SqlText.of(
                            "/*M! SET STATEMENT optimizer_switch = 'derived_with_keys=off,materialization=off' FOR */ "));
        }
    }

    private boolean mixes(List<Expr> pair) {
        return (mayBeTime(pair.get(0), new HashSet<>()) && mayBeNumber(pair.get(1)))
                || (mayBeTime(pair.get(1), new HashSet<>()) && mayBeNumber(pair.get(0)));
    }

    private boolean mayBeNumber(Expr side) {
        return familyOf(side).map(TimeKeys::isNumeric).orElseGet(() -> side.descendants().stream()
                .anyMatch(node -> node instanceof Expr.Column || node instanceof Expr.Star));
    }

    private static boolean isNumeric(TypeFamily family) {
        return family.isNumber() || family == TypeFamily.OTHER;
    }

    /** A computed column is sought among all items, by its alias. */
    private boolean mayBeTime(Node node, Set<Node> seen) {
        Optional<TypeFamily> known = node instanceof Expr expr ? familyOf(expr) : Optional.empty();
        if (known.isPresent() || !seen.add(node)) {
            return known.equals(Optional.of(TypeFamily.TIME));
        }
        if (node instanceof Expr.Cast cast) {
            return cast.type().name().equals("TIME");
        }
        if (node instanceof Expr.Column column) {
            return mayNameTime(column.name().name(), seen);
        }
        if (node instanceof Expr.Star) {
            return mayNameTime("", seen);
        }
        String kind = node.operationName();
        List<? extends Node> parts = node instanceof Expr.Subquery subquery
                ? items(subquery.query())
                : KEEPS_TYPE.matcher(kind).matches() ? node.children() : List.of();
        return GIVES_TIME.matcher(kind).matches() || parts.stream().anyMatch(part -> mayBeTime(part, seen));
    }

    /** A name that no item has may come from a list of columns, and so stand for any. */
    private boolean mayNameTime(String name, Set<Node> seen) {
        List<Select.Item> items = outline.all(Select.Item.class);
        List<Select.Item> named = items.stream()
                .filter(item -> item.alias() != null && item.alias().name().equalsIgnoreCase(name))
                .toList();
        return (named.isEmpty() || !outline.all(QueryBody.SetOperation.class).isEmpty() ? items : named)
                .stream().anyMatch(item -> mayBeTime(item.expr(), seen));
    }

    private boolean sharesMixed(Block block) {
        for (From.Join join : block.joins) {
            for (String name : sharedNames(join, block).toList()) {
                List<Leaf> leaves = block.leaves.stream()
                        .filter(leaf -> Nodes.holds(join, leaf.from))
                        .toList();
                List<TypeFamily> families = leaves.stream()
                        .filter(leaf -> leaf.scan != null)
                        .flatMap(leaf -> leaf.named(name).stream())
                        .map(slot -> slot.schema().family())
                        .toList();
                boolean derived = leaves.stream().anyMatch(leaf -> leaf.scan == null);
                boolean time = families.contains(TypeFamily.TIME)
                        || (derived
                                && outline.all(Select.Item.class).stream()
                                        .anyMatch(item -> (item.alias() != null
                                                                ? item.alias().name()
                                                                : outline.query
                                                                        .text(item.span())
                                                                        .replaceFirst(".*\\.", ""))
                                                        .equalsIgnoreCase(name)
                                                && mayBeTime(item.expr(), new HashSet<>())));
                if (time && (derived || families.stream().anyMatch(TimeKeys::isNumeric))) {
                    return true;
                }
            }
        }
        return false;
    }

    private static Stream<String> sharedNames(From.Join join, Block block) {
        return join.natural()
                ? block.leaves.stream().flatMap(leaf -> leaf.slots().stream()).map(Slot::name)
                : join.using().stream().map(Identifier::name);
    }

    private Optional<TypeFamily> familyOf(Expr side) {
        Block block = side.expands() ? outline.blockAround(side) : null;
        Optional<BoundColumn> column = block == null
                ? outline.query.column(side)
                : Optional.ofNullable(outline.output(block.select, 0)).map(BoundQuery.Output::column);
        boolean varies = !Nodes.within(side, Expr.Column.class).isEmpty();
        return column.map(BoundColumn::column)
                .or(() -> varies ? Types.of(outline, side) : Optional.empty())
                .map(ColumnSchema::family);
    }

    private static Stream<List<Expr>> equated(Expr expr) {
        if (expr instanceof Expr.InQuery in) {
            return pairs(in.value(), items(in.query()));
        }
        if (expr instanceof Expr.Quantified any && any.source() instanceof Expr.Subquery list) {
            return pairs(any.value(), items(list.query()));
        }
        return expr instanceof Expr.Compare compare
                        && (compare.operator() == Comparison.EQUAL || compare.operator() == Comparison.NULL_SAFE_EQUAL)
                ? pairs(compare.left(), Equality.parts(compare.right()))
                : Stream.empty();
    }

    private static List<Expr> items(Query query) {
        return query.body() instanceof Select select
                ? select.items().stream().map(Select.Item::expr).toList()
                : List.of();
    }

    private static Stream<List<Expr>> pairs(Expr value, List<Expr> others) {
        List<Expr> parts = Equality.parts(value);
        return IntStream.range(0, Math.min(parts.size(), others.size()))
                .mapToObj(i -> List.of(parts.get(i), others.get(i)));
    }
}
