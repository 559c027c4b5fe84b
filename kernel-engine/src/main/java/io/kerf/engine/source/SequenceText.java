package io.kerf.engine.source;

import io.kerf.api.sql.Dialect;
import io.kerf.engine.source.SequenceCatalog.Entry;
import io.kerf.engine.source.SequenceCatalog.Kind;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.HashSet;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.regex.MatchResult;
import java.util.regex.Pattern;

/** Finds where a text of code asks for the last values of a source's sequences, without parsing it. */
public final class SequenceText {
    /** The groups are: a function and its argument; the same for two other spellings; a table and its columns. */
    private static final Pattern USE = Pattern.compile("(?i)\\b(next|curr|last)val[`\"]?+\\s*+\\(([^);]*+)"
            + "|\\b(next|current|previous)\\s++value\\s++for\\s++([\\w$.`\"]++)"
            + "|\\b(\\w++)[`\"]?+\\.(next|curr)val\\b(?!\\s*+\\()"
            + "|\\binsert\\s++into\\s++([^\\s(]++)\\s*+\\(([^)]*+)\\)\\s*+values\\b");

    private static final Pattern BRANCH = Pattern.compile("(?i)\\b(?:if|case|loop|while|repeat|handler)\\b");
    private static final Pattern BRANCH_END = Pattern.compile("(?i)\\b(?:end|else|else?if|when|exception)\\b");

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
    private final Map<String, Set<String>> sequences = new HashMap<>();
    private final Map<String, List<Entry>> defaults = new HashMap<>();

    SequenceText(Dialect dialect, List<Entry> entries) {
        this.dialect = dialect;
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
                        runsWhole && own.stream().anyMatch(draw -> runsBefore(code, draw, ask.place)),
                        !own.isEmpty() && own.get(0).start() > ask.place.start()));
            }
        }
        return found;
    }

    /** The draw is in no branch, or in the same one. An INSERT's own values come before its defaults. */
    private static boolean runsBefore(String code, MatchResult draw, MatchResult ask) {
        if (draw.end() > ask.start()) {
            return false;
        }
        String between = code.substring(draw.end(), ask.start());
        return (draw.group(7) == null || between.contains(";"))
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
