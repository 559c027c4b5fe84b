package io.kerf.api.sql;

import java.util.List;
import org.jspecify.annotations.Nullable;

/** A statement that writes rows. */
public sealed interface Dml extends Statement {
    /** The CTEs before it; null if there are none. */
    @Nullable
    With with();

    /** The items of its RETURNING clause; none without one. */
    List<Select.Item> returning();

    /** {@code a = value}, or {@code (a, b) = value}. */
    record Assignment(Span span, List<Expr.Column> columns, Expr value) implements Node {
        @Override
        public List<Node> children() {
            return Children.of(columns, value);
        }
    }

    /**
     * ON DUPLICATE KEY UPDATE, or ON CONFLICT.
     *
     * @param target the columns and expressions that name the key, and the predicate of its index
     * @param rowAlias MySQL's name for the new row
     */
    record Upsert(
            Span span,
            List<Expr> target,
            @Nullable Identifier constraint,
            From.@Nullable Alias rowAlias,
            List<Assignment> assignments,
            @Nullable Expr where)
            implements Node {
        @Override
        public List<Node> children() {
            return Children.of(target, assignments, where);
        }
    }

    /**
     * INSERT, REPLACE, and H2's {@code MERGE INTO … KEY}. The rows come from {@code source} or from MySQL's {@code set};
     * with neither it is DEFAULT VALUES.
     *
     * @param columnList the list of columns with its parentheses, if one is given
     * @param source for plain VALUES a {@link QueryBody.Values}, and else a {@link Query}
     */
    record Insert(
            Span span,
            @Nullable With with,
            Verb verb,
            boolean ignore,
            From.Table table,
            @Nullable Span columnList,
            List<Expr.Column> columns,
            @Nullable QueryBody source,
            List<Assignment> set,
            @Nullable Upsert upsert,
            List<Select.Item> returning)
            implements Dml {
        /** How it meets a row that exists. */
        public enum Verb {
            INSERT,
            REPLACE,
            MERGE
        }

        @Override
        public List<Node> children() {
            return Children.of(with, table, columns, source, set, upsert, returning);
        }
    }

    /**
     * UPDATE.
     *
     * @param tables what stands before SET: in MySQL any joins
     * @param from PostgreSQL's FROM
     */
    record Update(
            Span span,
            @Nullable With with,
            List<From> tables,
            List<Assignment> set,
            List<From> from,
            @Nullable Expr where,
            List<SortKey> orderBy,
            @Nullable Limit limit,
            List<Select.Item> returning)
            implements Dml {
        @Override
        public List<Node> children() {
            return Children.of(with, tables, set, from, where, orderBy, limit, returning);
        }
    }

    /**
     * DELETE.
     *
     * @param targets in MySQL's forms for several tables, the names or aliases to delete from; if empty, the target is the
     *     first of {@code tables}
     * @param tables every table, with those after USING
     */
    record Delete(
            Span span,
            @Nullable With with,
            List<Name> targets,
            List<From> tables,
            @Nullable Expr where,
            List<SortKey> orderBy,
            @Nullable Limit limit,
            List<Select.Item> returning)
            implements Dml {
        @Override
        public List<Node> children() {
            return Children.of(with, tables, where, orderBy, limit, returning);
        }
    }
}
