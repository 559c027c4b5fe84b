package io.kerf.plugin.federation.plan;

import io.kerf.api.rewrite.SqlText;
import io.kerf.api.schema.ColumnSchema;
import io.kerf.api.sql.Dialect;
import io.kerf.api.sql.Expr;
import io.kerf.plugin.federation.outline.Leaf;
import io.kerf.plugin.federation.run.Input;
import io.kerf.plugin.federation.run.Wire;
import java.util.ArrayList;
import java.util.List;
import java.util.Objects;
import java.util.stream.Collectors;
import java.util.stream.IntStream;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;

/** Writes the SQL that gathers a cluster. */
final class ShardSelect {
    /** PostgreSQL's driver holds a whole result, so the server has to stop in time where texts are longer than this. */
    private static final int NARROW = 32;

    /**
     * A column of the input with its expression on the shards.
     *
     * @param once whether it is a count of which a shard's further rows have 0
     * @param bucket what the shards group by in its place, if it is one value that stands for several
     */
    record Item(
            Input.Column column,
            SqlText sql,
            boolean groups,
            boolean once,
            @Nullable String bucket) {
        Item(Input.Column column, SqlText sql, boolean groups) {
            this(column, sql, groups, false, null);
        }

        Item inOneRow() {
            return new Item(column, sql, groups, true, bucket);
        }
    }

    private final Dialect dialect;
    private final Cluster cluster;
    private final List<Item> items;
    private final List<SqlText> tests;

    /** {@code tests} are conditions with blanks, which a run fills. */
    ShardSelect(Dialect dialect, Cluster cluster, List<Item> items, List<SqlText> tests) {
        this.tests = tests;
        this.dialect = dialect;
        this.cluster = cluster;
        this.items = items;
    }

    static SqlText enclosed(Expr expr) {
        return SqlText.of("(").copy(expr.span()).text(")");
    }

    private static String name(int column) {
        return "kerf_c" + (column + 1);
    }

    SqlText fetch() {
        List<String> selected = new ArrayList<>();
        List<String> lengths = new ArrayList<>();
        for (int i = 0; i < items.size(); i++) {
            Input.Column column = items.get(i).column();
            String value = items.get(i).once()
                    ? "CASE WHEN ROW_NUMBER() OVER () = 1 THEN " + name(i) + " ELSE 0 END"
                    : name(i);
            selected.addAll(Wire.select(dialect, column, value));
            if (dialect == Dialect.POSTGRESQL && column.schema() != null && isWide(column.schema())) {
                lengths.add("COALESCE(length(CAST(" + name(i) + " AS text)), 0)");
            }
        }
        if (!lengths.isEmpty()) {
            selected.add("SUM(" + String.join(" + ", lengths)
                    + ") OVER (ROWS BETWEEN UNBOUNDED PRECEDING AND 1 PRECEDING) AS kerf_before");
        }
        SqlText sql = limited(String.join(", ", selected));
        return lengths.isEmpty()
                ? sql
                : SqlText.of("SELECT * FROM (")
                        .append(sql)
                        .text(") AS kerf_capped WHERE COALESCE(kerf_before, 0) <= ")
                        .blank(Input.BYTES);
    }

    private static boolean isWide(ColumnSchema column) {
        return switch (column.family()) {
            case TEXT -> column.precision() == 0 || column.precision() > NARROW;
            case BINARY, OTHER -> true;
            default -> false;
        };
    }

    SqlText count() {
        return SqlText.of("SELECT COUNT(*) FROM (")
                .append(limited("1 AS kerf_one"))
                .text(") AS kerf_counted");
    }

    private SqlText limited(String selected) {
        return SqlText.of("SELECT " + selected + " FROM (")
                .append(rows())
                .text(") AS kerf_part")
                .append(
                        cluster.ranks == null
                                ? SqlText.EMPTY
                                : SqlText.of(" WHERE kerf_rank <= ").append(cluster.ranks.most()))
                .append(Wire.limit(dialect, SqlText.EMPTY.blank(Input.ROWS)));
    }

    private SqlText rows() {
        List<SqlText> list = IntStream.range(0, items.size())
                .mapToObj(i -> items.get(i).sql().text(" AS " + name(i)))
                .toList();
        SqlText sql = (cluster.enclosure == null ? SqlText.EMPTY : cluster.enclosure.with())
                .text("SELECT ")
                .append(SqlText.join(", ", list))
                .append(
                        cluster.ranks == null
                                ? SqlText.EMPTY
                                : SqlText.of(", ").append(cluster.ranks.rank()).text(" AS kerf_rank"))
                .text(" FROM ")
                .append(SqlText.join(
                        " CROSS JOIN ",
                        cluster.inner().stream()
                                .map(leaf -> Enclosure.from(cluster, leaf))
                                .toList()));
        for (Leaf leaf : cluster.optional()) {
            sql = sql.text(" LEFT JOIN ")
                    .copy(leaf.from.span())
                    .text(" ON ")
                    .append(SqlText.join(
                            " AND ",
                            leaf.region.conjuncts.stream()
                                    .map(ShardSelect::enclosed)
                                    .toList()));
        }
        List<SqlText> where = Stream.of(
                        cluster.pushed.stream().map(ShardSelect::enclosed).toList(), cluster.implied, tests)
                .flatMap(List::stream)
                .toList();
        sql = sql.text(where.isEmpty() ? "" : " WHERE ")
                .append(SqlText.join(" AND ", where))
                .blank(Input.KEYS);
        if (cluster.summary != null) {
            sql = sql.append(grouping(cluster.summary));
        }
        if (cluster.top != null) {
            sql = sql.append(cluster.top.orderBy(slot -> cluster.sql(slot, dialect)))
                    .append(Wire.limit(dialect, SqlText.EMPTY.blank(Input.TOP)));
        }
        return sql;
    }

    private SqlText grouping(Summary summary) {
        String keys = IntStream.range(0, items.size())
                .filter(i -> items.get(i).groups())
                .mapToObj(i -> Objects.requireNonNullElse(items.get(i).bucket(), name(i)))
                .collect(Collectors.joining(", "));
        if (keys.isEmpty()) {
            // A shard without rows must not add one, which other tables would be joined to.
            return summary.aggregates().isEmpty() && !summary.weighs()
                    ? Wire.limit(dialect, SqlText.of("1"))
                    : SqlText.of(" HAVING COUNT(*) > 0");
        }
        SqlText sql = SqlText.of(" GROUP BY " + keys);
        return cluster.appliesHaving()
                ? sql.text(" HAVING ")
                        .append(enclosed(
                                Objects.requireNonNull(cluster.block().select.having())))
                : sql;
    }
}
