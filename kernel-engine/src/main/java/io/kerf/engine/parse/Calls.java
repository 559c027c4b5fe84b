package io.kerf.engine.parse;

import static io.kerf.engine.parse.Reading.last;
import static io.kerf.engine.parse.Reading.span;

import io.kerf.api.sql.Dialect;
import io.kerf.api.sql.Expr;
import io.kerf.api.sql.Identifier;
import io.kerf.api.sql.Name;
import io.kerf.api.sql.SortKey;
import io.kerf.api.sql.Span;
import io.kerf.api.sql.Window;
import io.kerf.engine.lex.ReservedWords;
import io.kerf.engine.parse.SqlParser.ArgumentContext;
import io.kerf.engine.parse.SqlParser.BoundContext;
import io.kerf.engine.parse.SqlParser.CallContext;
import io.kerf.engine.parse.SqlParser.CastTypeContext;
import io.kerf.engine.parse.SqlParser.NameContext;
import io.kerf.engine.parse.SqlParser.OrderByContext;
import io.kerf.engine.parse.SqlParser.WindowContext;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import java.util.Set;
import org.jspecify.annotations.Nullable;

/** Builds calls of functions, and their windows. */
final class Calls {
    private static final String STANDARD_BARE =
            "CURRENT_DATE CURRENT_TIME CURRENT_TIMESTAMP LOCALTIME LOCALTIMESTAMP CURRENT_USER CURRENT_ROLE ";
    private static final Map<Dialect, Set<String>> BARE = Map.of(
            Dialect.MYSQL,
            ReservedWords.words(STANDARD_BARE + "UTC_DATE UTC_TIME UTC_TIMESTAMP"),
            Dialect.POSTGRESQL,
            ReservedWords.words(STANDARD_BARE + "USER SESSION_USER SYSTEM_USER CURRENT_CATALOG CURRENT_SCHEMA"),
            Dialect.H2,
            ReservedWords.words(STANDARD_BARE
                    + "USER SESSION_USER SYSTEM_USER CURRENT_CATALOG CURRENT_SCHEMA CURRENT_PATH ROWNUM SYSDATE"));

    /** Their first argument is a word such as DAY, which is no column. */
    private static final Map<Dialect, Set<String>> WORD_FIRST = Map.of(
            Dialect.MYSQL, ReservedWords.words("EXTRACT TIMESTAMPADD TIMESTAMPDIFF GET_FORMAT NEXTVAL LASTVAL SETVAL"),
            Dialect.POSTGRESQL, ReservedWords.words("EXTRACT TIMESTAMPADD TIMESTAMPDIFF"),
            Dialect.H2, ReservedWords.words("EXTRACT TIMESTAMPADD TIMESTAMPDIFF DATEADD DATEDIFF DATE_TRUNC"));

    private final Reading source;
    private final Expressions expressions;

    Calls(Reading source, Expressions expressions) {
        this.source = source;
        this.expressions = expressions;
    }

    static Expr.Call plain(Span span, Name name, List<Expr> arguments) {
        return new Expr.Call(span, name, false, arguments, List.of(), null, null);
    }

    boolean needsNoParentheses(String word) {
        return BARE.getOrDefault(source.dialect, Set.of()).contains(word);
    }

    private Name marked(Name name) {
        int end = name.span().end();
        return source.text.sql().startsWith(Name.STORED, end)
                ? new Name(new Span(name.span().start(), end + Name.STORED.length()), name.parts())
                : name;
    }

    Expr call(NameContext name, CallContext call) {
        Span span = span(name, call);
        String function = source.wordsOf(name);
        List<Expr> arguments = arguments(function, call);
        List<SortKey> orderBy = new ArrayList<>();
        for (OrderByContext clause : call.orderBy()) {
            orderBy.addAll(expressions.orderBy(clause));
        }
        Window over = null;
        if (call.window() != null) {
            over = window(span(call.window()), null, call.window());
        } else if (call.OVER() != null) {
            Identifier base = source.identifier(call.identifier());
            over = new Window(base.span(), null, base, List.of(), List.of(), List.of());
        }
        Expr filter = expressions.where(call.where());
        if (orderBy.isEmpty() && over == null && filter == null) {
            if (function.equals("ROW")) {
                return new Expr.Row(span, arguments);
            }
            if (function.equals("SET") && source.dialect == Dialect.H2 && arguments.size() == 2) {
                return new Expr.Operation(span, ":=", arguments);
            }
            CastTypeContext type = function.equals("CAST") && arguments.size() == 1 && call.arguments() != null
                    ? call.arguments().argument(0).castType()
                    : null;
            if (type != null) {
                return new Expr.Cast(span, arguments.get(0), source.type(type));
            }
        }
        return new Expr.Call(
                span,
                marked(source.name(name)),
                call.DISTINCT() != null,
                arguments,
                List.copyOf(orderBy),
                filter,
                over);
    }

    private List<Expr> arguments(String function, CallContext call) {
        if (call.subquery() != null) {
            return List.of(expressions.subquery(call.subquery()));
        }
        if (call.arguments() == null) {
            return List.of();
        }
        List<Expr> arguments = new ArrayList<>();
        boolean wordFirst = WORD_FIRST.getOrDefault(source.dialect, Set.of()).contains(function);
        for (ArgumentContext argument : call.arguments().argument()) {
            if (argument.expr() == null) {
                continue;
            }
            Expr value = expressions.expr(argument.expr());
            boolean word = wordFirst
                    || source.tokens.get(last(argument).getTokenIndex() + 1).is(SqlParser.Arrow);
            wordFirst = false;
            if (function.equals("POSITION")
                    && value instanceof Expr.Operation in
                    && in.operator().equals("IN")) {
                arguments.addAll(in.operands());
            } else if (!(word && value instanceof Expr.Column)) {
                arguments.add(value);
            }
        }
        return List.copyOf(arguments);
    }

    Window window(Span span, @Nullable Identifier name, WindowContext context) {
        List<Expr> frame = new ArrayList<>();
        if (context.frame() != null) {
            for (BoundContext bound : context.frame().bound()) {
                if (bound.expr() != null) {
                    frame.add(expressions.expr(bound.expr()));
                }
            }
        }
        return new Window(
                span,
                name,
                context.base == null ? null : source.identifier(context.base),
                expressions.exprs(context.exprs()),
                expressions.orderBy(context.orderBy()),
                List.copyOf(frame));
    }
}
