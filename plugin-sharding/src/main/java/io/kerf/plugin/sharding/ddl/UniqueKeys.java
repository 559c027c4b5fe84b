package io.kerf.plugin.sharding.ddl;

import io.kerf.api.place.Distribution;
import io.kerf.api.place.Placement;
import io.kerf.api.schema.ColumnSchema;
import io.kerf.api.schema.IndexSchema;
import io.kerf.api.schema.TableSchema;
import io.kerf.api.schema.TypeFamily;
import io.kerf.api.sql.Constraint;
import io.kerf.plugin.sharding.rule.ShardedTable;
import io.kerf.plugin.sharding.rule.ShardingRules;
import java.util.List;
import java.util.Optional;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;

/** Decides whether the shards of a table, each by itself, keep a key unique over all of them. */
record UniqueKeys(ShardingRules rules) {
    /**
     * Why they do not, with the ways out; empty if they do, or if something else does.
     *
     * @param columns the whole columns of the key
     * @param kind the kernel checks no exclusion constraint
     */
    Optional<String> obstacle(
            String name,
            Placement placement,
            Optional<TableSchema> schema,
            List<String> columns,
            Constraint.Kind kind) {
        ShardedTable table = rules.sharded(name).orElse(null);
        if (table == null
                || !(placement.distribution() instanceof Distribution.Keyed keyed)
                || (kind != Constraint.Kind.EXCLUDE
                        && (has(columns, table.generatedColumn())
                                || columns.stream().anyMatch(column -> isCounted(column, schema))))
                || rules.applicationUniqueKeys().coveredBy(name, columns)) {
            return Optional.empty();
        }
        String declare = columns.isEmpty()
                ? "list a whole column of it under props.application-unique-keys"
                : "list " + table.name() + "(" + String.join(", ", columns) + ") under props.application-unique-keys";
        String otherwise =
                "have Kerf generate the key with keyGenerateStrategy, or, if the application keeps it unique, "
                        + declare;
        if (keyed.keys().stream().anyMatch(key -> key.columns().isEmpty())) {
            return Optional.of(
                    "no column decides where a row lies, so equal keys may lie on different shards. Shard by a"
                            + " column of the key, or " + otherwise);
        }
        List<String> missing =
                keyed.columns().stream().filter(column -> !has(columns, column)).toList();
        if (!missing.isEmpty()) {
            return Optional.of("rows with equal keys may lie on different shards. Add " + String.join(" and ", missing)
                    + " to the key, or " + otherwise);
        }
        for (String column : keyed.columns()) {
            if (schema.flatMap(found -> found.column(column))
                    .filter(found -> found.family() == TypeFamily.INSTANT)
                    .isPresent()) {
                return Optional.of(
                        column + " holds an instant, and a row lies where the writer's clock time leads, so one"
                                + " key that is written in two time zones may lie on two shards. Give the column a type without a"
                                + " zone, or " + otherwise);
            }
        }
        return keyed.keys().stream()
                .filter(key -> !key.exact())
                .flatMap(key -> key.columns().stream())
                .filter(column -> !rules.exactTextKeys().hasColumn(name, column))
                .flatMap(column -> schema.flatMap(found -> found.column(column)).stream())
                .filter(column -> column.family() == TypeFamily.TEXT
                        && (column.collation() == null || !column.collation().exact()))
                .findFirst()
                .map(column -> "the type or collation of " + column.name()
                        + " ignores case, accents or trailing spaces, so two"
                        + " spellings of one key may lie on different shards. Make it a VARCHAR with an exact collation (such as"
                        + " utf8mb4_0900_bin in MySQL, or utf8mb4_nopad_bin in MariaDB), or, if each key is always spelled alike, list "
                        + table.name() + "(" + column.name() + ") under props.exact-text-keys");
    }

    /** The kernel numbers such a column once for all shards. */
    private static boolean isCounted(String column, Optional<TableSchema> schema) {
        return schema.flatMap(table -> table.column(column))
                .filter(found -> found.defaultValue() == ColumnSchema.Default.COUNTER)
                .isPresent();
    }

    private static boolean has(List<String> columns, @Nullable String column) {
        return columns.stream().anyMatch(own -> own.equalsIgnoreCase(column));
    }

    /** The sharding columns and the generated one that a table lacks. */
    List<String> missingColumns(String name, TableSchema schema) {
        return rules.sharded(name).stream()
                .flatMap(
                        table -> Stream.concat(table.keyColumns().stream(), Stream.ofNullable(table.generatedColumn())))
                .filter(column -> schema.column(column).isEmpty())
                .distinct()
                .toList();
    }

    /** A key in words; null for a kind that promises no uniqueness. */
    static @Nullable String describe(Constraint.Kind kind, List<String> columns) {
        String list = columns.isEmpty() ? " on an expression or a prefix" : " (" + String.join(", ", columns) + ")";
        return switch (kind) {
            case PRIMARY_KEY -> "the primary key" + list;
            case UNIQUE -> "the unique key" + list;
            case EXCLUDE -> "the exclusion constraint" + list;
            case FOREIGN_KEY, CHECK, INDEX -> null;
        };
    }

    static Constraint.Kind kindOf(IndexSchema index) {
        return index.primary()
                ? Constraint.Kind.PRIMARY_KEY
                : index.unique() ? Constraint.Kind.UNIQUE : Constraint.Kind.INDEX;
    }
}
