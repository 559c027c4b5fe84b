package io.kerf.it.merge;

import static io.kerf.it.merge.LargeTable.ROWS;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import io.kerf.api.KerfPlugin;
import io.kerf.api.Registry;
import io.kerf.api.config.Settings;
import io.kerf.api.run.ExecutionListener;
import io.kerf.engine.Kerf;
import io.kerf.engine.KerfDataSource;
import io.kerf.it.support.Answer;
import io.kerf.it.support.Backend;
import io.kerf.it.support.Jvm;
import io.kerf.plugin.sharding.ShardingPlugin;
import java.nio.file.Files;
import java.nio.file.Path;
import java.sql.Connection;
import java.sql.ResultSet;
import java.sql.SQLException;
import java.sql.Statement;
import java.sql.Timestamp;
import java.util.EnumMap;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import java.util.concurrent.CopyOnWriteArrayList;
import java.util.stream.Collectors;
import java.util.stream.IntStream;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.Timeout;
import org.junit.jupiter.api.io.TempDir;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.MethodSource;

/** Results that are too large to buffer, with default settings and pools of one. */
@Timeout(180)
class LargeResultsTest {
    private static final Map<Backend, LargeTable> TABLES = new EnumMap<>(Backend.class);
    /** Its last column has no declared limit, so that a few thousand rows are too many. */
    private static final String SCAN =
            "SELECT id, flag, seen, s, REPEAT(s, 4000) FROM big WHERE id < 2400 ORDER BY seen, id";

    static synchronized List<LargeTable> tables() throws SQLException {
        for (Backend backend : List.of(Backend.MARIADB, Backend.POSTGRESQL)) {
            if (!TABLES.containsKey(backend)) {
                List<String> urls = List.of(backend.createDatabase("large"), backend.createDatabase("large"));
                TABLES.put(backend, LargeTable.fill(backend, urls));
            }
        }
        LargeTable mariaDb = Objects.requireNonNull(TABLES.get(Backend.MARIADB));
        return List.of(
                mariaDb,
                mariaDb.through(url -> url.replace("jdbc:mariadb", "jdbc:mysql")),
                Objects.requireNonNull(TABLES.get(Backend.POSTGRESQL)));
    }

    private static KerfDataSource kerf(LargeTable table) throws SQLException {
        return Kerf.builder().yaml(table.yaml()).build();
    }

    @Test
    void eightyMegabytesPassThroughAHeapOfForty(@TempDir Path folder) throws Exception {
        List<String> command =
                Jvm.command(SmallHeap.class, "-Xmx40m", "-XX:+UseSerialGC", "-XX:+ExitOnOutOfMemoryError");
        tables().forEach(table -> command.add(table.yaml()));
        String h2 = "jdbc:h2:" + folder.resolve("ds_");
        command.add(LargeTable.fill(Backend.H2, List.of(h2 + "0;CACHE_SIZE=1024", h2 + "1;CACHE_SIZE=1024"))
                .yaml());
        Path out = folder.resolve("out");
        Process child = new ProcessBuilder(command)
                .redirectErrorStream(true)
                .redirectOutput(out.toFile())
                .start();
        try {
            int status = child.waitFor();
            assertThat(status).as(Files.readString(out)).isZero();
        } finally {
            child.destroyForcibly();
        }
    }

    @ParameterizedTest
    @MethodSource("tables")
    void otherStatementsRunBetweenTheRows(LargeTable table) throws SQLException {
        try (KerfDataSource kerf = kerf(table);
                Connection connection = kerf.getConnection();
                Statement scan = connection.createStatement();
                Statement other = connection.createStatement()) {
            for (String between :
                    List.of("UPDATE big SET n = n WHERE id < 4", "ALTER TABLE big ALTER n SET DEFAULT 1", "ROLLBACK")) {
                connection.setAutoCommit(!between.equals("ROLLBACK"));
                ResultSet rows = scan.executeQuery(SCAN + (between.startsWith("UPDATE") ? " FOR UPDATE" : ""));
                int count = 0;
                for (; rows.next(); count++) {
                    if (count == 5) {
                        other.execute(between);
                    }
                    assertThat(rows.getObject("id")).isEqualTo(count);
                    assertThat(rows.getObject("flag")).isEqualTo(count % 3 == 0);
                    assertThat(rows.getTimestamp("seen")).isEqualTo(Timestamp.valueOf("2020-01-02 03:04:05"));
                    assertThat(rows.getString(5)).startsWith(rows.getString("s"));
                }
                assertThat(count).isEqualTo(2400);
            }
        }
    }

    /** Each result would take days to read to its end. */
    @ParameterizedTest
    @MethodSource("tables")
    void closingOrCancellingDoesNotReadTheRest(LargeTable table) throws SQLException {
        String endless = table.backend() == Backend.MARIADB
                ? "SELECT REPEAT(s, 20000), BENCHMARK(IF(id > 20000, 10000000000, 0), MD5(s)) FROM big WHERE id IN ("
                        + IntStream.range(0, ROWS / 4)
                                .mapToObj(n -> 4 * n + n % 2 + "")
                                .collect(Collectors.joining(","))
                        + ")"
                : "SELECT generate_series(1, 1000000) FROM big";
        try (KerfDataSource kerf = kerf(table);
                Connection connection = kerf.getConnection();
                Statement scan = connection.createStatement()) {
            for (boolean autoCommit : new boolean[] {true, false}) {
                connection.setAutoCommit(autoCommit);
                try (ResultSet rows = scan.executeQuery(endless)) {
                    assertThat(rows.next()).isTrue();
                }
                ResultSet rows = scan.executeQuery(endless);
                assertThat(rows.next()).isTrue();
                scan.cancel();
                assertThatThrownBy(rows::next).isInstanceOf(SQLException.class);
                assertThatThrownBy(rows::next).isInstanceOf(SQLException.class);
                if (!autoCommit) {
                    connection.rollback();
                }
                rows = scan.executeQuery("SELECT COUNT(*) FROM big");
                assertThat(rows.next()).isTrue();
                assertThat(rows.getInt(1)).isEqualTo(ROWS);
            }
        }
    }

    @ParameterizedTest
    @MethodSource("tables")
    void aConnectionThatIsLostGivesNoEndOfRows(LargeTable table) throws SQLException {
        boolean mysql = table.backend() == Backend.MARIADB;
        try (KerfDataSource kerf = kerf(table);
                Connection connection = kerf.getConnection();
                Statement scan = connection.createStatement();
                Connection direct = table.backend().connect(table.urls().get(0));
                Statement killer = direct.createStatement()) {
            ResultSet rows = scan.executeQuery("SELECT id, REPEAT(s, 4000) FROM big WHERE n >= 0");
            try (ResultSet victim = killer.executeQuery(
                    mysql
                            ? "SELECT id FROM information_schema.processlist WHERE db = DATABASE() AND info LIKE '%n >= 0%' AND id <> CONNECTION_ID()"
                            : "SELECT pid FROM pg_stat_activity WHERE datname = current_database() AND state = 'idle in transaction' AND query LIKE '%n >= 0%'")) {
                assertThat(victim.next()).isTrue();
                killer.execute((mysql ? "KILL %s" : "SELECT pg_terminate_backend(%s)").formatted(victim.getString(1)));
            }
            assertThatThrownBy(() -> {
                        while (rows.next()) {
                            assertThat(rows.getInt(1)).isNotNegative();
                        }
                    })
                    .hasMessageContaining("ds_0");
        }
    }

    /** Only then can the statement run again on another replica. Connector/J itself returns before the first row. */
    @Test
    void aStreamThatFailsBeforeItsFirstRowFailsItsStatement() throws SQLException {
        try (KerfDataSource kerf = kerf(tables().get(1));
                Connection connection = kerf.getConnection();
                Statement scan = connection.createStatement()) {
            scan.setFetchSize(Integer.MIN_VALUE);
            assertThatThrownBy(() -> scan.executeQuery("SELECT EXP(1000 + n) FROM big WHERE id IN (4, 8)"))
                    .hasMessageContaining("out of range");
        }
    }

    @ParameterizedTest
    @MethodSource("tables")
    void smallResultsNeedNoCursor(LargeTable table) throws SQLException {
        try (KerfDataSource kerf = kerf(table);
                Connection connection = kerf.getConnection();
                Statement statement = connection.createStatement();
                Connection direct = table.backend().connect(table.urls().get(0));
                Statement watcher = direct.createStatement()) {
            for (String sql : List.of(
                    "SELECT * FROM big ORDER BY id LIMIT 20",
                    "SELECT flag, COUNT(*) FROM big GROUP BY flag",
                    "SELECT id, UPPER(s) FROM big WHERE id < 400 ORDER BY id")) {
                Answer.of(connection, sql);
                boolean mysql = table.backend() == Backend.MARIADB;
                long before = mysql ? questions(statement) : 0;
                assertThat(statement.executeQuery(sql).next()).isTrue();
                if (mysql) {
                    // Two shards, and the question itself.
                    assertThat(questions(statement) - before).as(sql).isEqualTo(3);
                } else {
                    String open = "SELECT 1 FROM pg_stat_activity WHERE datname = current_database()"
                            + " AND state = 'idle in transaction' AND query LIKE '%big%'";
                    assertThat(watcher.executeQuery(open).next()).as(sql).isFalse();
                }
            }
        }
    }

    @ParameterizedTest
    @MethodSource("tables")
    void aQueryIsSentOnceWhateverItsSize(LargeTable table) throws SQLException {
        List<String> sent = new CopyOnWriteArrayList<>();
        KerfPlugin log = new KerfPlugin() {
            @Override
            public String name() {
                return "log";
            }

            @Override
            public void install(Settings settings, Registry registry) {
                registry.addListener(new ExecutionListener() {
                    @Override
                    public void started(String source, String sql) {
                        sent.add(sql);
                    }
                });
            }
        };
        String random = table.backend() == Backend.MARIADB ? "RAND()" : "random()";
        try (KerfDataSource kerf = Kerf.builder()
                        .yaml(table.yaml())
                        .plugins(new ShardingPlugin(), log)
                        .build();
                Connection connection = kerf.getConnection()) {
            // With Connector/J such a plan as below begins with a cap, which its first run hits.
            int times = table.urls().get(0).startsWith("jdbc:mysql:") ? 2 : 1;
            for (String item : List.of("n", random)) {
                // A plan that calls nothing volatile and has only met small results may be asked again.
                for (int rows : item.equals("n") ? List.of(ROWS, 8, ROWS) : List.of(8, ROWS, 8, ROWS)) {
                    sent.clear();
                    Answer answer =
                            Answer.of(connection, "SELECT REPEAT(s, 2), " + item + " FROM big WHERE n < ?", rows / 2);
                    assertThat(((Answer.Table) answer).rows()).hasSize(rows);
                    for (int shard = 0; shard < 4; shard++) {
                        String name = "big_" + shard;
                        assertThat(sent)
                                .filteredOn(sql -> sql.contains(name) && !sql.endsWith("LIMIT 0"))
                                .hasSizeBetween(1, times);
                    }
                    times = 1;
                }
            }
        }
    }

    private static long questions(Statement statement) throws SQLException {
        try (ResultSet row = statement.executeQuery("SHOW SESSION STATUS LIKE 'Questions'")) {
            assertThat(row.next()).isTrue();
            return row.getLong(2);
        }
    }
}
