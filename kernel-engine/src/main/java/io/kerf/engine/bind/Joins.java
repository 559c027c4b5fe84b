package io.kerf.engine.bind;

import io.kerf.api.sql.Dialect;
import io.kerf.api.sql.Expr;
import io.kerf.api.sql.From;
import io.kerf.api.sql.Identifier;
import java.util.ArrayList;
import java.util.Comparator;
import java.util.List;
import java.util.Objects;
import java.util.function.Consumer;

/** Combines the two sides of a join. */
final class Joins {
    private final Dialect dialect;
    private final Predicates predicates;
    private final Bound bound;

    Joins(Dialect dialect, Predicates predicates, Bound bound) {
        this.bound = bound;
        this.dialect = dialect;
        this.predicates = predicates;
    }

    /** {@code subqueries} are those of the ON clause. */
    Part join(From.Join join, Part left, Part right, List<Consumer<Facts>> subqueries) {
        List<Fact> on = new ArrayList<>(List.of(predicates.read(join.on())));
        Fields fields = join.natural() || !join.using().isEmpty()
                ? shareColumns(join, left.fields(), right.fields(), on)
                : left.fields().plus(right.fields());
        List<Scope.Relation> relations = Part.concat(left.relations(), right.relations());
        Part joined =
                switch (join.kind()) {
                    case INNER -> left.cross(right).filtered(new Fact.All(on), List.of());
                    case LEFT -> outer(left, right, on);
                    case RIGHT -> outer(right, left, on);
                    case FULL -> outer(outer(Part.NONE, left, List.of()), right, List.of());
                };
        return new Part(relations, fields, joined.holds(), joined.spine(), joined.inform())
                .filtered(Fact.TRUE, subqueries)
                .as(join.alias());
    }

    /** The ON clause and the optional side's own facts say nothing of the kept side's rows. */
    private static Part outer(Part kept, Part optional, List<Fact> on) {
        return new Part(
                List.of(),
                Fields.UNKNOWN,
                kept.holds(),
                kept.spine(),
                kept.inform().andThen(facts -> optional.informAlone(facts.and(on))));
    }

    /** USING and NATURAL: each shared column appears once, and is equal on both sides. */
    private Fields shareColumns(From.Join join, Fields left, Fields right, List<Fact> on) {
        boolean ignoreCase = dialect != Dialect.POSTGRESQL;
        List<String> names = join.natural()
                ? left.list().stream()
                        .filter(Field::visible)
                        .map(Field::name)
                        .filter(Objects::nonNull)
                        .filter(name -> right.find(name, dialect == Dialect.MYSQL).stream()
                                .anyMatch(Field::visible))
                        .toList()
                : join.using().stream().map(Identifier::name).toList();
        List<Field> shared = new ArrayList<>();
        // MySQL starts with the side that keeps its rows, and has the shared columns in that side's order.
        Fields both =
                dialect == Dialect.MYSQL && join.kind() == From.Join.Kind.RIGHT ? right.plus(left) : left.plus(right);
        if (dialect == Dialect.MYSQL) {
            names = names.stream()
                    .sorted(Comparator.comparingInt(name -> both.find(name, true).stream()
                            .findFirst()
                            .map(both.list()::indexOf)
                            .orElse(0)))
                    .toList();
        }
        List<Field> rest = new ArrayList<>(both.list());
        // H2 has the shared columns before those of one of the tables, and not before all.
        boolean ordered = dialect != Dialect.H2
                || (hasExcept() && !(join.left() instanceof From.Join || join.right() instanceof From.Join));
        for (String name : names) {
            List<Field> one = left.find(name, ignoreCase);
            List<Field> other = right.find(name, ignoreCase);
            rest.removeAll(Part.concat(one, other));
            Fact equal = one.size() == 1 && other.size() == 1 ? predicates.equal(one.get(0), other.get(0)) : Fact.TRUE;
            on.add(equal);
            boolean oneSide = equal instanceof Fact.Equal && join.kind() != From.Join.Kind.FULL;
            // Nor is such a column that of one side, unless both have the same type.
            ordered &= dialect != Dialect.H2 || (oneSide && typeOf(one.get(0)).equals(typeOf(other.get(0))));
            shared.add(!oneSide ? Field.computed(name) : (join.kind() == From.Join.Kind.RIGHT ? other : one).get(0));
        }
        boolean known = join.natural() ? !left.open() && !right.open() : left.complete() && right.complete();
        return new Fields(Part.concat(shared, rest), ordered && known);
    }

    /** Only that needs their order. Elsewhere a star must stay, since H2 takes no bare name of a shared column. */
    private boolean hasExcept() {
        return bound.all(Expr.Operation.class).stream()
                .anyMatch(operation -> operation.operator().equals("EXCEPT"));
    }

    private static String typeOf(Field field) {
        return field.origin() == null ? "" : field.origin().column().type();
    }
}
