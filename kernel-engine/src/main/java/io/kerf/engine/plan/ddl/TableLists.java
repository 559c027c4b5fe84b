package io.kerf.engine.plan.ddl;

import io.kerf.api.error.ErrorCode;
import io.kerf.api.error.KerfException;
import io.kerf.api.schema.DataNode;
import io.kerf.api.schema.TableSchema;
import io.kerf.api.sql.Dialect;
import io.kerf.api.sql.Name;
import io.kerf.api.sql.Span;
import io.kerf.engine.bind.Scan;
import java.sql.ResultSet;
import java.sql.SQLException;
import java.util.ArrayList;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.Set;
import java.util.StringJoiner;
import java.util.TreeSet;
import java.util.regex.Pattern;
import java.util.stream.Collectors;
import org.jspecify.annotations.Nullable;

/** Statements that do one thing to each table of a list: DROP, TRUNCATE, ANALYZE and the like. */
final class TableLists {
    private static final Pattern COMMENT = Pattern.compile("(?s)/\\*.*?\\*/|--[^\\n]*");
    private static final Pattern ONLY = Pattern.compile("(?i)\\bONLY\\s*\\z");

    private final Change change;
    private boolean completing;
    private boolean dropping;

    TableLists(Change change) {
        this.change = change;
    }

    /** On MySQL a list that was dropped on some sources only is completed on the others. */
    void drop(List<Name> names, boolean ifExists) throws SQLException {
        if (change.dialect() == Dialect.MYSQL && names.size() > 1 && !ifExists) {
            for (Name name : names) {
                completing |= change.placer().isSpread(name.last().name()) && isHalfDropped(change.lookUp(name));
            }
        }
        dropping = true;
        remove(names, ifExists || completing);
    }

    private boolean isHalfDropped(Scan table) throws SQLException {
        List<DataNode> left = change.existingNodes(table);
        return !left.isEmpty() && left.size() < table.placement().nodes().size();
    }

    /** DROP and TRUNCATE. Where these cannot be undone, no source may lose rows before another finds a reason not to. */
    void remove(List<Name> names, boolean ifExists) throws SQLException {
        List<Scan> tables = send(names);
        if (change.dialect() == Dialect.POSTGRESQL || change.units().size() == 1) {
            return;
        }
        Set<String> guarded = sourcesWithChildren(tables);
        // MariaDB drops what it can of a list, and then fails.
        if (tables.size() > 1 && !guarded.isEmpty() && change.dialect() == Dialect.MYSQL) {
            throw KerfException.refused(
                    "this list of tables",
                    "a foreign key on " + String.join(" and ", guarded)
                            + " refers to one of them from another table. List that table too, or use one statement for each");
        }
        // An earlier run may have dropped the single tables of one source.
        // MariaDB itself drops the rest, and then fails.
        if (dropping && change.syntax().mariaDb() && tables.stream().noneMatch(change::isSpread)) {
            change.runFirst(tables.stream()
                    .filter(table -> table.schema().isPresent())
                    .map(Change::sourceOf)
                    .collect(Collectors.toSet()));
            return;
        }
        for (Scan table : tables) {
            if (tables.size() > 1 && !ifExists && table.schema().isEmpty()) {
                throw new KerfException(
                        ErrorCode.UNKNOWN_TABLE, "Table " + table.table() + " does not exist, so no table was dropped");
            }
        }
        change.runFirst(guarded);
    }

    void maintain(List<Name> names) throws SQLException {
        if (names.isEmpty()) {
            change.sendTo(change.catalog().sources());
        } else {
            send(names);
        }
    }

    private List<Scan> send(List<Name> names) throws SQLException {
        List<Scan> tables = new ArrayList<>();
        for (Name name : names) {
            tables.add(change.table(name, false, true));
        }
        String first = Change.sourceOf(tables.get(0));
        if (tables.size() == 1) {
            change.sendPerNode(tables.get(0), Map.of());
        } else if (tables.stream()
                        .flatMap(table -> table.placement().nodes().stream())
                        .allMatch(node -> node.source().equals(first))
                && tables.stream().allMatch(table -> table.placement().nodes().size() == 1)) {
            change.sendTo(List.of(first));
        } else {
            sendPerSource(tables);
        }
        return tables;
    }

    /** Tables that refer to each other must stay in one statement. */
    private void sendPerSource(List<Scan> tables) throws SQLException {
        Span list = plainList(tables);
        Map<String, StringJoiner> bySource = new LinkedHashMap<>();
        for (Scan table : tables) {
            List<String> names = change.actualNames(table);
            for (int node = 0; node < names.size(); node++) {
                String source = table.placement().nodes().get(node).source();
                bySource.computeIfAbsent(source, absent -> new StringJoiner(", "))
                        .add(names.get(node));
            }
        }
        for (Map.Entry<String, StringJoiner> entry : bySource.entrySet()) {
            String names = (completing ? "IF EXISTS " : "") + entry.getValue();
            change.send(entry.getKey(), change.template(list, names), change.firstNodes());
        }
    }

    private Span plainList(List<Scan> tables) throws SQLException {
        Span whole = change.bound().syntax().span();
        Span list = new Span(
                tables.get(0).name().span().start(),
                tables.get(tables.size() - 1).name().span().end());
        boolean plain = !ONLY.matcher(between(whole.start(), list.start())).find()
                && !between(list.end(), whole.end()).matches("(?s)[(*].*");
        for (int i = 1; i < tables.size(); i++) {
            int from = tables.get(i - 1).name().span().end();
            int to = tables.get(i).name().span().start();
            plain &= between(from, to).equals(",");
        }
        if (!plain) {
            throw KerfException.refused(
                    "this list of tables",
                    "they lie on several shards, and some have options of their own."
                            + " Use one statement for each table");
        }
        return list;
    }

    private String between(int start, int end) {
        return COMMENT.matcher(change.text(start, end)).replaceAll(" ").strip();
    }

    /** Where a table outside the list refers to one in it. A single table guards only one copy of a broadcast table. */
    private Set<String> sourcesWithChildren(List<Scan> tables) throws SQLException {
        Set<String> listed = new TreeSet<>(String.CASE_INSENSITIVE_ORDER);
        tables.forEach(table -> listed.add(table.table()));
        Set<String> guarded = new TreeSet<>();
        for (Scan table : tables) {
            List<DataNode> nodes = table.placement().nodes();
            for (DataNode node : table.keyed() == null ? nodes : nodes.subList(0, 1)) {
                Optional<TableSchema> actual = change.catalog().table(table.schemaName(), node);
                if (actual.isPresent()
                        && !listed.containsAll(children(
                                table.schemaName(), node.source(), actual.get().name()))) {
                    guarded.add(node.source());
                }
            }
        }
        return guarded;
    }

    private List<String> children(@Nullable String schema, String source, String table) throws SQLException {
        return change.catalog().withConnection(source, connection -> {
            List<String> children = new ArrayList<>();
            try (ResultSet keys = connection
                    .getMetaData()
                    .getExportedKeys(
                            connection.getCatalog(), schema == null ? connection.getSchema() : schema, table)) {
                while (keys.next()) {
                    children.add(change.placer().logicalTable(keys.getString("FKTABLE_NAME")));
                }
            }
            return children;
        });
    }
}
