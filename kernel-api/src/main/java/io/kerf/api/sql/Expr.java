package io.kerf.api.sql;

import java.util.List;
import java.util.Locale;
import org.jspecify.annotations.Nullable;

/** An expression. Parentheses have no node: the span of a parenthesised expression leaves them out. */
public sealed interface Expr extends Node {

    /** Whether it stands for any number of values in a list: a {@link Star}, PostgreSQL's {@code (row).*} or H2's {@code * EXCEPT (…)}. */
    default boolean expands() {
        return this instanceof Star
                || (this instanceof Operation operation
                        && (operation.operator().equals(".*")
                                || operation.operator().equals("EXCEPT")));
    }

    /**
     * Whether ORDER BY or GROUP BY may read it as a position in the select list. Parsers fold signs into a number,
     * MariaDB's TRUE is 1, and a driver may write a parameter as a literal.
     */
    default boolean mayBePosition() {
        if (this instanceof Operation sign && sign.operands().size() == 1) {
            return (sign.operator().equals("+") || sign.operator().equals("-"))
                    && sign.operands().get(0).mayBePosition();
        }
        return this instanceof Literal
                || this instanceof Parameter
                || (this instanceof Keyword keyword && keyword.word() != Keyword.Word.NULL);
    }

    /** Whether it only compares columns, so that no row can make it fail or reach a function through it. */
    default boolean onlyCompares() {
        boolean plain = this instanceof And
                || this instanceof Or
                || this instanceof Compare
                || this instanceof In
                || this instanceof Between
                || this instanceof Quantified
                || this instanceof Row
                || (this instanceof Operation operation && operation.operator().matches("NOT|IS .*|(NOT )?I?LIKE"));
        return plain
                ? children().stream().allMatch(child -> child instanceof Expr part && part.onlyCompares())
                : this instanceof Column
                        || descendants().stream().noneMatch(node -> node instanceof Column || node instanceof Star);
    }

    /** A column, or an alias of the select list. */
    record Column(Span span, @Nullable Name table, Identifier name) implements Expr {}

    /** {@code *} or {@code t.*}, in a select list or as the argument of COUNT. */
    record Star(Span span, @Nullable Name table) implements Expr {}

    /**
     * A number without its sign, or a string. It holds no value, because statements that differ only in their literals
     * share a plan: ask the bound statement for an operand.
     *
     * @param slot its position among the statement's literals, from 0
     */
    record Literal(Span span, Kind kind, int slot) implements Expr {
        /** What a literal looks like. Statements share a plan only if these agree. */
        public enum Kind {
            INTEGER,
            DECIMAL,
            /** With an exponent. */
            APPROXIMATE,
            STRING,
            /** Hexadecimal and bit strings, and any other form whose value Kerf does not read. */
            OTHER
        }
    }

    /** A question mark of a prepared statement, counted from 0. */
    record Parameter(Span span, int index) implements Expr {}

    /** A value that is one keyword. */
    record Keyword(Span span, Word word) implements Expr {
        /** The keywords that are values. */
        public enum Word {
            NULL,
            TRUE,
            FALSE,
            DEFAULT
        }
    }

    /** {@code @name}, or {@code @@name} for a system variable. */
    record Variable(Span span, String name, boolean system) implements Expr {}

    /** A whole chain of ANDs. */
    record And(Span span, List<Expr> operands) implements Expr {
        @Override
        public List<Node> children() {
            return Children.of(operands);
        }
    }

    /** A whole chain of ORs. */
    record Or(Span span, List<Expr> operands) implements Expr {
        @Override
        public List<Node> children() {
            return Children.of(operands);
        }
    }

    /** A comparison of two values or rows. */
    record Compare(Span span, Comparison operator, Expr left, Expr right) implements Expr {
        @Override
        public List<Node> children() {
            return Children.of(left, right);
        }
    }

    /** BETWEEN. The SYMMETRIC form is an {@link Operation}. */
    record Between(Span span, Expr value, Expr low, Expr high, boolean negated) implements Expr {
        @Override
        public List<Node> children() {
            return Children.of(value, low, high);
        }
    }

    /** IN with a list. */
    record In(Span span, Expr value, List<Expr> list, boolean negated) implements Expr {
        @Override
        public List<Node> children() {
            return Children.of(value, list);
        }
    }

    /** IN with a subquery. */
    record InQuery(Span span, Expr value, Query query, boolean negated) implements Expr {
        @Override
        public List<Node> children() {
            return Children.of(value, query);
        }
    }

    /** A comparison with ANY, SOME or ALL of a {@link Subquery} or an array. */
    record Quantified(Span span, Comparison operator, Expr value, boolean all, Expr source) implements Expr {
        @Override
        public List<Node> children() {
            return Children.of(value, source);
        }
    }

    /** A query as a value. EXISTS is an {@link Operation} on one. The span includes the parentheses. */
    record Subquery(Span span, Query query) implements Expr {
        @Override
        public List<Node> children() {
            return Children.of(query);
        }
    }

    /** {@code (a, b)} or {@code ROW(a, b)}, and one row of VALUES. The span includes the parentheses. */
    record Row(Span span, List<Expr> values) implements Expr {
        /** Whether each value is at its position in the list: none {@linkplain #expands expands}. */
        public boolean isSpelledOut() {
            for (Expr value : values) {
                if (value.expands()) {
                    return false;
                }
            }
            return true;
        }

        @Override
        public List<Node> children() {
            return Children.of(values);
        }
    }

    /** {@code ARRAY[a, b]}. */
    record Array(Span span, List<Expr> values) implements Expr {
        @Override
        public List<Node> children() {
            return Children.of(values);
        }
    }

    /** CAST, {@code ::}, and a typed literal such as {@code DATE '2024-01-31'}. */
    record Cast(Span span, Expr value, TypeName type) implements Expr {
        @Override
        public List<Node> children() {
            return Children.of(value);
        }
    }

    /** COLLATE. */
    record Collate(Span span, Expr value, String collation) implements Expr {
        @Override
        public List<Node> children() {
            return Children.of(value);
        }
    }

    /**
     * A call of any function, also of one with keywords among its arguments (EXTRACT, TRIM) or without parentheses
     * (CURRENT_DATE).
     *
     * @param orderBy the ORDER BY among the arguments, or that of WITHIN GROUP
     */
    record Call(
            Span span,
            Name name,
            boolean distinct,
            List<Expr> arguments,
            List<SortKey> orderBy,
            @Nullable Expr filter,
            @Nullable Window over)
            implements Expr {
        /** The function's own name in upper case. */
        public String function() {
            String upper = name.last().name().toUpperCase(Locale.ROOT);
            return name.isMarkedStored() ? "." + upper : upper;
        }

        @Override
        public List<Node> children() {
            return Children.of(arguments, orderBy, filter, over);
        }
    }

    /**
     * Any other operator or construct.
     *
     * @param operator its symbol or its words in upper case, such as {@code +}, {@code NOT}, {@code IS NOT NULL}, {@code
     *     LIKE}, {@code CASE}, {@code EXISTS}, {@code INTERVAL} or {@code :=}; {@code CASE OF} is a CASE with a
     *     value before its first WHEN
     * @param operands in the order of the text; a chain of one operator, such as {@code a - b - c}, is one operation
     */
    record Operation(Span span, String operator, List<Expr> operands) implements Expr {
        @Override
        public List<Node> children() {
            return Children.of(operands);
        }
    }
}
