package io.kerf.engine.parse;

import io.kerf.api.sql.Dialect;
import io.kerf.api.sql.Expr;
import io.kerf.api.sql.Identifier;
import io.kerf.api.sql.Name;
import io.kerf.api.sql.Span;
import io.kerf.api.sql.TypeName;
import io.kerf.engine.lex.Lexed;
import io.kerf.engine.lex.Lexeme;
import io.kerf.engine.lex.Literals;
import java.nio.charset.StandardCharsets;
import java.util.ArrayList;
import java.util.List;
import java.util.Locale;
import java.util.function.Function;
import org.antlr.v4.runtime.ParserRuleContext;
import org.antlr.v4.runtime.Token;
import org.antlr.v4.runtime.tree.TerminalNode;
import org.jspecify.annotations.Nullable;

/** The text and tokens of the statement being built, and what every builder reads from them: spans, names and types. */
final class Reading {
    private static final int POSTGRES_NAME_BYTES = 63;
    private static final int SHOWN_CHARACTERS = 40;

    final Lexed text;
    final Tokens tokens;
    final Dialect dialect;
    private int depth;

    Reading(Lexed text, Tokens tokens) {
        this.text = text;
        this.tokens = tokens;
        this.dialect = text.syntax().dialect();
    }

    static SqlToken first(ParserRuleContext context) {
        return (SqlToken) context.getStart();
    }

    static SqlToken last(ParserRuleContext context) {
        return (SqlToken) context.getStop();
    }

    static SqlToken token(TerminalNode node) {
        return (SqlToken) node.getSymbol();
    }

    static Span span(ParserRuleContext context) {
        return span(context, context);
    }

    static Span span(ParserRuleContext from, ParserRuleContext to) {
        return new Span(first(from).getStartIndex(), last(to).end());
    }

    /** An immutable list of what each item becomes. It takes less stack than a stream. */
    static <C, T> List<T> each(List<C> items, Function<C, T> builder) {
        List<T> built = new ArrayList<>(items.size());
        for (C item : items) {
            built.add(builder.apply(item));
        }
        return List.copyOf(built);
    }

    List<SqlToken> tokensOf(ParserRuleContext context) {
        return tokens.list()
                .subList(first(context).getTokenIndex(), last(context).getTokenIndex() + 1);
    }

    /** The words and symbols of a rule, in upper case. */
    String wordsOf(ParserRuleContext context) {
        return first(context).equals(last(context))
                ? first(context).word
                : String.join(" ", each(tokensOf(context), token -> token.word));
    }

    String textOf(SqlToken token) {
        return text.sql().substring(token.getStartIndex(), token.end());
    }

    /** Goes one level down a recursion that no parenthesis counts. */
    void descend(ParserRuleContext where) {
        if (++depth > Parser.MAX_DEPTH) {
            throw ParseFailure.tooDeep(first(where).getStartIndex());
        }
        if (depth > Parser.SHALLOW) {
            DeepStack.require();
        }
    }

    void ascend() {
        depth--;
    }

    ParseFailure unexpected(Token met) {
        SqlToken token = (SqlToken) met;
        String shown = textOf(token);
        String problem =
                switch (token.lexeme) {
                    case END -> "unexpected end of the statement";
                    case UNCLOSED ->
                        shown.startsWith("/*") ? "a comment that is not closed" : "a quote that is not closed";
                    case NUMBERED_PARAMETER -> "a numbered parameter, " + shown + "; use plain question marks";
                    // A string may be a password.
                    case STRING, OTHER_LITERAL -> "unexpected string";
                    default -> {
                        if (tokens.get(token.getTokenIndex() - 1).is(SqlParser.Semicolon)) {
                            yield "a second statement";
                        }
                        int size = token.is(SqlParser.PlainRow) ? 1 : Math.min(shown.length(), SHOWN_CHARACTERS);
                        yield "unexpected \"" + shown.substring(0, size) + "\"";
                    }
                };
        return ParseFailure.at(token.getStartIndex(), problem);
    }

    Identifier identifier(ParserRuleContext context) {
        return identifier(first(context));
    }

    Identifier identifier(SqlToken token) {
        String typed = textOf(token);
        if (token.lexeme == Lexeme.WORD) {
            return new Identifier(token.span(), truncated(text.syntax().fold(typed)), false);
        }
        if (token.lexeme == Lexeme.QUOTED_NAME) {
            String name = Literals.unquoted(typed);
            // H2 folds a name in backticks.
            boolean folds = dialect == Dialect.H2 && typed.startsWith("`");
            return new Identifier(token.span(), truncated(folds ? text.syntax().fold(name) : name), true);
        }
        if (token.lexeme == Lexeme.STRING && text.literalValue(token.literalsBefore) instanceof String name) {
            return new Identifier(token.span(), name, true);
        }
        throw unexpected(token);
    }

    private String truncated(String name) {
        if (dialect != Dialect.POSTGRESQL || name.length() <= POSTGRES_NAME_BYTES / 3) {
            return name;
        }
        byte[] bytes = name.getBytes(StandardCharsets.UTF_8);
        if (bytes.length <= POSTGRES_NAME_BYTES) {
            return name;
        }
        int end = POSTGRES_NAME_BYTES;
        while ((bytes[end] & 0xC0) == 0x80) {
            end--;
        }
        return new String(bytes, 0, end, StandardCharsets.UTF_8);
    }

    List<Identifier> identifiers(SqlParser.@Nullable IdentifiersContext list) {
        return list == null ? List.of() : each(list.identifier(), this::identifier);
    }

    Name name(SqlParser.NameContext context) {
        return name(tokensOf(context));
    }

    /** The name that some words and the dots between them spell. */
    Name name(List<SqlToken> dotted) {
        List<Identifier> parts = new ArrayList<>(2);
        for (int i = dotted.get(0).is(SqlParser.LeadingDot) ? 1 : 0; i < dotted.size(); i += 2) {
            parts.add(identifier(dotted.get(i)));
        }
        Span span = new Span(
                dotted.get(0).getStartIndex(), dotted.get(dotted.size() - 1).end());
        return new Name(span, List.copyOf(parts));
    }

    /** All of a name but its last part, if there is more. */
    @Nullable
    Name qualifier(SqlParser.NameContext context) {
        List<SqlToken> dotted = tokensOf(context);
        return dotted.size() <= 2 ? null : name(dotted.subList(0, dotted.size() - 2));
    }

    Expr.Column column(SqlParser.NameContext context) {
        return new Expr.Column(span(context), qualifier(context), identifier(last(context)));
    }

    /** Reads a type name, or the type of a cast with all its words. */
    TypeName type(ParserRuleContext context) {
        return type(tokensOf(context));
    }

    TypeName type(List<SqlToken> written) {
        StringBuilder name = new StringBuilder();
        boolean sized = false;
        boolean array = false;
        int skipTo = -1;
        for (SqlToken token : written) {
            if (token.getTokenIndex() <= skipTo) {
                continue;
            }
            if (token.close >= 0) {
                sized = true;
                skipTo = token.close;
            } else if (token.is(SqlParser.OpenBracket) || token.is(SqlParser.ARRAY)) {
                array = true;
            } else if (token.isName()) {
                boolean qualified = tokens.get(token.getTokenIndex() - 1).is(".");
                name.append(name.isEmpty() ? "" : qualified ? "." : " ");
                name.append(identifier(token).name().toUpperCase(Locale.ROOT));
            }
        }
        Span span = new Span(
                written.get(0).getStartIndex(), written.get(written.size() - 1).end());
        return new TypeName(span, name + (array ? "[]" : ""), sized);
    }
}
