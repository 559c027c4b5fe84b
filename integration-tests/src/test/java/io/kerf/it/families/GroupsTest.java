package io.kerf.it.families;

import static io.kerf.it.support.Conditions.await;
import static io.kerf.it.support.Queries.answer;
import static io.kerf.it.support.Queries.number;
import static io.kerf.it.support.Queries.numbers;
import static io.kerf.it.support.Queries.texts;
import static io.kerf.it.support.Queries.update;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import io.kerf.api.config.Setting;
import io.kerf.api.error.KerfException;
import io.kerf.it.support.Backend;
import io.kerf.it.support.Twin;
import io.kerf.plugin.discovery.spi.DiscoveryProbe;
import io.kerf.plugin.discovery.spi.Finding;
import io.kerf.plugin.readwrite.spi.LoadBalancer;
import io.kerf.plugin.shadow.spi.ShadowAlgorithm;
import java.math.BigDecimal;
import java.sql.Connection;
import java.sql.SQLException;
import java.util.ArrayList;
import java.util.Collections;
import java.util.List;
import java.util.function.Predicate;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;
import org.junit.jupiter.params.provider.EnumSource;

/** Balancers, extension points and mistakes, over databases that do not replicate: so each shows what has reached it. */
public class GroupsTest {
    private static final String SPLIT = """
            rules:
            - !READWRITE_SPLITTING
              dataSourceGroups:
                db: {writeDataSourceName: ds_0, readDataSourceNames: ['ds_${1..2}'], loadBalancerName: b}
              loadBalancers:
                b: {type: ROUND_ROBIN}
            """;

    /** Always the last replica. */
    public static final class LastBalancer implements LoadBalancer {
        @Override
        public String type() {
            return "LAST";
        }

        @Override
        public Choice create(Setting props, List<String> replicas) {
            return fit -> fit.get(fit.size() - 1);
        }
    }

    /** A member's table says what it is: -1 for writable, or else its lag. */
    public static final class TableProbe implements DiscoveryProbe {
        @Override
        public String type() {
            return "TABLE";
        }

        @Override
        public Examination create(Setting props) {
            return (source, connection) -> {
                int lag = number(connection, "SELECT lag FROM health");
                return lag < 0 ? new Finding.Writable() : new Finding.Following(lag);
            };
        }
    }

    /** Marks numbers below zero. */
    public static final class NegativeAlgorithm implements ShadowAlgorithm {
        @Override
        public String type() {
            return "NEGATIVE";
        }

        @Override
        public Predicate<Object> create(Setting props) {
            return value -> value instanceof BigDecimal number && number.signum() < 0;
        }
    }

    private static List<String> readers(Twin twin, int reads) throws SQLException {
        List<String> sources = new ArrayList<>();
        for (int i = 0; i < reads; i++) {
            sources.addAll(twin.ranOn("SELECT 1"));
        }
        return sources;
    }

    private static List<String> readers(String balancer, int reads) throws SQLException {
        try (Twin twin = Twin.start(Backend.H2, 3, SPLIT.replace("ROUND_ROBIN", balancer))) {
            return readers(twin, reads);
        }
    }

    @Test
    void balancersShareTheReads() throws SQLException {
        assertThat(readers("round_robin", 4)).containsExactly("ds_1", "ds_2", "ds_1", "ds_2");
        assertThat(readers("LAST", 2)).containsExactly("ds_2", "ds_2");
        // More than ten standard deviations on either side.
        assertThat(Collections.frequency(readers("RANDOM", 4000), "ds_1")).isBetween(1650, 2350);
        assertThat(Collections.frequency(readers("WEIGHT, props: {ds_1: 0.5, ds_2: 4.5}", 4000), "ds_1"))
                .isBetween(200, 600);
    }

    @ParameterizedTest
    @CsvSource(delimiter = '|', quoteCharacter = '"', textBlock = """
            ['ds_${1..2}'] | 'ds_1, ds_2'
            ['ds_${1..2}'] | '<GROOVY>ds_$->{1..2}'
            db:            | ds_0:
            ROUND_ROBIN}   | ROUND_ROBIN, props: }
            rules:         | rules:~- !SHADOW {shadowAlgorithms: {a: {type: SQL_HINT, props: {shadow: true, foo: bar}}}}
            rules:         | rules:~- !SINGLE {tables: ['db.*'], defaultDataSource: db}
            """)
    void otherSpellingsMeanTheSame(String usual, String other) throws SQLException {
        try (Twin twin = Twin.start(Backend.H2, 3, SPLIT.replace(usual, other.replace('~', '\n')))) {
            assertThat(readers(twin, 2)).containsExactly("ds_1", "ds_2");
            assertThat(twin.ranOn("CREATE TABLE t (id INT)")).containsExactly("ds_0");
        }
    }

    @Test
    void aReplicaThatCannotProveItHasAWriteIsNotRead() throws SQLException {
        try (Twin twin = Twin.start(Backend.H2, 3, SPLIT)) {
            twin.execute("CREATE TABLE t (id INT)", "INSERT INTO t VALUES (1)");
            twin.assertSame("SELECT id FROM t");
            assertThat(twin.kerf().check()).anyMatch(problem -> problem.contains("ds_1 is not a standby"));
        }
        try (Twin twin = Twin.start(Backend.H2, 3, SPLIT.replace("Name: b", "Name: b, readYourWrites: false"))) {
            twin.execute("CREATE TABLE t (id INT)");
            assertThat(readers(twin, 2)).containsExactly("ds_1", "ds_2");
        }
    }

    @ParameterizedTest
    @EnumSource(names = {"MARIADB", "POSTGRESQL"})
    void whatOnlyLooksLikeAReadGoesToThePrimary(Backend backend) throws SQLException {
        try (Twin twin = Twin.start(backend, 3, SPLIT.replace("Name: b", "Name: b, readYourWrites: false"))) {
            boolean postgres = backend == Backend.POSTGRESQL;
            for (String ddl : List.of(
                    "CREATE SEQUENCE s",
                    "CREATE TABLE t (id INT)",
                    "CREATE VIEW numbered AS SELECT nextval(" + (postgres ? "'s'" : "s") + ") AS n",
                    "CREATE VIEW locking AS SELECT id FROM t" + (postgres ? " FOR UPDATE" : ""),
                    "CREATE FUNCTION writes() RETURNS INT "
                            + (postgres
                                    ? "LANGUAGE sql AS 'INSERT INTO t VALUES (1) RETURNING id'"
                                    : "BEGIN INSERT INTO t VALUES (1); RETURN 1; END"),
                    "CREATE VIEW writing AS SELECT writes() AS n",
                    "CREATE VIEW nested AS SELECT n FROM t, writing",
                    "CREATE VIEW plain AS SELECT id, UPPER('a') AS u, COALESCE(id, 0) AS c FROM t WHERE id IN (1, 2)",
                    "CREATE VIEW summed AS SELECT p.u, COUNT(*) AS n FROM plain p JOIN t ON t.id = p.id GROUP BY p.u")) {
                answer(twin.source(0), ddl);
            }
            List<String> rest =
                    new ArrayList<>(List.of("writes()", "* FROM numbered", "* FROM writing", "* FROM nested"));
            rest.addAll(
                    postgres
                            ? List.of(
                                    "setval('s', 5)",
                                    "pg_notify('a', 'b')",
                                    "pg_advisory_xact_lock(1)",
                                    "pg_current_wal_lsn()",
                                    "* FROM writes()",
                                    "* FROM locking")
                            : List.of("setval(s, 5)", "GET_LOCK('x', 0)"));
            for (String sql : rest) {
                assertThat(twin.ranOn("SELECT " + sql)).as(sql).containsExactly("ds_0");
            }
            assertThat(twin.ranOn("SELECT * FROM plain")).containsExactly("ds_1");
            assertThat(twin.ranOn("SELECT * FROM summed")).containsExactly("ds_2");
        }
    }

    @Test
    void kerfWritesNothingOfItsOwnToAReplicaThatWouldLetIt() throws SQLException {
        try (Twin twin = Twin.start(Backend.MARIADB, 4, """
                rules:
                - !READWRITE_SPLITTING
                  dataSources:
                    g_${0..1}:
                      staticStrategy: {writeDataSourceName: 'ds_${[1, 3]}', readDataSourceNames: ['ds_${[0, 2]}']}
                      transactionalReadQueryStrategy: FIXED
                      readYourWrites: false
                - !BROADCAST
                  tables: [copies]
                - !SHARDING
                  autoTables:
                    t:
                      shardingStrategy: {standard: {shardingColumn: id, shardingAlgorithmName: a}}
                      keyGenerateStrategy: {column: id, keyGeneratorName: keys}
                  shardingAlgorithms: {a: {type: MOD, props: {sharding-count: 2}}}
                  keyGenerators: {keys: {type: SNOWFLAKE}}
                """)) {
            Connection client = twin.client();
            answer(client, "CREATE TABLE copies (id INT)");
            answer(client, "CREATE TABLE t (id BIGINT, n INT)");
            client.setAutoCommit(false);
            // The first to join would hold the decision.
            answer(client, "SELECT 1");
            assertThat(twin.ranOn("SELECT 1")).containsExactly("ds_0");
            update(client, "INSERT INTO copies VALUES (1)");
            update(client, "INSERT INTO t (n) VALUES (1), (2)");
            client.commit();
            assertThat(twin.kerf().check()).isEmpty();
            for (int replica : new int[] {0, 2}) {
                assertThat(texts(twin.source(replica), "SHOW TABLES")).isEmpty();
                assertThat(numbers(twin.source(replica + 1), "SELECT id FROM copies"))
                        .containsExactly(1);
            }
        }
    }

    @Test
    void anAddedProbeFeedsTheGroupAndTheLeastLaggingReplicaStays() throws SQLException {
        try (Twin twin = Twin.start(Backend.H2, 3, """
                rules:
                - !READWRITE_SPLITTING
                  dataSources: {db: {autoAwareDataSourceName: db}}
                - !DB_DISCOVERY
                  dataSources: {db: {dataSourceNames: 'ds_0, ds_1,ds_2', discoveryHeartbeatName: h, discoveryTypeName: t}}
                  discoveryHeartbeats: {h: {props: {interval-milliseconds: 20}}}
                  discoveryTypes: {t: {type: table, props: {delay-milliseconds-threshold: 100, min-enabled-replicas: 1}}}
                """)) {
            assertThatThrownBy(() -> answer(twin.client(), "CREATE TABLE t (id INT)"))
                    .hasMessageContaining("no writable member");
            int[] lags = {900, 500, -1};
            for (int i = 0; i < lags.length; i++) {
                answer(twin.source(i), "CREATE TABLE health AS SELECT " + lags[i] + " AS lag");
            }
            await(
                    "the roles",
                    () -> readers(twin, 2).equals(List.of("ds_1", "ds_1"))
                            && twin.ranOn("DELETE FROM health").equals(List.of("ds_2")));
        }
    }

    @Test
    void anAddedAlgorithmMarksRows() throws SQLException {
        try (Twin twin = Twin.start(Backend.H2, 2, """
                rules:
                - !SHADOW
                  dataSources: {pair: {productionDataSourceName: ds_0, shadowDataSourceName: ds_1}}
                  tables: {t: {shadowAlgorithmNames: [a]}}
                  shadowAlgorithms: {a: {type: NEGATIVE, props: {operation: insert, column: id}}}
                - !SINGLE
                  tables: [pair.t]
                """)) {
            twin.execute("CREATE TABLE t (id INT)");
            assertThat(twin.ranOn("INSERT INTO t VALUES (-1), ('2')")).containsExactly("ds_1", "ds_0");
        }
    }

    @ParameterizedTest
    @CsvSource(delimiter = '|', quoteCharacter = '"', textBlock = """
            ds_0,            | ds_9,                                       | ds_9
            db:              | ds_1:                                       | already the name
            ds_0,            | db,                                         | made of itself
            1..2             | (1..2).each{}                               | cannot expand
            1..2             | 1..99999999                                 | more than 10000 names
            db:              | db_${0..1}:                                 | one name for each of 2
            Name: b          | Name: c                                     | load balancer
            Name: b          | Name: b, transactionalReadQueryStrategy: X  | strategy
            ROUND_ROBIN      | ROUND_ROBINS                                | ROUND_ROBIN
            ROUND_ROBIN      | WEIGHT, props: {ds_1: 1}                    | ds_2 has none
            ROUND_ROBIN      | WEIGHT, props: {ds_1: 1, ds_2: 0}           | above 0
            rules:           | rules:~- !DB_DISCOVERY {dataSources: {d: {dataSourceNames: [ds_0]}}} | member of both
            rules:           | rules:~- !DB_DISCOVERY {discoveryHeartbeats: {h: {props: {keep-alive-cron: '0 0 3 * * ?'}}}} | is regular
            rules:           | rules:~- !SHADOW {dataSources: {p: {productionDataSourceName: ds_0, shadowDataSourceName: ds_1}}} | no data source is left
            rules:           | rules:~- !SHADOW {shadowAlgorithms: {a: {type: REGEX_MATCH, props: {regex: '('}}}} | not a regular expression
            rules:           | rules:~- !SHADOW {shadowAlgorithms: {a: {type: SIMPLE_HINT}}} | Use the type SQL_HINT
            rules:           | rules:~- !SHARDING {tables: {t: {actualDataNodes: 'ds_0.t, ds_1.t'}}} | already a data node
            """)
    void mistakesStopTheStart(String right, String wrong, String message) {
        String rules = SPLIT.replace(right, wrong.replace('~', '\n'));
        assertThatThrownBy(() -> Twin.start(Backend.H2, 3, rules))
                .isInstanceOf(KerfException.class)
                .hasMessageContaining(message);
    }
}
