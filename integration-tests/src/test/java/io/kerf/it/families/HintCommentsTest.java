package io.kerf.it.families;

import static io.kerf.it.support.Queries.answer;
import static io.kerf.it.support.Queries.numbers;
import static io.kerf.it.support.Queries.update;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import io.kerf.api.run.HintSet;
import io.kerf.api.run.Hints;
import io.kerf.engine.SqlScript;
import io.kerf.it.support.Backend;
import io.kerf.it.support.Twin;
import io.kerf.plugin.sharding.ShardingPlugin;
import io.kerf.plugin.single.SinglePlugin;
import java.io.StringReader;
import java.sql.Connection;
import java.sql.PreparedStatement;
import java.sql.ResultSet;
import java.sql.SQLException;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;
import org.junit.jupiter.params.provider.EnumSource;

/** Hints and the auditor, with no other plugin but sharding and single. */
class HintCommentsTest {
    private static final String RULES = """
            rules:
            - !SHARDING
              tables:
                h:
                  actualDataNodes: ds_${0..1}.h_${0..1}
                  databaseStrategy: {hint: {shardingAlgorithmName: source}}
                  tableStrategy: {hint: {shardingAlgorithmName: table}}
                lax:
                  databaseStrategy: &byKey {standard: {shardingColumn: k, shardingAlgorithmName: key}}
                  auditStrategy: {auditorNames: [keyed], allowHintDisable: true}
                strict:
                  databaseStrategy: *byKey
                  auditStrategy: {auditorNames: [keyed], allowHintDisable: false}
              auditors: {keyed: {type: DML_SHARDING_CONDITIONS}}
              shardingAlgorithms:
                source: {type: HINT_INLINE, props: {algorithm-expression: 'ds_${value % 2}'}}
                table: {type: HINT_INLINE, props: {algorithm-expression: 'h_${value % 2}'}}
                key: {type: INLINE, props: {algorithm-expression: 'ds_${k % 2}'}}
            """;

    private static Twin start(Backend backend) throws SQLException {
        Twin twin = Twin.start(backend, 2, RULES, new ShardingPlugin(), new SinglePlugin());
        twin.execute(
                "CREATE TABLE h (id INT)",
                "CREATE TABLE lax (k INT)",
                "CREATE TABLE strict (k INT)",
                "INSERT INTO lax VALUES (0), (1)");
        return twin;
    }

    @ParameterizedTest
    @EnumSource
    void aDataSourceHintSendsTheStatementAsItIs(Backend backend) throws SQLException {
        try (Twin twin = start(backend)) {
            Connection client = twin.client();
            String onSecond = "/* SHARDINGSPHERE_HINT: DATA_SOURCE_NAME=ds_1 */ ";
            update(client, onSecond + "INSERT INTO h_0 VALUES (?)", 5);
            answer(client, onSecond + "CREATE TABLE made (id INT)");
            assertThat(numbers(twin.source(1), "SELECT id FROM h_0 UNION ALL SELECT id FROM made"))
                    .containsExactly(5);
            assertThat(twin.preview(onSecond + "SELECT * FROM h_0").get(0)).startsWith("ds_1", "SELECT * FROM h_0");

            try (PreparedStatement count = client.prepareStatement(onSecond + "SELECT COUNT(*) FROM h_0")) {
                assertThat(first(count)).isOne();
                try (Hints hints = Hints.open().dataSource("ds_0")) {
                    assertThat(first(count)).isZero();
                    hints.dataSource("ds_9");
                    assertThatThrownBy(() -> first(count)).hasMessageContainingAll("ds_9", "[ds_0, ds_1]");
                }
                assertThat(first(count)).isOne();
            }
            try (Hints hints = Hints.open().dataSource("ds_0")) {
                answer(client, "BEGIN");
                update(client, "INSERT INTO h_0 VALUES (6)");
                answer(client, "ROLLBACK");
            }
            assertThat(numbers(client, "SELECT id FROM h")).containsExactly(5);
        }
    }

    private static int first(PreparedStatement query) throws SQLException {
        try (ResultSet row = query.executeQuery()) {
            row.next();
            return row.getInt(1);
        }
    }

    @Test
    void shardingValuesActOnEachRunOfOnePlan() throws SQLException {
        try (Twin twin = start(Backend.H2)) {
            for (int id = 0; id < 4; id++) {
                update(
                        twin.client(),
                        "/* kerf: h.SHARDING_DATABASE_VALUE=%d, H.shardingTableValue=%d */ INSERT INTO h VALUES (%d)"
                                .formatted(id / 2, id, id));
                assertThat(numbers(twin.source(id / 2), "SELECT id FROM h_" + id % 2))
                        .containsExactly(id);
            }
            String select = "SELECT id FROM h ORDER BY id";
            String hinted =
                    "-- why\n/* by an ORM */ /*ShardingSphere hint: SHARDING_DATABASE_VALUE=1,\r\n h.SHARDING_TABLE_VALUE=0 1 */"
                            + select;
            assertThat(numbers(twin.client(), hinted)).containsExactly(2, 3);
            try (Hints outer = Hints.open().databaseValue("h", 0)) {
                assertThat(numbers(twin.client(), hinted)).containsExactly(0, 1);
                Hints.open().tableValue("h", 1);
                assertThat(numbers(twin.client(), select)).containsExactly(1);
            }
            try (Hints everyTable = Hints.open().databaseValue(1)) {
                assertThat(numbers(twin.client(), select)).containsExactly(2, 3);
                everyTable.databaseValue("h", 0);
                assertThat(numbers(twin.client(), select)).containsExactly(0, 1);
            }
            assertThat(Hints.current()).isEqualTo(HintSet.NONE);
            assertThat(numbers(twin.client(), "-- /* kerf: SHARDING_DATABASE_VALUE=1 */\n" + select))
                    .hasSize(4);
            twin.assertSame("SELECT '/* kerf: nonsense */' AS text");
            assertThatThrownBy(() ->
                            answer(twin.client(), "DELETE FROM h; /* kerf: SHARDING_DATABASE_VALUE=1 */ DELETE FROM h"))
                    .hasMessageContaining("before the first semicolon");
        }
    }

    @Test
    void onlyALaxAuditorYieldsToAHint() throws SQLException {
        try (Twin twin = start(Backend.H2)) {
            String off = "/* kerf: DISABLE_AUDIT_NAMES=other keyed */ ";
            assertThat(numbers(twin.client(), off + "SELECT k FROM lax")).hasSize(2);
            assertThat(twin.assertRefused("SELECT k FROM lax")).contains("DISABLE_AUDIT_NAMES=keyed");
            try (PreparedStatement count = twin.client().prepareStatement("SELECT COUNT(*) FROM lax")) {
                try (Hints hints = Hints.open().disableAudit("keyed")) {
                    assertThat(first(count)).isEqualTo(2);
                }
                assertThatThrownBy(() -> first(count)).hasMessageContaining("auditStrategy");
            }
            assertThat(twin.assertRefused(off + "DELETE FROM strict")).contains("no hint can turn it off");
            assertThat(twin.assertRefused("/* kerf: dataSourceName=ds_0 */ DELETE FROM strict"))
                    .contains("no hint can turn it off");
            assertThat(twin.ranOn("/* kerf: skipSQLRewrite=true */ SELECT k FROM lax WHERE k = 1"))
                    .containsExactly("ds_1");
            assertThat(twin.assertRefused("/* kerf: SKIP_SQL_REWRITE=true */ SELECT id FROM h"))
                    .contains("other names");
            try (Hints hints = Hints.open().skipRewrite(true)) {
                assertThat(twin.assertRefused("SELECT id FROM h")).contains("other names");
                hints.skipRewrite(false);
                assertThat(twin.ranOn("/* kerf: SKIP_SQL_REWRITE=true */ SELECT id FROM h"))
                        .hasSize(4);
            }
        }
    }

    @ParameterizedTest
    @CsvSource(delimiter = '|', textBlock = """
            SHADOWW=true                | the hints are DATA_SOURCE_NAME
            SHADOW                      | write KEY=value
            SHADOW=yes                  | true or false
            SHADOW=true, shadow=false   | twice
            SHARDING_TABLE_VALUE=1      | table.SHARDING_TABLE_VALUE
            DATA_SOURCE_NAME=nowhere    | there are only [ds_0]
            """)
    void aBadHintIsAnError(String hint, String message) throws SQLException {
        try (Twin twin = Twin.start(Backend.H2, 1, "")) {
            assertThatThrownBy(() -> answer(twin.client(), "/* kerf: " + hint + " */ SELECT 1"))
                    .hasMessageContaining(message);
        }
    }

    @Test
    void aScopeThatAnotherThreadClosesEndsToo() throws InterruptedException {
        Hints hints = Hints.open().shadow(true);
        Thread closer = new Thread(hints::close);
        closer.start();
        closer.join();
        assertThat(Hints.current()).isEqualTo(HintSet.NONE);
        assertThatThrownBy(() -> hints.shadow(true)).isInstanceOf(IllegalStateException.class);
    }

    @Test
    void aScriptKeepsAHintOfSeveralLines() throws Exception {
        String statement = "/* kerf:\n SHADOW=true */\n\n-- why\nDELETE FROM t";
        try (Twin twin = Twin.start(Backend.H2, 1, "")) {
            assertThat(new SqlScript(new StringReader("-- head\n" + statement + ";"), twin.client())
                            .next()
                            .sql())
                    .isEqualTo(statement);
        }
    }
}
