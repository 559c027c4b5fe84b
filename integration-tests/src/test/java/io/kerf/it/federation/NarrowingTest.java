package io.kerf.it.federation;

import io.kerf.it.support.Backend;
import io.kerf.it.support.Twin;
import java.sql.SQLException;
import java.util.ArrayList;
import java.util.List;
import java.util.Random;
import java.util.regex.Pattern;
import org.assertj.core.api.SoftAssertions;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.MethodSource;

/**
 * Short pages and computed keys leave rows on the shards, and none that matters. The queries are seeded;
 * {@code -Dkerf.queries=N} tries more of them.
 */
class NarrowingTest {
    private static final int QUERIES = Integer.getInteger("kerf.queries", 240);
    private static final int PER_LAYOUT = 120;
    private static final Pattern CHOICE = Pattern.compile("\\{([^{}]*)}");

    private static final String JOIN =
            " FROM @ a {JOIN|JOIN|LEFT JOIN|RIGHT JOIN} @ b ON {b.id|b.n|b.k + 1|COALESCE(b.n, 3)|b.m * 4|ABS(b.n - 5)}"
                    + " {=|=|=|<|>=} {a.n|a.k|a.n + #|a.id - a.k|COALESCE(a.n, 2)|a.m * 2|a.id / 2}"
                    + "{|| AND b.k > #| AND LOWER(b.w) = LOWER(a.s)}{| LEFT JOIN @ c ON c.id = COALESCE(b.n, 1) + 1| JOIN @ c ON c.k = b.n + 1}"
                    + "{|| WHERE a.k <= #| WHERE b.id IS NULL| WHERE b.n > #| WHERE b.k + 1 IN (#, #) OR b.n < 3| WHERE b.n = # OR a.k = #| WHERE a.n NOT IN (SELECT n FROM @ WHERE id < #)}";
    private static final String VALUE =
            "{(SELECT AVG(n) FROM @)|(SELECT AVG(m) FROM @ WHERE k < #) * 2|(SELECT SUM(k) / 7 FROM @)"
                    + "|(SELECT MAX(n) - # FROM @)|(SELECT n FROM @ ORDER BY id DESC LIMIT 1)|(SELECT COUNT(*) FROM @ WHERE k > #)"
                    + "|(SELECT AVG(x.m) FROM @ x JOIN @ y ON y.id = x.n)|ANY (SELECT n + 1 FROM @ WHERE id < #)}";
    private static final String UNION =
            "SELECT id, {n|k} AS v, {m|k} AS u FROM @{| WHERE k > #} {UNION ALL|UNION ALL|UNION|EXCEPT} SELECT {id|k}, {n|k|m|n + 1}, m FROM @";
    private static final String PAGE = " LIMIT {1|2|3}{|| OFFSET 2}";

    /** Braces hold choices, @ is a table, and # a number. Each order settles all that is selected. */
    private static final List<String> SHAPES = List.of(
            "SELECT a.id, a.n" + JOIN + " ORDER BY {a.n|2 DESC|a.m + a.k}, a.id{| DESC}" + PAGE,
            "SELECT a.id, b.id AS other" + JOIN + " ORDER BY {a.k|b.n DESC|a.w|a.id|b.m}, b.id, a.id" + PAGE,
            "SELECT a.id, COUNT(b.id) AS n" + JOIN
                    + " GROUP BY a.id{| HAVING COUNT(*) > 1| HAVING SUM(b.k) < #} ORDER BY a.id{| DESC}" + PAGE,
            "SELECT DISTINCT a.id, b.k" + JOIN + " ORDER BY a.id{| DESC}, b.k" + PAGE,
            "SELECT * FROM (SELECT a.id, b.k" + JOIN + ") d ORDER BY {id, k|k DESC, id}" + PAGE,
            "SELECT * FROM (" + UNION + ") d{|| WHERE v < #| WHERE v + u = #} ORDER BY {v, id, u|u DESC, 1, 2|id, u, v}"
                    + PAGE,
            UNION + " ORDER BY {v, id, u|3 DESC, 1, 2}" + PAGE,
            "SELECT a.id, b.id AS other" + JOIN + " ORDER BY 1, 2",
            "SELECT t.k, t.v, b.id FROM (SELECT k, {SUM(n)|COUNT(*)|MAX(m)} AS v FROM @ GROUP BY k{| HAVING COUNT(*) > 1} ORDER BY {v DESC, k|2, 1|k}"
                    + PAGE + ") t LEFT JOIN @ b ON b.id = t.k ORDER BY 1, 3",
            "SELECT id FROM @ a WHERE {a.n|a.m|a.k * 2|a.id} {=|<|<=|>|>=} " + VALUE + " ORDER BY 1",
            "SELECT a.id FROM @ a {JOIN|LEFT JOIN} (SELECT {AVG(n)|MAX(m) - 1|COUNT(*)} AS v FROM @{| GROUP BY k}) s ON a.n {=|<|>=} s.v{| + 1} ORDER BY 1",
            "SELECT a.id FROM @ a WHERE {a.n|a.k + 1} {IN|NOT IN} (SELECT {v|v + 1|id} FROM (" + UNION
                    + ") d){| AND a.id < #| OR a.k = #} ORDER BY 1",
            "SELECT a.id FROM @ a WHERE a.id < # AND {|NOT }EXISTS (SELECT 1 FROM @ b WHERE {b.n|b.k - 1} = {a.n * 2|a.k|COALESCE(a.n, 1)}) ORDER BY 1{|"
                    + PAGE + "}");

    @ParameterizedTest
    @MethodSource("io.kerf.it.federation.RandomLayout#backends")
    void answersAsOneDatabaseDoes(Backend backend) throws SQLException {
        SoftAssertions softly = new SoftAssertions();
        for (int first = 0; first < QUERIES; first += PER_LAYOUT) {
            Random random = new Random(first);
            try (Twin twin = RandomLayout.start(backend, first / PER_LAYOUT)) {
                for (int i = 0; i < PER_LAYOUT; i++) {
                    List<Object> parameters = new ArrayList<>();
                    String sql = fill(SHAPES.get(i % SHAPES.size()), random, parameters);
                    softly.check(() -> twin.assertSameInOrder(sql, parameters.toArray()));
                }
            }
        }
        softly.assertAll();
    }

    private static String fill(String shape, Random random, List<Object> parameters) {
        String sql = shape;
        while (sql.contains("{")) {
            sql = CHOICE.matcher(sql).replaceAll(choice -> {
                String[] options = choice.group(1).split("\\|", -1);
                return options[random.nextInt(options.length)];
            });
        }
        boolean prepared = random.nextInt(3) == 0;
        return Pattern.compile("[@#]").matcher(sql).replaceAll(mark -> {
            if (mark.group().equals("@")) {
                return RandomLayout.TABLES.get(random.nextInt(RandomLayout.TABLES.size()));
            }
            int number = 1 + random.nextInt(7);
            if (prepared) {
                parameters.add(number);
            }
            return prepared ? "?" : Integer.toString(number);
        });
    }
}
