package io.kerf.it.limits;

import static org.assertj.core.api.Assertions.assertThat;

import io.kerf.api.error.ErrorCode;
import io.kerf.it.support.Backend;
import io.kerf.it.support.Resources;
import io.kerf.it.support.Shop;
import java.sql.Connection;
import java.sql.SQLException;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import java.util.Random;
import java.util.TreeMap;
import java.util.regex.MatchResult;
import java.util.regex.Pattern;
import java.util.stream.IntStream;
import java.util.stream.Stream;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.EnumSource;

/** Mangles the differential cases, and plans them. {@code -Dkerf.fuzz} sets the rounds, and {@code -Dkerf.seed} the seed. */
class FuzzTest {
    private static final Pattern TOKEN = Pattern.compile("'[^']*'|\\w+|<=|>=|<>|::|\\S");
    private static final List<String> ODD = List.of(
            "NULL",
            "DEFAULT",
            "*",
            "?",
            "()",
            "(1, 2)",
            "''",
            "0",
            "-1",
            "1.5",
            "1e999",
            "99999999999999999999999",
            "0x",
            "x'0'",
            "\"\"",
            "``",
            "'",
            "/*",
            "@",
            "@a",
            ".",
            "é",
            "\0",
            "(SELECT 1)",
            "(SELECT * FROM t_user)",
            "COUNT(*)",
            "SUM()",
            "AVG(*)",
            "t_order.*",
            "(VALUES (1), (2, 3))",
            "ROW()",
            "ARRAY[]",
            "DATE 'x'");

    @ParameterizedTest
    @EnumSource
    void anyTextGivesAPlanOrAClearError(Backend backend) throws SQLException {
        List<List<String>> corpus = corpus();
        Random random =
                new Random(Long.getLong("kerf.seed", 1) * 3 + backend.name().length());
        Map<String, String> failures = new TreeMap<>();
        int rounds = Integer.getInteger("kerf.fuzz", 700);
        int planned = 0;
        try (Connection connection = Shop.shared(backend).connect()) {
            for (int round = 0; round < rounds; round++) {
                String sql = "PREVIEW " + String.join(" ", mutant(corpus, random));
                try {
                    Attempt.run(connection, sql);
                    planned++;
                } catch (SQLException e) {
                    if (e.getErrorCode() == ErrorCode.PLUGIN_FAILED.number() || e.getMessage() == null) {
                        failures.merge(origin(e), sql, FuzzTest::shorter);
                    }
                } catch (RuntimeException e) {
                    failures.merge(origin(e), sql, FuzzTest::shorter);
                }
            }
        }
        assertThat(failures.entrySet().stream().map(failure -> "\n" + failure)).isEmpty();
        assertThat(planned).isBetween(rounds / 10, rounds - rounds / 10);
    }

    private static String shorter(String one, String other) {
        return one.length() <= other.length() ? one : other;
    }

    private static String origin(Throwable failure) {
        Throwable cause = Objects.requireNonNullElse(failure.getCause(), failure);
        return cause.getClass().getSimpleName()
                + Stream.of(cause.getStackTrace())
                        .filter(frame -> frame.getClassName().startsWith("io.kerf"))
                        .limit(3)
                        .map(frame -> frame.getFileName() + ":" + frame.getLineNumber())
                        .toList();
    }

    private static List<List<String>> corpus() {
        return Stream.of("ddl", "dialect-mysql", "dialect-pg", "dml", "federation", "merge", "routing")
                .flatMap(file -> Resources.statements(Resources.text("cases/" + file + ".sql")).stream())
                .filter(sql ->
                        !sql.startsWith("@") && !sql.contains(";")) // PREVIEW holds for the first statement alone.
                .map(sql -> TOKEN.matcher(sql).results().map(MatchResult::group).toList())
                .toList();
    }

    /** Most edits keep to the grammar, so as to reach the planner. */
    private static List<String> mutant(List<List<String>> corpus, Random random) {
        List<String> tokens = new ArrayList<>(pick(corpus, random));
        for (int edits = 1 + random.nextInt(3); edits > 0 && !tokens.isEmpty(); edits--) {
            int at = random.nextInt(tokens.size());
            List<String> other = pick(corpus, random);
            switch (random.nextInt(8)) {
                case 0 ->
                    tokens.subList(at, Math.min(tokens.size(), at + 1 + random.nextInt(3)))
                            .clear();
                case 1 -> tokens.addAll(at, List.copyOf(tokens.subList(at, Math.min(tokens.size(), at + 2))));
                case 2 -> splice(tokens, at, other);
                case 3, 4 -> tokens.set(valueFrom(tokens, at), pick(ODD, random));
                case 5 -> tokens.set(valueFrom(tokens, at), other.get(valueFrom(other, random.nextInt(other.size()))));
                case 6 -> tokens.set(valueFrom(tokens, at), "(" + String.join(" ", other) + ")");
                default -> tokens.add(at, pick(other, random));
            }
        }
        return tokens;
    }

    /** Goes on as the other statement does from the same token. */
    private static void splice(List<String> tokens, int at, List<String> other) {
        int from = other.indexOf(tokens.get(at));
        if (from >= 0) {
            tokens.subList(at, tokens.size()).clear();
            tokens.addAll(other.subList(from, other.size()));
        }
    }

    /** The next name or literal, if there is one. */
    private static int valueFrom(List<String> tokens, int at) {
        return IntStream.range(at, tokens.size())
                .filter(i -> tokens.get(i).matches("(?s)[a-z0-9'?].*"))
                .findFirst()
                .orElse(at);
    }

    private static <T> T pick(List<T> items, Random random) {
        return items.get(random.nextInt(items.size()));
    }
}
