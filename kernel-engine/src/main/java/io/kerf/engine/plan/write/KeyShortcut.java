package io.kerf.engine.plan.write;

import io.kerf.api.error.ErrorCode;
import io.kerf.api.error.KerfException;
import io.kerf.api.place.Distribution;
import io.kerf.api.place.RowLocator;
import io.kerf.api.run.Operand;
import io.kerf.api.schema.ColumnSchema;
import io.kerf.api.schema.TypeFamily;
import io.kerf.api.sql.Dml;
import io.kerf.engine.bind.Bound;
import io.kerf.engine.bind.Scan;
import io.kerf.engine.plan.Draft;
import io.kerf.engine.plan.Plan;
import io.kerf.engine.plan.Run;
import io.kerf.engine.plan.ShardSql;
import io.kerf.engine.plugin.Returned;
import io.kerf.engine.route.Routing;
import io.kerf.engine.route.Selection;
import io.kerf.engine.unit.BatchEntry;
import io.kerf.engine.write.Claims;
import java.sql.SQLException;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import org.jspecify.annotations.Nullable;

/**
 * For an UPDATE that sets the sharding key to given values, as an ORM does with each save. They name a shard, and a row
 * that lies there already need not move. So the statement goes there first, as it is.
 */
final class KeyShortcut {
    private final Routing routing;
    private final WrittenTable table;
    private final ChosenRowsPlan steps;
    private final RowLocator locator;
    private final List<Operand> key;
    /** The values of a unique key that the statement asks for; null if it may find several rows. */
    private final @Nullable Map<ColumnSchema, Operand> row;

    private volatile @Nullable Boolean cascades;

    private KeyShortcut(Routing routing, WrittenTable table, ChosenRowsPlan steps, List<Operand> key)
            throws SQLException {
        this.routing = routing;
        this.table = table;
        this.steps = steps;
        this.locator = Returned.locator(Objects.requireNonNull(table.scan().keyed()));
        this.key = key;
        this.row = KeyChanges.pinnedKey(table.scan());
    }

    /** Null unless the statement tells each sharding column's value afterwards. */
    static @Nullable KeyShortcut of(Draft draft, Dml dml, Routing routing, ChosenRowsPlan steps) throws SQLException {
        Bound bound = draft.bound();
        Scan scan = bound.scans().get(0);
        Distribution.Keyed keyed = scan.keyed();
        if (bound.scans().size() > 1 || keyed == null || !dml.returning().isEmpty()) {
            return null;
        }
        List<Operand> key = new ArrayList<>();
        for (String column : keyed.columns()) {
            List<Dml.Assignment> assignments = Clauses.assignments(bound, dml, scan, column);
            boolean exact = keyed.keys().stream()
                    .allMatch(step -> step.exact() || !step.columns().contains(column));
            Operand value = assignments.isEmpty()
                    ? exact ? KeyChanges.required(scan.condition(), column) : null
                    : assignments.size() == 1
                            ? bound.operand(assignments.get(0).value()).orElse(null)
                            : null;
            if (value == null) {
                return null;
            }
            key.add(value);
        }
        return new KeyShortcut(routing, new WrittenTable(draft, scan, List.of()), steps, key);
    }

    /** The node that the rows belong on afterwards; -1 if there is no telling. */
    private int node(Run run) throws SQLException {
        @Nullable Object[] values = new Object[key.size()];
        for (int i = 0; i < values.length; i++) {
            values[i] = key.get(i).value(run);
            if (values[i] == null || values[i] == Operand.UNKNOWN) {
                return -1;
            }
        }
        if (locator instanceof RowLocator.Gathering gathering && gathering.group(values, run) != null) {
            // Only the steps wait for that key's turn.
            return -1;
        }
        int node;
        try {
            node = locator.locate(values, run);
        } catch (KerfException e) {
            // It is an error only if a row is found.
            if (e.code() == ErrorCode.NO_SHARD || e.code() == ErrorCode.BAD_KEY) {
                return -1;
            }
            throw e;
        }
        Boolean known = cascades;
        if (known == null) {
            known = RowMover.cascadesUpdates(table, node, run);
            cascades = known;
        }
        return known ? -1 : node;
    }

    /** The shard, if all rows that the statement can find lie where they belong afterwards. */
    @Nullable
    Selection onlyShard(Run run) throws SQLException {
        if (!(routing.select(run) instanceof Selection.Shard selected)) {
            return null;
        }
        int node = node(run);
        return node >= 0 && routing.at(node).equals(selected) ? selected : null;
    }

    Plan.@Nullable Attempt attempt(ShardSql whole, Run run) throws SQLException {
        int node = row == null ? -1 : node(run);
        if (row == null || node < 0 || !(routing.at(node) instanceof Selection.Shard shard)) {
            return null;
        }
        List<Object> identity = new ArrayList<>(row.size());
        for (Map.Entry<ColumnSchema, Operand> column : row.entrySet()) {
            Object value = column.getValue().value(run);
            if (value == null
                    || value == Operand.UNKNOWN
                    || (column.getKey().family() == TypeFamily.TEXT && !(value instanceof String))) {
                return null;
            }
            identity.add(Claims.loosely(value));
        }
        BatchEntry entry =
                new BatchEntry(List.of(whole.unit(shard, run)), run.call().parameters(), false);
        return new Plan.Attempt(entry, identity, (count, later) -> steps.runExceptOn(count == 0 ? -1 : node, later));
    }
}
