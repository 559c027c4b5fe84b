package io.kerf.api.sql;

import java.util.ArrayList;
import java.util.List;
import org.jspecify.annotations.Nullable;

/** An item of a FROM clause, or the target of a write. */
public sealed interface From extends Node {

    /** The name that a FROM item is given, with new names for its columns. */
    record Alias(Identifier name, List<Identifier> columns) {}

    /** Null if it has none. */
    @Nullable
    Alias alias();

    /**
     * A table, a view or a CTE by name.
     *
     * @param aliasOffset where an alias would go: after the name and any PARTITION list
     * @param indexHints the indexes that USE, FORCE and IGNORE INDEX name
     * @param sampled whether TABLESAMPLE or FOR SYSTEM_TIME gives other rows than those that it has
     * @param arguments those of either. Only the subqueries in them are its children, and are bound
     */
    record Table(
            Span span,
            Name name,
            @Nullable Alias alias,
            int aliasOffset,
            List<Identifier> indexHints,
            boolean sampled,
            List<Expr> arguments)
            implements From {
        @Override
        public List<Node> children() {
            return arguments.isEmpty() ? List.of() : Children.of(subqueries());
        }

        /** The outermost ones in its arguments. */
        public List<Query> subqueries() {
            List<Query> found = new ArrayList<>();
            for (Expr argument : arguments) {
                for (Node node : argument.descendants()) {
                    if (node instanceof Query query
                            && found.stream().noneMatch(outer -> outer.span().contains(query.span()))) {
                        found.add(query);
                    }
                }
            }
            return found;
        }

        /** The name by which the rest of the statement refers to it: its alias, if it has one. */
        public Identifier knownAs() {
            return alias == null ? name.last() : alias.name();
        }
    }

    /** A query in parentheses. */
    record Derived(
            Span span,
            Query query,
            boolean lateral,
            @Nullable Alias alias) implements From {
        @Override
        public List<Node> children() {
            return Children.of(query);
        }
    }

    /** Functions that return rows, such as {@code unnest} and JSON_TABLE. */
    record Function(Span span, List<Expr> calls, @Nullable Alias alias) implements From {
        @Override
        public List<Node> children() {
            return Children.of(calls);
        }
    }

    /** A join. CROSS JOIN, STRAIGHT_JOIN and a comma within parentheses are inner joins. */
    record Join(
            Span span,
            Kind kind,
            From left,
            From right,
            boolean natural,
            @Nullable Expr on,
            List<Identifier> using,
            @Nullable Alias alias)
            implements From {
        /** Which sides keep their unmatched rows. */
        public enum Kind {
            INNER,
            LEFT,
            RIGHT,
            FULL
        }

        @Override
        public List<Node> children() {
            return Children.of(left, right, on);
        }
    }
}
