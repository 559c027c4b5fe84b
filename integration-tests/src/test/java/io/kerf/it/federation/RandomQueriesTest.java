package io.kerf.it.federation;

import static org.assertj.core.api.Assertions.assertThat;

import io.kerf.it.support.Answer;
import io.kerf.it.support.Backend;
import io.kerf.it.support.Twin;
import java.sql.SQLException;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.List;
import java.util.Locale;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;
import org.junit.jupiter.params.provider.MethodSource;
import org.junit.jupiter.params.provider.ValueSource;

/**
 * Random queries on random layouts are answered as by one database; none may be refused. {@code -Dkerf.queries=N} tries
 * more of them, from {@code -Dkerf.seed}.
 */
class RandomQueriesTest {
    private static final int QUERIES = Integer.getInteger("kerf.queries", 600);
    private static final int FIRST = Integer.getInteger("kerf.seed", 0);
    private static final int PER_LAYOUT = 200;

    private final List<String> wrong = new ArrayList<>();
    private int valid;
    private int contradictions;

    @ParameterizedTest
    @MethodSource("io.kerf.it.federation.RandomLayout#backends")
    void answersAsOneDatabaseDoes(Backend backend) throws SQLException {
        for (int seed = FIRST; seed < FIRST + QUERIES; ) {
            int layout = seed / PER_LAYOUT;
            try (Twin twin = RandomLayout.start(backend, layout)) {
                for (; seed < FIRST + QUERIES && seed / PER_LAYOUT == layout; seed++) {
                    compare(twin, seed);
                }
            }
        }
        System.out.printf(
                "%s: %d valid queries, %d differ; the database contradicts itself in %d%n",
                backend, valid, wrong.size(), contradictions);
        assertThat(String.join("\n", wrong)).isEmpty();
        assertThat(valid).as("queries that one database accepts").isGreaterThan(QUERIES * 8 / 10);
    }

    /** Windows within IN, lost aliases, a missorted rollup, and a condition that H2 moves past a union's limit. */
    @ParameterizedTest
    @CsvSource({
        "MARIADB,2293",
        "MARIADB,5847",
        "MARIADB,10696",
        "MARIADB,15238",
        "MARIADB,16277",
        "MARIADB,17959",
        "MARIADB,8756",
        "MARIADB,700135",
        "POSTGRESQL,5375",
        "H2,1381"
    })
    void avoidsTheFaultsOfTheDatabase(Backend backend, int seed) throws SQLException {
        try (Twin twin = RandomLayout.start(backend, seed / PER_LAYOUT)) {
            compare(twin, seed);
        }
        assertThat(valid).isOne();
        assertThat(wrong).isEmpty();
    }

    /** What is added after an item or a query must stay out of a copy of the expression that ends it. */
    @ParameterizedTest
    @ValueSource(ints = {11207, 15244})
    void copiesAnExpressionWithoutWhatFollowsIt(int seed) throws SQLException {
        avoidsTheFaultsOfTheDatabase(Backend.MARIADB, seed);
    }

    private void compare(Twin twin, int seed) {
        Backend backend = twin.backend();
        // Every tenth has the shape of the one before it, with other values.
        RandomQueries query = new RandomQueries(seed % 10 == 9 ? seed - 1 : seed, seed, backend);
        Answer wanted = blurred(Answer.of(twin.oracle(), query.sql(), query.parameters()), backend);
        if (!(wanted instanceof Answer.Table)) {
            return;
        }
        valid++;
        Answer found = blurred(Answer.of(twin.client(), query.sql(), query.parameters()), backend);
        if (found.agreesWith(wanted, query.ordered())) {
            return;
        }
        // A query has one right answer, so a database that gives Kerf's for an equivalent one has shown a fault of its
        // own.
        Answer second = blurred(Answer.of(twin.oracle(), query.fenced(), query.parameters()), backend);
        if (second instanceof Answer.Table && found.agreesWith(second, query.ordered())) {
            contradictions++;
            System.out.printf("%s contradicts itself at seed %d: %s%n", backend, seed, query.sql());
        } else {
            wrong.add("seed %d: %s %s%n  wanted %.400s%n  found  %.400s"
                    .formatted(seed, query.sql(), Arrays.toString(query.parameters()), wanted, found));
        }
    }

    /** MariaDB may show any of the texts that it calls equal. */
    private static Answer blurred(Answer answer, Backend backend) {
        if (backend != Backend.MARIADB || !(answer instanceof Answer.Table table)) {
            return answer;
        }
        return new Answer.Table(
                table.labels(),
                table.rows().stream()
                        .map(row -> row.stream()
                                .map(value -> value instanceof String text ? text.toLowerCase(Locale.ROOT) : value)
                                .toList())
                        .toList());
    }
}
