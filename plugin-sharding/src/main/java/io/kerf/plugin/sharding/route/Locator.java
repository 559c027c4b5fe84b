package io.kerf.plugin.sharding.route;

import io.kerf.api.error.ErrorCode;
import io.kerf.api.error.KerfException;
import io.kerf.api.error.UnplacedKey;
import io.kerf.api.place.RowLocator;
import io.kerf.api.place.ShardSet;
import io.kerf.api.run.Execution;
import io.kerf.api.run.Operand;
import io.kerf.api.schema.DataNode;
import io.kerf.plugin.sharding.algorithm.Mapping;
import java.sql.SQLException;
import java.util.List;
import java.util.Optional;
import org.jspecify.annotations.Nullable;

/** Places new rows. */
final class Locator implements RowLocator {
    private final Layout layout;
    private final List<String> columns;
    private final Choice sources;
    private final Choice tables;

    /** One step's part in it. */
    @FunctionalInterface
    private interface Choice {
        int target(@Nullable Object[] key, int source, Execution execution) throws SQLException;
    }

    /** @param columns those of the row's key, in order */
    Locator(
            Layout layout,
            List<String> columns,
            @Nullable Chooser sources,
            @Nullable Chooser tables,
            List<HintChooser> hints) {
        this.layout = layout;
        this.columns = columns;
        this.sources =
                choice(sources, hints.stream().filter(HintChooser::ofSources).findFirst());
        this.tables =
                choice(tables, hints.stream().filter(hint -> !hint.ofSources()).findFirst());
    }

    private Choice choice(@Nullable Chooser chooser, Optional<HintChooser> hint) {
        if (chooser == null) {
            HintChooser hinted = hint.orElse(null);
            return (key, source, execution) -> hinted == null ? Mapping.ANY : hinted.place(source, execution.hints());
        }
        int[] positions = chooser.columns().stream()
                .mapToInt(column -> columns.indexOf(column.name()))
                .toArray();
        return (key, source, execution) -> {
            int target = chooser.quickly(key[positions[0]], execution, true);
            return target >= 0 ? target : chooser.place(values(key, positions), source, execution);
        };
    }

    private Object[] values(@Nullable Object[] key, int[] positions) throws KerfException {
        Object[] values = new Object[positions.length];
        for (int i = 0; i < values.length; i++) {
            Object value = key[positions[i]];
            if (value == null || value.equals(Operand.UNKNOWN)) {
                throw new KerfException(
                        value == null ? ErrorCode.NULL_KEY : ErrorCode.BAD_KEY,
                        "Cannot place a row of " + table() + ": its shard key " + columns.get(positions[i])
                                + (value == null ? " is NULL" : " has a value that only the database can tell"),
                        value == null ? UnplacedKey.of(table(), columns.get(positions[i]), null) : null);
            }
            values[i] = value;
        }
        return values;
    }

    @Override
    public int locate(@Nullable Object[] key, Execution execution) throws SQLException {
        int source = sources.target(key, Mapping.ANY, execution);
        int table = tables.target(key, source, execution);
        ShardSet nodes = layout.select(source, table);
        if (nodes.size() != 1) {
            throw noShard(nodes, source, table);
        }
        return nodes.first();
    }

    private KerfException noShard(ShardSet nodes, int source, int table) {
        if (nodes.size() == 0) {
            DataNode node = new DataNode(
                    layout.sourceTargets().names().get(source),
                    layout.tableTargets().names().get(table));
            return new KerfException(
                    ErrorCode.NO_SHARD, "The row leads to " + node + ", which is no data node of " + table());
        }
        return new KerfException(
                ErrorCode.NO_SHARD,
                "Nothing decides whether a row of " + table() + " goes to "
                        + layout.nodes().get(nodes.first()) + " or "
                        + layout.nodes().get(nodes.next(nodes.first()))
                        + ". Give the table a strategy for that or, if it has a hint strategy, give exactly one hint");
    }

    private String table() {
        return layout.tableTargets().table();
    }
}
