package io.kerf.it.ddl;

import static io.kerf.it.ddl.Schemas.assertBothFail;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import io.kerf.it.support.Backend;
import io.kerf.it.support.Twin;
import java.sql.Connection;
import java.sql.SQLException;
import java.util.List;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;
import org.junit.jupiter.params.provider.EnumSource;

class SingleTablesTest {
    @ParameterizedTest
    @EnumSource
    void areFoundWithoutConfiguration(Backend backend) throws SQLException {
        try (Twin twin = Twin.start(backend, 2, "")) {
            assertBothFail(twin, "SELECT * FROM later");
            for (Connection behind : List.of(twin.source(1), twin.oracle())) {
                Twin.execute(behind, "CREATE TABLE later (id INT)");
            }
            twin.execute(
                    "INSERT INTO later VALUES (1)",
                    "CREATE TABLE IF NOT EXISTS later (other INT)",
                    "CREATE TABLE fresh (id INT)");
            twin.assertSame("SELECT * FROM later");
            assertBothFail(twin, "CREATE TABLE later (id INT)");
            assertBothFail(twin, "ALTER TABLE fresh RENAME TO later");
            twin.execute("ALTER TABLE later RENAME TO renamed");
            twin.assertSame("SELECT * FROM renamed");
            assertThat(Schemas.tables(twin, 0)).containsExactly("fresh");
            assertThat(Schemas.tables(twin, 1)).containsExactly("renamed");

            twin.execute("CREATE TEMPORARY TABLE scratch (id INT)", "INSERT INTO scratch VALUES (7)");
            twin.assertSame("SELECT * FROM scratch");
            twin.execute("DROP TABLE scratch");
        }
    }

    @ParameterizedTest
    @CsvSource(
            delimiter = '|',
            value = {
                "H2         | [ds_1.twice]                | 1",
                "H2         | ['ds_1.*']                  | 1",
                "H2         | ['*.*', ds_0.TWICE]         | 0",
                "H2         | ['ds_0.*', ds_1.twice]      | 1",
                "H2         | ['*.*']                     | ",
                "H2         | ['ds_0.*', 'ds_1.*']        | ",
                "MARIADB    | []                          | ",
                "POSTGRESQL | [ds_1.public.twice]         | 1",
                "POSTGRESQL | ['ds_1.*.*']                | 1",
                "POSTGRESQL | ['*.*.*', ds_1.other.twice] | "
            })
    void oneNameOnTwoSourcesNeedsAChoice(Backend backend, String tables, String chosen) throws SQLException {
        try (Twin twin = Twin.start(backend, 2, "rules:\n- !SINGLE\n  tables: " + tables)) {
            for (int source = 0; source < 2; source++) {
                Twin.execute(twin.source(source), "CREATE TABLE twice AS SELECT " + source + " AS n");
            }
            if (chosen == null) {
                assertThatThrownBy(() -> Schemas.column(twin.client(), "SELECT n FROM twice"))
                        .hasMessageContainingAll("ds_0 and ds_1", "!SINGLE");
            } else {
                assertThat(Schemas.column(twin.client(), "SELECT n FROM twice")).containsExactly(chosen);
            }
        }
    }

    @Test
    void anEntryWithASchemaAppliesAlongTheSearchPath() throws SQLException {
        try (Twin twin = Twin.start(Backend.POSTGRESQL, 2, "rules:\n- !SINGLE\n  tables: [ds_1.sales.twice]")) {
            twin.execute("CREATE SCHEMA sales", "SET search_path = sales");
            for (int source = 0; source < 2; source++) {
                Twin.execute(twin.source(source), "CREATE TABLE sales.twice AS SELECT " + source + " AS n");
            }
            assertThat(Schemas.column(twin.client(), "SELECT n FROM twice")).containsExactly("1");
        }
    }

    @Test
    void newTablesGoToTheDefaultSourceUnlessListed() throws SQLException {
        try (Twin twin = Twin.start(
                Backend.H2, 2, "rules:\n- !SINGLE\n  tables: [ds_0.listed, ds_0.astray]\n  defaultDataSource: ds_1")) {
            twin.execute("CREATE TABLE listed (id INT)", "CREATE TABLE other (id INT)");
            assertThat(Schemas.tables(twin, 0)).containsExactly("listed");
            assertThat(Schemas.tables(twin, 1)).containsExactly("other");
            assertThat(twin.ranOn("SELECT 1")).containsExactly("ds_1");
            Twin.execute(twin.source(1), "CREATE TABLE astray (id INT)");
            assertThat(twin.kerf().check()).singleElement().asString().contains("astray on ds_0, but it lies on ds_1");
        }
    }

    @ParameterizedTest
    @CsvSource(
            delimiter = '|',
            value = {
                "tables: [t]                | source.table",
                "tables: ['ds_0.t_*']       | source.table",
                "tables: [ds0.t]            | ds_0",
                "tables: [ds_0.t, ds_1.t]   | both ds_0 and ds_1",
                "defaultDataSource: ds1     | ds_1"
            })
    void aMistakeIsNamed(String setting, String expected) {
        assertThatThrownBy(() -> Twin.start(Backend.H2, 2, "rules:\n- !SINGLE\n  " + setting)
                        .close())
                .hasMessageContaining(expected);
    }

    @Test
    void mariaDbSwapsTablesOfOneSource() throws SQLException {
        try (Twin twin = Schemas.start(Backend.MARIADB)) {
            twin.execute(
                    "CREATE TABLE far AS SELECT 1 AS n",
                    "CREATE TABLE near AS SELECT 0 AS n",
                    "CREATE TABLE shadow LIKE far",
                    "RENAME TABLE far TO spare, shadow TO far, spare TO shadow");
            twin.assertSame("SELECT * FROM shadow");
            twin.execute("RENAME TABLE far TO a, near TO b");
            twin.assertSame("SELECT * FROM a, b");
            twin.assertRefused("RENAME TABLE orders TO c");
        }
    }
}
