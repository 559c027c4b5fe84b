package io.kerf.it.sharding;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import io.kerf.it.support.Answer;
import io.kerf.it.support.Backend;
import io.kerf.it.support.Queries;
import io.kerf.it.support.Twin;
import java.sql.BatchUpdateException;
import java.sql.Connection;
import java.sql.PreparedStatement;
import java.sql.SQLException;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.TimeUnit;
import java.util.concurrent.TimeoutException;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.EnumSource;

/** Keys that are equal to the database, though an algorithm tells them apart. */
class EqualKeysTest {
    private static final String RULES = """
            rules:
            - !SHARDING
              autoTables:
                parent: {shardingStrategy: {standard: {shardingColumn: id, shardingAlgorithmName: hash}}}
                child: {shardingStrategy: {standard: {shardingColumn: parent_id, shardingAlgorithmName: hash}}}
                lone: {shardingStrategy: {standard: {shardingColumn: id, shardingAlgorithmName: hash}}}
                event: {shardingStrategy: {standard: {shardingColumn: ts, shardingAlgorithmName: days}}}
              bindingTables: ['parent,child']
              shardingAlgorithms:
                hash: {type: HASH_MOD, props: {sharding-count: 4}}
                days:
                  type: AUTO_INTERVAL
                  props: {datetime-lower: '2024-01-01 00:00:00', datetime-upper: '2024-01-03 00:00:00', sharding-seconds: 86400}
            """;

    @ParameterizedTest
    @EnumSource
    void aNegativeKeyIsOneKeyWhateverItsJavaType(Backend backend) throws SQLException {
        try (Twin twin = Twin.start(backend, 2, RULES)) {
            twin.execute("CREATE TABLE lone (id BIGINT PRIMARY KEY)", "CREATE TABLE parent (id BIGINT PRIMARY KEY)");
            twin.assertSame("INSERT INTO lone VALUES (?)", -1L);
            // Two releases that run at once must claim "[key, lone, -21]" alike. The claimer deletes the row.
            Twin.execute(twin.source(1), "INSERT INTO kerf_claims VALUES (-6032413684465518344)");
            twin.assertSame("INSERT INTO lone VALUES (-21)");
            assertThat(Queries.rows(twin.source(1), "SELECT * FROM kerf_claims"))
                    .isEmpty();
            twin.assertSame("INSERT INTO parent VALUES (?)", -1L);
            for (String duplicate : new String[] {"lone VALUES (-1)", "lone VALUES ('-1')", "parent VALUES (-1)"}) {
                assertThatThrownBy(() -> Twin.execute(twin.client(), "INSERT INTO " + duplicate))
                        .isInstanceOfSatisfying(SQLException.class, e -> assertThat(e.getSQLState())
                                .startsWith("23"));
            }

            assertThat(Answer.of(twin.client(), "INSERT INTO lone VALUES (?), (?)", -3, -3L))
                    .isInstanceOf(Answer.Failure.class);
            try (PreparedStatement batch = twin.client().prepareStatement("INSERT INTO lone VALUES (?)")) {
                for (Object key : new Object[] {-5, -5L}) {
                    batch.setObject(1, key);
                    batch.addBatch();
                }
                assertThatThrownBy(batch::executeBatch).isInstanceOf(BatchUpdateException.class);
            }

            twin.execute("CREATE TABLE child (parent_id BIGINT, n INT)", "BEGIN");
            twin.assertSame("INSERT INTO child VALUES (?, 1), (?, 2)", -1, -2);
            twin.assertSame("INSERT INTO parent VALUES (?)", -2L);
            twin.assertSame("INSERT INTO child VALUES (?, 3)", -2L);
            twin.execute("COMMIT");
            twin.assertSame("SELECT id, n FROM parent JOIN child ON id = parent_id");
            twin.assertSame("SELECT parent_id, SUM(n) AS total FROM child GROUP BY parent_id");

            try (Connection other = twin.connect()) {
                assertThat(race(twin, other, "INSERT INTO lone VALUES (?)", "INSERT INTO lone VALUES (?)", -7))
                        .isInstanceOfSatisfying(Answer.Failure.class, failure -> assertThat(
                                        failure.error().getSQLState())
                                .startsWith("23"));
                // Its snapshot is older than the rows that follow.
                other.setTransactionIsolation(Connection.TRANSACTION_REPEATABLE_READ);
                other.setAutoCommit(false);
                Queries.rows(other, "SELECT COUNT(*) FROM parent");
                race(twin, other, "INSERT INTO parent VALUES (?)", "INSERT INTO child VALUES (?, 4)", -9);
                race(twin, other, "INSERT INTO parent VALUES (?)", "UPDATE child SET parent_id = ? WHERE n = 1", -11);
                other.commit();
                assertThat(Queries.rows(other, "SELECT n FROM parent JOIN child ON id = parent_id WHERE id < -8"))
                        .hasSize(2);
            }
        }
    }

    /** The other client writes the key as a Long, while a row that has it as an Integer is not committed. */
    private static Answer race(Twin twin, Connection other, String first, String second, int key) throws SQLException {
        twin.client().setAutoCommit(false);
        assertThat(Answer.of(twin.client(), first, key)).isInstanceOf(Answer.Count.class);
        CompletableFuture<Answer> waiting = CompletableFuture.supplyAsync(() -> Answer.of(other, second, (long) key));
        assertThatThrownBy(() -> waiting.get(100, TimeUnit.MILLISECONDS)).isInstanceOf(TimeoutException.class);
        twin.client().setAutoCommit(true);
        return waiting.join();
    }

    @ParameterizedTest
    @EnumSource
    void noShardCanKeepAnInstantUnique(Backend backend) throws SQLException {
        try (Twin twin = Twin.start(backend, 2, RULES)) {
            String ddl = "CREATE TABLE event (id INT, ts %s NOT NULL, PRIMARY KEY (id, ts))";
            boolean mysql = backend == Backend.MARIADB;
            assertThatThrownBy(() -> Twin.execute(
                            twin.client(), ddl.formatted(mysql ? "TIMESTAMP" : "TIMESTAMP WITH TIME ZONE")))
                    .hasMessageContainingAll("two time zones", "application-unique-keys");
            twin.execute(ddl.formatted(mysql ? "DATETIME" : "TIMESTAMP"));
        }
    }
}
