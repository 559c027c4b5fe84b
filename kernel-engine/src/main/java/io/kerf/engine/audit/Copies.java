package io.kerf.engine.audit;

import io.kerf.api.observe.DataFindings;
import io.kerf.api.schema.ColumnSchema;
import io.kerf.api.schema.DataNode;
import io.kerf.api.sql.Dialect;
import io.kerf.api.value.Carrier;
import java.sql.SQLException;
import java.util.ArrayList;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.TreeSet;
import org.jspecify.annotations.Nullable;

/** Compares the copies of a table by digests of their rows, so that neither order nor collation matters. */
final class Copies {
    private final List<Shard> shards;
    private final boolean keyed;
    private final Tally tally;

    private Copies(List<Shard> shards, boolean keyed, Tally tally) {
        this.shards = shards;
        this.keyed = keyed;
        this.tally = tally;
    }

    static Tally compare(List<DataNode> nodes, List<Shard> shards, Reader reader) throws SQLException {
        Tally tally = new Tally(DataFindings.Kind.COPIES_DIFFER);
        for (DataNode node : nodes) {
            if (!shards.isEmpty()
                    && shards.stream().noneMatch(shard -> shard.node().equals(node))) {
                tally.add(() -> "the copy " + node + " does not exist");
            }
        }
        if (shards.size() < 2) {
            return tally;
        }
        List<String> columns = commonColumns(shards, tally);
        List<String> rowKey = shards.get(0).rowKey();
        boolean keyed = !rowKey.isEmpty()
                && columns.containsAll(rowKey)
                && shards.stream().allMatch(shard -> shard.rowKey().equals(rowKey));
        try (Sorter sorter = new Sorter()) {
            for (int i = 0; i < shards.size() && !columns.isEmpty(); i++) {
                read(shards.get(i), i, columns, keyed ? rowKey : columns, reader, sorter);
            }
            sorter.groups(shards.size(), new Copies(shards, keyed, tally)::judge);
        }
        return tally;
    }

    private static List<String> commonColumns(List<Shard> shards, Tally tally) {
        List<String> common = new ArrayList<>();
        Set<String> seen = new TreeSet<>(String.CASE_INSENSITIVE_ORDER);
        for (Shard owner : shards) {
            for (ColumnSchema column : owner.definition().columns()) {
                List<DataNode> lacking = shards.stream()
                        .filter(shard ->
                                shard.definition().column(column.name()).isEmpty())
                        .map(Shard::node)
                        .toList();
                if (lacking.isEmpty() && owner.equals(shards.get(0))) {
                    common.add(column.name());
                } else if (!lacking.isEmpty() && seen.add(column.name())) {
                    tally.add(() -> "the column " + column.name() + " is missing in " + Tally.some(lacking));
                }
            }
        }
        return common;
    }

    private static void read(
            Shard shard, int number, List<String> names, List<String> rowKey, Reader reader, Sorter sorter)
            throws SQLException {
        Dialect dialect = reader.dialect();
        List<Carrier> carriers = shard.columns(names).stream()
                .map(column -> Carrier.of(dialect, column))
                .toList();
        List<ColumnSchema> keyColumns = shard.columns(rowKey);
        List<Integer> keyPositions = rowKey.stream().map(names::indexOf).toList();
        List<String> items = carriers.stream()
                .map(carrier -> carrier.select(dialect.quote(carrier.column().name())))
                .toList();
        reader.scan(shard, items, Reader.ROWS_AT_ONCE, row -> {
            List<@Nullable String> values = new ArrayList<>();
            for (Carrier carrier : carriers) {
                values.add(carrier.read(row, values.size() + 1));
            }
            List<@Nullable String> key = new ArrayList<>();
            keyPositions.forEach(position -> key.add(values.get(position)));
            sorter.add(
                    new Sorter.Entry(sorter.digest(key), number, sorter.digest(values), Shard.show(keyColumns, key)));
        });
    }

    private void judge(Sorter.Group group) {
        Map<Object, List<DataNode>> versions = new LinkedHashMap<>();
        List<DataNode> lacking = new ArrayList<>();
        for (int i = 0; i < shards.size(); i++) {
            Sorter.Entry entry = group.first(i);
            (entry == null
                            ? lacking
                            : versions.computeIfAbsent(
                                    keyed ? entry.content() : group.count(i), absent -> new ArrayList<>()))
                    .add(shards.get(i).node());
        }
        if (!lacking.isEmpty() || versions.size() > 1) {
            tally.add(() -> "the row " + group.label() + " " + describe(versions, lacking));
        }
    }

    private String describe(Map<Object, List<DataNode>> versions, List<DataNode> lacking) {
        List<String> parts = new ArrayList<>();
        versions.forEach((version, nodes) -> {
            String how = keyed
                    ? (versions.size() == 1 ? "" : parts.isEmpty() ? "one way " : "another way ")
                    : version.equals(1L) ? "once " : version + " times ";
            parts.add(how + "in " + Tally.some(nodes));
        });
        return "is " + String.join("; ", parts) + (lacking.isEmpty() ? "" : ", but missing in " + Tally.some(lacking));
    }
}
