package io.kerf.engine.plan.ddl;

import io.kerf.api.error.ErrorCode;
import io.kerf.api.error.KerfException;
import io.kerf.api.schema.DataNode;
import io.kerf.api.schema.IndexSchema;
import io.kerf.api.schema.ShardNames;
import io.kerf.api.schema.TableSchema;
import io.kerf.api.sql.Ddl;
import io.kerf.api.sql.Dialect;
import io.kerf.api.sql.Identifier;
import io.kerf.api.sql.Name;
import io.kerf.api.sql.Span;
import io.kerf.engine.bind.Placer;
import io.kerf.engine.bind.Scan;
import java.sql.SQLException;
import java.util.ArrayList;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.Set;
import java.util.TreeSet;

/** Statements on indexes. Where one names no table, the index's name finds it. */
final class Indexes {
    /** An index on one node of its table, with its actual name. */
    private record Copy(Scan table, DataNode node, String name) {}

    private final Change change;
    private final String defaultSource;

    Indexes(Change change, String defaultSource) {
        this.change = change;
        this.defaultSource = defaultSource;
    }

    void create(Ddl.CreateIndex create) throws SQLException {
        Scan table = change.table(create.table(), false, true);
        Identifier name = create.index().indexName();
        // Outside MySQL a schema has one index of a name, which no source alone can see to.
        if (name != null && change.dialect() != Dialect.MYSQL && table.schema().isPresent()) {
            for (Copy copy : find(create.table(), name)) {
                if (!copy.table.table().equalsIgnoreCase(table.table())) {
                    if (create.ifNotExists()) {
                        return;
                    }
                    throw exists(name, copy);
                }
            }
        }
        change.sendPerNode(table, Map.of());
    }

    void drop(Ddl.DropIndex drop) throws SQLException {
        Name table = drop.table();
        if (table != null) {
            change.sendPerNode(change.table(table, false, true), Map.of());
            return;
        }
        List<Name> names = drop.indexes();
        Span list = new Span(
                names.get(0).span().start(), names.get(names.size() - 1).span().end());
        Map<Name, List<Copy>> found = new LinkedHashMap<>();
        for (Name name : names) {
            found.put(name, findOne(name));
        }
        if (change.placer().passThrough() || found.values().stream().allMatch(List::isEmpty)) {
            change.sendTo(List.of(defaultSource));
            return;
        }
        for (Map.Entry<Name, List<Copy>> entry : found.entrySet()) {
            Name name = entry.getKey();
            if (entry.getValue().isEmpty()) {
                change.send(defaultSource, change.template(list, change.text(name.span())), change.firstNodes());
            }
            for (Copy copy : entry.getValue()) {
                change.send(copy.node.source(), change.template(list, qualified(name, copy)), change.firstNodes());
            }
        }
    }

    void alter(Ddl.AlterIndex alter) throws SQLException {
        Name name = alter.index();
        List<Copy> copies = findOne(name);
        Identifier newName = alter.newName();
        if (copies.isEmpty()) {
            change.sendTo(List.of(defaultSource));
            return;
        }
        List<Copy> taken = newName == null ? List.of() : find(name, newName);
        if (newName != null && !taken.isEmpty()) {
            throw exists(newName, taken.get(0));
        }
        for (Copy copy : copies) {
            String sql = qualified(name, copy);
            Span replaced = name.span();
            if (newName != null && copy.table.keyed() != null) {
                String actualTable = change.catalog()
                        .table(copy.table.schemaName(), copy.node)
                        .orElseThrow()
                        .name();
                sql += " RENAME TO "
                        + change.dialect().quote(ShardNames.of(newName.name(), actualTable, change.dialect()));
                replaced = new Span(replaced.start(), newName.span().end());
            }
            change.send(copy.node.source(), change.template(replaced, sql), change.firstNodes());
        }
    }

    private String qualified(Name typed, Copy copy) {
        return change.dialect().quote(typed.qualifier() == null ? null : copy.table.schemaName(), copy.name);
    }

    private static KerfException exists(Identifier name, Copy copy) {
        return new KerfException(
                ErrorCode.TABLE_EXISTS, "Index " + name.name() + " already exists, on table " + copy.table.table());
    }

    private List<Copy> findOne(Name name) throws SQLException {
        List<Copy> copies = find(name, name.last());
        List<String> tables =
                copies.stream().map(copy -> copy.table.table()).distinct().toList();
        if (tables.size() > 1) {
            throw new KerfException(
                    ErrorCode.AMBIGUOUS_TABLE,
                    "Tables " + String.join(" and ", tables) + " each have an index "
                            + name.last().name()
                            + ". Rename or drop the one that is meant directly on its data source.");
        }
        return copies;
    }

    /** Every copy of an index in the schema of a neighbour. Shards that lack it are left out. */
    private List<Copy> find(Name neighbour, Identifier index) throws SQLException {
        Placer placer = change.placer();
        if (placer.passThrough()) {
            return List.of();
        }
        Identifier qualifier = neighbour.qualifier();
        Set<String> candidates = new TreeSet<>();
        for (DataNode node : change.catalog().findIndex(qualifier == null ? null : qualifier.name(), index.name())) {
            String logical = placer.logicalTable(node.table());
            candidates.add(
                    placer.ruleTables().containsKey(logical) ? change.syntax().fold(logical) : logical);
        }
        // A name that the database made up starts with that of the table.
        placer.ruleTables().keySet().stream()
                .filter(table -> index.name().regionMatches(true, 0, table + "_", 0, table.length() + 1))
                .forEach(table -> candidates.add(change.syntax().fold(table)));
        List<Copy> copies = new ArrayList<>();
        for (String candidate : candidates) {
            Scan table = change.lookUp(neighbour, new Identifier(index.span(), candidate, true));
            for (DataNode node : table.placement().nodes()) {
                change.catalog()
                        .table(table.schemaName(), node)
                        .flatMap(actual -> actualName(table, actual, index.name()))
                        .ifPresent(name -> copies.add(new Copy(table, node, name)));
            }
        }
        return copies;
    }

    private Optional<String> actualName(Scan table, TableSchema actual, String name) {
        List<String> existing = actual.indexes().stream().map(IndexSchema::name).toList();
        boolean sharded = change.isSpread(table) && !table.replicated();
        return sharded
                ? ShardNames.find(existing, name, table.table(), actual.name(), change.dialect())
                : existing.stream().filter(name::equals).findFirst();
    }
}
