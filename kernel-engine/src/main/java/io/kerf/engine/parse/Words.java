package io.kerf.engine.parse;

import io.kerf.api.sql.Identifier;
import io.kerf.api.sql.Span;
import io.kerf.engine.lex.Lexeme;
import io.kerf.engine.lex.Literals;
import io.kerf.engine.lex.Syntax;
import java.util.ArrayList;
import java.util.LinkedHashSet;
import java.util.List;
import java.util.Set;
import java.util.regex.Matcher;
import java.util.regex.Pattern;

/** Lists the names that a text might use, where its structure is not known. */
final class Words {
    /** After one of these, a string may hold code. */
    static final Set<String> BEFORE_CODE =
            Set.of("DO", "FUNCTION", "PROCEDURE", "TRIGGER", "ALIAS", "PREPARE", "EXECUTE");

    private static final Pattern WORD = Pattern.compile("[\\w$\\x{80}-\\x{10FFFF}]++");
    private static final Pattern QUOTED = Pattern.compile("\"[^\"]++\"|`[^`]++`");

    private Words() {}

    static List<Identifier> all(Reading source) {
        return of(source, source.tokens.list());
    }

    static List<Identifier> of(Reading source, List<SqlToken> tokens) {
        List<Identifier> words = new ArrayList<>();
        boolean code = false;
        for (SqlToken token : tokens) {
            if (token.isName()) {
                words.add(source.identifier(token));
                code |= BEFORE_CODE.contains(token.word) && !source.text.sharesPlans();
            } else if (token.lexeme == Lexeme.UNCLOSED) {
                addWithin(source.textOf(token), token.span(), source.text.syntax(), words);
            } else if (code && token.is(SqlParser.Text)) {
                Object value = source.text.literalValue(token.literalsBefore);
                String body = value instanceof String string ? string : source.textOf(token);
                addWithin(body, token.span(), source.text.syntax(), words);
            }
        }
        return List.copyOf(words);
    }

    /** A body may be in any language and may quote more code, so no part of it is taken for a comment or a string. */
    private static void addWithin(String body, Span span, Syntax syntax, List<Identifier> words) {
        Set<Identifier> found = new LinkedHashSet<>();
        for (Matcher word = WORD.matcher(body); word.find(); ) {
            found.add(new Identifier(span, syntax.fold(word.group()), false));
            if (word.group().contains("$")) {
                for (String part : word.group().split("\\$", -1)) {
                    found.add(new Identifier(span, syntax.fold(part), false));
                }
            }
        }
        for (Matcher quoted = QUOTED.matcher(body); quoted.find(); ) {
            found.add(new Identifier(span, Literals.unquoted(quoted.group()), true));
        }
        found.removeIf(word -> word.name().isEmpty());
        words.addAll(found);
    }
}
