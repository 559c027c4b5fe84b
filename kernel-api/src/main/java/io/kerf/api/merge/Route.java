package io.kerf.api.merge;

import io.kerf.api.bind.TableScan;
import io.kerf.api.rewrite.Edits;
import io.kerf.api.rewrite.SqlText;
import io.kerf.api.sql.Expr;
import java.sql.SQLException;
import java.util.List;
import java.util.Optional;
import java.util.function.Consumer;

/** What the planner has proven of a query, and the means to prepare SQL for its shards. Valid while planning. */
public interface Route {
    /**
     * Why the query cannot be split, or empty if it can. It can if it is one SELECT, perhaps in parentheses, whose joined
     * and filtered rows each arise on exactly one shard, where every subquery and function gives its right value. What the
     * select then does with those rows is left to the merger: grouping, aggregates, windows, DISTINCT, order and limit.
     */
    Optional<String> obstacle();

    /** Whether rows that agree on these expressions always arise on the same shard, so that no group spans two. */
    boolean keepsTogether(List<Expr> expressions);

    /** Prepares SQL to run on each selected shard. Only for a query with no obstacle. */
    ShardQuery prepare(SqlText sql);

    /**
     * As above, with a way to ask several shards of a source in one statement. Kerf takes it where that saves round
     * trips, and for a stream whose results would otherwise share a connection.
     */
    ShardQuery prepare(SqlText sql, Union union);

    /**
     * A UNION ALL of shards that gives the same values as their own queries.
     *
     * @param select the SELECT for each shard; unless it is a page, up to its ORDER BY
     * @param order what follows the last of them: nothing, or clauses with a space before them
     * @param page whether both end with a limit
     */
    record Union(SqlText select, SqlText order, boolean page) {}

    /**
     * Proves that some of the query's tables can be read together, shard by shard: wherever their rows meet in a way that
     * matters to the query, they lie on one shard. It holds whatever the obstacle.
     *
     * @param drivers those of them of which each row of the fragment holds exactly one row
     */
    Optional<Fragment> fragment(List<TableScan> tables, List<TableScan> drivers) throws SQLException;

    /** Every row of a table, whatever the query's conditions. */
    Fragment whole(TableScan table) throws SQLException;

    /** Whether a MyISAM table of all the rows that a call of MySQL's MATCH searches would give the same relevance. */
    boolean ranksByRows(Expr.Call match) throws SQLException;

    /** A table's node on a source, as SQL, if a temporary table can be made {@code LIKE} that. */
    Optional<String> model(TableScan table, String source) throws SQLException;

    /** Whether a call gives the same value on every source. Kerf sees to that for NOW() and its kin. */
    boolean isPortable(Expr.Call call) throws SQLException;

    /** Whether a {@code ctid} only tells the versions of one row apart, for which its shard's value will do. */
    boolean isRowVersion(Expr.Column column);

    /** The source that answers statements that name no table. */
    String defaultSource();

    /** What the users' own functions in the query need. */
    StoredCalls storedCalls();

    /**
     * Prepares the whole query for one source.
     *
     * @param kept the tables that it reads in place, of which the source must have a whole copy
     * @param editor must replace every other table, with its alias
     */
    FinalQuery finish(String source, List<TableScan> kept, Consumer<Edits> editor) throws SQLException;

    /** As above, but for a query of the merger's own, which copies parts of the edited one. */
    FinalQuery finish(String source, List<TableScan> kept, Consumer<Edits> editor, SqlText sql) throws SQLException;

    /** Notes why this merger gives no plan, for the refusal if no other does. Return the result. */
    Optional<MergePlan> decline(String construct, String reason);
}
