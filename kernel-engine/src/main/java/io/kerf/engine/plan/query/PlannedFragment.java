package io.kerf.engine.plan.query;

import io.kerf.api.bind.BoundColumn;
import io.kerf.api.bind.TableScan;
import io.kerf.api.merge.Fragment;
import io.kerf.api.merge.FragmentQuery;
import io.kerf.api.merge.Sent;
import io.kerf.api.place.ShardSet;
import io.kerf.api.rewrite.SqlText;
import io.kerf.api.run.Execution;
import io.kerf.api.sql.Dialect;
import io.kerf.api.sql.Expr;
import io.kerf.engine.bind.Scan;
import io.kerf.engine.execute.fetch.ResultSize;
import io.kerf.engine.plan.CombinedOutcome;
import io.kerf.engine.plan.Draft;
import io.kerf.engine.plan.Run;
import io.kerf.engine.plan.ShardSql;
import io.kerf.engine.plan.SuccessiveOutcomes;
import io.kerf.engine.rewrite.EditSet;
import io.kerf.engine.route.Routing;
import io.kerf.engine.route.Selection;
import io.kerf.engine.source.Source;
import io.kerf.engine.unit.Outcome;
import io.kerf.engine.unit.Unit;
import java.sql.SQLException;
import java.sql.SQLWarning;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.HashSet;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.Set;
import java.util.function.IntFunction;

/**
 * Some of a query's tables, with a routing of their own.
 *
 * @param whole whether it reads every shard
 */
record PlannedFragment(Draft draft, EditSet edits, Routing routing, boolean whole) implements Fragment {
    /** Lets a MySQL driver stream, so that a merger can stop before the rows fill the heap. */
    private static final int FETCH_SIZE =
            (int) Math.max(1, Math.min(32, Runtime.getRuntime().maxMemory() / 16 / ResultSize.UNBOUNDED));

    @Override
    public Optional<TableScan> driver() {
        return Optional.ofNullable(routing.driver());
    }

    @Override
    public boolean keepsTogether(List<Expr> expressions) {
        Scan driver = routing.driver();
        Set<BoundColumn> columns = new HashSet<>();
        expressions.forEach(expr -> columns.addAll(draft.bound().rowColumns(expr)));
        return driver == null || routing.keepsTogether(columns, driver.facts());
    }

    @Override
    public FragmentQuery prepare(SqlText sql) {
        return new Prepared(routing, draft.sql(edits.compile(sql)), whole);
    }

    private record Place(int node, Selection.Shard shard) {}

    private record Prepared(Routing routing, ShardSql sql, boolean whole) implements FragmentQuery {

        @Override
        public ShardSet shards(Execution execution) throws SQLException {
            Scan driver = routing.driver();
            return whole && driver != null
                    ? ShardSet.all(driver.placement().nodes().size())
                    : routing.driverNodes(execution);
        }

        @Override
        public void read(Execution execution, ShardSet shards, IntFunction<String> blanks, Reader reader)
                throws SQLException {
            Run run = (Run) execution;
            for (List<Place> round : rounds(places(shards))) {
                List<Unit> units = sql.units(round.stream().map(Place::shard).toList(), run, blanks);
                List<Outcome> outcomes = run.executor().gather(units, run.call(), FETCH_SIZE);
                try (Outcome all = CombinedOutcome.closing(outcomes)) {
                    for (int i = 0; i < round.size(); i++) {
                        reader.read(round.get(i).node(), outcomes.get(i).resultSet());
                        keepWarnings(outcomes.get(i), run);
                    }
                }
            }
        }

        /** The shards compute a part of the query, and its warnings with it. */
        private static void keepWarnings(Outcome part, Run run) throws SQLException {
            SQLWarning warnings = run.call().text().syntax().dialect() == Dialect.MYSQL ? part.warnings() : null;
            if (warnings != null) {
                run.opened().add(new SuccessiveOutcomes(List.of(), 0, warnings));
            }
        }

        @Override
        public List<Sent> preview(Execution execution, IntFunction<String> blanks) throws SQLException {
            List<Selection.Shard> shards =
                    places(shards(execution)).stream().map(Place::shard).toList();
            return sql.units(shards, (Run) execution, blanks).stream()
                    .map(unit -> new Sent(unit.source().name(), unit.sql()))
                    .toList();
        }

        private List<Place> places(ShardSet shards) throws SQLException {
            if (routing.driver() == null || shards.size() == 0) {
                return List.of(new Place(shards.first(), (Selection.Shard) routing.any()));
            }
            List<Place> places = new ArrayList<>();
            for (int node = shards.first(); node >= 0; node = shards.next(node)) {
                places.add(new Place(node, (Selection.Shard) routing.at(node)));
            }
            return places;
        }

        /** Each round has at most one shard of a source. */
        private static List<List<Place>> rounds(List<Place> places) {
            List<List<Place>> rounds = new ArrayList<>();
            Map<Source, Integer> taken = new HashMap<>();
            for (Place place : places) {
                int round = taken.merge(place.shard().source(), 1, Integer::sum);
                if (round > rounds.size()) {
                    rounds.add(new ArrayList<>());
                }
                rounds.get(round - 1).add(place);
            }
            return rounds;
        }
    }
}
