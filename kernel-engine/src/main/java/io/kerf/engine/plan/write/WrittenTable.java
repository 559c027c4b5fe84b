package io.kerf.engine.plan.write;

import io.kerf.api.bind.Effect;
import io.kerf.api.error.KerfException;
import io.kerf.api.merge.Rows;
import io.kerf.api.schema.ColumnSchema;
import io.kerf.api.schema.DataNode;
import io.kerf.api.schema.TableSchema;
import io.kerf.api.sql.Dialect;
import io.kerf.engine.bind.Scan;
import io.kerf.engine.plan.CombinedOutcome;
import io.kerf.engine.plan.Draft;
import io.kerf.engine.plan.Run;
import io.kerf.engine.plan.restate.Phrase;
import io.kerf.engine.plan.restate.ValueQuery;
import io.kerf.engine.unit.Outcome;
import io.kerf.engine.unit.Unit;
import io.kerf.engine.write.Form;
import io.kerf.engine.write.RowKey;
import io.kerf.engine.write.Value;
import java.sql.SQLException;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import java.util.TreeMap;
import java.util.stream.IntStream;
import org.jspecify.annotations.Nullable;

/** A table whose rows are locked, read and written by their key. */
final class WrittenTable {

    private final Scan scan;
    private final TableSchema schema;
    private final RowKey key;
    private final Dialect dialect;
    private final NodeSql sql;
    private final int width;

    /** Without a key its rows are found by the values of {@code read}. */
    WrittenTable(Draft draft, Scan scan, List<ColumnSchema> read) throws KerfException {
        this.scan = scan;
        this.dialect = draft.bound().dialect();
        this.schema = scan.schema()
                .orElseThrow(() -> KerfException.refused(
                        draft.describe() + " across shards", "the columns of " + scan.table() + " are not known"));
        this.key = RowKey.of(dialect, schema).orElseGet(() -> new RowKey(dialect, read, false));
        this.sql = new NodeSql(draft, scan);
        this.width = draft.bound().scans().size();
    }

    Scan scan() {
        return scan;
    }

    TableSchema schema() {
        return schema;
    }

    RowKey key() {
        return key;
    }

    /** Its sharding columns. */
    List<ColumnSchema> placing() {
        return RowKey.placing(scan);
    }

    String name(int node) {
        return sql.name(node);
    }

    /** One that exists. */
    int someNode() {
        List<DataNode> nodes = scan.placement().nodes();
        return IntStream.range(0, nodes.size())
                .filter(node -> nodes.get(node).table().equalsIgnoreCase(schema.name()))
                .findFirst()
                .orElse(0);
    }

    /** For the templates of a statement that names no other table. */
    int[] nodes(int node) {
        int[] nodes = new int[width];
        nodes[scan.index()] = node;
        return nodes;
    }

    Unit unit(Phrase text, int node) throws SQLException {
        return sql.unit(text, node);
    }

    <T> T inspect(int node, Run run, NodeSql.Inspection<T> inspection) throws SQLException {
        return sql.inspect(node, run, inspection);
    }

    /**
     * Locks and reads rows.
     *
     * @param rows for each node, rows that start with their key
     * @param columns start with the key
     * @return for each node, the rows that it has, by their identity
     */
    Map<Integer, Map<List<@Nullable String>, List<Value>>> lock(
            Map<Integer, List<List<Value>>> rows, List<ColumnSchema> columns, String clause, Run run)
            throws SQLException {
        Map<Integer, Map<List<@Nullable String>, List<Value>>> found = new TreeMap<>();
        lockAll(rows, columns, clause, run).forEach((node, all) -> {
            Map<List<@Nullable String>, List<Value>> own = new HashMap<>();
            all.forEach(row -> own.put(key.identity(row), row));
            found.put(node, own);
        });
        return found;
    }

    /** As {@link #lock}, with each of several equal rows. */
    Map<Integer, List<List<Value>>> lockAll(
            Map<Integer, List<List<Value>>> rows, List<ColumnSchema> columns, String clause, Run run)
            throws SQLException {
        RowKey selected = new RowKey(dialect, columns, false);
        List<Form> forms = selected.forms();
        String list = selected.items("");
        List<Unit> units = new ArrayList<>();
        List<Integer> nodes = new ArrayList<>();
        for (Map.Entry<Integer, List<List<Value>>> node : rows.entrySet()) {
            for (List<List<Value>> part :
                    ValueQuery.parts(node.getValue().stream().distinct().toList(), RowKey.ROWS_AT_ONCE)) {
                String query =
                        "SELECT " + list + " FROM " + name(node.getKey()) + " WHERE " + key.matches(part) + clause;
                units.add(unit(new Phrase(run).add(query), node.getKey()));
                nodes.add(node.getKey());
            }
        }
        List<Outcome> outcomes = run.reading(() -> run.executor().all(units, Effect.LOCK, run.call()));
        Map<Integer, List<List<Value>>> found = new TreeMap<>();
        try (Outcome all = CombinedOutcome.closing(outcomes)) {
            for (int i = 0; i < outcomes.size(); i++) {
                List<List<Value>> own = found.computeIfAbsent(nodes.get(i), absent -> new ArrayList<>());
                Rows result = Objects.requireNonNull(outcomes.get(i).rows());
                while (result.next()) {
                    List<Value> row = new ArrayList<>(forms.size());
                    for (Form form : forms) {
                        row.add(form.read(result, row.size() + 1));
                    }
                    own.add(row);
                }
            }
        }
        return found;
    }
}
