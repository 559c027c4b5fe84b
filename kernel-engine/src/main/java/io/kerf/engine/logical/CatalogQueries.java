package io.kerf.engine.logical;

import io.kerf.api.error.KerfException;
import io.kerf.api.sql.Dialect;
import io.kerf.api.sql.Expr;
import io.kerf.api.sql.From;
import io.kerf.api.sql.Identifier;
import io.kerf.api.sql.Query;
import io.kerf.api.sql.Select;
import io.kerf.api.sql.Span;
import io.kerf.engine.bind.Bound;
import io.kerf.engine.bind.Scan;
import io.kerf.engine.lex.Viewer;
import java.sql.SQLException;
import java.util.HashMap;
import java.util.HashSet;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.regex.Matcher;
import java.util.regex.Pattern;
import java.util.stream.Collectors;
import org.jspecify.annotations.Nullable;

/** Rewrites a statement that reads information_schema or pg_catalog, or asks for the database's name. */
final class CatalogQueries {
    private static final String STANDARD = "information_schema";
    private static final String POSTGRES = "pg_catalog";

    private static final Pattern GUARDED_SETTING =
            Pattern.compile("SELECT set_config\\((name), '[^']*', false\\) FROM pg_settings WHERE name = ('\\w+');?");

    private final Reading reading;
    private final Bound bound;
    private final Splice splice;

    CatalogQueries(Reading reading, Bound bound, Splice splice) {
        this.reading = reading;
        this.bound = bound;
        this.splice = splice;
    }

    /** The catalog schema that a table may be in, if any. */
    static @Nullable String schemaOf(Scan scan, Dialect dialect) {
        String schema = scan.schemaName();
        if (STANDARD.equalsIgnoreCase(schema)) {
            return STANDARD;
        }
        boolean postgres = schema == null
                ? dialect == Dialect.POSTGRESQL && scan.table().startsWith("pg_")
                : dialect != Dialect.MYSQL && POSTGRES.equalsIgnoreCase(schema);
        return postgres ? POSTGRES : null;
    }

    /** Whether a statement of PostgreSQL has tables beside the catalog's. */
    static boolean readsTables(Bound bound) {
        return bound.scans().stream().anyMatch(scan -> schemaOf(scan, Dialect.POSTGRESQL) == null);
    }

    void rewrite() throws SQLException {
        Viewer viewer = bound.lexed().viewer();
        Map<Scan, List<CatalogColumn>> relations = new LinkedHashMap<>();
        for (Scan scan : bound.scans()) {
            String schema = schemaOf(scan, reading.dialect());
            if (POSTGRES.equals(schema)
                    && viewer != null
                    && !viewer.admin()
                    && scan.table().equals("pg_settings")) {
                splice.derive(bound, scan, ViewerQueries.visibleSettings(reading));
                continue;
            }
            // The catalog of the only source is the logical one, but for the names of databases.
            boolean asItIs = POSTGRES.equals(schema)
                    && (reading.placer.passThrough()
                            ? !scan.table().equals("pg_database")
                            : scan.table().equals("pg_settings"));
            List<CatalogColumn> columns =
                    schema == null || asItIs ? List.of() : CatalogColumn.of(reading, schema, scan.table());
            if (!columns.isEmpty()) {
                relations.put(scan, columns);
            }
        }
        nameSetting();
        Oids oids = new Oids(reading);
        Map<String, Printing> printings = reading.dialect() == Dialect.POSTGRESQL && !reading.placer.passThrough()
                ? new OidFunctions(reading, oids, bound, splice)
                        .rewrite(!relations.isEmpty() || bound.scans().isEmpty() || namesTable())
                : Map.of();
        Map<String, String> derived = new HashMap<>();
        for (Map.Entry<Scan, List<CatalogColumn>> entry : relations.entrySet()) {
            Scan scan = entry.getKey();
            Ownership ownership = ownership(scan, entry.getValue());
            boolean namesDatabase = reading.dialect() != Dialect.MYSQL
                    && entry.getValue().stream().anyMatch(CatalogColumn::isCatalog);
            if (ownership instanceof Ownership.Shared && !namesDatabase) {
                continue;
            }
            String relation =
                    schemaOf(scan, reading.dialect()) + "." + reading.dialect().quote(scan.table());
            String sql = derived.get(relation);
            if (sql == null) {
                sql = new DerivedRelation(reading, oids, relation, used(entry.getValue()), printings)
                        .sql(ownership, viewer);
                derived.put(relation, sql);
            }
            splice.derive(bound, scan, sql);
        }
        boolean readsCatalog = bound.scans().stream().anyMatch(scan -> schemaOf(scan, reading.dialect()) != null);
        for (Expr.Call call : bound.all(Expr.Call.class)) {
            String name = asksForDatabase(call) && !isForServer(call)
                    ? reading.syntax.literal(reading.placer.databaseName())
                    : ViewerQueries.user(call, bound, readsCatalog);
            if (name != null) {
                answer(call, name);
            }
        }
        if (reading.dialect() == Dialect.MYSQL) {
            splice.keepLabels(bound);
        }
    }

    /** pg_dump sets a setting only where the server has it: {@code set_config(name, …) FROM pg_settings WHERE name = 'x'}. */
    private void nameSetting() {
        Matcher guarded = GUARDED_SETTING.matcher(bound.lexed().sql());
        if (reading.dialect() == Dialect.POSTGRESQL && guarded.matches()) {
            splice.replace(new Span(guarded.start(1), guarded.end(1)), guarded.group(2));
        }
    }

    /** It would fail, or silently give NULL, for a table or database that the default source does not have under that name. */
    private boolean namesTable() {
        boolean shows = bound.syntax() instanceof Query query
                && NamingType.items(query).stream().anyMatch(item -> NamingType.of(item) == NamingType.REGCLASS);
        return shows
                || bound.all(Expr.Call.class).stream()
                        .anyMatch(call -> call.function().matches("TO_REG(CLASS|TYPE)|PG_DATABASE_SIZE")
                                || ObjectFunctions.isOfRelation(LogicalNames.lower(call.function())))
                || bound.all(Expr.Cast.class).stream()
                        .anyMatch(cast -> cast.type().name().matches("(PG_CATALOG.)?REG(CLASS|TYPE)")
                                && (keepsOids()
                                        || (cast.value() instanceof Expr.Literal
                                                && reading.placer.isSpread(Regclasses.tableIn(
                                                        bound.text(cast.value().span()))))));
    }

    /** A column of the type oid holds the logical ones, whichever source has its table. */
    private boolean keepsOids() {
        return bound.scans().stream()
                .flatMap(scan -> scan.schema().stream())
                .flatMap(table -> table.columns().stream())
                .anyMatch(column -> column.type().equalsIgnoreCase("oid"));
    }

    private Ownership ownership(Scan scan, List<CatalogColumn> columns) throws KerfException {
        String name = LogicalNames.lower(scan.table());
        Ownership ownership = null;
        if (STANDARD.equals(schemaOf(scan, reading.dialect()))) {
            Set<String> names = columns.stream().map(CatalogColumn::name).collect(Collectors.toSet());
            ownership = CatalogRelations.ofStandard(name, names, reading.dialect());
        } else if (reading.dialect() == Dialect.POSTGRESQL) {
            ownership = CatalogRelations.ofPostgres(name);
        }
        if (ownership == null) {
            throw KerfException.refused(
                    "a query of " + scan.table(),
                    "it speaks of one data source and its actual tables. Ask each data source directly");
        }
        return ownership;
    }

    /** The columns that the statement could mean, so that no more is fetched. */
    private List<CatalogColumn> used(List<CatalogColumn> columns) {
        Set<String> relations = new HashSet<>();
        boolean all = bound.all(From.Join.class).stream().anyMatch(From.Join::natural);
        for (From.Table table : bound.all(From.Table.class)) {
            From.Alias alias = table.alias();
            relations.add((alias == null ? table.name().last() : alias.name()).name());
            all |= alias != null && !alias.columns().isEmpty();
        }
        all |= bound.all(Select.Item.class).stream().anyMatch(item -> item.expr() instanceof Expr.Star)
                || bound.all(Expr.Star.class).stream().anyMatch(star -> star.table() != null)
                || bound.all(Expr.Column.class).stream()
                        .anyMatch(column -> relations.contains(column.name().name()));
        String text = LogicalNames.lower(bound.lexed().sql());
        List<CatalogColumn> named =
                columns.stream().filter(column -> text.contains(column.name())).toList();
        // A star leaves out the system column.
        return all
                ? columns.stream()
                        .filter(column -> !column.name().equals("tableoid") || named.contains(column))
                        .toList()
                : named.isEmpty() ? columns.subList(0, 1) : named;
    }

    private boolean asksForDatabase(Expr.Call call) {
        Identifier schema = call.name().qualifier();
        Set<String> functions =
                switch (reading.dialect()) {
                    case MYSQL -> Set.of("DATABASE", "SCHEMA");
                    case POSTGRESQL -> Set.of("CURRENT_DATABASE", "CURRENT_CATALOG");
                    case H2 -> Set.of("DATABASE", "CURRENT_DATABASE", "CURRENT_CATALOG");
                };
        return call.arguments().isEmpty()
                && functions.contains(call.function())
                && (schema == null || schema.name().equalsIgnoreCase(POSTGRES));
    }

    /** The server knows its database by the actual name alone. */
    private boolean isForServer(Expr.Call call) {
        return bound.all(Expr.Call.class).stream()
                .anyMatch(outer -> outer.function().equals("HAS_DATABASE_PRIVILEGE")
                        && outer.arguments().contains(call));
    }

    private void answer(Expr.Call call, String name) {
        if (reading.dialect() == Dialect.MYSQL
                && bound.syntax() instanceof Query
                && bound.all(Select.Item.class).stream().anyMatch(item -> item.expr() == call)) {
            // The branch that is not taken gives the column its length and flags.
            splice.replace(call.span(), "IF(1, " + name + ", " + bound.text(call.span()) + ")");
            return;
        }
        splice.replace(call.span(), reading.dialect() == Dialect.POSTGRESQL ? "CAST(" + name + " AS name)" : name);
        for (Select.Item item : bound.all(Select.Item.class)) {
            if (item.expr() == call && item.alias() == null && reading.dialect() != Dialect.MYSQL) {
                String label =
                        reading.dialect() == Dialect.H2 ? "CURRENT_CATALOG" : LogicalNames.lower(call.function());
                splice.append(item.span(), " AS " + reading.dialect().quote(label));
            }
        }
    }
}
