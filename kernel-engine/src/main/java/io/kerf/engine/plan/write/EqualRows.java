package io.kerf.engine.plan.write;

import io.kerf.api.error.KerfException;
import io.kerf.api.sql.Dml;
import io.kerf.api.sql.From;
import io.kerf.engine.bind.Scan;
import io.kerf.engine.plan.Draft;
import io.kerf.engine.write.Value;
import java.sql.SQLException;
import java.util.ArrayList;
import java.util.Collections;
import java.util.HashMap;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import java.util.Set;
import java.util.TreeMap;
import org.jspecify.annotations.Nullable;

/**
 * The chosen rows of a table without a key. Rows that are equal in the columns which the statement reads fare alike, so
 * they are found again by those values. Only a LIMIT can take some of them and leave others.
 */
final class EqualRows {
    private EqualRows() {}

    static void refuseObstacles(Draft draft, Dml dml, Scan table) throws SQLException {
        Needs needs = Needs.of(draft.bound(), dml);
        boolean outer = draft.bound().all(From.Join.class).stream().anyMatch(join -> mayLack(join, table));
        if (needs.random() || needs.draws() || outer) {
            throw KerfException.refused(
                    draft.describe() + " across shards",
                    (outer
                                    ? "an outer join cannot tell a missing row from one of NULLs"
                                    : "a random value or a sequence would tell equal rows apart")
                            + ", and " + table.table() + " has no primary key, nor a unique key on NOT NULL columns");
        }
    }

    private static boolean mayLack(From.Join join, Scan scan) {
        From.Join.Kind kind = join.kind();
        return join.span().contains(scan.name().span())
                && kind != From.Join.Kind.INNER
                && kind
                        != (join.left().span().contains(scan.name().span())
                                ? From.Join.Kind.LEFT
                                : From.Join.Kind.RIGHT);
    }

    /**
     * Each row once for each time that it is to be written. Null if one is gone, or has not reached every copy yet.
     *
     * @param chosen with a LIMIT, each as often as it was chosen
     * @param found for each node, the rows that it has locked
     */
    static @Nullable List<Target.Row> allot(
            List<Target.Row> chosen, boolean limited, Map<Integer, List<List<Value>>> found, WrittenTable table) {
        Map<List<Value>, Map<Integer, Integer>> counts = new HashMap<>();
        found.forEach((node, rows) -> rows.forEach(
                row -> counts.computeIfAbsent(row, absent -> new TreeMap<>()).merge(node, 1, Integer::sum)));
        Map<List<Value>, List<Target.Row>> alike = new LinkedHashMap<>();
        chosen.forEach(row -> alike.computeIfAbsent(row.columns(), absent -> new ArrayList<>())
                .add(row));
        List<Target.Row> allotted = new ArrayList<>();
        for (List<Target.Row> rows : alike.values()) {
            Target.Row row = rows.get(0);
            Map<Integer, Integer> nodes = counts.getOrDefault(row.columns(), Map.of());
            if (table.scan().replicated()) {
                if (nodes.size() < table.scan().placement().nodes().size()
                        || Set.copyOf(nodes.values()).size() > 1) {
                    return null;
                }
                nodes = Map.of(0, Objects.requireNonNull(nodes.get(0)));
            }
            int left = limited ? rows.size() : Integer.MAX_VALUE;
            for (Map.Entry<Integer, Integer> node : nodes.entrySet()) {
                int count = Math.min(left, node.getValue());
                left -= count;
                allotted.addAll(Collections.nCopies(
                        count, new Target.Row(row.columns(), row.values(), node.getKey(), count < node.getValue())));
            }
            if (nodes.isEmpty() || (limited && left > 0)) {
                return null;
            }
        }
        return allotted;
    }
}
