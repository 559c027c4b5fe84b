package io.kerf.engine.parse;

import static org.assertj.core.api.Assertions.assertThat;

import io.kerf.api.sql.Dialect;
import io.kerf.api.sql.Expr;
import io.kerf.api.sql.Node;
import io.kerf.api.sql.Span;
import io.kerf.api.sql.Statement;
import io.kerf.engine.lex.Lexed;
import io.kerf.engine.lex.Syntax;
import java.util.ArrayList;
import java.util.List;
import java.util.Locale;
import java.util.Random;
import java.util.regex.MatchResult;
import java.util.regex.Pattern;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.EnumSource;

class CorpusTest {
    private static final Pattern MARKED = Pattern.compile("\\b[tc]_\\w+");
    private static final List<String> NOISE = List.of(
            "'", "\"", "`", "/*", "*/", "/*!", "--", "$$", "\\", "?", "@", "{", "[", ";", "\0", "😀", "\uD800", "0x");

    @ParameterizedTest
    @EnumSource(Dialect.class)
    void everyStatementParsesAndHidesNoName(Dialect dialect) throws Exception {
        List<String> corpus = Corpus.of(dialect);
        assertThat(corpus).hasSizeGreaterThan(80);
        for (String sql : corpus) {
            Lexed text = Trees.lex(Syntax.of(dialect), sql);
            Statement statement = Parser.parse(text);
            assertThat(statement).as(sql).isNotInstanceOf(Statement.Unparsed.class);
            assertThat(names(Trees.dump(dialect, sql))).as(sql).containsAll(names(sql));
            assertThat(statement.descendants())
                    .filteredOn(Expr.Parameter.class::isInstance)
                    .as(sql)
                    .hasSize(text.parameterCount());
            assertSound(text, statement);
        }
    }

    private static List<String> names(String text) {
        return MARKED.matcher(text.toLowerCase(Locale.ROOT))
                .results()
                .map(MatchResult::group)
                .toList();
    }

    @ParameterizedTest
    @EnumSource(Dialect.class)
    void anyTextGivesASoundTreeOrAPlacedProblem(Dialect dialect) throws Exception {
        List<List<String>> corpus = new ArrayList<>();
        for (String sql : Corpus.of(dialect)) {
            corpus.add(Pattern.compile("\\w+\\s*|\\W")
                    .matcher(sql)
                    .results()
                    .map(MatchResult::group)
                    .toList());
        }
        Random random = new Random(dialect.name().hashCode());
        int parsed = 0;
        int rounds = Integer.getInteger("kerf.fuzz", 3000);
        for (int round = 0; round < rounds; round++) {
            Lexed text = Lexed.of(mutant(corpus, random), Syntax.of(dialect), random.nextInt(8) > 0);
            try {
                Statement statement = Parser.parse(text);
                assertSound(text, statement);
                if (statement instanceof Statement.Unparsed unparsed) {
                    assertThat(unparsed.problem()).containsPattern("^line \\d+, column \\d+: .");
                } else {
                    parsed++;
                }
            } catch (RuntimeException e) {
                throw new AssertionError(text.sql(), e);
            }
        }
        assertThat(parsed).isBetween(rounds / 20, rounds - rounds / 20);
        assertThat(Grammar.states()).isLessThanOrEqualTo(Grammar.MAX_STATES);
    }

    private static String mutant(List<List<String>> corpus, Random random) {
        List<String> parts = new ArrayList<>(pick(corpus, random));
        for (int edits = 1 + random.nextInt(2); edits > 0 && !parts.isEmpty(); edits--) {
            int at = random.nextInt(parts.size());
            switch (random.nextInt(6)) {
                case 0 -> parts.remove(at);
                case 1 ->
                    parts.subList(at, Math.min(parts.size(), at + random.nextInt(12)))
                            .clear();
                case 2 -> parts.add(at, pick(NOISE, random));
                case 3 -> parts.add(at, pick(parts, random));
                case 4 -> parts.add(at, pick(pick(corpus, random), random) + " ");
                default -> parts.set(at, pick(pick(corpus, random), random) + " ");
            }
        }
        return String.join("", parts);
    }

    private static <T> T pick(List<T> items, Random random) {
        return items.get(random.nextInt(items.size()));
    }

    /** Each node lies within its parent, and the tree and the cache key agree on every literal and parameter. */
    private static void assertSound(Lexed text, Statement statement) {
        assertThat(statement.span().end())
                .as(text.sql())
                .isLessThanOrEqualTo(text.sql().length());
        for (int slot = 0; slot < text.literalCount(); slot++) {
            assertThat(text.literalValue(slot)).isNotNull();
        }
        for (Node node : statement.descendants()) {
            boolean sound =
                    node.children().stream().allMatch(child -> node.span().contains(child.span()));
            if (node instanceof Expr.Literal literal) {
                int slot = literal.slot();
                sound &= literal.span().equals(new Span(text.literalStart(slot), text.literalEnd(slot)));
            } else if (node instanceof Expr.Parameter parameter) {
                sound &= parameter.span().start() == text.parameterOffset(parameter.index());
            }
            assertThat(sound).as("%s in %s", node, text.sql()).isTrue();
        }
    }
}
