package io.kerf.engine.plan.ddl;

import io.kerf.api.rewrite.SqlText;
import io.kerf.api.schema.TableSchema;
import io.kerf.api.sql.From;
import io.kerf.api.sql.Name;
import io.kerf.api.sql.Span;
import io.kerf.engine.bind.Scan;
import io.kerf.engine.logical.Expander;
import io.kerf.engine.logical.History;
import io.kerf.engine.logical.StandIn;
import io.kerf.engine.parse.Token;
import io.kerf.engine.plan.words.Code;
import io.kerf.engine.rewrite.EditSet;
import java.sql.SQLException;
import java.util.Collection;
import java.util.Collections;
import java.util.Comparator;
import java.util.List;

/**
 * Lets one source work out the columns of a query whose tables it does not all have. It takes one shard of each table that
 * it has, and an empty table of the same columns for each other.
 */
final class StandIns {

    private StandIns() {}

    /** The source that has the most of the tables. One whose columns Kerf cannot see comes before all others. */
    static String best(Collection<String> sources, List<Scan> tables) {
        return Collections.max(sources, Comparator.comparingInt(source -> tables.stream()
                .filter(table -> Change.nodeOn(table, source) >= 0)
                .mapToInt(table -> table.schema().isEmpty() ? tables.size() : 1)
                .sum()));
    }

    static boolean anyHasAll(Collection<String> sources, List<Scan> tables) {
        return sources.stream()
                .anyMatch(source -> tables.stream().allMatch(table -> Change.nodeOn(table, source) >= 0));
    }

    /** Edits the statement for a source, and returns the node of each table. */
    static int[] place(Change change, String source, List<Scan> tables, String construct) throws SQLException {
        int[] nodes = change.firstNodes();
        for (Scan table : tables) {
            Expander.refuseCatalog(table, change.dialect(), construct);
            int node = Change.nodeOn(table, source);
            if (node >= 0) {
                nodes[table.index()] = node;
            } else {
                replace(change, table);
            }
        }
        return nodes;
    }

    private static void replace(Change change, Scan table) throws SQLException {
        TableSchema schema = table.schema().orElseThrow(() -> Change.noSuchTable(table.table()));
        if (History.namesColumn(change.bound(), table)) {
            throw History.danger();
        }
        From.Table from = change.bound().all(From.Table.class).stream()
                .filter(mention -> mention.name().equals(table.name()))
                .findFirst()
                .orElseThrow();
        // The mention may start with ONLY, or be a whole query: TABLE t.
        Code before = change.code(new Span(0, from.span().start()));
        Token previous = before.at(before.size() - 1);
        Span mention = new Span(
                (previous.is("TABLE") ? previous.span() : from.span()).start(),
                table.name().span().end());
        EditSet edits = change.edits();
        if (table.aliasOffset() >= 0) {
            edits.dropAlias(table);
        }
        String alias = from.alias() != null
                ? ""
                : " " + change.text(table.name().last().span());
        String keyword = previous.is("TABLE") ? "SELECT * FROM " : "";
        edits.replace(mention, SqlText.of(keyword + "(" + StandIn.empty(schema, change.dialect()) + ")" + alias));
        for (Name qualifier : table.qualifiers()) {
            edits.replace(
                    qualifier.span(), SqlText.of(change.text(qualifier.last().span())));
        }
    }
}
