package io.kerf.engine.logical;

import io.kerf.api.sql.Dialect;
import io.kerf.engine.lex.Viewer;
import io.kerf.engine.logical.Inventory.Relation;
import io.kerf.engine.logical.Inventory.Role;
import java.math.BigDecimal;
import java.math.BigInteger;
import java.sql.SQLException;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.Set;
import java.util.StringJoiner;
import java.util.function.BiFunction;
import java.util.function.Function;
import java.util.stream.Collectors;
import java.util.stream.IntStream;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;

/**
 * The query that stands for a catalog relation on the default source: its own rows for what needs no other name, and the
 * rest as literals, fetched from the source that speaks for each object.
 */
final class DerivedRelation {
    private static final String SYSTEM = "('pg_catalog', 'information_schema')";

    private final Reading reading;
    private final Oids oids;
    private final String relation;
    private final List<CatalogColumn> columns;
    private final Map<String, Printing> printings;
    private final boolean mysql;
    private final List<List<@Nullable String>> fetched = new ArrayList<>();

    /** {@code printings} tells how the statement wants each expression tree. */
    DerivedRelation(
            Reading reading, Oids oids, String relation, List<CatalogColumn> columns, Map<String, Printing> printings) {
        this.reading = reading;
        this.oids = oids;
        this.relation = relation;
        this.columns = columns;
        this.printings = printings;
        this.mysql = reading.dialect() == Dialect.MYSQL;
    }

    String sql(Ownership ownership, @Nullable Viewer viewer) throws SQLException {
        if (ownership instanceof Ownership.Databases databases) {
            return viewer == null ? databases(databases.name()) : databases(databases.name(), viewer);
        }
        String own = ownership instanceof Ownership.Nothing ? "FALSE" : "TRUE";
        if (ownership instanceof Ownership.ByTable table) {
            own = byTable(table);
        } else if (ownership instanceof Ownership.ByRoutine routine) {
            own = byRoutine(routine);
        } else if (ownership instanceof Ownership.ByOid oid) {
            own = byOid(oid.owner());
        }
        if (mysql) {
            // Without an inventory the text is kept for every client, whatever its character set.
            return reading.tookInventory() ? literals() : select(this::portable) + " WHERE FALSE";
        }
        return select(this::local) + " WHERE " + own + (fetched.isEmpty() ? "" : " UNION ALL " + literals());
    }

    private String select(Function<CatalogColumn, String> value, String... more) {
        Stream<String> named = columns.stream()
                .map(column -> value.apply(column) + " AS " + reading.dialect().quote(column.label()));
        return Stream.concat(named, Stream.of(more))
                .collect(Collectors.joining(", ", "SELECT ", " FROM " + relation + " r"));
    }

    private String portable(CatalogColumn column) {
        return column.portable(reading.dialect(), printings.getOrDefault(column.name(), Printing.PLAIN));
    }

    private String local(CatalogColumn column) {
        return column.isCatalog() && !mysql
                ? "CAST(CASE WHEN %s IS NOT NULL THEN %s END AS %s)"
                        .formatted(portable(column), database(), column.type())
                : portable(column);
    }

    private String database() {
        return reading.syntax.literal(reading.placer.databaseName());
    }

    private String actualDatabase() throws SQLException {
        return reading.syntax.literal(reading.actualDatabase(reading.home));
    }

    /** A copy of the default source's row for each logical database of a proxy's client. */
    private String databases(String nameColumn, Viewer viewer) throws SQLException {
        // By way of the column, so that the name has its type and collation.
        String name = "CASE WHEN kerf_oid < 0 THEN r." + nameColumn + " ELSE "
                + (mysql ? "CONVERT(kerf_name USING utf8mb3)" : "kerf_name::name") + " END";
        return select(column -> column.name().equals(nameColumn)
                        ? name
                        : column.name().equals("oid") ? "COALESCE(NULLIF(kerf_oid, 0)::oid, r.oid)" : portable(column))
                + ", %s WHERE r.%s = %s"
                        .formatted(ViewerQueries.databases(reading, viewer), nameColumn, actualDatabase());
    }

    private String databases(String nameColumn) throws SQLException {
        String actual = actualDatabase();
        String name = "r." + nameColumn;
        String renamed = "CASE WHEN %s = %s THEN %s ELSE %1$s END".formatted(name, actual, database());
        return select(column -> column.name().equals(nameColumn) ? renamed : portable(column))
                + " WHERE %s IN (%s, 'information_schema')".formatted(name, actual);
    }

    /** The columns as text, and then the given expressions. */
    private List<Reading.Row> fetch(String source, String where, String... keys) throws SQLException {
        String cast = reading.dialect() == Dialect.POSTGRESQL ? "::text" : "";
        return reading.rows(source, select(column -> portable(column) + cast, keys) + " WHERE " + where);
    }

    private Role[] wantedRoles() {
        return columns.stream().anyMatch(CatalogColumn::isSize)
                ? new Role[] {Role.SPEAKS, Role.SHARD}
                : new Role[] {Role.SPEAKS};
    }

    private String byTable(Ownership.ByTable owner) throws SQLException {
        Inventory inventory = reading.inventory();
        Sizes sizes = new Sizes();
        int counted = IntStream.range(0, columns.size())
                .filter(i -> columns.get(i).name().equals(mysql ? "auto_increment" : "last_value"))
                .findFirst()
                .orElse(-1);
        Map<String, BigInteger> next = counted >= 0 && mysql ? Counts.nextValues(reading) : Map.of();
        Map<Relation, String> last =
                counted >= 0 && reading.dialect() == Dialect.POSTGRESQL ? Counts.lastValues(reading) : Map.of();
        for (String source : reading.sources()) {
            List<String> names = inventory.on(source, wantedRoles()).stream()
                    .map(Relation::name)
                    .toList();
            if (names.isEmpty()) {
                continue;
            }
            String where = owner.name() + " IN (" + reading.literals(names) + ")"
                    + (mysql ? " AND " + owner.schema() + " = DATABASE()" : "");
            for (Reading.Row row : fetch(source, where, owner.schema(), owner.name())) {
                String schema = row.text(columns.size());
                Relation table = inventory.find(source, mysql ? "" : schema, row.text(columns.size() + 1));
                if (table != null) {
                    Object count = mysql ? next.get(LogicalNames.lower(inventory.logicalName(table))) : last.get(table);
                    if (count != null) {
                        row.values().set(counted, count.toString());
                    }
                    sizes.add(table, row, schema);
                }
            }
        }
        sizes.finish();
        List<String> withheld = inventory.withheld().stream()
                .map(table -> table.schema() + "." + table.name())
                .toList();
        return "COALESCE(%s || '.' || %s, '.') NOT IN (%s)"
                .formatted(owner.schema(), owner.name(), reading.literals(withheld));
    }

    private String byRoutine(Ownership.ByRoutine owner) throws SQLException {
        reading.inventory();
        String system = "LOWER(" + owner.schema() + ") IN " + SYSTEM;
        Map<String, String> speakers = new HashMap<>();
        for (String source : reading.sources()) {
            String where = mysql ? owner.schema() + " = DATABASE()" : "NOT (" + system + ")";
            for (Reading.Row row : fetch(source, where, owner.schema(), owner.name())) {
                String schema = row.text(columns.size());
                String key = (mysql ? "" : schema) + "." + row.text(columns.size() + 1);
                if (speakers.computeIfAbsent(key, absent -> source).equals(source)) {
                    fetched.add(renamed(source, row, schema, ""));
                }
            }
        }
        return system;
    }

    private String byOid(String owner) throws SQLException {
        Sizes sizes = new Sizes();
        for (String source : reading.sources()) {
            Map<Long, Optional<Relation>> objects = oids.objects(source, wantedRoles());
            if (objects.isEmpty()) {
                continue;
            }
            for (Reading.Row row : fetch(source, owner + " = ANY (" + Oids.array(objects.keySet()) + ")", owner)) {
                Optional<Relation> table = objects.getOrDefault(row.number(columns.size()), Optional.empty());
                if (table.isPresent()) {
                    sizes.add(table.get(), row, "");
                } else {
                    fetched.add(renamed(source, row, "", ""));
                }
            }
        }
        sizes.finish();
        if (relation.endsWith("\"pg_depend\"")) {
            for (Map<String, String> row : ViewDependencies.of(reading, oids)) {
                List<@Nullable String> values = new ArrayList<>();
                columns.forEach(column -> values.add(row.get(column.name())));
                fetched.add(values);
            }
        }
        Set<Long> withheld =
                oids.objects(reading.home, Role.SPEAKS, Role.SHARD, Role.HIDDEN).keySet();
        return owner + " <> ALL (" + Oids.array(withheld) + ")";
    }

    private List<@Nullable String> renamed(String source, Reading.Row row, String actualSchema, String table)
            throws SQLException {
        List<@Nullable String> values = new ArrayList<>();
        for (int i = 0; i < columns.size(); i++) {
            String value = row.values().get(i);
            values.add(value == null ? null : renamed(source, columns.get(i), value, actualSchema, table));
        }
        return values;
    }

    private String renamed(String source, CatalogColumn column, String value, String actualSchema, String table)
            throws SQLException {
        String database = reading.placer.databaseName();
        if (mysql ? column.isSchema() && value.equals(actualSchema) : column.isCatalog()) {
            return database;
        }
        if (column.holdsOids()) {
            return oids.translateAll(source, value);
        }
        if (table.isEmpty()) {
            return value;
        }
        if (column.isName()) {
            // An array type is named after its element.
            int start = column.name().equals("typname") && value.startsWith("_") ? 1 : 0;
            return value.substring(0, start) + reading.names().any(value.substring(start), table);
        }
        if (column.isDefinition()) {
            String sql = reading.names().definition(value, table);
            return mysql
                    ? sql.replace(Dialect.MYSQL.quote(actualSchema) + ".", Dialect.MYSQL.quote(database) + ".")
                    : sql;
        }
        return value;
    }

    /** Keeps the rows of the tables that speak, and adds the sizes of the other shards to them. */
    private final class Sizes {
        private record Part(Relation speaker, Reading.Row row) {}

        private final Map<Relation, List<@Nullable String>> totals = new HashMap<>();
        private final List<Part> parts = new ArrayList<>();

        void add(Relation table, Reading.Row row, String actualSchema) throws SQLException {
            if (table.role() == Role.SPEAKS) {
                List<@Nullable String> values = renamed(table.source(), row, actualSchema, table.table());
                fetched.add(values);
                totals.putIfAbsent(table, values);
            } else if (table.role() == Role.SHARD) {
                parts.add(new Part(reading.inventory().speaker(table), row));
            }
        }

        void finish() {
            for (Part part : parts) {
                List<@Nullable String> total = totals.get(part.speaker());
                for (int i = 0; total != null && i < columns.size(); i++) {
                    if (columns.get(i).isSize()) {
                        total.set(i, sum(total.get(i), part.row().values().get(i)));
                    }
                }
            }
        }

        /** A negative estimate says that there is none yet. */
        private static @Nullable String sum(@Nullable String one, @Nullable String other) {
            if (one == null || one.startsWith("-")) {
                return other == null ? one : other;
            }
            return other == null || other.startsWith("-")
                    ? one
                    : new BigDecimal(one).add(new BigDecimal(other)).toPlainString();
        }
    }

    private String literals() throws SQLException {
        if (reading.dialect() == Dialect.H2) {
            return fetched.stream()
                    .map(row -> row.stream().map(reading.syntax::literal).collect(Collectors.joining(", ", "(", ")")))
                    .collect(Collectors.joining(
                            ", ",
                            "SELECT " + each((i, column) -> "CAST(\"C" + (i + 1) + "\" AS " + column.type() + ")")
                                    + " FROM (VALUES ",
                            ") kerf_rows"));
        }
        StringJoiner rows = new StringJoiner(",", "[", "]");
        for (List<@Nullable String> row : fetched) {
            Map<String, @Nullable String> members = new LinkedHashMap<>();
            for (int i = 0; i < row.size(); i++) {
                members.put("c" + i, row.get(i));
            }
            rows.add(Json.object(members));
        }
        String json = reading.syntax.literal(rows.toString());
        if (mysql) {
            String sample = reading.rows(reading.home, Json.SAMPLE).get(0).text(0);
            // The limit has it read once, and not for each row of a join.
            return "SELECT * FROM JSON_TABLE(_utf8mb4 %s, %s COLUMNS (%s)) kerf_rows LIMIT 2147483647"
                    .formatted(
                            json,
                            Json.path("$[*]", sample),
                            each((i, column) -> Dialect.MYSQL.quote(column.label()) + " " + column.type() + " PATH "
                                    + Json.path("$.c" + i, sample)));
        }
        return "SELECT %s FROM pg_catalog.jsonb_array_elements(%s::jsonb) AS kerf_rows (j)"
                .formatted(each((i, column) -> "CAST(j ->> 'c" + i + "' AS " + column.portableType() + ")"), json);
    }

    private String each(BiFunction<Integer, CatalogColumn, String> sql) {
        return IntStream.range(0, columns.size())
                .mapToObj(i -> sql.apply(i, columns.get(i)))
                .collect(Collectors.joining(", "));
    }
}
