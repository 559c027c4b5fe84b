package io.kerf.it.writes;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import io.kerf.it.support.Backend;
import io.kerf.it.support.Twin;
import java.sql.SQLException;
import java.util.List;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.EnumSource;

/** What one database evaluates once, though Kerf runs the statement in several steps. */
class OnceOnlyTest {
    private static Twin tables() throws SQLException {
        return Desk.with(
                Backend.POSTGRESQL,
                "CREATE TABLE a (id INT PRIMARY KEY, k INT, v TEXT)",
                "CREATE TABLE n (id INT PRIMARY KEY, v TEXT)",
                "CREATE TABLE r (id INT PRIMARY KEY, v TEXT)");
    }

    @Test
    void allReadersOfAQueryGetTheSameRows() throws SQLException {
        Twin twin = tables();
        twin.assertSame("""
                WITH fresh AS (SELECT gen_random_uuid()::text AS v), one AS (INSERT INTO n SELECT 1, v FROM fresh)
                INSERT INTO a SELECT 1, 2, v FROM fresh""");
        twin.assertSame("""
                WITH made AS (INSERT INTO r VALUES (2), (3) RETURNING id), fresh AS (SELECT id, random()::text AS v FROM made),
                one AS (INSERT INTO n SELECT * FROM fresh) INSERT INTO a SELECT id, 1, v FROM fresh""");
        twin.assertSame("""
                WITH RECURSIVE up (id) AS (SELECT 4 UNION ALL SELECT id + 1 FROM up WHERE id < 7),
                one AS (INSERT INTO n SELECT id, 'x' FROM up) INSERT INTO a SELECT id, id, 'x' FROM up""");
        assertThat(Desk.rows(twin.client(), "SELECT id, v FROM a ORDER BY id"))
                .hasSize(7)
                .isEqualTo(Desk.rows(twin.client(), "SELECT id, v FROM n ORDER BY id"));
    }

    @Test
    void noFunctionSeesAnEarlierPartAndNoTriggerReadsTheClock() throws SQLException {
        Twin twin = tables();
        twin.execute(
                "CREATE FUNCTION counted() RETURNS bigint STABLE LANGUAGE sql AS 'SELECT count(*) FROM r'",
                "CREATE FUNCTION stamp() RETURNS trigger LANGUAGE plpgsql AS $$ BEGIN NEW.t := 'Now'; RETURN NEW; END $$");
        twin.assertRefused("WITH made AS (INSERT INTO r VALUES (1) RETURNING id) SELECT counted() FROM made");
        twin.assertSame("WITH made AS (INSERT INTO n VALUES (1) RETURNING id) SELECT counted() FROM made");
        twin.assertRefused("CREATE TRIGGER stamps BEFORE UPDATE ON r FOR EACH ROW EXECUTE FUNCTION stamp()");
        twin.execute("DROP FUNCTION counted", "DROP FUNCTION stamp");
    }

    @ParameterizedTest
    @EnumSource(names = {"MARIADB", "POSTGRESQL"})
    void aFunctionThatWritesOnAnotherSourceRunsOnceForEachRow(Backend backend) throws SQLException {
        String body = "BEGIN UPDATE s SET drawn = drawn + 1; RETURN (SELECT drawn FROM s); END";
        Twin twin = Desk.with(
                backend,
                "CREATE TABLE n (id INT PRIMARY KEY, v VARCHAR(9), f DOUBLE PRECISION)",
                "CREATE TABLE r (id INT PRIMARY KEY)",
                "CREATE TABLE s (drawn INT)",
                "INSERT INTO s VALUES (10)",
                "CREATE FUNCTION next_no() RETURNS INT "
                        + (backend == Backend.MARIADB ? body : "LANGUAGE plpgsql AS $$ " + body + " $$"));
        twin.assertSame("INSERT INTO n VALUES (1, CONCAT('no ', next_no()), SQRT(2)), (2, '', 0), (3, next_no(), 0)");
        twin.assertSame("INSERT INTO n (id) VALUES (next_no()), (next_no() * 2)");
        twin.assertSame("UPDATE n SET v = next_no(), f = id WHERE id = 3");
        twin.assertSame("UPDATE n SET v = next_no() WHERE id = 99");
        twin.assertSame("INSERT INTO r VALUES (next_no())");
        assertThatThrownBy(() -> Twin.execute(twin.client(), "INSERT INTO n (id, v) VALUES (1, next_no())"))
                .isInstanceOfSatisfying(
                        SQLException.class, e -> assertThat(e.getSQLState()).startsWith("23"));
        for (String sql : List.of(
                "INSERT INTO n (id, f) VALUES (5, SQRT(next_no()))",
                "INSERT INTO n (id, v) VALUES (next_no(), next_no())",
                "UPDATE n SET f = id + next_no()")) {
            assertThat(twin.assertRefused(sql)).contains("Select the value first");
        }
        Desk.assertSame(twin, "n");
        Desk.assertCopiesAlike(twin);
        twin.assertSame("SELECT * FROM s, r");
        twin.execute("DROP FUNCTION next_no");
    }

    @Test
    void aMergeThatCannotBeReadTwiceIsRefused() throws SQLException {
        Twin twin = tables();
        twin.execute("INSERT INTO n VALUES (1, 'old')", "INSERT INTO r VALUES (1, 'new'), (2, 'more')");
        String merge = "MERGE INTO n USING %s s ON n.id = s.id WHEN MATCHED AND %s THEN UPDATE SET v = s.v";
        assertThat(twin.assertRefused("WITH gone AS (DELETE FROM r RETURNING *) " + merge.formatted("gone", "true")))
                .contains("within WITH");
        assertThat(twin.assertRefused(merge.formatted("r", "random() < 0.5"))).contains("random()");
        twin.assertSame(merge.formatted("r", "(COALESCE(length(s.v), 0) IN (3) OR NOT (s.id BETWEEN (0) AND (9)))"));
        Desk.assertSame(twin, "n");
    }
}
