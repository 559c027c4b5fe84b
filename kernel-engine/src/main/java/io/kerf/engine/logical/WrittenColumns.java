package io.kerf.engine.logical;

import io.kerf.api.schema.ColumnSchema;
import io.kerf.api.schema.TableSchema;
import io.kerf.api.sql.Dml;
import io.kerf.api.sql.Expr;
import io.kerf.api.sql.From;
import io.kerf.api.sql.Node;
import io.kerf.api.sql.Query;
import io.kerf.api.sql.QueryBody;
import io.kerf.api.sql.Select;
import io.kerf.engine.bind.Bound;
import io.kerf.engine.bind.Scan;
import java.util.IdentityHashMap;
import java.util.List;
import java.util.Optional;
import org.jspecify.annotations.Nullable;

/** The columns into which a statement of PostgreSQL writes its values. */
final class WrittenColumns {
    private final IdentityHashMap<Node, ColumnSchema> targets = new IdentityHashMap<>();

    WrittenColumns(Bound bound) {
        for (Scan scan : bound.scans()) {
            for (Dml write : scan.written() ? bound.all(Dml.class) : List.<Dml>of()) {
                if (write.children().stream()
                        .anyMatch(child -> child instanceof From.Table table
                                && table.name().equals(scan.name()))) {
                    scan.schema().ifPresent(table -> add(write, table));
                }
            }
        }
    }

    @Nullable
    ColumnSchema of(Node value) {
        return targets.get(value);
    }

    /** Empty for a value that is not written as it is. */
    String typeFor(Node value) {
        ColumnSchema column = targets.get(value);
        return column == null ? "" : LogicalNames.lower(column.type());
    }

    private void add(Dml write, TableSchema table) {
        List<Dml.Assignment> assignments = write instanceof Dml.Update update ? update.set() : List.of();
        if (write instanceof Dml.Insert insert) {
            assignments = insert.upsert() == null ? List.of() : insert.upsert().assignments();
            if (insert.source() != null) {
                addRows(
                        insert.source(),
                        insert.columns().isEmpty()
                                ? table.columns().stream().map(Optional::of).toList()
                                : named(insert.columns(), table));
            }
        }
        for (Dml.Assignment assignment : assignments) {
            addRow(
                    assignment.value() instanceof Expr.Row row ? row.values() : List.of(assignment.value()),
                    named(assignment.columns(), table));
        }
    }

    private static List<Optional<ColumnSchema>> named(List<Expr.Column> columns, TableSchema table) {
        return columns.stream()
                .map(column -> table.column(column.name().name()))
                .toList();
    }

    private void addRows(QueryBody source, List<Optional<ColumnSchema>> columns) {
        if (source instanceof Query query) {
            addRows(query.body(), columns);
        } else if (source instanceof QueryBody.Values values) {
            values.rows().forEach(row -> addRow(row.values(), columns));
        } else if (source instanceof QueryBody.SetOperation operation) {
            for (QueryBody operand : operation.operands()) {
                addRows(operand, columns);
            }
        } else if (source instanceof Select select) {
            addRow(NamingType.items(select), columns);
        }
    }

    private void addRow(List<Expr> values, List<Optional<ColumnSchema>> columns) {
        for (int i = 0;
                i < Math.min(values.size(), columns.size()) && !values.get(i).expands();
                i++) {
            Expr value = values.get(i);
            columns.get(i).ifPresent(column -> targets.put(value, column));
        }
    }
}
