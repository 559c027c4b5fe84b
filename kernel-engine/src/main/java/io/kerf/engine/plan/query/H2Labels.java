package io.kerf.engine.plan.query;

import io.kerf.api.error.KerfException;
import io.kerf.api.schema.DataNode;
import io.kerf.api.schema.IndexSchema;
import io.kerf.api.schema.TableSchema;
import io.kerf.api.sql.Dialect;
import io.kerf.api.sql.Expr;
import io.kerf.api.sql.Node;
import io.kerf.api.sql.Select;
import io.kerf.engine.bind.Bound;
import io.kerf.engine.bind.Scan;
import io.kerf.engine.plan.Clock;
import java.sql.Connection;
import java.sql.PreparedStatement;
import java.sql.SQLException;
import java.sql.SQLSyntaxErrorException;
import java.sql.Statement;
import java.util.ArrayList;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.StringJoiner;
import java.util.regex.Matcher;
import java.util.regex.Pattern;

/**
 * H2 labels an unnamed item with its own spelling of the expression, in which Kerf's edits would show. The spelling of
 * the unedited query on one source differs from one database's in the names of tables. Where those cannot be told from
 * the label, H2 spells the query over empty temporary tables that have the logical names.
 *
 * @param names the logical name for each pattern of an actual one
 * @param renamable false if the source lacks a table, or a star would show a shard's alias
 */
record H2Labels(Map<Pattern, String> names, boolean renamable, String sql, Map<String, TableSchema> absent) {
    /** The unnamed items that an edit may touch. */
    static List<Select.Item> atRisk(Bound bound) throws SQLException {
        if (bound.dialect() != Dialect.H2) {
            return List.of();
        }
        List<Select.Item> items = new ArrayList<>();
        for (Select.Item item : bound.all(Select.Item.class)) {
            if (item.alias() == null && (!scansIn(item, bound).isEmpty() || isAnsweredByKerf(item, bound))) {
                items.add(item);
            }
        }
        return items;
    }

    static List<Scan> scansIn(Select.Item item, Bound bound) {
        return bound.scans().stream()
                .filter(scan -> item.span().contains(scan.name().span()))
                .toList();
    }

    private static boolean isAnsweredByKerf(Select.Item item, Bound bound) throws SQLException {
        for (Node node : item.descendants()) {
            if (node instanceof Expr.Call call
                    && (Clock.isRead(call, bound)
                            || (call.function().equals("CURRVAL")
                                    && !bound.placer().passThrough()))) {
                return true;
            }
        }
        return false;
    }

    static H2Labels on(String source, List<Select.Item> items, Bound bound) {
        Map<Pattern, String> names = new LinkedHashMap<>();
        boolean renamable = true;
        for (Select.Item item : items) {
            renamable &= item.descendants().stream()
                    .noneMatch(node -> node instanceof Select.Item inner && inner.expr() instanceof Expr.Star);
            // Its literals are a part of its label.
            bound.text(item.span());
            for (Scan scan : scansIn(item, bound)) {
                DataNode node = scan.placement().nodes().stream()
                        .filter(each -> each.source().equals(source))
                        .findFirst()
                        .orElse(null);
                if (node == null) {
                    renamable = false;
                    continue;
                }
                String logical = scan.name().last().name();
                boolean aliased = bound.scans().stream()
                        .noneMatch(other -> other.table().equals(scan.table()) && other.aliasOffset() >= 0);
                String alias = aliased ? "" : "( " + word(logical) + ")?";
                names.put(Pattern.compile("(?<=\\.)" + word(node.table()) + alias, Pattern.CASE_INSENSITIVE), logical);
            }
        }
        Map<String, TableSchema> absent = new LinkedHashMap<>();
        for (Scan scan : items.isEmpty() ? List.<Scan>of() : bound.scans()) {
            String logical = scan.name().last().name();
            if (scan.placement().nodes().stream()
                    .noneMatch(
                            node -> node.source().equals(source) && node.table().equalsIgnoreCase(logical))) {
                scan.schema().ifPresent(schema -> absent.put(Dialect.H2.quote(scan.schemaName(), logical), schema));
            }
        }
        return new H2Labels(names, renamable, bound.lexed().sql(), absent);
    }

    /** Whether {@link #logical} cannot give this label. H2 gives a number in place of a long one, as a shard's name makes it. */
    boolean needsTables(String label) {
        return !renamable || (!names.isEmpty() && label.startsWith("_UNNAMED_"));
    }

    /** The labels of all columns. Making a table would commit the transaction of the connection. */
    List<String> overEmptyTables(Connection connection) throws SQLException {
        List<String> made = new ArrayList<>();
        try (Statement statement = connection.createStatement()) {
            try {
                for (Map.Entry<String, TableSchema> table : absent.entrySet()) {
                    StringJoiner columns = new StringJoiner(", ", " (", ")");
                    table.getValue()
                            .columns()
                            .forEach(column -> columns.add(Dialect.H2.quote(column.name()) + " " + column.type()
                                    + (column.visible() ? "" : " INVISIBLE") + (column.nullable() ? "" : " NOT NULL")));
                    statement.execute("CREATE LOCAL TEMPORARY TABLE " + table.getKey() + columns);
                    made.add(table.getKey());
                    index(table.getKey(), table.getValue(), statement);
                }
                try (PreparedStatement query = connection.prepareStatement(sql)) {
                    List<String> labels = new ArrayList<>();
                    for (int i = 1; i <= query.getMetaData().getColumnCount(); i++) {
                        labels.add(query.getMetaData().getColumnLabel(i));
                    }
                    return labels;
                }
            } catch (SQLSyntaxErrorException e) {
                throw refused(String.valueOf(e.getMessage()));
            } finally {
                for (String table : made) {
                    statement.execute("DROP TABLE " + table);
                }
            }
        }
    }

    static KerfException refused(String reason) {
        return KerfException.refused(
                "this subquery without an alias", "H2 needs a second connection to label it: " + reason);
    }

    /** A label has its joins in the order of the plan. */
    private static void index(String table, TableSchema schema, Statement statement) throws SQLException {
        for (IndexSchema index : schema.indexes()) {
            StringJoiner columns = new StringJoiner(", ", " (", ")");
            index.columns().forEach(column -> columns.add(Dialect.H2.quote(column)));
            statement.execute((index.primary()
                            ? "ALTER TABLE " + table + " ADD PRIMARY KEY"
                            : "CREATE " + (index.unique() ? "UNIQUE " : "") + "INDEX ON " + table)
                    + columns);
        }
    }

    private static String word(String name) {
        return "(?:\"%s\"|%<s(?![\\w$]))".formatted(Pattern.quote(name));
    }

    /** @param statement one of H2's, which knows the names that need quotes */
    String logical(String label, Statement statement) throws SQLException {
        String result = label;
        for (Map.Entry<Pattern, String> name : names.entrySet()) {
            String spelled =
                    statement.isSimpleIdentifier(name.getValue()) ? name.getValue() : Dialect.H2.quote(name.getValue());
            result = name.getKey().matcher(result).replaceAll(Matcher.quoteReplacement(spelled));
        }
        return result;
    }
}
