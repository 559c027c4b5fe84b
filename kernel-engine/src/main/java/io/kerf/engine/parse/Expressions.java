package io.kerf.engine.parse;

import static io.kerf.engine.parse.Reading.each;
import static io.kerf.engine.parse.Reading.first;
import static io.kerf.engine.parse.Reading.last;
import static io.kerf.engine.parse.Reading.span;

import io.kerf.api.sql.Expr;
import io.kerf.api.sql.Identifier;
import io.kerf.api.sql.Name;
import io.kerf.api.sql.SortKey;
import io.kerf.api.sql.Span;
import io.kerf.api.sql.TypeName;
import io.kerf.engine.lex.Lexeme;
import io.kerf.engine.lex.Literals;
import io.kerf.engine.parse.SqlParser.ArrayContext;
import io.kerf.engine.parse.SqlParser.ArrayPrimaryContext;
import io.kerf.engine.parse.SqlParser.CasePrimaryContext;
import io.kerf.engine.parse.SqlParser.ConvertPrimaryContext;
import io.kerf.engine.parse.SqlParser.EscapePrimaryContext;
import io.kerf.engine.parse.SqlParser.ExistsPrimaryContext;
import io.kerf.engine.parse.SqlParser.ExprContext;
import io.kerf.engine.parse.SqlParser.ExprsContext;
import io.kerf.engine.parse.SqlParser.IntervalPrimaryContext;
import io.kerf.engine.parse.SqlParser.MatchPrimaryContext;
import io.kerf.engine.parse.SqlParser.NameContext;
import io.kerf.engine.parse.SqlParser.NamePrimaryContext;
import io.kerf.engine.parse.SqlParser.OrderByContext;
import io.kerf.engine.parse.SqlParser.ParensContext;
import io.kerf.engine.parse.SqlParser.ParensPrimaryContext;
import io.kerf.engine.parse.SqlParser.PrimaryContext;
import io.kerf.engine.parse.SqlParser.SetsPrimaryContext;
import io.kerf.engine.parse.SqlParser.SortKeyContext;
import io.kerf.engine.parse.SqlParser.SubqueryContext;
import io.kerf.engine.parse.SqlParser.TextPrimaryContext;
import io.kerf.engine.parse.SqlParser.TypedPrimaryContext;
import io.kerf.engine.parse.SqlParser.UnitIntervalPrimaryContext;
import io.kerf.engine.parse.SqlParser.WhenContext;
import io.kerf.engine.parse.SqlParser.WhereContext;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import org.antlr.v4.runtime.ParserRuleContext;
import org.jspecify.annotations.Nullable;

/** Builds expressions. */
final class Expressions {
    private static final Map<String, String> ESCAPED_TYPES = Map.of("D", "DATE", "T", "TIME", "TS", "TIMESTAMP");

    private final Reading source;
    private final Queries queries;
    private final Calls calls;

    Expressions(Reading source, Queries queries) {
        this.source = source;
        this.queries = queries;
        this.calls = new Calls(source, this);
    }

    Calls calls() {
        return calls;
    }

    Expr expr(ExprContext context) {
        return context.getChildCount() == 1
                ? primary(context.primary(0))
                : new Operators(source, this, context).whole();
    }

    @Nullable
    Expr optional(@Nullable ExprContext context) {
        return context == null ? null : expr(context);
    }

    @Nullable
    Expr where(@Nullable WhereContext context) {
        return context == null ? null : expr(context.expr());
    }

    List<Expr> exprs(@Nullable ExprsContext context) {
        return context == null ? List.of() : each(context.expr(), this::expr);
    }

    /** What a pair of parentheses lists. */
    List<Expr> values(ParensContext context) {
        if (first(context).is(SqlParser.PlainRow)) {
            return source.tokens.valuesOf(first(context));
        }
        return context.subquery() == null ? exprs(context.exprs()) : List.of(subquery(context.subquery()));
    }

    Expr.Subquery subquery(SubqueryContext context) {
        return new Expr.Subquery(span(context), queries.query(context.query()));
    }

    List<SortKey> orderBy(@Nullable OrderByContext context) {
        return context == null ? List.of() : each(context.sortKey(), this::sortKey);
    }

    private SortKey sortKey(SortKeyContext key) {
        SortKey.Direction direction = key.USING() != null
                ? SortKey.Direction.USING
                : key.DESC() != null ? SortKey.Direction.DESCENDING : SortKey.Direction.ASCENDING;
        SortKey.Nulls nulls = key.NULLS() == null
                ? SortKey.Nulls.DEFAULT
                : key.FIRST() != null ? SortKey.Nulls.FIRST : SortKey.Nulls.LAST;
        return new SortKey(span(key), expr(key.expr()), direction, nulls);
    }

    /** A literal or a parameter. */
    static Expr value(SqlToken token) {
        return token.lexeme.literal == null
                ? new Expr.Parameter(token.span(), token.parametersBefore)
                : new Expr.Literal(token.span(), token.lexeme.literal, token.literalsBefore);
    }

    Expr primary(PrimaryContext context) {
        if (context instanceof NamePrimaryContext named) {
            return named.call() == null ? named(named.name()) : calls.call(named.name(), named.call());
        }
        if (context instanceof ParensPrimaryContext parens) {
            List<Expr> values = values(parens.parens());
            Expr inner = values.size() == 1 ? values.get(0) : new Expr.Row(span(parens.parens()), values);
            return parens.field().isEmpty() ? inner : fields(span(context), inner, parens);
        }
        return first(context).equals(last(context)) ? single(first(context)) : compound(context, span(context));
    }

    /** The field, or all fields, with which {@code text} ends. */
    static Expr fields(Span span, Expr row, ParserRuleContext text) {
        return new Expr.Operation(span, last(text).is(SqlParser.Star) ? ".*" : ".", List.of(row));
    }

    private Expr single(SqlToken token) {
        if (token.is(SqlParser.Star)) {
            return new Expr.Star(token.span(), null);
        }
        if (token.lexeme == Lexeme.WORD) {
            return new Expr.Keyword(
                    token.span(),
                    token.is(SqlParser.NULL) ? Expr.Keyword.Word.NULL : Expr.Keyword.Word.valueOf(token.word));
        }
        return token.lexeme == Lexeme.VARIABLE ? variable(token) : value(token);
    }

    Expr.Variable variable(SqlToken token) {
        String typed = source.textOf(token);
        boolean system = typed.startsWith("@@");
        String name = typed.substring(system ? 2 : 1);
        int quote = name.indexOf(name.charAt(name.length() - 1));
        if ("`'\"".indexOf(name.charAt(quote)) >= 0) {
            name = name.substring(0, quote) + Literals.unquoted(name.substring(quote));
        }
        return new Expr.Variable(token.span(), name, system);
    }

    private Expr named(NameContext name) {
        if (last(name).is(SqlParser.Star)) {
            return new Expr.Star(span(name), source.qualifier(name));
        }
        if (name.getChildCount() == 1 && calls.needsNoParentheses(first(name).word)) {
            return Calls.plain(span(name), source.name(name), List.of());
        }
        if (source.text.syntax().oracle()
                && name.getChildCount() > 1
                && last(name).word.matches("(NEXT|CURR)VAL")) {
            Identifier function =
                    new Identifier(last(name).span(), last(name).is("NEXTVAL") ? "NEXTVAL" : "LASTVAL", false);
            return Calls.plain(span(name), new Name(function.span(), List.of(function)), List.of());
        }
        return source.column(name);
    }

    private Expr compound(PrimaryContext context, Span span) {
        List<SqlToken> tokens = source.tokensOf(context);
        if (context instanceof CasePrimaryContext choice) {
            return new Expr.Operation(span, caseForm(choice), operandsOf(choice));
        }
        if (context instanceof ExistsPrimaryContext exists) {
            return new Expr.Operation(span, first(exists).word, List.of(subquery(exists.subquery())));
        }
        if (context instanceof TypedPrimaryContext) {
            return new Expr.Cast(span, value(last(context)), source.type(tokens.subList(0, tokens.size() - 1)));
        }
        if (context instanceof IntervalPrimaryContext interval) {
            return new Expr.Operation(span, "INTERVAL", List.of(value(tokens.get(interval.Sign() == null ? 1 : 2))));
        }
        if (context instanceof UnitIntervalPrimaryContext interval) {
            return new Expr.Operation(span, "INTERVAL", List.of(expr(interval.expr())));
        }
        if (context instanceof ArrayPrimaryContext array) {
            return array.array() == null
                    ? new Expr.Operation(span, "ARRAY", List.of(subquery(array.subquery())))
                    : array(span, array.array());
        }
        if (context instanceof SetsPrimaryContext sets) {
            return new Expr.Operation(span, "GROUPING SETS", values(sets.parens()));
        }
        if (context instanceof TextPrimaryContext) {
            // The lexer joins adjacent strings, unless a comment parts them.
            return new Expr.Operation(span, "ADJACENT STRINGS", each(tokens, Expressions::value));
        }
        return rare(context, span, tokens);
    }

    private Expr rare(PrimaryContext context, Span span, List<SqlToken> tokens) {
        if (context instanceof ConvertPrimaryContext convert) {
            Expr value = expr(convert.expr());
            return convert.castType() == null
                    ? Calls.plain(span, source.name(tokens.subList(0, 1)), List.of(value))
                    : new Expr.Cast(span, value, source.type(convert.castType()));
        }
        if (context instanceof MatchPrimaryContext match) {
            List<Expr> arguments = new ArrayList<>(exprs(match.exprs()));
            arguments.addAll(each(match.name(), source::column));
            arguments.add(expr(match.expr()));
            return Calls.plain(span, source.name(tokens.subList(0, 1)), List.copyOf(arguments));
        }
        if (context instanceof EscapePrimaryContext escape) {
            SqlToken word = tokens.get(1);
            String type = ESCAPED_TYPES.get(word.word);
            return type == null
                    ? new Expr.Operation(span, "{" + word.word + "}", List.of(expr(escape.expr())))
                    : new Expr.Cast(span, expr(escape.expr()), new TypeName(word.span(), type, false));
        }
        Span words = new Span(span.start(), tokens.get(1).end());
        String function = tokens.get(0).is(SqlParser.NEXT)
                ? "NEXTVAL"
                : tokens.get(0).is(SqlParser.CURRENT) ? "CURRVAL" : "LASTVAL";
        Identifier name = new Identifier(words, source.text.syntax().fold(function), false);
        return Calls.plain(span, new Name(words, List.of(name)), List.of());
    }

    private static String caseForm(CasePrimaryContext choice) {
        for (WhenContext condition : choice.when()) {
            if (!first(condition).is(SqlParser.WHEN)) {
                return "CASE OF LISTS";
            }
        }
        return choice.subject == null ? "CASE" : "CASE OF";
    }

    private List<Expr> operandsOf(CasePrimaryContext choice) {
        List<Expr> operands = new ArrayList<>();
        for (int i = 0; i < choice.getChildCount(); i++) {
            if (choice.getChild(i) instanceof ExprContext operand) {
                operands.add(expr(operand));
            } else if (choice.getChild(i) instanceof WhenContext when) {
                operands.add(when.expr() == null ? new Operators(source, this, when).whole() : expr(when.expr()));
            }
        }
        return List.copyOf(operands);
    }

    private Expr array(Span span, ArrayContext context) {
        List<Expr> values = context.exprs() == null
                ? each(context.array(), inner -> array(span(inner), inner))
                : exprs(context.exprs());
        return new Expr.Array(span, values);
    }
}
