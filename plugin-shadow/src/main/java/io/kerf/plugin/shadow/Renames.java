package io.kerf.plugin.shadow;

import io.kerf.api.bind.TableScan;
import io.kerf.api.schema.Catalog;
import io.kerf.api.schema.ColumnSchema;
import io.kerf.api.schema.DataNode;
import io.kerf.api.schema.TableSchema;
import io.kerf.api.sql.Expr;
import io.kerf.api.sql.From;
import io.kerf.api.sql.Identifier;
import io.kerf.api.sql.Node;
import io.kerf.api.sql.Query;
import io.kerf.api.sql.Select;
import io.kerf.api.sql.Statement;
import io.kerf.api.sql.With;
import java.sql.SQLException;
import java.util.ArrayList;
import java.util.List;
import java.util.Optional;
import java.util.Set;
import java.util.TreeSet;

/** The names that a column may go by, after aliases and lists of columns. It errs on the side of too many. */
final class Renames {
    /** A query, with the names that its view gives to its columns. */
    private record Named(Node query, List<String> columns) {}

    private final Set<String> names = new TreeSet<>(String.CASE_INSENSITIVE_ORDER);

    private Renames(String column, List<Named> queries) {
        names.add(column);
        for (int before = 0; before < names.size(); ) {
            before = names.size();
            for (Named each : queries) {
                byPosition(each.query(), each.columns());
                each.query().descendants().forEach(this::visit);
            }
        }
    }

    static Set<String> within(Statement statement, String column) {
        return new Renames(column, List.of(new Named(statement, List.of()))).names;
    }

    /** The columns of a view that may show a table's column. */
    static List<String> behind(TableScan view, Reach reach, String column, Catalog catalog) throws SQLException {
        List<String> all = columns(view.schema());
        List<Named> queries = new ArrayList<>();
        for (DataNode node : reach.views()) {
            if (!(catalog.viewQuery(view.schemaName(), node).orElse(null) instanceof Query query)) {
                return all;
            }
            queries.add(new Named(query, columns(catalog.exactTable(view.schemaName(), node))));
        }
        return reach.routines().isEmpty()
                ? all.stream()
                        .filter(new Renames(column, queries).names::contains)
                        .toList()
                : all;
    }

    private static List<String> columns(Optional<TableSchema> table) {
        return table.stream()
                .flatMap(schema -> schema.columns().stream())
                .map(ColumnSchema::name)
                .toList();
    }

    private void visit(Node node) {
        if (node instanceof Select.Item item && item.alias() != null && shows(item)) {
            names.add(item.alias().name());
        } else if (node instanceof With.Cte cte) {
            byPosition(cte.body(), plain(cte.columns()));
        } else if (node instanceof From.Derived derived && derived.alias() != null) {
            byPosition(derived.query(), plain(derived.alias().columns()));
        } else if (node instanceof From.Table table && table.alias() != null) {
            names.addAll(plain(table.alias().columns()));
        }
    }

    private void byPosition(Node query, List<String> columns) {
        for (Node node : columns.isEmpty() ? List.<Node>of() : query.descendants()) {
            if (node instanceof Select select) {
                List<Select.Item> items = select.items();
                boolean star = items.stream().anyMatch(item -> item.expr() instanceof Expr.Star);
                for (int i = 0; i < columns.size(); i++) {
                    if (star || (i < items.size() && shows(items.get(i)))) {
                        names.add(columns.get(i));
                    }
                }
            }
        }
    }

    /** An aggregate of the marker, or a sum with it, is another value. */
    private boolean shows(Select.Item item) {
        Node value = item.expr();
        while (value instanceof Expr.Cast cast) {
            value = cast.value();
        }
        return value instanceof Expr.Column column
                && names.contains(column.name().name());
    }

    private static List<String> plain(List<Identifier> identifiers) {
        return identifiers.stream().map(Identifier::name).toList();
    }
}
