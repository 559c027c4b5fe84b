package io.kerf.engine.plan.ddl;

import io.kerf.api.error.KerfException;
import io.kerf.api.rewrite.SqlText;
import io.kerf.api.schema.ColumnSchema;
import io.kerf.api.schema.DataNode;
import io.kerf.api.sql.Alteration;
import io.kerf.api.sql.ColumnDefinition;
import io.kerf.api.sql.Ddl;
import io.kerf.api.sql.Dialect;
import io.kerf.api.sql.Identifier;
import io.kerf.engine.bind.Scan;
import java.sql.SQLException;
import java.util.ArrayList;
import java.util.List;
import java.util.Optional;
import java.util.regex.Pattern;

/** ALTER TABLE that makes a column of a sharded or broadcast table count. Each node would number its rows by itself. */
final class NewCounters {
    private static final Pattern OPTIONS = Pattern.compile("(?i)\\bIDENTITY\\s*\\(");

    private final Change change;
    private final Scan table;
    private final List<ColumnDefinition> renumbered = new ArrayList<>();

    NewCounters(Change change, Scan table) {
        this.change = change;
        this.table = table;
    }

    /** Call this before the units of the statement are added. */
    void settle(Ddl.AlterTable alter) throws SQLException {
        for (Alteration alteration : alter.alterations()) {
            if (alteration instanceof Alteration.AddColumn add && add.column().autoIncrement()) {
                added(alter, add.column());
            } else if (alteration instanceof Alteration.ChangeColumn changed
                    && changed.column().autoIncrement()) {
                changed(changed);
            }
        }
    }

    private Optional<ColumnSchema> present(Identifier name) {
        return table.schema().flatMap(schema -> schema.column(name.name()));
    }

    private void changed(Alteration.ChangeColumn changed) throws SQLException {
        ColumnSchema old = present(changed.name()).orElse(null);
        if (old != null && old.defaultValue() != ColumnSchema.Default.COUNTER) {
            String name = change.dialect().quote(old.name());
            if (hasRow(" WHERE " + name + " IS NULL OR " + name + " = 0")) {
                throw refused(changed.column(), "those with NULL or 0 by itself. Give them values first");
            }
        }
    }

    /** The shards take turns: of four, the first gives 1, 5, 9. That holds also for rows that are inserted meanwhile. */
    private void added(Ddl.AlterTable alter, ColumnDefinition column) throws SQLException {
        boolean postgres = change.dialect() == Dialect.POSTGRESQL;
        if ((postgres && present(column.name()).isPresent()) || !hasRow("")) {
            return;
        }
        List<DataNode> nodes = table.placement().nodes();
        if (table.keyed() != null && change.syntax().mariaDb()) {
            change.edits()
                    .insert(
                            alter.span().start(),
                            SqlText.EMPTY.perNode(
                                    table,
                                    node ->
                                            "SET STATEMENT auto_increment_increment = %d, auto_increment_offset = %d FOR "
                                                    .formatted(nodes.size(), nodes.indexOf(node) + 1)));
        } else if (table.keyed() != null
                && postgres
                && !OPTIONS.matcher(change.text(column.span())).find()) {
            renumbered.add(column);
        } else {
            throw refused(column, "its rows by itself. Add a plain column, fill it, and then let it count");
        }
    }

    /** Call this after the units of the statement are added. A change of type fires no trigger, and checks keys last. */
    void renumber() throws SQLException {
        List<DataNode> nodes = table.placement().nodes();
        for (ColumnDefinition column : renumbered) {
            String name = change.text(column.name().span());
            String type =
                    switch (column.type().name()) {
                        case "SERIAL", "SERIAL4" -> "integer";
                        case "BIGSERIAL", "SERIAL8" -> "bigint";
                        case "SMALLSERIAL", "SERIAL2" -> "smallint";
                        default -> change.text(column.type().span());
                    };
            List<String> names = change.actualNames(table);
            for (int node = 0; node < nodes.size(); node++) {
                change.sendText(
                        nodes.get(node).source(),
                        "ALTER TABLE %1$s ALTER %2$s TYPE %3$s USING (%2$s - 1) * %4$d + %5$d"
                                .formatted(names.get(node), name, type, nodes.size(), node + 1));
            }
        }
    }

    private boolean hasRow(String where) throws SQLException {
        List<String> names = change.actualNames(table);
        List<DataNode> existing = change.existingNodes(table);
        for (int i = 0; i < names.size(); i++) {
            DataNode node = table.placement().nodes().get(i);
            if (existing.contains(node)
                    && !change.rows(node.source(), "SELECT 1 FROM " + names.get(i) + where + " LIMIT 1")
                            .isEmpty()) {
                return true;
            }
        }
        return false;
    }

    private KerfException refused(ColumnDefinition column, String reason) {
        return KerfException.refused(
                "the new values of " + table.table() + "." + column.name().name(),
                "each " + (table.replicated() ? "copy" : "shard") + " would number " + reason);
    }
}
