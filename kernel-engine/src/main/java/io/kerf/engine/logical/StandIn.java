package io.kerf.engine.logical;

import io.kerf.api.schema.Collation;
import io.kerf.api.schema.ColumnSchema;
import io.kerf.api.schema.DataNode;
import io.kerf.api.schema.TableSchema;
import io.kerf.api.schema.TypeFamily;
import io.kerf.api.sql.Dialect;
import io.kerf.api.sql.Expr;
import io.kerf.api.sql.From;
import io.kerf.api.sql.Node;
import io.kerf.api.sql.Select;
import io.kerf.api.sql.Span;
import io.kerf.engine.bind.Bound;
import io.kerf.engine.bind.Scan;
import io.kerf.engine.rewrite.TableNames;
import io.kerf.engine.source.driver.Sql;
import java.sql.Connection;
import java.sql.SQLException;
import java.util.List;
import java.util.regex.Pattern;
import java.util.stream.Collectors;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;

/**
 * A statement as one source can describe it, but must never run it: a table that the source lacks is a row of
 * nulls with that table's types.
 */
public final class StandIn {
    private static final Pattern UNGROUPABLE =
            Pattern.compile("(?i)(json|jsonpath|xml|point|line|lseg|box|path|polygon|circle)(\\[])*");

    private static final Pattern MYSQL_PLAIN =
            Pattern.compile("(?i)(\\w*int|decimal|float|double|date|time|datetime|timestamp"
                    + "|(var)?(char|binary)|\\w*text|\\w*blob|json|year|bit)\\b.*");

    private StandIn() {}

    /** Null if the source lacks a table that is written, or one whose columns are not known; or must not see the statement. */
    public static @Nullable String on(String source, Bound bound) throws SQLException {
        if (History.endangersServer(bound)) {
            return null;
        }
        String sql = bound.lexed().sql();
        Splice splice = new Splice(sql);
        for (Scan scan : bound.scans()) {
            DataNode node = scan.placement().nodes().stream()
                    .filter(each -> each.source().equals(source))
                    .findFirst()
                    .orElse(null);
            if (node != null) {
                Span name = scan.name().last().span();
                splice.replace(name, new TableNames(bound, scan).spelling().apply(node));
                if (scan.droppedParts() > 0) {
                    Span kept = scan.name().parts().get(scan.droppedParts()).span();
                    splice.replace(new Span(scan.name().span().start(), kept.start()), "");
                }
                if (scan.aliasOffset() >= 0) {
                    splice.selectFrom(bound, scan.name());
                    splice.unqualify(scan);
                    splice.append(Span.at(scan.aliasOffset()), " AS " + bound.text(name));
                }
            } else if (scan.written() || scan.schema().isEmpty() || History.namesColumn(bound, scan)) {
                return null;
            } else {
                splice.derive(bound, scan, empty(scan.schema().get(), bound.dialect()));
                group(bound, scan, scan.schema().get(), splice);
            }
        }
        return splice.apply(new Span(0, sql.length()));
    }

    /** A row of nulls has no primary key, from which its other columns would follow. So they are grouped by as well. */
    private static void group(Bound bound, Scan scan, TableSchema schema, Splice splice) {
        for (Select select : bound.all(Select.class)) {
            Select.GroupBy groups = select.groupBy();
            From.Table table = find(select.from(), scan);
            if (groups == null
                    || !groups.plain()
                    || table == null
                    || (table.alias() != null && !table.alias().columns().isEmpty())) {
                continue;
            }
            String qualifier = bound.text(
                    (table.alias() == null ? scan.name().last() : table.alias().name()).span());
            for (ColumnSchema column : schema.columns()) {
                if (!UNGROUPABLE.matcher(column.type()).matches() && mayUse(select, column)) {
                    splice.append(
                            groups.span(),
                            ", " + qualifier + "." + bound.dialect().quote(column.name()));
                }
            }
        }
    }

    private static From.@Nullable Table find(List<? extends Node> nodes, Scan scan) {
        for (Node node : nodes) {
            From.Table found = node instanceof From.Table table && table.name().equals(scan.name())
                    ? table
                    : node instanceof From ? find(node.children(), scan) : null;
            if (found != null) {
                return found;
            }
        }
        return null;
    }

    private static boolean mayUse(Select select, ColumnSchema column) {
        return select.descendants().stream()
                .anyMatch(node -> node instanceof Expr.Star
                        || (node instanceof Expr.Column used
                                && used.name().name().equals(column.name())));
    }

    /** A query with the columns of a table, and none of its rows. */
    public static String empty(TableSchema table, Dialect dialect) {
        Stream<ColumnSchema> columns = table.columns().stream().filter(ColumnSchema::visible);
        // MySQL's CAST knows only a few types.
        return dialect == Dialect.MYSQL
                ? columns.map(column -> dialect.quote(column.name()) + " " + mysqlType(column) + " PATH '$'")
                        .collect(Collectors.joining(
                                ", ", "SELECT * FROM JSON_TABLE('[]', '$[0]' COLUMNS (", ")) kerf_none"))
                : columns.map(column -> "CAST(NULL AS " + column.type() + ") AS " + dialect.quote(column.name()))
                        .collect(Collectors.joining(", ", "SELECT ", ""));
    }

    /** The text for a connection of a client whose character set is {@linkplain Json#path wide}. */
    public static String widened(String sql, Connection connection) throws SQLException {
        String sample = Sql.text(connection, Json.SAMPLE);
        return sql.replace("'[]', '$[0]'", "'[]', " + Json.path("$[0]", sample))
                .replace(" PATH '$'", " PATH " + Json.path("$", sample));
    }

    private static String mysqlType(ColumnSchema column) {
        Collation collation = column.collation();
        String type =
                MYSQL_PLAIN.matcher(column.type()).matches() && !column.type().contains("point")
                        ? column.type()
                        : collation != null || column.family() == TypeFamily.UUID ? "VARCHAR(255)" : "LONGBLOB";
        return collation == null || !collation.name().contains("_")
                ? type
                : type + " CHARACTER SET " + Collation.charsetOf(collation.name()) + " COLLATE " + collation.name();
    }
}
