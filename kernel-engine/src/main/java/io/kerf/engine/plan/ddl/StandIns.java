package io.kerf.engine.plan.ddl;

import io.kerf.api.error.ErrorCode;
import io.kerf.api.error.KerfException;
import io.kerf.api.rewrite.SqlText;
import io.kerf.api.schema.Collation;
import io.kerf.api.schema.ColumnSchema;
import io.kerf.api.schema.TableSchema;
import io.kerf.api.schema.TypeFamily;
import io.kerf.api.sql.Dialect;
import io.kerf.api.sql.From;
import io.kerf.api.sql.Name;
import io.kerf.api.sql.Span;
import io.kerf.engine.bind.Scan;
import io.kerf.engine.logical.Expander;
import io.kerf.engine.parse.Token;
import io.kerf.engine.rewrite.EditSet;
import java.sql.SQLException;
import java.util.Collection;
import java.util.Collections;
import java.util.Comparator;
import java.util.List;
import java.util.regex.Pattern;
import java.util.stream.Collectors;
import java.util.stream.Stream;

/**
 * Lets one source work out the columns of a query whose tables it does not all have. It takes one shard of each table that
 * it has, and an empty table of the same columns for each other.
 */
final class StandIns {

    private static final Pattern MYSQL_PLAIN =
            Pattern.compile("(?i)(\\w*int|decimal|float|double|date|time|datetime|timestamp"
                    + "|(var)?(char|binary)|\\w*text|\\w*blob|json|year|bit)\\b.*");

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
        TableSchema schema = table.schema()
                .orElseThrow(
                        () -> new KerfException(ErrorCode.UNKNOWN_TABLE, "Table " + table.table() + " does not exist"));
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
        edits.replace(mention, SqlText.of(keyword + "(" + empty(schema, change.dialect()) + ")" + alias));
        for (Name qualifier : table.qualifiers()) {
            edits.replace(
                    qualifier.span(), SqlText.of(change.text(qualifier.last().span())));
        }
    }

    private static String empty(TableSchema table, Dialect dialect) {
        Stream<ColumnSchema> columns = table.columns().stream().filter(ColumnSchema::visible);
        // MySQL's CAST knows only a few types.
        return dialect == Dialect.MYSQL
                ? columns.map(column -> dialect.quote(column.name()) + " " + mysqlType(column) + " PATH '$'")
                        .collect(Collectors.joining(
                                ", ", "SELECT * FROM JSON_TABLE('[]', '$[0]' COLUMNS (", ")) kerf_none"))
                : columns.map(column -> "CAST(NULL AS " + column.type() + ") AS " + dialect.quote(column.name()))
                        .collect(Collectors.joining(", ", "SELECT ", ""));
    }

    private static String mysqlType(ColumnSchema column) {
        Collation collation = column.collation();
        String type =
                MYSQL_PLAIN.matcher(column.type()).matches() && !column.type().contains("point")
                        ? column.type()
                        : collation != null || column.family() == TypeFamily.UUID ? "VARCHAR(255)" : "LONGBLOB";
        return collation == null || !collation.name().contains("_")
                ? type
                : type + " CHARACTER SET " + collation.name().replaceFirst("_.*", "") + " COLLATE " + collation.name();
    }
}
