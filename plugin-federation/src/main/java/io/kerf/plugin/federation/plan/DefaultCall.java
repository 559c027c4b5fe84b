package io.kerf.plugin.federation.plan;

import io.kerf.api.bind.BoundColumn;
import io.kerf.api.rewrite.SqlText;
import io.kerf.api.schema.ColumnSchema;
import io.kerf.api.schema.DataNode;
import io.kerf.api.schema.FunctionTraits;
import io.kerf.api.sql.Expr;
import io.kerf.api.sql.From;
import io.kerf.api.sql.QueryBody;
import io.kerf.api.sql.With;
import io.kerf.plugin.federation.outline.Block;
import io.kerf.plugin.federation.outline.Declined;
import io.kerf.plugin.federation.outline.Leaf;
import io.kerf.plugin.federation.outline.Nodes;
import io.kerf.plugin.federation.outline.Outline;
import io.kerf.plugin.federation.outline.Slot;
import java.sql.PreparedStatement;
import java.sql.ResultSet;
import java.sql.SQLException;
import java.util.Objects;
import java.util.Optional;
import java.util.regex.Matcher;
import java.util.regex.Pattern;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;

/** A call of MySQL's DEFAULT() on a gathered column, which has no default. */
record DefaultCall(Outline outline, Expr.Call call, String source) {
    private static final Pattern CLOCK = Pattern.compile("(?i)(CURRENT_TIMESTAMP|CURDATE|CURTIME)(\\(\\d?\\))?");
    private static final Pattern FUNCTION = Pattern.compile("(?i)(\\w+)\\(|\\b(CURRENT_\\w+)|@");

    /** Returns what replaces it, or has the cluster's shards send its value. A derived table has no cluster. */
    Optional<SqlText> plan(@Nullable Cluster cluster) throws SQLException {
        Expr argument = call.arguments().stream().findFirst().orElseThrow(DefaultCall::unknown);
        BoundColumn origin =
                outline.query.column(argument).orElseThrow(() -> unknown().unlessCopied());
        ColumnSchema column = origin.column();
        // A generated column has no default, and AUTO_INCREMENT is none.
        boolean constant =
                switch (column.defaultValue()) {
                    case NONE, CONSTANT, COMPUTED -> true;
                    case COUNTER -> formula(origin).isEmpty();
                    case VOLATILE -> false;
                };
        Slot slot = outline.slot(argument);
        if (slot == null || cluster == null) {
            if (!constant || !outlivesDerivedTables(column)) {
                throw unknown();
            }
            if (hasDerivedUnion()) {
                throw unknown().unlessCopied();
            }
            return Optional.of(constant(origin));
        }
        boolean optional = slot.leaf().region != cluster.block().root();
        boolean mayLackRow = optional || outline.mayAggregate(cluster.block());
        String formula = constant ? "" : formula(origin);
        if (!constant && (formula.isEmpty() || column.defaultValue() == ColumnSchema.Default.COUNTER)) {
            throw unknown();
        }
        if (CLOCK.matcher(formula).matches() && (column.nullable() || !mayLackRow)) {
            if (!isOnlyClock()) {
                throw unknown().unlessCopied();
            }
            return Optional.of(constant(origin));
        }
        if (!constant && (!isOfCurrentRow(cluster.block()) || (optional && column.nullable()))) {
            throw unknown();
        }
        if (!constant && !suitsShards(formula, cluster.block())) {
            throw unknown().unlessCopied();
        }
        if (!column.nullable() && optional && !isRead(slot.leaf())) {
            throw new Declined(
                    "DEFAULT() as the only use of an outer-joined table",
                    "it is NULL or not by whether the database leaves out that join. Write the value");
        }
        // Only a column that may be NULL shows its default where its table has no row.
        if (constant && mayLackRow && column.nullable()) {
            return Optional.of(constant(origin));
        }
        cluster.defaults.add(call);
        return Optional.empty();
    }

    /** Whether it is the same if the server merges a derived table and if it materialises it. */
    private boolean outlivesDerivedTables(ColumnSchema column) {
        return column.nullable()
                || (column.defaultValue() == ColumnSchema.Default.CONSTANT
                        && outline.blocks.stream()
                                .allMatch(block -> block.regions.size() == 1 && !outline.mayAggregate(block)));
    }

    /** A union has no defaults. */
    private boolean hasDerivedUnion() {
        return Stream.concat(outline.all(From.Derived.class).stream(), outline.all(With.Cte.class).stream())
                .flatMap(table -> table.descendants().stream())
                .anyMatch(QueryBody.SetOperation.class::isInstance);
    }

    /** Asks the table's shard on the finishing source. Materialised, a NOT NULL column shows its default without a row too. */
    private SqlText constant(BoundColumn origin) throws Declined {
        DataNode node = origin.table().placement().nodes().stream()
                .filter(each -> each.source().equals(source))
                .findFirst()
                .orElseThrow(DefaultCall::unknown);
        String name = outline.dialect.quote(origin.column().name());
        String table = outline.dialect.quote(origin.table().schemaName(), node.table());
        return SqlText.of("(SELECT DEFAULT(" + name + ") FROM (SELECT 1) AS kerf_one LEFT JOIN "
                + (origin.column().nullable() ? table : "(SELECT " + name + " FROM " + table + " LIMIT 0) AS kerf_none")
                + " ON FALSE)");
    }

    /** For a group, and in some aggregates, the server computes it from whichever row it has read last. */
    private boolean isOfCurrentRow(Block block) {
        return !outline.mayAggregate(block)
                || !block.isEvaluated(call)
                || (block.select.groupBy() == null
                        && outline.callsAround(block, call)
                                .anyMatch(around -> outline.isAggregate(around)
                                        && !around.distinct()
                                        && around.function().matches("COUNT|SUM|AVG|MIN|MAX")));
    }

    /** NOW() is read earlier than the finishing source would read a default. */
    private boolean isOnlyClock() {
        return outline.all(Expr.Call.class).stream()
                .allMatch(other -> other.function().equals("DEFAULT")
                        || outline.traits(other).dependence() != FunctionTraits.Dependence.CLOCK);
    }

    private String formula(BoundColumn origin) throws SQLException {

        DataNode node = origin.table().placement().nodes().get(0);
        String sql = "SELECT column_default FROM information_schema.columns"
                + " WHERE table_schema = COALESCE(?, DATABASE()) AND table_name = ? AND column_name = ?";
        return outline.query.catalog().withAnyCopy(node.source(), connection -> {
            try (PreparedStatement statement = connection.prepareStatement(sql)) {
                statement.setString(1, origin.table().schemaName());
                statement.setString(2, node.table());
                statement.setString(3, origin.column().name());
                try (ResultSet found = statement.executeQuery()) {
                    return Objects.requireNonNullElse(found.next() ? found.getString(1) : null, "");
                }
            }
        });
    }

    /** Whether it gives one value for a row however often it is computed, or is random and each row is read once. */
    private boolean suitsShards(String formula, Block block) throws SQLException {
        boolean once = outline.blocks.size() == 1 && block.leaves.size() == 1;
        Matcher used = FUNCTION.matcher(formula);
        while (used.find()) {
            String function = used.group(1);
            FunctionTraits.Dependence dependence = function == null
                    ? null
                    : outline.query.catalog().function(null, function).dependence();
            if (dependence != FunctionTraits.Dependence.NONE
                    && !(once
                            && dependence == FunctionTraits.Dependence.RANDOM
                            && !formula.matches("(?is).*rand\\([^)].*"))) {
                return false;
            }
        }
        return true;
    }

    private boolean isRead(Leaf table) {
        return table.region.block.evaluated().stream()
                .flatMap(clause -> Nodes.within(clause, Expr.Column.class).stream())
                .filter(column -> !(outline.parent(column) instanceof Expr.Call around
                        && around.function().equals("DEFAULT")))
                .map(outline::slot)
                .anyMatch(slot -> slot != null && slot.leaf() == table);
    }

    private static Declined unknown() {
        return new Declined(
                "this DEFAULT() across shards",
                "its value depends on the server's plan, on the time or on chance. Write the value");
    }
}
