package io.kerf.engine.parse;

import io.kerf.api.sql.Dialect;
import io.kerf.engine.lex.Syntax;
import java.util.List;
import org.jspecify.annotations.Nullable;

/** How tightly operators bind, from loosest to tightest, with each dialect's own order. */
enum Precedence {
    OR,
    XOR,
    AND,
    NOT,
    /** PostgreSQL's IS. Elsewhere it is a comparison. */
    IS,
    COMPARISON,
    /** IN, BETWEEN and LIKE. In H2 they are comparisons. */
    PREDICATE,
    /** MySQL's {@code |}, and the operators that the other two have no special rule for. */
    OTHER,
    BIT_AND,
    SHIFT,
    SUM,
    PRODUCT,
    POWER,
    /** MySQL's {@code ||} when it joins strings, and AT TIME ZONE. */
    CONCAT,
    COLLATE,
    SIGN,
    /** Casts, subscripts, and the left side of {@code :=}. */
    POSTFIX;

    private static final List<Precedence> LEVELS = List.of(values());

    /** The level for the right operand of an operator that groups from the left. */
    Precedence tighter() {
        return LEVELS.get(Math.min(LEVELS.indexOf(this) + 1, LEVELS.size() - 1));
    }

    /** Of an operator that follows an operand; null if the dialect has none such. */
    static @Nullable Precedence following(String operator, Dialect dialect) {
        if (operator.startsWith("IS ")) {
            return dialect == Dialect.POSTGRESQL ? IS : COMPARISON;
        }
        return switch (operator.startsWith("NOT ") ? operator.substring("NOT ".length()) : operator) {
            case "OR" -> OR;
            case "XOR" -> XOR;
            case "AND" -> AND;
            case "=", "<>", "!=", "<", "<=", ">", ">=" -> COMPARISON;
            case "IN", "BETWEEN", "BETWEEN SYMMETRIC", "LIKE", "ILIKE", "REGEXP", "SIMILAR TO", "SOUNDS LIKE" ->
                dialect == Dialect.H2 ? COMPARISON : PREDICATE;
            case "MEMBER OF", "OVERLAPS" -> PREDICATE;
            case "+", "-" -> SUM;
            case "*", "/", "%", "DIV", "MOD" -> PRODUCT;
            case "AT TIME ZONE", "AT LOCAL" -> CONCAT;
            case "COLLATE" -> dialect == Dialect.POSTGRESQL ? COLLATE : POSTFIX;
            case "::", "[]", ":=", "FORMAT JSON", "AS INTERVAL" -> POSTFIX;
            case "ESCAPE" -> null;
            default -> ofSymbol(operator, dialect);
        };
    }

    private static @Nullable Precedence ofSymbol(String symbol, Dialect dialect) {
        return switch (dialect) {
            case POSTGRESQL -> symbol.equals("^") ? POWER : symbol.equals("\\") ? null : OTHER;
            case H2 ->
                switch (symbol) {
                    case "&&" -> COMPARISON;
                    case "||", "~", "~*", "!~", "!~*", "UESCAPE", "EXCEPT" -> OTHER;
                    default -> null;
                };
            case MYSQL ->
                switch (symbol) {
                    case "<=>" -> COMPARISON;
                    case "|" -> OTHER;
                    case "&" -> BIT_AND;
                    case "<<", ">>" -> SHIFT;
                    case "^" -> POWER;
                    case "||" -> CONCAT;
                    case "->", "->>" -> POSTFIX;
                    default -> null;
                };
        };
    }

    /** The loosest operator that the operand of a prefix takes in; null if the dialect has no such prefix. */
    static @Nullable Precedence ofPrefix(String operator, Syntax syntax) {
        if (operator.equals("NOT")) {
            return syntax.highNotPrecedence() ? SIGN : NOT;
        }
        if (operator.equals("+") || operator.equals("-")) {
            return SIGN;
        }
        return switch (syntax.dialect()) {
            case POSTGRESQL -> following(operator, Dialect.POSTGRESQL) == OTHER ? OTHER.tighter() : null;
            case MYSQL -> operator.equals("!") || operator.equals("~") || operator.equals("BINARY") ? SIGN : null;
            case H2 -> null;
        };
    }
}
