package io.kerf.engine.parse;

import io.kerf.api.sql.Comparison;
import io.kerf.api.sql.Dialect;
import io.kerf.api.sql.Expr;
import io.kerf.api.sql.Span;
import io.kerf.engine.parse.SqlParser.NamePrimaryContext;
import io.kerf.engine.parse.SqlParser.ParensPrimaryContext;
import io.kerf.engine.parse.SqlParser.PostfixContext;
import io.kerf.engine.parse.SqlParser.PrimaryContext;
import io.kerf.engine.parse.SqlParser.SubqueryContext;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import java.util.Set;
import org.antlr.v4.runtime.ParserRuleContext;
import org.jspecify.annotations.Nullable;

/** Nests the flat sequence of one expression's operands and operators, by precedence climbing. */
final class Operators {
    private static final Map<String, Comparison> COMPARISONS = Map.of(
            "=", Comparison.EQUAL,
            "<>", Comparison.NOT_EQUAL,
            "!=", Comparison.NOT_EQUAL,
            "<", Comparison.LESS,
            "<=", Comparison.LESS_OR_EQUAL,
            ">", Comparison.GREATER,
            ">=", Comparison.GREATER_OR_EQUAL,
            "IS NOT DISTINCT FROM", Comparison.NULL_SAFE_EQUAL);
    private static final Set<String> QUANTIFIERS = Set.of("ANY", "SOME", "ALL");

    private final Reading source;
    private final Expressions expressions;
    private final List<ParserRuleContext> parts;
    private int next;

    Operators(Reading source, Expressions expressions, ParserRuleContext context) {
        this.source = source;
        this.expressions = expressions;
        this.parts = new ArrayList<>(context.getRuleContexts(ParserRuleContext.class));
        if (Reading.first(context).is(SqlParser.Tested)) {
            ParserRuleContext subject = new ParserRuleContext();
            subject.start = context.getStart();
            subject.stop = context.getStart();
            parts.add(0, subject);
        }
    }

    Expr whole() {
        return climb(Precedence.OR);
    }

    private Expr climb(Precedence loosest) {
        source.descend(parts.get(next));
        int from = next;
        Expr left = operand();
        boolean afterPredicate = false;
        while (next < parts.size()) {
            ParserRuleContext part = parts.get(next);
            String operator = upcoming();
            Precedence level = Precedence.following(operator, source.dialect);
            if (level == null && operator.equals("ESCAPE") && loosest != Precedence.OR) {
                break;
            }
            if (level == null) {
                throw source.unexpected(part.getStart());
            }
            if (level.compareTo(loosest) < 0) {
                break;
            }
            boolean unsure = afterPredicate && level.compareTo(Precedence.PREDICATE) >= 0;
            afterPredicate = source.dialect == Dialect.MYSQL && level.compareTo(Precedence.PREDICATE) <= 0;
            next++;
            left = part instanceof PostfixContext postfix
                    ? postfix(from, left, operator, postfix)
                    : infix(from, left, operator, level);
            if (unsure) {
                // MySQL and MariaDB each group these in a way of their own, so nothing may be concluded from the parts.
                left = new Expr.Operation(since(from), "CHAIN", List.of(left));
            }
        }
        source.ascend();
        return left;
    }

    private Expr operand() {
        int from = next;
        ParserRuleContext part = parts.get(next++);
        if (part instanceof PrimaryContext primary) {
            return expressions.primary(primary);
        }
        if (Reading.first(part).is(SqlParser.Tested)) {
            return new Expr.Operation(Reading.span(part), "WHEN", List.of());
        }
        String operator = symbol(part);
        Precedence level = Precedence.ofPrefix(operator, source.text.syntax());
        if (level == null) {
            throw source.unexpected(part.getStart());
        }
        Expr value = climb(level);
        // MySQL drops a plus as it does parentheses, so that the column still gives its name.
        if (operator.equals("+") && value instanceof Expr.Column && source.dialect == Dialect.MYSQL) {
            return value;
        }
        boolean not = operator.equals("!") && source.dialect == Dialect.MYSQL;
        return new Expr.Operation(since(from), not ? "NOT" : operator, List.of(value));
    }

    private String symbol(ParserRuleContext part) {
        String words = source.wordsOf(part);
        return words.startsWith("OPERATOR ") ? words.replace(" ", "") : words;
    }

    /** The next operator under its one name, or nothing at the end. */
    private String upcoming() {
        if (next == parts.size()) {
            return "";
        }
        ParserRuleContext part = parts.get(next);
        boolean mysql = source.dialect == Dialect.MYSQL;
        String first = Reading.first(part).word;
        if (Reading.first(part).is(SqlParser.Suffix) && !first.equals("AT")) {
            return first.equals("FORMAT") ? "FORMAT JSON" : "AS INTERVAL";
        }
        return switch (first) {
            case "&&" -> mysql ? "AND" : first;
            case "||" -> source.text.syntax().pipesAsConcat() ? first : "OR";
            case "ISNULL" -> "IS NULL";
            case "NOTNULL" -> "IS NOT NULL";
            case "COLLATE", "::" -> first;
            case "[" -> "[]";
            case "{" -> "ESCAPE";
            default -> symbol(part).replace("RLIKE", "REGEXP").replace(" ASYMMETRIC", "");
        };
    }

    /** With the parentheses of the first and the last operand. */
    private Span since(int from) {
        return Reading.span(parts.get(from), parts.get(next - 1));
    }

    private Expr postfix(int from, Expr value, String operator, PostfixContext context) {
        if (context.typeName() != null) {
            return new Expr.Cast(since(from), value, source.type(context.typeName()));
        }
        if (operator.equals("COLLATE")) {
            return new Expr.Collate(
                    since(from), value, source.identifier(Reading.last(context)).name());
        }
        List<Expr> operands = new ArrayList<>(List.of(value));
        if (context.subscript() != null) {
            operands.addAll(Reading.each(context.subscript().expr(), expressions::expr));
            if (!context.field().isEmpty()) {
                Span element = Reading.span(parts.get(from), context.subscript());
                return Expressions.fields(
                        since(from), new Expr.Operation(element, operator, List.copyOf(operands)), context);
            }
        }
        return new Expr.Operation(since(from), operator, List.copyOf(operands));
    }

    private static boolean isNull(Expr value) {
        return value instanceof Expr.Keyword keyword && keyword.word() == Expr.Keyword.Word.NULL;
    }

    private Expr infix(int from, Expr left, String operator, Precedence level) {
        boolean negated = operator.startsWith("NOT ");
        if (operator.equals("IN") || operator.equals("NOT IN")) {
            return in(from, left, operator, level);
        }
        if (operator.contains("BETWEEN")) {
            return between(from, left, operator, level, negated);
        }
        if (operator.equals(":=")) {
            Expr value = climb(Precedence.OR);
            return new Expr.Operation(since(from), operator, List.of(left, value));
        }
        boolean nullSafe = operator.equals("<=>") && source.dialect == Dialect.MYSQL;
        Comparison comparison = nullSafe ? Comparison.NULL_SAFE_EQUAL : COMPARISONS.get(operator);
        if (level.compareTo(Precedence.COMPARISON) >= 0 && atQuantifier()) {
            return quantified(from, left, operator, comparison);
        }
        // H2 takes all that follows for the zone.
        boolean greedy = source.dialect == Dialect.H2 && operator.equals("AT TIME ZONE");
        Expr right = greedy ? climb(Precedence.OTHER) : rightOperand(level);
        // Under transform_null_equals it means IS NULL.
        boolean mayTestNull =
                source.dialect == Dialect.POSTGRESQL && operator.equals("=") && (isNull(left) || isNull(right));
        if (comparison != null && !mayTestNull) {
            return new Expr.Compare(since(from), comparison, left, right);
        }
        List<Expr> operands = new ArrayList<>(List.of(left, right));
        if (level.compareTo(Precedence.IS) >= 0 && level.compareTo(Precedence.PREDICATE) <= 0) {
            if (upcoming().equals("ESCAPE")) {
                ParserRuleContext escape = parts.get(next++);
                operands.add(
                        escape instanceof PostfixContext braced
                                ? expressions.expr(braced.expr())
                                : rightOperand(level));
            }
        } else {
            while (upcoming().equals(operator)) {
                next++;
                operands.add(rightOperand(level));
            }
        }
        return switch (operator) {
            case "AND" -> new Expr.And(since(from), List.copyOf(operands));
            case "OR" -> new Expr.Or(since(from), List.copyOf(operands));
            default -> new Expr.Operation(since(from), operator, List.copyOf(operands));
        };
    }

    private Expr rightOperand(Precedence level) {
        return level == Precedence.POSTFIX ? operand() : climb(level.tighter());
    }

    private Expr in(int from, Expr value, String operator, Precedence level) {
        boolean negated = !operator.equals("IN");
        // POSITION('a' IN (b) || c) has no list, and its parentheses belong to the operand.
        if (!(parts.get(next) instanceof ParensPrimaryContext list)
                || !list.field().isEmpty()
                || inPosition()) {
            Expr right = rightOperand(level);
            return new Expr.Operation(since(from), operator, List.of(value, right));
        }
        next++;
        SubqueryContext subquery = list.parens().subquery();
        return subquery == null
                ? new Expr.In(since(from), value, expressions.values(list.parens()), negated)
                : new Expr.InQuery(
                        since(from), value, expressions.subquery(subquery).query(), negated);
    }

    private boolean inPosition() {
        int first = parts.get(0).getStart().getTokenIndex();
        return source.tokens.get(first - 1).is("(")
                && source.tokens.get(first - 2).is("POSITION");
    }

    private Expr between(int from, Expr value, String operator, Precedence level, boolean negated) {
        Expr low = climb(Precedence.NOT);
        if (!upcoming().equals("AND")) {
            throw source.unexpected(
                    source.tokens.get(parts.get(next - 1).getStop().getTokenIndex() + 1));
        }
        next++;
        Expr high = climb(level.tighter());
        return operator.endsWith("SYMMETRIC")
                ? new Expr.Operation(since(from), operator, List.of(value, low, high))
                : new Expr.Between(since(from), value, low, high, negated);
    }

    private boolean atQuantifier() {
        return parts.get(next) instanceof NamePrimaryContext call
                && call.call() != null
                && QUANTIFIERS.contains(source.wordsOf(call.name()));
    }

    private Expr quantified(int from, Expr value, String operator, @Nullable Comparison comparison) {
        NamePrimaryContext quantifier = (NamePrimaryContext) parts.get(next++);
        Expr.Call call = (Expr.Call) expressions.primary(quantifier);
        if (call.arguments().size() != 1 || call.children().size() != 1) {
            throw source.unexpected(quantifier.getStart());
        }
        boolean all = call.function().equals("ALL");
        Expr candidates = call.arguments().get(0);
        return comparison == null
                ? new Expr.Operation(since(from), operator + (all ? " ALL" : " ANY"), List.of(value, candidates))
                : new Expr.Quantified(since(from), comparison, value, all, candidates);
    }
}
