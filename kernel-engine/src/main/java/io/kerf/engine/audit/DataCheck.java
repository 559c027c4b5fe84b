package io.kerf.engine.audit;

import io.kerf.api.error.ErrorCode;
import io.kerf.api.error.KerfException;
import io.kerf.api.observe.DataFindings;
import io.kerf.api.observe.DataProgress;
import io.kerf.api.place.Distribution;
import io.kerf.api.place.Placement;
import io.kerf.api.schema.DataNode;
import io.kerf.api.schema.TableSchema;
import io.kerf.engine.admin.Contents;
import io.kerf.engine.admin.Rules;
import io.kerf.engine.bind.Placer;
import io.kerf.engine.source.Source;
import java.io.UncheckedIOException;
import java.sql.SQLException;
import java.util.ArrayList;
import java.util.Comparator;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.TreeMap;
import java.util.TreeSet;
import java.util.function.Consumer;
import org.jspecify.annotations.Nullable;

/** One check of all tables that are spread or copied, by whichever router. It runs on its caller's thread. */
public final class DataCheck {
    private record Logical(@Nullable String schema, String name) {
        @Override
        public String toString() {
            return schema == null ? name : schema + "." + name;
        }
    }

    private final Rules rules;
    private final Contents contents;

    private DataCheck(Rules rules) {
        this.rules = rules;
        this.contents = new Contents(rules.sources());
    }

    /** Throws if anything could not be read, since that is no pass. */
    public static List<DataFindings> run(Rules rules, Consumer<DataProgress> progress) throws SQLException {
        DataCheck check = new DataCheck(rules);
        Map<Logical, Placement> tables = check.tables();
        TableReader reader = new TableReader(rules.sources(), tables.size(), progress);
        List<DataFindings> found = new ArrayList<>();
        for (Map.Entry<Logical, Placement> table : tables.entrySet()) {
            reader.begin(table.getKey().toString());
            try {
                for (Findings findings : check.check(table.getKey(), table.getValue(), reader)) {
                    findings.of(table.getKey().toString()).ifPresent(found::add);
                }
            } catch (UncheckedIOException e) {
                throw new KerfException(
                        ErrorCode.SPOOL_FAILED,
                        "Cannot sort the keys of " + table.getKey() + " in " + System.getProperty("java.io.tmpdir")
                                + ": " + e.getMessage(),
                        e);
            }
        }
        return List.copyOf(found);
    }

    /** Goes by what exists, since a router need not list its tables, and a rule holds in every schema. */
    private Map<Logical, Placement> tables() throws SQLException {
        Set<Logical> names = new TreeSet<>(Comparator.comparing(Logical::toString));
        Map<String, String> spellings = new TreeMap<>(String.CASE_INSENSITIVE_ORDER);
        rules.placer().ruleTables().keySet().forEach(name -> spellings.put(name, name));
        for (Source source : rules.sources().logical()) {
            for (Contents.Table table : contents.tables(source.name())) {
                String name = rules.placer().logicalTable(table.name());
                names.add(new Logical(table.schema(), spellings.getOrDefault(name, name)));
            }
        }
        Map<Logical, Placement> tables = new LinkedHashMap<>();
        for (Logical table : names) {
            try {
                Placement placement = rules.placer().locate(table.schema(), table.name(), rules.catalog());
                if (!(placement.distribution() instanceof Distribution.Single)) {
                    tables.put(table, placement);
                }
            } catch (KerfException e) {
                if (!Placer.isUnplaced(e)) {
                    throw e;
                }
            }
        }
        return tables;
    }

    private List<Findings> check(Logical table, Placement placement, TableReader reader) throws SQLException {
        List<Shard> shards = new ArrayList<>();
        for (int position = 0; position < placement.nodes().size(); position++) {
            DataNode node = placement.nodes().get(position);
            String source = rules.sources().outermost(node.source()).name();
            TableSchema definition = rules.catalog()
                    .table(table.schema(), new DataNode(source, node.table()))
                    .orElse(null);
            if (definition != null) {
                shards.add(new Shard(position, node, table.schema(), definition));
            }
        }
        if (!(placement.distribution() instanceof Distribution.Keyed keyed)) {
            return List.of(Copies.compare(placement.nodes(), shards, reader));
        }
        return List.of(
                Misplaced.find(placement.nodes(), keyed, shards, reader), Duplicates.find(keyed, shards, reader));
    }
}
