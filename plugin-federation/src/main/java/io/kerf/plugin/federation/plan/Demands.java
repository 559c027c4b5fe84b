package io.kerf.plugin.federation.plan;

import io.kerf.api.schema.Collation;
import io.kerf.api.sql.Dialect;
import io.kerf.api.sql.Expr;
import io.kerf.api.sql.Identifier;
import io.kerf.api.sql.Node;
import io.kerf.api.sql.QueryBody;
import io.kerf.api.sql.Select;
import io.kerf.plugin.federation.outline.Block;
import io.kerf.plugin.federation.outline.Nodes;
import io.kerf.plugin.federation.outline.Outline;
import io.kerf.plugin.federation.run.Wire;
import java.util.List;
import java.util.Set;
import java.util.TreeSet;
import java.util.stream.Stream;

/**
 * A value that the shards compute comes back as a column, which lacks some of an expression's traits: PostgreSQL's
 * domain, and in MySQL a text's readiness to take another's collation. This finds the conditions under which the query
 * cannot tell. Only a shard knows whether they hold.
 *
 * @param places where the final query has that column instead
 */
record Demands(Outline outline, List<Expr> places) {

    List<String> ofKey() {
        return outline.dialect == Dialect.POSTGRESQL
                ? List.of("CAST(pg_typeof(" + Wire.VALUE + ") AS oid) < 16384")
                : ofExtreme();
    }

    List<String> ofExtreme() {
        if (outline.dialect != Dialect.MYSQL) {
            return List.of();
        }
        // Some functions give a text no decimals, and its quotient is then rounded.
        if (places.stream()
                .anyMatch(place -> outline.parent(place) instanceof Expr.Operation operation
                        && operation.operator().equals("/"))) {
            return List.of("FALSE");
        }
        String isLikeColumn = "COERCIBILITY(" + Wire.VALUE + ") = 2";
        if (outline.all(Expr.Call.class).stream()
                .anyMatch(call -> call.function().equals("COERCIBILITY"))) {
            return List.of(isLikeColumn);
        }
        return rivals().stream()
                .map(rival -> "(" + isLikeColumn + " OR COLLATION(" + Wire.VALUE + ") = " + rival + ")")
                .toList();
    }

    /** The collations of the texts that it may meet, in SQL. */
    private Set<String> rivals() {
        Set<String> rivals = new TreeSet<>();
        boolean escapes = places.stream().anyMatch(this::escapes);
        for (Expr other : outline.all(Expr.class)) {
            List<String> collations = collations(other).toList();
            if (!rivals.containsAll(collations)
                    && !isWithin(other)
                    && mayMeet(other, escapes, Nodes.setOf(List.of()))) {
                rivals.addAll(collations);
            }
        }
        return rivals;
    }

    private Stream<String> collations(Expr expr) {
        if (expr instanceof Expr.Parameter
                || (expr instanceof Expr.Literal literal && literal.kind() == Expr.Literal.Kind.STRING)) {
            return Stream.of("COLLATION('')");
        }
        if (expr instanceof Expr.Variable
                || (expr instanceof Expr.Cast cast
                        && outline.query.text(cast.type().span()).matches("(?is).*CHAR.*"))
                || (expr instanceof Expr.Call call
                        && (outline.traits(call).stored() || call.function().equals("CONVERT")))) {
            return Stream.of("'unknown'");
        }
        Block block = expr.expands() ? outline.blockAround(expr) : null;
        Stream<Collation> known = block == null
                ? outline.query.column(expr).stream()
                        .flatMap(found -> Stream.ofNullable(found.column().collation()))
                : block.leaves.stream()
                        .flatMap(leaf -> leaf.columns.stream())
                        .flatMap(column -> Stream.ofNullable(column.collation()));
        return known.map(collation -> "'" + collation.name() + "'");
    }

    private boolean isWithin(Node node) {
        return places.stream().anyMatch(place -> Nodes.holds(place, node));
    }

    /** Whether another select reads it. */
    private boolean escapes(Expr place) {
        Block block = outline.blockAround(place);
        return block != null && block.itemAround(place).isPresent() && outline.blocks.size() > 1;
    }

    private boolean mayMeet(Expr other, boolean escapes, Set<Node> seen) {
        if (!seen.add(other)) {
            return false;
        }
        if (whole(other).descendants().stream()
                        .anyMatch(node -> isWithin(node) || (!node.equals(other) && isComputed(node)))
                || (escapes && outline.blocks.stream().anyMatch(Block::sharesColumns))) {
            return true;
        }
        Block block = outline.blockAround(other);
        Select.Item item = block == null ? null : block.itemAround(other).orElse(null);
        if (block == null || item == null) {
            return false;
        }
        Identifier alias = item.alias();
        return outline.upFrom(block.select)
                        .anyMatch(node -> node instanceof Expr || (escapes && node instanceof QueryBody.SetOperation))
                || outline.all(Expr.Column.class).stream()
                        .filter(column -> isComputed(column)
                                && (alias == null
                                        ? !(item.expr() instanceof Expr.Column
                                                || item.expr().expands())
                                        : alias.name()
                                                .equalsIgnoreCase(column.name().name())))
                        .anyMatch(column -> mayMeet(column, escapes, seen));
    }

    /** A name that is no table's column may be an alias of the value. */
    private boolean isComputed(Node node) {
        return node instanceof Expr.Column column
                && outline.query.column(column).isEmpty();
    }

    /** The outermost expression around one, within its condition or clause. */
    private Node whole(Expr expr) {
        return outline.upFrom(expr)
                .takeWhile(node -> node instanceof Expr && !(node instanceof Expr.And || node instanceof Expr.Or))
                .reduce(expr, (inner, outer) -> outer);
    }
}
