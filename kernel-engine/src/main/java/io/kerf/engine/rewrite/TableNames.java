package io.kerf.engine.rewrite;

import io.kerf.api.error.KerfException;
import io.kerf.api.rewrite.SqlText;
import io.kerf.api.schema.DataNode;
import io.kerf.api.schema.TableSchema;
import io.kerf.api.sql.Dialect;
import io.kerf.api.sql.Expr;
import io.kerf.api.sql.From;
import io.kerf.api.sql.Identifier;
import io.kerf.api.sql.Name;
import io.kerf.api.sql.Node;
import io.kerf.api.sql.Select;
import io.kerf.api.sql.Span;
import io.kerf.engine.bind.Bound;
import io.kerf.engine.bind.Scan;
import io.kerf.engine.lex.Syntax;
import java.util.List;
import java.util.function.Function;

/** Puts a table's actual name in place of its logical one. */
public final class TableNames {
    private final Bound bound;
    private final Scan scan;
    private final Syntax syntax;
    private final Identifier typed;

    public TableNames(Bound bound, Scan scan) {
        this.bound = bound;
        this.scan = scan;
        this.syntax = bound.lexed().syntax();
        this.typed = scan.name().last();
    }

    void edit(EditSet edits) throws KerfException {
        Name name = scan.name();
        if (scan.droppedParts() > 0) {
            edits.replace(
                    new Span(
                            name.span().start(),
                            name.parts().get(scan.droppedParts()).span().start()),
                    SqlText.EMPTY);
        }
        boolean renamed = !scan.placement().nodes().stream().allMatch(this::isAsTyped);
        SqlText actual = SqlText.EMPTY.perNode(scan, spelling());
        if (renamed) {
            edits.replace(typed.span(), actual);
        }
        // With its old name as an alias, whatever refers to the table stays as it was typed, and so do the labels.
        boolean alias = renamed
                && scan.aliasOffset() >= 0
                && (!scan.qualifiers().isEmpty() || hasNamesake(bound.all(Node.class)));
        if (alias) {
            edits.insert(scan.aliasOffset(), SqlText.of(" AS " + bound.text(typed.span())));
        }
        for (Name qualifier : scan.qualifiers()) {
            // No source knows the logical database, which a column may name though its table does not.
            boolean database = bound.dialect() == Dialect.MYSQL
                    ? scan.schemaName() == null
                    : qualifier.parts().size() > 2;
            if (qualifier.parts().size() > 1 && (renamed || database || scan.droppedParts() > 0)) {
                edits.replace(
                        new Span(
                                qualifier.span().start(),
                                qualifier.last().span().start()),
                        SqlText.EMPTY);
            }
            if (renamed && !alias) {
                refuseCapture(qualifier);
                edits.replace(qualifier.last().span(), actual);
            }
        }
    }

    /** Whether one of these has a shard's name as its alias, or refers to one. SQLAlchemy calls a second {@code users} {@code users_1}. */
    private boolean hasNamesake(List<Node> nodes) {
        for (Node node : nodes) {
            String name = aliasIn(node);
            String logical = bound.placer().logicalTable(name);
            if (!logical.equalsIgnoreCase(name) && logical.equalsIgnoreCase(scan.table())) {
                return true;
            }
        }
        return false;
    }

    /** Empty if it neither gives nor uses one. Some are known only by their use, as that of PostgreSQL's USING. */
    private String aliasIn(Node node) {
        if (node instanceof From from) {
            From.Alias alias = from.alias();
            return alias == null ? "" : alias.name().name();
        }
        Name table = node instanceof Expr.Star star ? star.table() : null;
        if (node instanceof Expr.Column column) {
            table = column.table();
            // It may be a whole row.
            if (table == null && bound.dialect() == Dialect.POSTGRESQL) {
                return column.name().name();
            }
        }
        return table == null ? "" : table.last().name();
    }

    /** For a table that can take no alias. */
    private void refuseCapture(Name qualifier) throws KerfException {
        for (Select select : bound.all(Select.class)) {
            if (select.span().contains(qualifier.span()) && hasNamesake(select.descendants())) {
                throw KerfException.refused(
                        "this subquery on " + scan.table(),
                        "one of its aliases is that table's name on a data source. Choose another");
            }
        }
    }

    private boolean isAsTyped(DataNode node) {
        return node.table().equals(typed.name())
                || (!typed.quoted() && syntax.fold(node.table()).equals(typed.name()) && !keepsCase());
    }

    /** The SQL for each node's name. */
    public Function<DataNode, String> spelling() {
        // A plan keeps the function, which must not hold on to the bound statement.
        Syntax spelled = syntax;
        return keepsCase() ? node -> spelled.dialect().quote(node.table()) : node -> spelled.identifier(node.table());
    }

    /** Whether the actual tables have their names exactly as the rule spells them, and not folded. */
    private boolean keepsCase() {
        return scan.schema()
                .map(TableSchema::name)
                .map(name -> !syntax.fold(name).equals(name))
                .orElse(!syntax.fold(typed.name()).equals(typed.name()));
    }
}
