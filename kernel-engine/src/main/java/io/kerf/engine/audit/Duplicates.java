package io.kerf.engine.audit;

import io.kerf.api.error.KerfException;
import io.kerf.api.observe.DataFindings;
import io.kerf.api.place.Distribution;
import io.kerf.api.schema.ColumnSchema;
import io.kerf.api.schema.IndexSchema;
import io.kerf.api.sql.Dialect;
import java.sql.SQLException;
import java.util.ArrayList;
import java.util.Collection;
import java.util.HashSet;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.UUID;
import java.util.stream.IntStream;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;

/** Finds the values that occur more than once in a key that no one shard can enforce. */
final class Duplicates {
    private Duplicates() {}

    static Findings find(Distribution.Keyed keyed, List<Shard> shards, TableReader reader) throws SQLException {
        Findings findings = new Findings(DataFindings.Kind.DUPLICATE);
        for (List<String> key : shards.isEmpty() ? List.<List<String>>of() : keys(keyed, shards.get(0))) {
            try (Sorter sorter = new Sorter()) {
                for (int i = 0; i < shards.size(); i++) {
                    read(shards.get(i), i, key, reader, sorter);
                }
                sorter.groups(shards.size(), group -> {
                    if (group.size() > 1) {
                        findings.add(() -> "the key " + group.label() + " occurs " + group.size() + " times, in "
                                + Findings.some(IntStream.range(0, shards.size())
                                        .filter(i -> group.count(i) > 0)
                                        .mapToObj(i -> shards.get(i).node())
                                        .toList()));
                    }
                });
            }
        }
        return findings;
    }

    /** Those that the application has promised, and the unique indexes whose equal values may lie on several shards. */
    private static Collection<List<String>> keys(Distribution.Keyed keyed, Shard shard) throws KerfException {
        List<List<String>> all = new ArrayList<>(keyed.partitioner().keptUnique());
        for (IndexSchema index : shard.definition().indexes()) {
            if (index.unique()
                    && !index.partial()
                    && !keyed.keys().stream()
                            .allMatch(step -> step.exact() && index.columns().containsAll(step.columns()))) {
                all.add(index.columns());
            }
        }
        Map<Set<ColumnSchema>, List<String>> distinct = new LinkedHashMap<>();
        for (List<String> key : all) {
            distinct.putIfAbsent(new HashSet<>(shard.columns(key)), key);
        }
        return distinct.values();
    }

    private static void read(Shard shard, int number, List<String> key, TableReader reader, Sorter sorter)
            throws SQLException {
        Dialect dialect = reader.dialect();
        List<ColumnSchema> columns = shard.columns(key);
        List<Equality> equalities = new ArrayList<>();
        for (ColumnSchema column : columns) {
            equalities.add(Equality.of(column, shard, reader));
        }
        List<String> items = Stream.concat(
                        columns.stream().map(column -> dialect.quote(column.name())),
                        equalities.stream().map(Equality::sql))
                .toList();
        reader.scan(shard, items, TableReader.KEYS_AT_ONCE, row -> {
            List<@Nullable String> shown = TableReader.texts(row, 1, columns);
            if (!shown.contains(null)) {
                List<@Nullable String> forms = new ArrayList<>();
                for (Equality equality : equalities) {
                    forms.add(equality.form().read(row, columns.size() + forms.size() + 1));
                }
                UUID digest = sorter.digest(forms);
                sorter.add(new Sorter.Entry(digest, number, digest, Shard.show(columns, shown)));
            }
        });
    }
}
