package io.kerf.engine.parse;

import static io.kerf.engine.parse.Reading.first;

import io.kerf.api.sql.Ddl;
import io.kerf.api.sql.Dialect;
import io.kerf.api.sql.Identifier;
import io.kerf.api.sql.Span;
import io.kerf.api.sql.Statement;
import io.kerf.engine.lex.Lexeme;
import io.kerf.engine.lex.ReservedWords;
import io.kerf.engine.parse.SqlParser.ExplainContext;
import io.kerf.engine.parse.SqlParser.StatementContext;
import java.util.List;
import java.util.Set;
import org.jspecify.annotations.Nullable;

/** Builds a whole statement. */
final class Statements {
    /** What may stand between CREATE, ALTER or DROP and the kind of object. */
    private static final Set<String> BEFORE_KIND = ReservedWords.words("""
            OR REPLACE TEMP TEMPORARY GLOBAL LOCAL UNLOGGED MEMORY CACHED UNIQUE FULLTEXT SPATIAL VECTOR HASH NULLS NOT
            ALL DISTINCT FORCE MATERIALIZED RECURSIVE ALGORITHM DEFINER SQL SECURITY INVOKER ONLINE IGNORE CONSTRAINT
            """);

    /** Their bodies hold semicolons. */
    private static final Set<String> WITH_BODY = Set.of("FUNCTION", "PROCEDURE", "TRIGGER", "EVENT", "RULE", "PACKAGE");

    private final Reading source;
    private final Tokens tokens;
    private final Queries queries;

    Statements(Reading source) {
        this.source = source;
        this.tokens = source.tokens;
        this.queries = new Queries(source);
    }

    Statement root() {
        int verb = tokens.get(0).is("PREVIEW") ? 1 : 0;
        Statement other = otherDdl(verb);
        if (other != null) {
            return verb == 0 ? other : new Statement.Preview(tokens.spanFrom(0), other);
        }
        return statement(Grammar.statementOf(source));
    }

    /** DDL of anything but tables, indexes and views has no structure that Kerf needs. */
    private @Nullable Statement otherDdl(int at) {
        SqlToken verb = tokens.get(at);
        if (!verb.is("CREATE") && !verb.is("ALTER") && !verb.is("DROP")) {
            return null;
        }
        int index = at + 1;
        while (index <= tokens.last() && !namesKind(index)) {
            index++;
        }
        SqlToken kind = tokens.get(index);
        if (kind.is("TABLE") || kind.is("TABLES") || kind.is("INDEX")) {
            kind.setType(kind.is("INDEX") ? SqlParser.INDEX : SqlParser.TABLE);
            return null;
        }
        if (kind.is("VIEW") && verb.is("ALTER") && source.dialect == Dialect.MYSQL) {
            // MySQL's is a whole new definition.
            verb.setType(SqlParser.CREATE);
            return null;
        }
        if (index > tokens.last() || (kind.is("VIEW") && !verb.is("ALTER"))) {
            return null;
        }
        boolean body = WITH_BODY.contains(kind.word) && verb.is("CREATE");
        for (int i = at; i <= tokens.last(); i++) {
            if (tokens.get(i).lexeme == Lexeme.UNCLOSED
                    || (!body && tokens.get(i - 1).is(SqlParser.Semicolon))) {
                throw source.unexpected(tokens.get(i));
            }
        }
        List<Identifier> words =
                Words.of(source, tokens.list().subList(at, tokens.list().size()));
        return new Ddl.Other(tokens.spanFrom(at), verb.word, kind.word, words);
    }

    private boolean namesKind(int index) {
        SqlToken token = tokens.get(index);
        return token.lexeme == Lexeme.WORD
                && !BEFORE_KIND.contains(token.word)
                && !tokens.get(index - 1).is("=");
    }

    private Statement statement(StatementContext context) {
        Span span = tokens.spanFrom(first(context).getTokenIndex());
        if (context.body() != null) {
            return queries.body(span, context.body());
        }
        if (context.statement() != null) {
            if (context.statement().statement() != null) {
                throw source.unexpected(context.statement().getStart());
            }
            return new Statement.Preview(span, statement(context.statement()));
        }
        if (context.explain() != null) {
            return explain(span, context.explain());
        }
        if (context.transaction() != null || context.set() != null || context.USE() != null) {
            return new Controls(source, queries.expressions()).control(span, context);
        }
        return new Definitions(source, queries).ddl(span, context);
    }

    private Statement explain(Span span, ExplainContext explain) {
        int body = first(explain.body()).getTokenIndex();
        boolean analyze = false;
        for (int i = first(explain).getTokenIndex(); i < body; i++) {
            SqlToken option = tokens.get(i);
            boolean named = option.isName() && source.identifier(option).name().matches("(?i)ANALY[SZ]E");
            String value = tokens.get(i + 1).word;
            analyze |= named && !value.equals("FALSE") && !value.equals("OFF");
        }
        return new Statement.Explain(span, analyze, queries.body(tokens.spanFrom(body), explain.body()));
    }
}
