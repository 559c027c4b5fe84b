package io.kerf.engine.merge.rows;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import io.kerf.api.error.KerfException;
import io.kerf.api.merge.Cell;
import io.kerf.api.merge.Rows;
import io.kerf.api.run.Execution;
import io.kerf.api.sql.Dialect;
import java.sql.Connection;
import java.sql.DriverManager;
import java.sql.ResultSet;
import java.sql.SQLException;
import java.util.ArrayList;
import java.util.List;
import org.junit.jupiter.api.AfterEach;
import org.junit.jupiter.api.BeforeEach;
import org.junit.jupiter.api.Test;

/** Two shards with the same 5,000 groups, merged with room for a few hundred. */
class BoundedMemoryTest {
    private static final int GROUPS = 5000;
    private static final Page ALL = new Page(0, Long.MAX_VALUE, false);
    private static final KeyColumn FIRST = results -> ScalarKeys.of(results, 1);
    private static final List<SortPart> BY_FIRST = List.of(new SortPart(FIRST, false, true, true));

    private static final Execution NO_VALUES = new Execution() {
        @Override
        public Object parameter(int index) {
            throw new IndexOutOfBoundsException(index);
        }

        @Override
        public Object literal(int slot) {
            throw new IndexOutOfBoundsException(slot);
        }

        @Override
        public boolean inTransaction() {
            return false;
        }
    };

    private Connection connection;
    private ShardResults results;

    @BeforeEach
    void query() throws SQLException {
        connection = DriverManager.getConnection("jdbc:h2:mem:");
        String sql = "SELECT X, X FROM SYSTEM_RANGE(1, " + GROUPS + ") ORDER BY 1";
        List<ResultSet> shards = List.of(
                connection.createStatement().executeQuery(sql),
                connection.createStatement().executeQuery(sql));
        results = new ShardResults(Dialect.H2, shards, 0, NO_VALUES, new MemoryBudget(100_000));
    }

    @AfterEach
    void close() throws SQLException {
        connection.close();
    }

    private Groups groups(int groupParts, Fold<Cell> column, List<Fold<KeyValue[]>> others) throws SQLException {
        Tournament rows = new Tournament(results.results(), new Ordering(BY_FIRST, results), true);
        return new Groups(rows, groupParts, false, List.of(column), null, others);
    }

    private Rows greatestFirst(Page page) throws SQLException {
        Fold<KeyValue[]> keys = Fold.map(Folds.count(2).open(results), cell -> {
            KeyValue[] key = KeyValue.array(1);
            key[0].high = (Long) cell.value();
            return key;
        });
        Ordering descending = new Ordering(List.of(new SortPart(FIRST, true, true, true)), results);
        return new RankedGroups(
                results, page, groups(1, Folds.count(2).open(results), List.of(keys)), keys, descending);
    }

    private Rows distinctSum(boolean sorted) throws SQLException {
        Fold<Cell> sum = new DistinctFold(
                Folds.count(2).open(results), new Ordering(BY_FIRST, results), sorted, results.budget());
        return new GroupedRows(results, ALL, groups(0, sum, List.of()), 0);
    }

    private static List<Object> values(Rows rows) throws SQLException {
        List<Object> values = new ArrayList<>();
        while (rows.next()) {
            values.add(rows.cell(1).value());
        }
        return values;
    }

    @Test
    void groupsInKeyOrderTakeNoRoom() throws SQLException {
        Rows rows = new GroupedRows(results, ALL, groups(1, Folds.count(2).open(results), List.of()), 1);
        assertThat(values(rows)).hasSize(GROUPS).startsWith(2L, 4L);
    }

    @Test
    void aPageOfRankedGroupsHoldsOnlyThePage() throws SQLException {
        assertThat(values(greatestFirst(new Page(1, 2, false)))).containsExactly(9998L, 9996L);
    }

    @Test
    void rankingAllGroupsIsRefused() {
        assertThatThrownBy(() -> greatestFirst(ALL))
                .isInstanceOf(KerfException.class)
                .hasMessageContaining("in memory");
    }

    @Test
    void sortedDistinctValuesTakeNoRoom() throws SQLException {
        assertThat(values(distinctSum(true))).containsExactly(GROUPS * (GROUPS + 1L) / 2);
    }

    @Test
    void tooManyUnsortedDistinctValuesAreRefused() {
        assertThatThrownBy(() -> values(distinctSum(false)))
                .isInstanceOf(KerfException.class)
                .hasMessageContaining("in memory");
    }

    @Test
    void aShardInAnotherOrderIsRefused() throws SQLException {
        Ordering descending = new Ordering(List.of(new SortPart(FIRST, true, true, true)), results);
        Tournament rows = new Tournament(results.results(), descending, true);
        assertThat(rows.next()).isTrue();
        assertThatThrownBy(rows::next).isInstanceOf(KerfException.class).hasMessageContaining("sorted them otherwise");
    }
}
