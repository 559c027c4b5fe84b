package io.kerf.plugin.sharding.route;

import io.kerf.api.place.Condition;
import io.kerf.api.place.LogicalTable;
import io.kerf.api.place.Partitioner;
import io.kerf.api.place.RowLocator;
import io.kerf.api.place.ShardSelector;
import io.kerf.api.place.ShardSet;
import io.kerf.api.run.Execution;
import io.kerf.api.schema.ColumnSchema;
import io.kerf.api.schema.DataNode;
import io.kerf.api.schema.TableSchema;
import io.kerf.api.sql.Dialect;
import java.sql.PreparedStatement;
import java.sql.ResultSet;
import java.sql.SQLException;
import java.sql.Types;
import java.util.ArrayList;
import java.util.Collections;
import java.util.List;
import java.util.Locale;
import java.util.Objects;
import java.util.Optional;
import java.util.function.UnaryOperator;
import java.util.stream.IntStream;
import org.jspecify.annotations.Nullable;

/**
 * Under a hash code a negative Integer and the equal Long lie apart. A new row with such a key joins the rows that the
 * key has already, so that its shard can enforce a unique key, and bound tables can be joined there.
 *
 * @param table as the statement that is being planned names it
 * @param columns those of a row's key, in order
 * @param group the table's own rule, then those of the tables bound to it
 */
record NegativeKeys(Partitioner inner, LogicalTable table, List<String> columns, List<TableRule> group)
        implements Partitioner {

    /**
     * How to ask a table of the group for a key.
     *
     * @param positions those of its parameters in the key
     * @param untypedTexts whether a text has to be sent as a literal is, for the database to compare it with a number
     */
    private record Probe(TableRule rule, UnaryOperator<String> sql, List<Integer> positions, boolean untypedTexts) {}

    @Override
    public ShardSelector selector(Condition condition) throws SQLException {
        return inner.selector(condition);
    }

    @Override
    public RowLocator locator() throws SQLException {
        RowLocator usual = inner.locator();
        List<Probe> probes = new ArrayList<>();
        for (TableRule rule : group) {
            probe(rule).ifPresent(probes::add);
        }
        return new Gatherer(this, usual, probes);
    }

    private record Gatherer(NegativeKeys keys, RowLocator usual, List<Probe> probes) implements RowLocator.Gathering {
        @Override
        public int locate(@Nullable Object[] key, Execution execution) throws SQLException {
            return keys.locate(usual.locate(key, execution), probes, key, execution);
        }

        @Override
        public @Nullable String group(@Nullable Object[] key, Execution execution) throws SQLException {
            return hasNegative(key) && keys.places(key, execution).size() > 1
                    ? Collections.min(keys.group.stream()
                            .map(rule -> rule.table().name().toLowerCase(Locale.ROOT))
                            .toList())
                    : null;
        }
    }

    private ShardSet places(@Nullable Object[] key, Execution execution) throws SQLException {
        return inner.selector(equalTo(key)).select(execution);
    }

    private int locate(int node, List<Probe> probes, @Nullable Object[] key, Execution execution) throws SQLException {
        if (!hasNegative(key)) {
            return node;
        }
        // The earlier rows of this statement or batch are on no shard yet.
        List<Object> note =
                new ArrayList<>(List.of(NegativeKeys.class, group.get(0).table().name()));
        for (Object value : key) {
            note.add(String.valueOf(value).strip());
        }
        if (execution.notes().get(note) instanceof Integer earlier) {
            return earlier;
        }
        int home = home(node, probes, key, execution);
        execution.notes().put(note, home);
        return home;
    }

    private int home(int usual, List<Probe> probes, @Nullable Object[] key, Execution execution) throws SQLException {
        ShardSet places = places(key, execution);
        for (int other = places.first(); other >= 0; other = places.next(other)) {
            for (int i = 0; other != usual && i < probes.size(); i++) {
                if (finds(probes.get(i), other, key, execution)) {
                    return other;
                }
            }
        }
        return usual;
    }

    @Override
    public List<List<String>> keptUnique() {
        return inner.keptUnique();
    }

    private static boolean hasNegative(@Nullable Object[] key) {
        for (Object value : key) {
            if (value instanceof Number number
                    ? number.doubleValue() < 0
                    : value instanceof String text && text.strip().startsWith("-")) {
                return true;
            }
        }
        return false;
    }

    private Condition equalTo(@Nullable Object[] key) {
        return new Condition.All(IntStream.range(0, key.length)
                .<Condition>mapToObj(i -> new Condition.Equals(columns.get(i), List.of(run -> key[i])))
                .toList());
    }

    /** Empty if the table or one of its columns does not exist. */
    private Optional<Probe> probe(TableRule rule) throws SQLException {
        DataNode first = rule.layout().nodes().get(0);
        TableSchema schema = table.catalog().table(table.schema(), first).orElse(null);
        Dialect dialect = table.catalog().dialect();
        List<String> own = stepColumns(group.get(0));
        List<String> theirs = stepColumns(rule);
        if (schema == null || own.size() != theirs.size()) {
            return Optional.empty();
        }
        List<String> tests = new ArrayList<>();
        List<Integer> positions = new ArrayList<>();
        for (int i = 0; i < own.size(); i++) {
            ColumnSchema column = schema.column(theirs.get(i)).orElse(null);
            if (column == null) {
                return Optional.empty();
            }
            String name = own.get(i);
            tests.add(dialect.quote(column.name()) + " = ?");
            positions.add(IntStream.range(0, columns.size())
                    .filter(at -> columns.get(at).equalsIgnoreCase(name))
                    .findFirst()
                    .orElseThrow());
        }
        UnaryOperator<String> folded = schema.name().equals(first.table())
                ? name -> name
                : schema.name().equals(first.table().toUpperCase(Locale.ROOT))
                        ? name -> name.toUpperCase(Locale.ROOT)
                        : name -> name.toLowerCase(Locale.ROOT);
        String from = "SELECT 1 FROM " + (table.schema() == null ? "" : dialect.quote(table.schema()) + ".");
        String where = " WHERE " + String.join(" AND ", tests) + " LIMIT 1";
        return Optional.of(new Probe(
                rule,
                name -> from + dialect.quote(folded.apply(name)) + where,
                positions,
                dialect == Dialect.POSTGRESQL));
    }

    private static List<String> stepColumns(TableRule rule) {
        return rule.table().keys().stream()
                .flatMap(key -> key.columns().stream())
                .toList();
    }

    /** Whether the probe's table has the key on the node that pairs with one of this table's. */
    private boolean finds(Probe probe, int node, @Nullable Object[] key, Execution execution) throws SQLException {
        List<String> buckets = group.get(0).buckets(node);
        List<DataNode> nodes = probe.rule().layout().nodes();
        DataNode paired = IntStream.range(0, nodes.size())
                .filter(at -> probe.rule().buckets(at).equals(buckets))
                .mapToObj(nodes::get)
                .findFirst()
                .orElse(null);
        if (paired == null) {
            return false;
        }
        return execution.finds(paired.source(), connection -> {
            try (PreparedStatement query =
                    connection.prepareStatement(probe.sql().apply(paired.table()))) {
                for (int i = 0; i < probe.positions().size(); i++) {
                    Object value = Objects.requireNonNull(key[probe.positions().get(i)]);
                    if (value instanceof String && probe.untypedTexts()) {
                        query.setObject(i + 1, value, Types.OTHER);
                    } else {
                        query.setObject(i + 1, value);
                    }
                }
                try (ResultSet row = query.executeQuery()) {
                    return row.next();
                }
            }
        });
    }
}
