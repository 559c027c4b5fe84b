package io.kerf.engine.source;

import io.kerf.api.sql.Dialect;
import io.kerf.engine.lex.Lexeme;
import io.kerf.engine.lex.Lexer;
import io.kerf.engine.lex.Syntax;
import io.kerf.engine.source.CodeCatalog.Entry;
import io.kerf.engine.source.CodeCatalog.Kind;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.HashSet;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.regex.MatchResult;
import java.util.regex.Matcher;
import java.util.regex.Pattern;

/** Finds where a text of code asks for the last values of a source's sequences, without parsing it. */
public final class SequenceText {
    /** The groups are: a function and its argument; the same for two other spellings; a table and its columns. */
    private static final Pattern USE = Pattern.compile("(?i)\\b(next|curr|last)val[`\"]?+\\s*+\\(([^);]*+)"
            + "|\\b(next|current|previous)\\s++value\\s++for\\s++([\\w$.`\"]++)"
            + "|\\b(\\w++)[`\"]?+\\.(next|curr)val\\b(?!\\s*+\\()"
            + "|\\binsert\\s++into\\s++([^\\s(]++)\\s*+\\(([^)]*+)\\)\\s*+values\\b");

    private static final Pattern BRANCH = Pattern.compile("(?i)\\b(?:if|case|loop|while|repeat|leave|exit)\\b");
    private static final Pattern BRANCH_END = Pattern.compile("(?i)\\b(?:end|else|else?if|when|exception)\\b");

    /** What stands before or around a draw in a statement that may not come to it. */
    private static final Pattern CONDITION = Pattern.compile(
            "(?i)\\b(?:if|ifnull|nullif|nvl2?|case|when|coalesce|elt|and|or|in|between"
                    + "|from|where|having|limit|update|conflict|cursor|handler|exists|while|until|elsif|elseif|ignore)\\b|&&");

    /** After the last of these, a statement begins. */
    private static final Pattern BEFORE_STATEMENT = Pattern.compile("(?is).*(?:;|\\b(?:begin|loop|repeat)\\b)");

    private static final Pattern CASE = Pattern.compile("(?i)\\bcase\\b");
    private static final Pattern HANDLER = Pattern.compile("(?i)\\b(?:exception\\s++when|handler\\s++for)\\b");

    /**
     * One question of the code.
     *
     * @param question {@link Draws#ANY} if the sequence's name is computed
     * @param drawsFirst whether the same text has drawn from it by then
     * @param early whether it may come before what the statement draws itself
     */
    public record Ask(String question, boolean drawsFirst, boolean early) {}

    private record Mention(MatchResult place, Set<String> questions) {}

    private final Dialect dialect;
    private final Syntax syntax;
    private final Map<String, Set<String>> sequences = new HashMap<>();
    private final Map<String, List<Entry>> defaults = new HashMap<>();

    SequenceText(Syntax syntax, List<Entry> entries) {
        this.dialect = syntax.dialect();
        this.syntax = syntax;
        for (Entry entry : entries) {
            String name = StoredCode.key(entry.name());
            if (entry.kind() == Kind.SEQUENCE) {
                sequences.computeIfAbsent(name, first -> new HashSet<>()).add(entry.text());
            } else if (entry.kind() == Kind.DEFAULT) {
                defaults.computeIfAbsent(name, first -> new ArrayList<>()).add(entry);
            }
        }
    }

    /** @param runsWhole false for defaults, any of which may be left out */
    Set<Ask> asks(String code, boolean runsWhole) {
        List<Mention> draws = new ArrayList<>();
        List<Mention> asks = new ArrayList<>();
        for (MatchResult use : USE.matcher(code).results().toList()) {
            if (use.group(7) != null) {
                draws.add(new Mention(use, ofDefaults(use.group(7), Words.of(use.group(8)))));
                continue;
            }
            int form = use.group(1) != null ? 1 : use.group(3) != null ? 3 : 5;
            String verb = use.group(form == 5 ? 6 : form);
            Set<String> named = named(use.group(form == 5 ? 5 : form + 1));
            if (verb.equalsIgnoreCase("next")) {
                draws.add(new Mention(use, named));
            } else if (verb.equalsIgnoreCase("last") && dialect == Dialect.POSTGRESQL) {
                asks.add(new Mention(use, Set.of(Draws.LAST)));
            } else {
                // Only PostgreSQL and H2 can compute a name.
                boolean computed = named.isEmpty() && form == 1 && dialect != Dialect.MYSQL;
                asks.add(new Mention(use, computed ? Set.of(Draws.ANY) : named));
            }
        }
        Set<Ask> found = new HashSet<>();
        if (code.contains(StoredCode.UNREADABLE)) {
            sequences.values().forEach(named -> named.forEach(question -> found.add(new Ask(question, false, true))));
            found.addAll(dialect == Dialect.POSTGRESQL ? Set.of(new Ask(Draws.LAST, false, true)) : Set.of());
        }
        String bare = asks.isEmpty() ? code : bare(code);
        for (Mention ask : asks) {
            for (String question : ask.questions) {
                List<MatchResult> own = draws.stream()
                        .filter(draw -> question.equals(Draws.LAST)
                                ? !draw.questions.isEmpty()
                                : draw.questions.contains(question))
                        .map(Mention::place)
                        .toList();
                found.add(new Ask(
                        question,
                        runsWhole && own.stream().anyMatch(draw -> runsBefore(bare, draw, ask.place)),
                        !own.isEmpty() && own.get(0).start() > ask.place.start()));
            }
        }
        return found;
    }

    /** With spaces in the place of its comments and texts. */
    private String bare(String code) {
        StringBuilder bare = new StringBuilder(" ".repeat(code.length()));
        Lexer lexer = new Lexer(code, syntax, false);
        for (Lexeme lexeme = lexer.next(); lexeme != Lexeme.END; lexeme = lexer.next()) {
            if (lexeme != Lexeme.STRING && lexeme != Lexeme.OTHER_LITERAL && lexeme != Lexeme.UNCLOSED) {
                bare.replace(lexer.start(), lexer.position(), lexer.text());
            }
        }
        return bare.toString();
    }

    /**
     * The draw is in no branch or in the same one, its statement has no condition, and no handler goes on after it has
     * failed. An INSERT's own values come before its defaults.
     */
    private static boolean runsBefore(String code, MatchResult draw, MatchResult ask) {
        if (draw.end() > ask.start() || code.charAt(draw.start()) == ' ') {
            return false;
        }
        Matcher before = BEFORE_STATEMENT.matcher(code).region(0, draw.start());
        int start = before.lookingAt() ? before.end() : 0;
        int end = (code + ";").indexOf(';', draw.end());
        // The condition of a branch that holds both is no part of the statement.
        String statement = code.substring(start, draw.start());
        if (end < ask.start() && !CASE.matcher(statement).find()) {
            statement = statement.replaceFirst("(?is).*\\b(?:then|else)\\b", "");
        }
        String between = code.substring(draw.end(), ask.start());
        return (draw.group(7) == null || between.contains(";"))
                && !CONDITION
                        .matcher(statement + code.substring(draw.start(), end))
                        .find()
                && !HANDLER.matcher(code).region(0, ask.start()).find()
                && !(BRANCH.matcher(code).region(0, draw.start()).find()
                        && BRANCH_END.matcher(between).find());
    }

    private Set<String> named(String argument) {
        Set<String> words = Words.of(argument);
        Set<String> questions = new HashSet<>();
        for (String word : words) {
            questions.addAll(
                    words.contains("pg_get_serial_sequence")
                            ? ofDefaults(word, Set.of())
                            : sequences.getOrDefault(word, Set.of()));
        }
        return questions;
    }

    /** What a table's defaults draw from, where these columns are given. */
    private Set<String> ofDefaults(String table, Set<String> given) {
        Set<String> questions = new HashSet<>();
        for (Entry column :
                defaults.getOrDefault(StoredCode.key(table.substring(table.lastIndexOf('.') + 1)), List.of())) {
            if (!Words.name(given, column.detail())
                    && StoredCode.DRAWS.matcher(column.text()).lookingAt()) {
                Words.of(column.text()).forEach(word -> questions.addAll(sequences.getOrDefault(word, Set.of())));
            }
        }
        return questions;
    }
}
