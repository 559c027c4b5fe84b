package io.kerf.engine.plan.query;

import io.kerf.engine.plan.Run;
import io.kerf.engine.plan.ShardSql;
import io.kerf.engine.route.Selection;
import io.kerf.engine.source.Source;
import io.kerf.engine.unit.Unit;
import java.sql.SQLException;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import java.util.stream.Collectors;

/** Asks the shards of a source by one UNION ALL, to save round trips, or where their results could not all be streamed. */
record ShardUnion(ShardSql select, ShardSql order, boolean page) {
    /** MySQL's protocol counts the parameters of a statement in two bytes. */
    private static final int MAX_PARAMETERS = 65_535;

    /** In characters, well within the smallest max_allowed_packet that a server has by default. */
    private static final int MAX_LENGTH = 1 << 20;

    /** The units to send in place of these, which are one for each shard of the run, if the results are buffered. */
    List<Unit> shorten(List<Unit> units, Run run) throws SQLException {
        int lanes = run.executor().connectionsPerSource();
        // The first goes by itself, for its metadata. So two rounds cannot be shortened.
        return units.size() <= 2L * lanes ? units : combine(units, 1, 2L * lanes, run);
    }

    /** The same if they are streamed. */
    List<Unit> combine(List<Unit> units, Run run) throws SQLException {
        int streams = run.executor().streamsPerSource();
        if (page || units.size() <= streams) {
            return units;
        }
        List<Unit> combined = combine(units, 0, streams, run);
        if (combined.size() == units.size()) {
            return units;
        }
        // A union's metadata names no table, and has other types.
        combined.add(
                0,
                new Unit(
                        units.get(0).source(),
                        units.get(0).sql() + " LIMIT 0",
                        units.get(0).slots()));
        return combined;
    }

    /** Unites the units of each source that has more than {@code most}, but for the first {@code apart} of all. */
    private List<Unit> combine(List<Unit> units, int apart, long most, Run run) throws SQLException {
        Map<Source, List<Integer>> bySource = new LinkedHashMap<>();
        for (int i = 0; i < units.size(); i++) {
            bySource.computeIfAbsent(units.get(i).source(), source -> new ArrayList<>())
                    .add(i);
        }
        List<Unit> combined = new ArrayList<>();
        for (List<Integer> positions : bySource.values()) {
            Unit first = units.get(positions.get(0));
            boolean unites = positions.size() > most && fits(first, positions.size());
            positions.stream()
                    .filter(position -> !unites || position < apart)
                    .map(units::get)
                    .forEach(combined::add);
            if (unites) {
                combined.add(union(
                        first.source(),
                        positions.stream()
                                .filter(position -> position >= apart)
                                .map(run.shards()::get)
                                .toList(),
                        run));
            }
        }
        return combined;
    }

    private static boolean fits(Unit unit, long copies) {
        return copies * unit.sql().length() <= MAX_LENGTH
                && (unit.slots() == null || copies * unit.slots().length <= MAX_PARAMETERS);
    }

    private Unit union(Source source, List<Selection.Shard> shards, Run run) throws SQLException {
        select.evaluate(run);
        order.evaluate(run);
        List<Unit> parts = new ArrayList<>();
        for (Selection.Shard shard : shards) {
            parts.add(select.rendered(shard, run));
        }
        Unit end = order.rendered(shards.get(0), run);
        String sql = parts.stream().map(Unit::sql).collect(Collectors.joining(") UNION ALL (", "(", ")")) + end.sql();
        parts.add(end);
        int[] slots = end.slots() == null
                ? null
                : parts.stream()
                        .flatMapToInt(part -> Arrays.stream(Objects.requireNonNull(part.slots())))
                        .toArray();
        return new Unit(source, sql, slots);
    }
}
