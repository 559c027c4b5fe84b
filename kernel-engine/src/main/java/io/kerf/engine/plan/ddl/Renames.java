package io.kerf.engine.plan.ddl;

import io.kerf.api.error.ErrorCode;
import io.kerf.api.error.KerfException;
import io.kerf.api.place.Distribution;
import io.kerf.api.place.ShardKey;
import io.kerf.api.schema.ConstraintSchema;
import io.kerf.api.schema.DataNode;
import io.kerf.api.schema.IndexSchema;
import io.kerf.api.schema.ShardNames;
import io.kerf.api.schema.TableSchema;
import io.kerf.api.sql.Constraint;
import io.kerf.api.sql.Dialect;
import io.kerf.api.sql.Name;
import io.kerf.engine.bind.Scan;
import io.kerf.engine.logical.LogicalNames;
import java.sql.SQLException;
import java.util.ArrayList;
import java.util.Collection;
import java.util.HashMap;
import java.util.HashSet;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import java.util.Set;
import java.util.regex.Pattern;
import org.jspecify.annotations.Nullable;

/** Renames tables that have a rule. No row moves, so the new name's rule must place each row where it lies. */
final class Renames {
    /** An index or a constraint whose name holds that of its actual table. */
    private record Part(String name, String logical, Constraint.@Nullable Kind kind) {}

    private final Change change;
    private final Dialect dialect;
    private final LogicalNames names;
    private final Map<String, List<String>> pairs = new LinkedHashMap<>();
    private final Map<String, List<String>> afterwards = new LinkedHashMap<>();

    /** The table that each new name has by now, for a later pair of the same statement. */
    private final Map<String, Scan> origins = new HashMap<>();

    /** Where an earlier run of the statement, which then failed, has renamed all. */
    private final Set<String> done = new HashSet<>();

    private boolean onlyIndexesAreLeft;

    Renames(Change change) {
        this.change = change;
        this.dialect = change.dialect();
        this.names = new LogicalNames(change.placer(), change.syntax(), change.catalog());
    }

    void plan(List<Name> from, List<Name> to) throws SQLException {
        if (dialect == Dialect.MYSQL) {
            findDone(from, to);
        }
        for (int i = 0; i < from.size() && !onlyIndexesAreLeft; i++) {
            add(from.get(i), to.get(i));
        }
        for (Map.Entry<String, List<String>> entry : pairs.entrySet()) {
            // In MySQL one statement swaps names atomically.
            List<String> statements = dialect == Dialect.MYSQL
                    ? List.of("RENAME TABLE " + String.join(", ", entry.getValue()))
                    : entry.getValue();
            send(entry.getKey(), statements);
        }
        for (Map.Entry<String, List<String>> entry : afterwards.entrySet()) {
            send(entry.getKey(), entry.getValue());
        }
    }

    /** A source is done if it lacks the names that the statement gives up, and has those that it brings in. */
    private void findDone(List<Name> from, List<Name> to) throws SQLException {
        Set<String> behind = new HashSet<>();
        for (boolean old : new boolean[] {true, false}) {
            for (Name name : old ? from : to) {
                if ((old ? to : from).stream().anyMatch(other -> other.last()
                        .name()
                        .equals(name.last().name()))) {
                    continue;
                }
                Scan table = change.lookUp(name);
                List<DataNode> existing = change.existingNodes(table);
                for (DataNode node : change.isUnplaced(table)
                        ? List.<DataNode>of()
                        : table.placement().nodes()) {
                    (existing.contains(node) == old ? behind : done).add(node.source());
                }
            }
        }
        done.removeAll(behind);
        for (int i = 0; i < from.size(); i++) {
            finishIndexes(change.lookUp(from.get(i)), change.lookUp(to.get(i)));
        }
        if (behind.isEmpty()) {
            onlyIndexesAreLeft = !afterwards.isEmpty();
            done.clear();
        }
    }

    /** Where the tables are renamed, an index may still have the old name of its table in its own. */
    private void finishIndexes(Scan old, Scan renamed) throws SQLException {
        for (DataNode place : renamed.placement().nodes()) {
            TableSchema actual = done.contains(place.source())
                    ? change.catalog().table(renamed.schemaName(), place).orElse(null)
                    : null;
            for (IndexSchema index : actual == null ? List.<IndexSchema>of() : actual.indexes()) {
                String now = names.part(index.name(), place.table());
                for (DataNode node : old.placement().nodes()) {
                    String logical = names.part(index.name(), node.table());
                    // One table's name may end with the other's.
                    if (node.source().equals(place.source())
                            && logical.length() < now.length()
                            && ShardNames.of(logical, node.table(), dialect).equals(index.name())) {
                        afterwards
                                .computeIfAbsent(place.source(), absent -> new ArrayList<>())
                                .add("ALTER TABLE %s RENAME INDEX %s TO %s"
                                        .formatted(
                                                dialect.quote(place.table()),
                                                dialect.quote(index.name()),
                                                dialect.quote(ShardNames.of(logical, place.table(), dialect))));
                    }
                }
            }
        }
    }

    private void send(String source, List<String> statements) throws SQLException {
        for (String sql : statements) {
            change.sendText(source, sql);
        }
    }

    private void add(Name from, Name to) throws SQLException {
        Scan old = change.lookUp(from);
        if (!done.isEmpty()
                && change.lookUp(to).schema().isPresent()
                && !change.isSpread(old)
                && done.contains(Change.sourceOf(change.lookUp(to)))) {
            return;
        }

        TableSchema schema = old.schema()
                .orElseThrow(() -> origins.containsKey(old.table())
                        ? KerfException.refused(
                                "renaming " + old.table() + " twice in one statement", "use two statements")
                        : Change.noSuchTable(old.table()));
        Name target = dialect == Dialect.MYSQL ? to : Change.beside(from, to.last());
        Scan present = change.lookUp(target);
        boolean vacated =
                origins.values().stream().anyMatch(origin -> origin.table().equals(present.table()));
        if (!vacated && change.existingNodes(present).stream().anyMatch(node -> !done.contains(node.source()))) {
            throw new KerfException(ErrorCode.TABLE_EXISTS, "Table " + present.table() + " already exists");
        }
        if (!change.isSpread(old) && change.isUnplaced(present)) {
            origins.put(present.table(), old);
            DataNode node = old.placement().nodes().get(0);
            rename(old, node, present, new DataNode(node.source(), present.table()));
            return;
        }
        Scan renamed = change.lookUpThrough(ExpectedTable.renamed(change, present, schema), target);
        origins.put(renamed.table(), old);
        Map<List<Object>, DataNode> places = addresses(renamed);
        Map<List<Object>, DataNode> nodes = addresses(old);
        if (!nodes.keySet().equals(places.keySet())
                || nodes.size() != old.placement().nodes().size()) {
            throw KerfException.refused(
                    "renaming " + old.table() + " to " + renamed.table(),
                    "no row would move, so both names need rules that place the rows alike."
                            + " Otherwise create the new table, and copy the rows");
        }
        for (Map.Entry<List<Object>, DataNode> entry : nodes.entrySet()) {
            rename(old, entry.getValue(), renamed, Objects.requireNonNull(places.get(entry.getKey())));
        }
    }

    /** What tells each node's rows. */
    private static Map<List<Object>, DataNode> addresses(Scan table) {
        Map<List<Object>, DataNode> addresses = new LinkedHashMap<>();
        List<DataNode> nodes = table.placement().nodes();
        Distribution.Keyed keyed = table.keyed();
        for (int node = 0; node < nodes.size(); node++) {
            List<Object> address =
                    new ArrayList<>(List.of(nodes.get(node).source(), String.valueOf(table.schemaName())));
            for (ShardKey key : keyed == null ? List.<ShardKey>of() : keyed.keys()) {
                address.addAll(
                        List.of(key.scheme(), key.columns(), key.buckets().get(node)));
            }
            addresses.put(address, nodes.get(node));
        }
        return addresses;
    }

    private void rename(Scan old, DataNode node, Scan renamed, DataNode place) throws SQLException {
        if (done.contains(node.source())) {
            return;
        }
        if (dialect == Dialect.MYSQL) {
            TableParts.refuseRenaming(change, old, node);
        }
        TableSchema actual = change.catalog()
                .table(old.schemaName(), node)
                .orElseThrow(() -> new KerfException(ErrorCode.UNKNOWN_TABLE, "Shard " + node + " is missing"));
        String schema = old.schemaName() == null ? "" : dialect.quote(old.schemaName()) + ".";
        boolean folded = change.syntax().fold(renamed.table()).equals(renamed.table());
        String name = folded ? change.syntax().fold(place.table()) : place.table();
        String before = schema + dialect.quote(actual.name());
        pairs.computeIfAbsent(node.source(), absent -> new ArrayList<>())
                .add(
                        dialect == Dialect.MYSQL
                                ? before + " TO " + schema + dialect.quote(name)
                                : "ALTER TABLE " + before + " RENAME TO " + dialect.quote(name));
        String alter = "ALTER TABLE " + schema + dialect.quote(name);
        for (Part part : parts(old, node, actual)) {
            String pair =
                    dialect.quote(part.name()) + " TO " + dialect.quote(ShardNames.of(part.logical(), name, dialect));
            String sql;
            if (dialect != Dialect.MYSQL) {
                sql = part.kind() != null
                        ? alter + " RENAME CONSTRAINT " + pair
                        : "ALTER INDEX " + schema + dialect.quote(part.name()) + " RENAME TO "
                                + dialect.quote(ShardNames.of(part.logical(), name, dialect));
            } else if (part.kind() == null || part.kind() == Constraint.Kind.UNIQUE) {
                sql = alter + " RENAME INDEX " + pair;
            } else if (part.name().matches(Pattern.quote(actual.name()) + "_(ibfk|chk)_[0-9]+")) {
                continue; // MySQL renames the names that it made up.
            } else {
                throw KerfException.refused(
                        "renaming " + old.table(),
                        "MySQL cannot rename its constraint " + part.logical()
                                + ". Drop it first, and add it afterwards");
            }
            afterwards
                    .computeIfAbsent(node.source(), absent -> new ArrayList<>())
                    .add(sql);
        }
    }

    private Collection<Part> parts(Scan table, DataNode node, TableSchema actual) throws SQLException {
        Map<String, Part> parts = new LinkedHashMap<>();
        for (IndexSchema index : actual.indexes()) {
            parts.put(index.name(), new Part(index.name(), names.part(index.name(), actual.name()), null));
        }
        for (ConstraintSchema constraint : change.catalog().constraints(table.schemaName(), node)) {
            String name = constraint.name();
            parts.put(name, new Part(name, names.part(name, actual.name()), constraint.kind()));
        }
        parts.values().removeIf(part -> part.name().equals(part.logical()));
        return parts.values();
    }
}
