package io.kerf.it.limits;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import com.sun.management.ThreadMXBean;
import io.kerf.it.proxy.RunningProxy;
import io.kerf.it.support.Answer;
import io.kerf.it.support.Backend;
import io.kerf.it.support.Shop;
import io.kerf.it.support.Twin;
import java.lang.management.ManagementFactory;
import java.lang.ref.WeakReference;
import java.nio.file.Files;
import java.nio.file.Path;
import java.sql.Connection;
import java.sql.PreparedStatement;
import java.sql.SQLException;
import java.util.List;
import java.util.Set;
import java.util.concurrent.TimeUnit;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.EnumSource;

class StatementLimitsTest {
    private static final Set<String> NAMES = Set.of(
            "AND in OR",
            "sums",
            "over an aggregate",
            "federated condition",
            "derived tables",
            "scalar subqueries",
            "CTEs",
            "CTEs on CTEs");
    private static final List<Shapes.Shape> SOME =
            Shapes.NESTS.stream().filter(shape -> NAMES.contains(shape.name())).toList();

    @Test
    void aSmallHeapAndStackGiveAnswersOrRefusals(@TempDir Path folder) throws Exception {
        Path out = folder.resolve("out");
        Process child = new ProcessBuilder(
                        Path.of(System.getProperty("java.home"), "bin", "java").toString(),
                        "-Xmx128m",
                        "-Xss512k",
                        "-XX:+UseSerialGC",
                        "-XX:MarkSweepDeadRatio=0",
                        "-XX:TieredStopAtLevel=1",
                        "-XX:+ExitOnOutOfMemoryError",
                        "-cp",
                        System.getProperty("java.class.path"),
                        Cramped.class.getName())
                .redirectErrorStream(true)
                .redirectOutput(out.toFile())
                .start();
        try {
            assertThat(child.waitFor(3, TimeUnit.MINUTES)).as("it ended").isTrue();
            assertThat(child.exitValue()).as("%.4000s", Files.readString(out)).isZero();
        } finally {
            child.destroyForcibly();
        }
    }

    @Test
    void tenTimesTheLengthAllocatesTenTimesAsMuch() throws SQLException {
        Connection connection = Shop.shared(Backend.H2).client();
        for (Shapes.Shape shape : Shapes.CHAINS) {
            allocated(connection, shape.of(10));
            long usual = allocated(connection, shape.of(80));
            assertThat(allocated(connection, shape.of(800))).as(shape.name()).isLessThan(14 * usual);
        }
    }

    private static long allocated(Connection connection, String sql) throws SQLException {
        ThreadMXBean threads = (ThreadMXBean) ManagementFactory.getThreadMXBean();
        long before = threads.getCurrentThreadAllocatedBytes();
        Attempt.run(connection, "PREVIEW " + sql);
        return threads.getCurrentThreadAllocatedBytes() - before;
    }

    /** As a user whose rights are checked. */
    @ParameterizedTest
    @EnumSource(names = {"MARIADB", "POSTGRESQL"})
    void theProxyHoldsTheSameLimits(Backend backend) throws Exception {
        try (RunningProxy proxy = RunningProxy.of(Shop.shared(backend));
                Connection connection = proxy.connect("app")) {
            for (Shapes.Shape shape : SOME) {
                Attempt.run(connection, "PREVIEW " + shape.of(Shapes.BELOW_NESTING));
                assertThatThrownBy(() -> Attempt.run(connection, shape.of(2000)), shape.name())
                        .isInstanceOfSatisfying(SQLException.class, e -> assertThat(e.getSQLState())
                                .isEqualTo("54001"));
            }
        }
    }

    @Test
    void aCachedStatementLetsGoOfALargeValue() throws SQLException {
        Connection connection = Shop.shared(Backend.POSTGRESQL).client();
        WeakReference<String> value = bindOnce(connection);
        Attempt.run(connection, "SELECT 1");
        System.gc();
        assertThat(value.refersTo(null)).isTrue();
    }

    private static WeakReference<String> bindOnce(Connection connection) throws SQLException {
        String value = "x".repeat(100_000);
        try (PreparedStatement statement =
                connection.prepareStatement("SELECT 1 FROM t_user WHERE user_id = 1 AND name = ?")) {
            statement.setString(1, value);
            statement.execute();
        }
        return new WeakReference<>(value);
    }

    /** PostgreSQL selects at most 1,664 values, so the clock cannot be read once for each row. */
    @Test
    void eachRowOfALongInsertMayReadTheClock() throws SQLException {
        try (Connection connection = Shop.shared(Backend.POSTGRESQL).kerf().getConnection()) {
            connection.setAutoCommit(false);
            Attempt.run(
                    connection,
                    "INSERT INTO t_order (order_id, user_id, created_at, note) VALUES "
                            + Shapes.items("(1000#, #, NOW(), CAST(CURRENT_DATE AS TEXT))", ", ", 2000));
            String times =
                    "SELECT CAST(COUNT(*) AS TEXT) FROM t_order WHERE note LIKE '____-__-__' GROUP BY created_at";
            assertThat(((Answer.Table) Answer.of(connection, times)).rows()).containsExactly(List.of("2000"));
            connection.rollback();
        }
    }

    @Test
    void assignmentsThatBuildOnEachOtherAreNotSpelledOutWithoutEnd() throws SQLException {
        assertThat(Shop.shared(Backend.MARIADB)
                        .assertRefused(
                                "UPDATE t_order SET qty = 0" + ", qty = qty + qty".repeat(40) + ", user_id = qty"))
                .contains("assigned before it");
    }

    @Test
    void deepQueriesGiveTheDatabasesAnswer() throws SQLException {
        Twin twin = Shop.shared(Backend.POSTGRESQL);
        for (Shapes.Shape shape : SOME) {
            twin.assertSame(shape.of(Shapes.BELOW_NESTING));
        }
    }
}
