package io.kerf.plugin.federation.plan;

import io.kerf.api.rewrite.SqlText;
import io.kerf.api.schema.ColumnSchema;
import io.kerf.api.schema.TypeFamily;
import io.kerf.api.sql.Dialect;
import io.kerf.api.sql.Expr;
import io.kerf.api.sql.Span;
import io.kerf.plugin.federation.outline.Outline;
import io.kerf.plugin.federation.outline.Slot;
import io.kerf.plugin.federation.run.Input;
import io.kerf.plugin.federation.run.Wire;
import java.sql.SQLException;
import java.util.ArrayList;
import java.util.Collection;
import java.util.HashMap;
import java.util.IdentityHashMap;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import java.util.Set;
import java.util.function.IntSupplier;
import org.jspecify.annotations.Nullable;

/** The columns of one cluster's input, and what takes the place of its aggregates and keys in the final query. */
final class Shipment {
    private static final ColumnSchema COUNT = Wire.column("", TypeFamily.INTEGER, "bigint", null);

    final Cluster cluster;
    final List<ShardSelect.Item> items = new ArrayList<>();
    final IdentityHashMap<Expr, SqlText> replacements = new IdentityHashMap<>();

    /** The columns that a view {@linkplain Passage passes on}. */
    final List<String> passed = new ArrayList<>();

    /** Where its rows go in the final query; -1 if they stay in place. */
    int blank = -1;

    private final Outline outline;
    private final Dialect dialect;
    private final IntSupplier blanks;
    private final IdentityHashMap<Expr.Call, Integer> extremes = new IdentityHashMap<>();

    /** {@code blanks} gives out the blanks of the final query. */
    Shipment(Outline outline, Cluster cluster, Collection<Slot> joined, IntSupplier blanks) throws SQLException {
        this.outline = outline;
        this.dialect = outline.dialect;
        this.cluster = cluster;
        this.blanks = blanks;
        for (Slot slot : cluster.needed) {
            items.add(
                    cluster.enclosure != null
                            ? cluster.enclosure.item(outline, slot)
                            : item(slot, joined.contains(slot)));
        }
        if (cluster.summary != null) {
            for (Summary.Key key : cluster.summary.keys()) {
                List<String> demands = new Demands(outline, key.places()).ofKey();
                SqlText column = SqlText.of(add(ShardSelect.enclosed(key.expr()), null, -1, true, demands));
                key.places().forEach(place -> replacements.put(place, column));
            }
            cluster.summary.aggregates().forEach(call -> replacements.put(call, split(call)));
            if (cluster.summary.weighs()) {
                items.add(new ShardSelect.Item(new Input.Column(Weights.COLUMN, COUNT), SqlText.of("COUNT(*)"), false));
            }
        }
        if (cluster.passage != null) {
            int first = items.size();
            cluster.passage.aggregates().forEach(call -> replacements.put(call, split(call)));
            items.subList(first, items.size())
                    .forEach(item -> passed.add(item.column().name()));
        }
        if (!cluster.totals.isEmpty()) {
            String rows = add(SqlText.of("COUNT(*) OVER ()"), COUNT, -1, false);
            items.set(items.size() - 1, items.get(items.size() - 1).inOneRow());
            cluster.totals.forEach(call -> replacements.put(call, asCount("SUM(" + rows + ") OVER ()")));
        }
        for (Expr.Call call : cluster.defaults) {
            Slot slot = Objects.requireNonNull(outline.slot(call.arguments().get(0)));
            SqlText value = SqlText.of("DEFAULT(" + cluster.sql(slot, dialect) + ")");
            replacements.put(call, SqlText.of(add(value, slot.schema(), -1, true)));
        }
        for (Expr.Call call : cluster.searches) {
            SqlText found = SqlText.of("IF(").copy(call.span()).text(", 1, 0)");
            // The row that an outer join adds matches nothing.
            replacements.put(call, SqlText.of("COALESCE(" + add(found, COUNT, -1, true) + ", 0)"));
        }
        // GROUP BY and DISTINCT must find one column for equal calls.
        Map<String, String> measured = new HashMap<>();
        for (Expr.Call call : cluster.measures) {
            Slot slot = Objects.requireNonNull(outline.slot(call.arguments().get(0)));
            ColumnSchema type = call.function().endsWith("SIZE")
                    ? Wire.column("", TypeFamily.INTEGER, "integer", null)
                    : Wire.column("", TypeFamily.TEXT, "text", null);
            String column = measured.computeIfAbsent(
                    call.function() + "(" + cluster.sql(slot, dialect) + ")",
                    sql -> add(SqlText.of(sql), type, -1, true));
            replacements.put(call, SqlText.of(column));
        }
        if (items.isEmpty()) {
            add(SqlText.of("1"), Wire.column("", TypeFamily.INTEGER, "int", null), -1, false);
        }
    }

    private ShardSelect.Item item(Slot slot, boolean indexed) throws SQLException {
        Input.Column column = new Input.Column(
                cluster.nameOf(slot),
                slot.schema(),
                indexed,
                -1,
                cluster.local ? null : outline.domains.of(slot),
                List.of());
        SqlText value = SqlText.of(cluster.sql(slot, dialect));
        String bucket = new Days(outline).bucket(cluster, slot);
        SqlText first = SqlText.of("MIN(").append(intact(value, slot)).text(")");
        return new ShardSelect.Item(column, bucket == null ? value : first, true, false, bucket);
    }

    /** As a date, MySQL would store a value by the SQL mode on its way, and lose one with a zero in it. */
    private SqlText intact(SqlText value, Slot of) {
        return dialect == Dialect.MYSQL
                        && Set.of(TypeFamily.DATE, TypeFamily.DATETIME)
                                .contains(of.schema().family())
                ? SqlText.of("CAST(").append(value).text(" AS CHAR)")
                : value;
    }

    /** The table or derived table that holds its rows. */
    SqlText rows() {
        SqlText rows = SqlText.EMPTY.blank(blank);
        if (cluster.repeated) {
            return Repeats.expand(rows, dialect);
        }
        Links.Correlation correlation = cluster.correlation;
        return correlation == null || !cluster.needed.contains(correlation.slot())
                ? rows
                : rows.copy(correlation.outer().span()).blank(blank + 1);
    }

    /** The position of the column that holds an edge's keys, or -1. */
    int position(Links.Edge edge) {
        Integer extreme = edge.extreme() == null ? null : extremes.get(edge.extreme());
        return extreme != null ? extreme : cluster.needed.indexOf(edge.sourceSlot());
    }

    /** Returns the column's name in the final query. */
    private String add(SqlText sql, @Nullable ColumnSchema schema, int typeBlank, boolean groups) {
        return add(sql, schema, typeBlank, groups, List.of());
    }

    private String add(
            SqlText sql, @Nullable ColumnSchema schema, int typeBlank, boolean groups, List<String> demands) {
        String name = cluster.unmatched("kerf_v" + (items.size() + 1));
        items.add(new ShardSelect.Item(new Input.Column(name, schema, false, typeBlank, null, demands), sql, groups));
        String table = cluster.passage == null || groups
                ? cluster.alias()
                : cluster.passage.reader().name();
        return dialect.quote(table) + "." + dialect.quote(name);
    }

    /** A stretch of an aggregate, as the shards evaluate it. */
    private SqlText text(Expr.Call call, Span stretch) {
        return cluster.passage == null ? SqlText.EMPTY.copy(stretch) : cluster.passage.onShards(call, stretch);
    }

    private SqlText split(Expr.Call call) {
        Product product = cluster.products.get(call);
        if (product != null) {
            items.add(new ShardSelect.Item(new Input.Column(product.column(), null), product.part(cluster), false));
            return product.whole(dialect);
        }
        if (Variance.is(call)) {
            return Variance.split(call, sql -> part(sql, null, -1));
        }
        SqlText whole = text(call, call.span());
        switch (call.function()) {
            case "COUNT" -> {
                String part = count(whole);
                // A row to which an outer join adds NULLs counts once.
                boolean countsRows = call.arguments().get(0) instanceof Expr.Star
                        && cluster.region != cluster.block().root();
                return asCount("SUM(" + (countsRows ? "COALESCE(" + part + ", 1)" : part) + ")");
            }
            case "SUM" -> {
                // But for MySQL, a sum of sums has a wider type.
                int type = dialect == Dialect.MYSQL ? -1 : blanks.getAsInt();
                String sum = "SUM(" + part(whole, null, type) + ")";
                return type < 0
                        ? SqlText.of(sum)
                        : SqlText.of("CAST(" + sum + " AS ").blank(type).text(")");
            }
            case "AVG" -> {
                SqlText rest = text(
                        call, new Span(call.name().span().end(), call.span().end()));
                String sum = part(SqlText.of("SUM").append(rest), null, -1);
                // PostgreSQL's average adds to a positive zero, and its sum does not. In quotes, it suits an interval
                // too.
                String total = dialect == Dialect.POSTGRESQL ? "(SUM(" + sum + ") + '0')" : "SUM(" + sum + ")";
                return SqlText.of(
                        "(" + total + " / SUM(" + count(SqlText.of("COUNT").append(rest)) + "))");
            }
            default -> {
                Slot extreme = Summary.storedExtremeOf(outline, call);
                extremes.put(call, items.size());
                String part = extreme == null
                        ? add(whole, null, -1, false, new Demands(outline, List.of(call)).ofExtreme())
                        : add(intact(whole, extreme), extreme.schema(), -1, false);
                return SqlText.of(call.function() + "(" + part + ")");
            }
        }
    }

    private SqlText asCount(String sum) {
        return SqlText.of("CAST(COALESCE(" + sum + ", 0) AS " + (dialect == Dialect.MYSQL ? "SIGNED" : "BIGINT") + ")");
    }

    private String count(SqlText sql) {
        return part(sql, COUNT, -1);
    }

    /** A part of a sum, as often as the joined row has it. */
    private String part(SqlText sql, @Nullable ColumnSchema schema, int typeBlank) {
        return add(sql, schema, typeBlank, false) + Weights.factors(cluster.weighedBy, dialect);
    }
}
