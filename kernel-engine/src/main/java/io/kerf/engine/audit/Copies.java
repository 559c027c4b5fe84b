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
    private final Findings findings;

    private Copies(List<Shard> shards, boolean keyed, Findings findings) {
        this.shards = shards;
        this.keyed = keyed;
        this.findings = findings;
    }

    static Findings compare(List<DataNode> nodes, List<Shard> shards, TableReader reader) throws SQLException {
        Findings findings = new Findings(DataFindings.Kind.COPIES_DIFFER);
        for (DataNode node : nodes) {
            if (!shards.isEmpty()
                    && shards.stream().noneMatch(shard -> shard.node().equals(node))) {
                findings.add(() -> "the copy " + node + " does not exist");
            }
        }
        if (shards.size() < 2) {
            return findings;
        }
        List<String> columns = commonColumns(shards, findings);
        List<String> rowKey = shards.get(0).rowKey();
        boolean keyed = !rowKey.isEmpty()
                && columns.containsAll(rowKey)
                && shards.stream().allMatch(shard -> shard.rowKey().equals(rowKey));
        try (Sorter sorter = new Sorter()) {
            for (int i = 0; i < shards.size() && !columns.isEmpty(); i++) {
                read(shards.get(i), i, columns, keyed ? rowKey : columns, reader, sorter);
            }
            sorter.groups(shards.size(), new Copies(shards, keyed, findings)::judge);
        }
        return findings;
    }

    private static List<String> commonColumns(List<Shard> shards, Findings findings) {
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
                    findings.add(() -> "the column " + column.name() + " is missing in " + Findings.some(lacking));
                }
            }
        }
        return common;
    }

    private static void read(
            Shard shard, int number, List<String> names, List<String> rowKey, TableReader reader, Sorter sorter)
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
        reader.scan(shard, items, TableReader.ROWS_AT_ONCE, row -> {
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
            findings.add(() -> "the row " + group.label() + " " + describe(versions, lacking));
        }
    }

    private String describe(Map<Object, List<DataNode>> versions, List<DataNode> lacking) {
        List<String> parts = new ArrayList<>();
        versions.forEach((version, nodes) -> {
            String how = keyed
                    ? (versions.size() == 1 ? "" : parts.isEmpty() ? "one way " : "another way ")
                    : version.equals(1L) ? "once " : version + " times ";
            parts.add(how + "in " + Findings.some(nodes));
        });
        return "is " + String.join("; ", parts)
                + (lacking.isEmpty() ? "" : ", but missing in " + Findings.some(lacking));
    }
}
