package io.kerf.it.differential;

import io.kerf.it.support.Backend;
import java.util.ArrayList;
import java.util.List;
import java.util.Random;
import java.util.SplittableRandom;
import java.util.StringJoiner;
import java.util.stream.Collectors;
import java.util.stream.Stream;

/** Makes writes to the shop whose effect does not depend on the order in which a database meets the rows. */
final class RandomWrites {
    /** {@code key} is unique; {@code others} are numbers, the sharding columns among them; {@code required} completes a row. */
    private record Table(String name, String key, List<String> others, String required, String values) {}

    private static final List<Table> TABLES = List.of(
            new Table(
                    "t_order",
                    "order_id",
                    List.of("user_id", "qty", "ref_no"),
                    "note, weight, created_at",
                    "note, weight, created_at"),
            new Table("t_order_item", "item_id", List.of("user_id", "order_id", "quantity"), "price", "price / 3"),
            new Table(
                    "t_user",
                    "user_id",
                    List.of("referrer_id"),
                    "name, tier, born, avatar",
                    "name, tier, born, avatar"),
            new Table("t_review", "review_id", List.of("product_id", "user_id"), "body", "body"),
            new Table("t_product", "product_id", List.of("parent_id"), "title, price", "title, price"),
            new Table("t_stock", "product_id", List.of("on_hand"), "country", "country"));

    private final Random random;
    private final RandomJoins queries;
    private final Backend backend;
    private final Table table;

    RandomWrites(long seed, Backend backend) {
        this.random = new Random(new SplittableRandom(seed).nextLong());
        this.queries = new RandomJoins(random.nextLong(), backend);
        this.backend = backend;
        this.table = pick(TABLES);
    }

    /** The one that it writes. */
    String table() {
        return table.name();
    }

    String statement() {
        String name = table.name();
        return switch (random.nextInt(12)) {
            case 10 -> backend == Backend.MARIADB ? insertValues() : merge();
            case 11 -> backend == Backend.POSTGRESQL ? nested() : insertSelect();
            case 0, 1, 2 -> "UPDATE " + name + " SET " + assignment(name) + where(name) + limit() + returning(false);
            case 3, 4 -> "DELETE FROM " + name + where(name) + limit() + returning(true);
            case 5, 6 -> joined();
            case 7 -> insertValues();
            default -> insertSelect();
        };
    }

    private String where(String alias) {
        return random.nextInt(10) == 0 ? "" : " WHERE " + queries.condition(table.name(), alias);
    }

    private String limit() {
        return backend == Backend.MARIADB && random.nextInt(3) == 0
                ? " ORDER BY " + pick(table.others()) + pick(List.of(", ", " DESC, ")) + table.key() + " LIMIT "
                        + random.nextInt(9)
                : "";
    }

    private String returning(boolean alsoMariaDb) {
        boolean can = backend == Backend.POSTGRESQL || (alsoMariaDb && backend == Backend.MARIADB);
        return can && random.nextInt(3) == 0
                ? " RETURNING " + table.name() + "." + table.key() + ", " + table.name() + "." + pick(table.others())
                : "";
    }

    private String assignment(String alias) {
        if (random.nextInt(5) == 0) {
            return table.key() + " = " + table.key() + " + " + (10_000 + random.nextInt(4));
        }
        return pick(table.others()) + " = " + number(alias);
    }

    private String number(String alias) {
        return switch (random.nextInt(4)) {
            case 0 -> String.valueOf(1 + random.nextInt(9));
            case 1 -> alias + "." + table.key() + " + " + random.nextInt(3);
            case 2 -> "COALESCE(" + alias + "." + pick(table.others()) + ", 0) + 1";
            default -> "COALESCE(" + queries.number(table.name(), alias) + ", 1)";
        };
    }

    /** Each row meets at most one of the other table. */
    private String joined() {
        Table other = pick(TABLES);
        String name = table.name();
        String on = "j." + other.key() + " = " + name + "." + pick(table.others());
        String filter = queries.condition(other.name(), "j");
        String column = pick(table.others());
        String value = "COALESCE(j." + pick(other.others()) + ", 2)";
        boolean deletes = random.nextBoolean();
        String join = " " + name + " JOIN " + other.name() + " j ON " + on;
        return switch (backend) {
            case MARIADB ->
                (deletes
                                ? "DELETE " + name + " FROM" + join
                                : "UPDATE" + join + " SET " + name + "." + column + " = " + value)
                        + " WHERE " + filter;
            case POSTGRESQL ->
                (deletes
                                ? "DELETE FROM " + name + " USING "
                                : "UPDATE " + name + " SET " + column + " = " + value + " FROM ")
                        + other.name() + " j WHERE " + on + " AND " + filter + returning(false);
            case H2 ->
                "DELETE FROM " + name + " WHERE EXISTS (SELECT 1 FROM " + other.name() + " j WHERE " + on + " AND "
                        + filter + ")";
        };
    }

    private String merge() {
        String name = table.name();
        String column = pick(table.others());
        List<String> values = new ArrayList<>(List.of("s.kk"));
        Stream.concat(table.others().stream(), Stream.of(table.required().split(", ", -1)))
                .forEach(other -> values.add("s." + other));
        return "MERGE INTO " + name + " USING (SELECT x." + table.key() + " + " + random.nextInt(9)
                + " AS kk, x.* FROM " + name
                + " x WHERE " + queries.condition(name, "x") + ") s ON " + name + "." + table.key() + " = s.kk"
                + pick(List.of("", " WHEN MATCHED AND MOD(s.kk, 3) = 0 THEN DELETE"))
                + " WHEN MATCHED THEN UPDATE SET " + column + " = COALESCE(s." + column + ", 0) + " + random.nextInt(3)
                + " WHEN NOT MATCHED THEN INSERT " + columns() + " VALUES (" + String.join(", ", values) + ")";
    }

    private String nested() {
        String name = table.name();
        boolean deletes = random.nextBoolean();
        String write = deletes ? "DELETE FROM " + name : "UPDATE " + name + " SET " + assignment(name);
        return "WITH w AS (" + write + where(name) + " RETURNING *) "
                + (deletes && random.nextBoolean()
                        ? "INSERT" + into() + "SELECT " + table.key() + " + 10000, " + String.join(", ", table.others())
                                + ", " + table.values() + " FROM w"
                        : "SELECT * FROM w");
    }

    private String columns() {
        return "(" + table.key() + ", " + String.join(", ", table.others()) + ", " + table.required() + ")";
    }

    private String into() {
        return " INTO " + table.name() + " " + columns() + " ";
    }

    private String insertSelect() {
        String values = table.others().stream().map(column -> number("s")).collect(Collectors.joining(", "));
        boolean meets = backend != Backend.H2 && random.nextBoolean();
        return upsert(
                meets,
                "SELECT s." + table.key() + " + " + (meets ? random.nextInt(9) : 10_000 + random.nextInt(4)) + ", "
                        + values + ", " + table.values() + " FROM " + table.name() + " s WHERE "
                        + queries.condition(table.name(), "s"));
    }

    private String insertValues() {
        boolean meets = backend != Backend.H2 && random.nextBoolean();
        StringJoiner rows = new StringJoiner(", ", "VALUES ", "");
        for (int row = 0, key = meets ? 1 : 10_000; row < 1 + random.nextInt(4); row++) {
            key += (meets && random.nextInt(6) == 0 ? 0 : 1) * (1 + random.nextInt(30));
            StringJoiner values = new StringJoiner(", ", "(", ")").add(constant(key));
            table.others().forEach(column -> values.add(constant(1 + random.nextInt(9))));
            Stream.of(table.required().split(", ", -1))
                    .forEach(column -> values.add(column.matches("name|title") ? "'x'" : "NULL"));
            rows.add(values.toString());
        }
        return upsert(meets, rows.toString());
    }

    private String constant(int value) {
        return pick(List.of("%d", "%d", "ABS(-%d)", "%d - 0.25", "(SELECT %d + 0 * COUNT(*) FROM t_coupon)"))
                .formatted(value);
    }

    private String upsert(boolean meets, String rows) {
        String column = pick(table.others());
        if (!meets) {
            return "INSERT" + into() + rows + returning(true);
        }
        if (backend == Backend.POSTGRESQL) {
            return "INSERT" + into() + rows
                    + pick(List.of(
                            " ON CONFLICT DO NOTHING",
                            " ON CONFLICT (" + table.key() + ") DO UPDATE SET " + column + " = EXCLUDED." + column
                                    + " + 1"))
                    + returning(false);
        }
        return switch (random.nextInt(3)) {
            case 0 -> "INSERT IGNORE" + into() + rows;
            case 1 -> "REPLACE" + into() + rows;
            default ->
                "INSERT" + into() + rows + " ON DUPLICATE KEY UPDATE " + table.name() + "." + column + " = VALUES("
                        + column + ") + 100";
        };
    }

    private <T> T pick(List<T> choices) {
        return choices.get(random.nextInt(choices.size()));
    }
}
