package example.count;

import io.kerf.api.KerfPlugin;
import io.kerf.api.Registry;
import io.kerf.api.bind.BoundQuery;
import io.kerf.api.config.Settings;
import io.kerf.api.merge.Cell;
import io.kerf.api.merge.MergePlan;
import io.kerf.api.merge.ResultMerger;
import io.kerf.api.merge.Route;
import io.kerf.api.merge.Rows;
import io.kerf.api.merge.ShardQuery;
import io.kerf.api.rewrite.SqlText;
import io.kerf.api.run.Execution;
import io.kerf.api.sql.Expr;
import io.kerf.api.sql.Query;
import io.kerf.api.sql.Select;
import java.sql.ResultSet;
import java.sql.SQLException;
import java.util.List;
import java.util.Optional;

public final class CountPlugin implements KerfPlugin {
    @Override
    public String name() {
        return "count";
    }

    @Override
    public void install(Settings settings, Registry registry) {
        registry.addMerger(new Merger(50));
    }

    private record Merger(int order) implements ResultMerger {
        @Override
        public Optional<MergePlan> plan(BoundQuery query, Route route) {
            return route.obstacle().isEmpty() && isOneCount(query.syntax())
                    ? Optional.of(new Sum(
                            route.prepare(SqlText.EMPTY.copy(query.syntax().span()))))
                    : Optional.empty();
        }

        private static boolean isOneCount(Query query) {
            return query.limit() == null
                    && query.body() instanceof Select select
                    && select.groupBy() == null
                    && select.having() == null
                    && select.qualify() == null
                    && select.into() == null
                    && select.items().size() == 1
                    && select.items().get(0).expr() instanceof Expr.Call call
                    && call.function().equals("COUNT")
                    && !call.distinct()
                    && call.over() == null;
        }
    }

    private record Sum(ShardQuery counts) implements MergePlan {
        @Override
        public Rows run(Execution execution) throws SQLException {
            List<ResultSet> results = counts.run(execution);
            long sum = 0;
            for (ResultSet result : results) {
                sum += result.next() ? result.getLong(1) : 0;
            }
            return Rows.of(results.get(0).getMetaData(), List.of(List.of(new Cell(sum, String.valueOf(sum)))));
        }

        @Override
        public List<ShardQuery> queries() {
            return List.of(counts);
        }

        @Override
        public String describe() {
            return "add the counts";
        }
    }
}
