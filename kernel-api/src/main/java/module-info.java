import org.jspecify.annotations.NullMarked;

/**
 * The extension points, and all that a plugin sees of Kerf. Start at {@link io.kerf.api.KerfPlugin}.
 *
 * <h2>At start-up, and at each RELOAD</h2>
 *
 * <p>One thread, the one that starts Kerf or runs the RELOAD, calls {@link io.kerf.api.KerfPlugin#declare} of every plugin and
 * then {@link io.kerf.api.KerfPlugin#install} of each. During a RELOAD the earlier installation still serves. It is closed when
 * its last transaction has ended, on a thread of Kerf's.
 *
 * <h2>When a statement is planned</h2>
 *
 * <p>Statements that differ only in their values share a plan, until DDL, a RELOAD or the cache drops it. It is made on the
 * thread of the client that needs it. Several may plan at once, even the same statement, so these must be safe for many threads:
 *
 * <ol>
 *   <li>{@link io.kerf.api.route.SQLRouter#place} places each table; the first claim wins.
 *   <li>{@link io.kerf.api.bind.StatementChecker} may refuse the statement, and {@link io.kerf.api.rewrite.SQLRewriter} edit it.
 *   <li>{@link io.kerf.api.place.Partitioner} turns each table's condition into a selector, and {@link
 *       io.kerf.api.route.SQLRouter#redirect} may give a redirect.
 *   <li>{@link io.kerf.api.merge.ResultMerger#plan} plans a query that may need several shards.
 * </ol>
 *
 * <p>Keep nothing that these are given; only what they return lives on in the plan.
 *
 * <h2>Each time that it runs</h2>
 *
 * <p>What the plan holds runs on the client's thread, for many clients at once, and gets that run's {@link
 * io.kerf.api.run.Execution}. This is the hot path. In the proxy, a client's next statement may come on another thread.
 *
 * <ol>
 *   <li>{@link io.kerf.api.place.ShardSelector} selects the shards. For a new row, {@link
 *       io.kerf.api.place.GeneratedColumn.Generator} makes the key and {@link io.kerf.api.place.RowLocator} finds the shard.
 *   <li>{@link io.kerf.api.route.Redirect} and then {@link io.kerf.api.route.Roles} turn each logical source into a database.
 *   <li>{@link io.kerf.api.merge.MergePlan#run} takes charge of a query for several shards. Its {@link io.kerf.api.merge.Rows}
 *       are read later, by whichever thread reads the result.
 *   <li>{@link io.kerf.api.run.ExecutionListener} hears each statement that is sent, on the thread that sends it. That is one of
 *       Kerf's where sources are asked in parallel.
 *   <li>{@link io.kerf.api.route.MemberListener} hears of a commit or a failure, before the client goes on.
 * </ol>
 *
 * <p>A {@link io.kerf.api.route.Forwarder} comes before all of this, and may send the whole statement to another Kerf.
 */
@NullMarked
module io.kerf.api {
    requires static org.jspecify;
    requires transitive java.sql;

    exports io.kerf.api;
    exports io.kerf.api.bind;
    exports io.kerf.api.config;
    exports io.kerf.api.error;
    exports io.kerf.api.merge;
    exports io.kerf.api.observe;
    exports io.kerf.api.place;
    exports io.kerf.api.rewrite;
    exports io.kerf.api.route;
    exports io.kerf.api.run;
    exports io.kerf.api.schema;
    exports io.kerf.api.sql;
    exports io.kerf.api.value;
}
