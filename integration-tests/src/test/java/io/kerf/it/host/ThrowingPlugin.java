package io.kerf.it.host;

import io.kerf.api.KerfPlugin;
import io.kerf.api.Registry;
import io.kerf.api.bind.BoundQuery;
import io.kerf.api.bind.BoundStatement;
import io.kerf.api.config.Settings;
import io.kerf.api.merge.Cell;
import io.kerf.api.merge.MergePlan;
import io.kerf.api.merge.ResultMerger;
import io.kerf.api.merge.Route;
import io.kerf.api.merge.Rows;
import io.kerf.api.merge.ShardQuery;
import io.kerf.api.observe.Monitor;
import io.kerf.api.place.Condition;
import io.kerf.api.place.Distribution;
import io.kerf.api.place.LogicalTable;
import io.kerf.api.place.Partitioner;
import io.kerf.api.place.Placement;
import io.kerf.api.place.RowLocator;
import io.kerf.api.place.ShardKey;
import io.kerf.api.place.ShardSelector;
import io.kerf.api.place.ShardSet;
import io.kerf.api.rewrite.Edits;
import io.kerf.api.rewrite.SQLRewriter;
import io.kerf.api.rewrite.SqlText;
import io.kerf.api.route.Redirect;
import io.kerf.api.route.SQLRouter;
import io.kerf.api.run.Execution;
import io.kerf.api.run.ExecutionListener;
import io.kerf.api.schema.DataNode;
import io.kerf.api.sql.Query;
import java.sql.ResultSet;
import java.sql.ResultSetMetaData;
import java.sql.SQLException;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.function.Supplier;

/** Has every kind of extension, and fails in the one that a test names. It shards the table docs by its id. */
final class ThrowingPlugin implements KerfPlugin, SQLRouter, SQLRewriter, ResultMerger, ExecutionListener, Partitioner {
    private static final List<DataNode> NODES = List.of(new DataNode("ds_0", "docs"), new DataNode("ds_1", "docs"));

    volatile String place = "";
    volatile Supplier<Throwable> failure = IllegalStateException::new;
    Monitor monitor;

    private void pass(String here) {
        if (here.equals(place)) {
            Throwable thrown = failure.get();
            if (thrown instanceof Error error) {
                throw error;
            }
            throw (RuntimeException) thrown;
        }
    }

    private <T> T orNull(String method, T value) {
        return place.equals("null from " + method) ? null : value;
    }

    @Override
    public String name() {
        return "clumsy";
    }

    @Override
    public int order() {
        return 50;
    }

    @Override
    public void install(Settings settings, Registry registry) {
        monitor = registry.monitor();
        registry.addRouter(this);
        registry.addRewriter(this);
        registry.addMerger(this);
        registry.addListener(this);
        registry.addChecker(statement -> pass("checker"));
        registry.addForwarder(sql -> {
            pass("forwarder");
            return orNull("forward", Optional.empty());
        });
    }

    @Override
    public Map<String, List<DataNode>> tables() {
        return Map.of("docs", NODES);
    }

    @Override
    public Optional<Placement> place(LogicalTable table) {
        pass("router");
        ShardKey key = new ShardKey("parity", List.of("id"), List.of("0", "1"), true);
        return orNull(
                "place",
                Optional.of(new Placement(NODES, new Distribution.Keyed(List.of(key), this), List.of(), false)));
    }

    @Override
    public ShardSelector selector(Condition condition) {
        return orNull("selector", run -> {
            pass("selector");
            return orNull("select", ShardSet.all(2));
        });
    }

    @Override
    public RowLocator locator() {
        return orNull("locator", (key, run) -> {
            int shard = ((Number) key[0]).intValue() % 2;
            pass("locator " + shard);
            return shard;
        });
    }

    @Override
    public Optional<Redirect> redirect(BoundStatement statement) {
        return orNull("redirect", Optional.of((run, source) -> {
            pass("redirect " + source);
            return orNull("source", source);
        }));
    }

    @Override
    public void rewrite(BoundStatement statement, Edits edits) {
        pass("rewriter");
        if (statement.syntax() instanceof Query query && place.equals("operand")) {
            edits.insert(query.span().end(), SqlText.of(" AND 1 = ").value(run -> {
                pass("operand");
                return 1;
            }));
        }
    }

    @Override
    public void started(String source, String sql) {
        pass("started " + source);
    }

    @Override
    public void finished(String source, String sql, long nanos, SQLException error) {
        pass("finished");
    }

    @Override
    public Optional<MergePlan> plan(BoundQuery query, Route route) {
        pass("merger");
        return orNull(
                "plan",
                Optional.of(new Concatenation(
                        route.prepare(SqlText.EMPTY.copy(query.syntax().span())))));
    }

    private final class Concatenation implements MergePlan {
        private final ShardQuery query;

        Concatenation(ShardQuery query) {
            this.query = query;
        }

        @Override
        public Rows run(Execution execution) throws SQLException {
            List<ResultSet> results = query.run(execution);
            pass("merge plan");
            return orNull("run", new Rows() {
                private int at;

                @Override
                public ResultSetMetaData metaData() throws SQLException {
                    pass("metadata");
                    return results.get(0).getMetaData();
                }

                @Override
                public int width() {
                    return 1;
                }

                @Override
                public boolean next() throws SQLException {
                    pass("next");
                    while (at < results.size() && !results.get(at).next()) {
                        at++;
                    }
                    return at < results.size();
                }

                @Override
                public ResultSet current() {
                    pass("current");
                    return null;
                }

                @Override
                public Cell cell(int column) throws SQLException {
                    pass("cell");
                    return Cell.read(results.get(at), column);
                }
            });
        }

        @Override
        public List<ShardQuery> queries() {
            return List.of(query);
        }

        @Override
        public String describe() {
            return "one after the other";
        }
    }
}
