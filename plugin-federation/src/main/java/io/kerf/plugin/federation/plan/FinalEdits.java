package io.kerf.plugin.federation.plan;

import io.kerf.api.rewrite.Edits;
import io.kerf.api.rewrite.SqlText;
import io.kerf.api.sql.Dialect;
import io.kerf.api.sql.Expr;
import io.kerf.api.sql.Name;
import io.kerf.api.sql.Select;
import io.kerf.api.sql.Span;
import io.kerf.plugin.federation.outline.Labels;
import io.kerf.plugin.federation.outline.Leaf;
import io.kerf.plugin.federation.outline.Outline;
import io.kerf.plugin.federation.outline.Slot;
import java.util.HashSet;
import java.util.List;
import java.util.NavigableSet;
import java.util.Objects;
import java.util.Set;
import java.util.TreeSet;
import org.jspecify.annotations.Nullable;

/** Edits the query so that it reads its inputs in place of their tables. */
final class FinalEdits {
    private static final int LONGEST_LABEL = 255;

    private final Outline outline;
    private final Dialect dialect;
    private final Edits edits;
    /** Expressions that are now spelled otherwise, so that a label may change. */
    private final Set<Expr> changed = new HashSet<>();

    /** Where each gathered table starts in the text. */
    private final NavigableSet<Integer> gathered = new TreeSet<>();

    FinalEdits(Outline outline, Edits edits) {
        this.outline = outline;
        this.dialect = outline.dialect;
        this.edits = edits;
    }

    /** Edits for one input, or for those of a union's branches. The shards' SQL is made from the unedited text, so a replaced span simply hides the edits within it. */
    void apply(List<Shipment> parts, Uses uses) {
        Shipment shipment = parts.get(0);
        SqlText rows = parts.size() == 1 ? shipment.rows() : Branches.union(parts);
        Cluster cluster = shipment.cluster;
        for (Leaf leaf : cluster.members) {
            gathered.add(leaf.from.span().start());
            // The other tables leave one row behind, which keeps the joins around them as they are.
            edits.replace(
                    leaf.from.span(),
                    leaf == cluster.host()
                            ? SqlText.of(" ").append(rows).text(" AS " + dialect.quote(cluster.alias()))
                            : SqlText.of(" (SELECT 1 AS kerf_none) AS "
                                    + dialect.quote(cluster.alias() + "_" + cluster.members.indexOf(leaf))));
        }
        spellOutTable(outline, cluster.block().select, edits);
        cluster.absorbed().forEach(conjunct -> edits.replace(conjunct.span(), SqlText.of("(1 = 1)")));
        uses.names().forEach(column -> rename(column, cluster));
        shipment.replacements.forEach((expr, sql) -> {
            edits.replace(expr.span(), SqlText.of(" ").append(sql));
            changed.add(expr);
        });
        if (cluster.enclosure == null) {
            changed.addAll(Dependents.edit(outline, cluster, edits));
        } else {
            cluster.enclosure
                    .ctes()
                    .forEach(cte -> edits.replace(
                            cte.span(), SqlText.of(dialect.quote(cte.name().name()) + " AS (SELECT 1 AS kerf_none)")));
        }
    }

    /** {@code TABLE t} takes no derived table. */
    static void spellOutTable(Outline outline, Select select, Edits edits) {
        Span first = select.items().isEmpty() ? null : select.items().get(0).span();
        if (first != null
                && select.items().get(0).expr() instanceof Expr.Star
                && outline.query.text(first).equalsIgnoreCase("TABLE")) {
            edits.replace(first, SqlText.of("SELECT * FROM"));
        }
    }

    private void rename(Expr.Column column, Cluster cluster) {
        Slot slot = Objects.requireNonNull(outline.slot(column));
        Name qualifier = column.table();
        boolean renamed = !cluster.nameOf(slot).equals(slot.name());
        if ((renamed && cluster.members.size() == 1)
                || (qualifier != null
                        && (cluster.members.size() > 1 || qualifier.parts().size() > 1))) {
            edits.replace(column.span(), SqlText.of(" " + cluster.qualified(slot, dialect)));
        }
        // MySQL labels the column of a table as it was typed, and that of a derived table as it was defined.
        if (renamed || (dialect == Dialect.MYSQL && !column.name().name().equals(slot.name()))) {
            changed.add(column);
        }
    }

    /** Gives an alias to each item whose label the edits would change. Kerf itself does so for MySQL's expressions. */
    void keepLabels() {
        for (Select.Item item : outline.all(Select.Item.class)) {
            String label = item.alias() == null ? lostLabel(item) : null;
            if (label != null) {
                edits.append(item.span(), SqlText.of(" AS " + dialect.quote(label)));
            }
        }
    }

    private @Nullable String lostLabel(Select.Item item) {
        if (dialect == Dialect.H2
                && Labels.isUnnamed(item)
                && !gathered.subSet(item.span().start(), item.span().end()).isEmpty()) {
            // It would hold all the gathered rows.
            String text = outline.query.text(item.span());
            return text.substring(0, Math.min(text.length(), LONGEST_LABEL));
        }
        return Labels.namesakes(item.expr()).stream().anyMatch(changed::contains) ? Labels.of(item, dialect) : null;
    }
}
