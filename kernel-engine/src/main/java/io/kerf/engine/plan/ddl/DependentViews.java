package io.kerf.engine.plan.ddl;

import io.kerf.api.error.KerfException;
import io.kerf.api.sql.Ddl;
import io.kerf.api.sql.Dialect;
import io.kerf.api.sql.Identifier;
import io.kerf.api.sql.Name;
import io.kerf.engine.bind.Scan;
import io.kerf.engine.catalog.StoredViews;
import io.kerf.engine.logical.ViewNames;
import io.kerf.engine.logical.ViewQueries;
import java.sql.SQLException;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.regex.Pattern;
import org.jspecify.annotations.Nullable;

/** Guards the stored views against changes to their tables, which no one database knows them to depend on. */
final class DependentViews {
    private static final Pattern STAR = Pattern.compile("(?i)(?:[.,]|\\b(?:SELECT|DISTINCT|ALL))\\s*\\*");
    private static final String STORED = """
            SELECT viewname, format('VIEW IF EXISTS %I.%I', schemaname, viewname), definition FROM pg_catalog.pg_views
            WHERE schemaname NOT IN ('pg_catalog', 'information_schema') AND definition LIKE '%kerf_view%'
            UNION ALL SELECT matviewname, format('MATERIALIZED VIEW IF EXISTS %I.%I', schemaname, matviewname), definition
            FROM pg_catalog.pg_matviews""";

    private DependentViews() {}

    /**
     * Outside MySQL a view follows a renamed table or column. A stored one goes by names, and would read whatever takes the
     * old name.
     */
    static void refuseRenaming(Change change, Identifier table, @Nullable Identifier column) throws SQLException {
        if (change.dialect() == Dialect.MYSQL || change.placer().passThrough()) {
            return;
        }
        for (String source : change.catalog().sources()) {
            Map<String, String> views =
                    change.inSession(source, connection -> StoredViews.all(connection, change.dialect()));
            for (Map.Entry<String, String> view : views.entrySet()) {
                String query = view.getValue();
                if (names(query, table) && (column == null || names(query, column) || query.contains("*"))) {
                    throw KerfException.refused(
                            "renaming " + (column == null ? table : column).name(),
                            "the view " + view.getKey()
                                    + " over shards would not follow. Drop it, and create it afterwards");
                }
            }
        }
    }

    /** A stored view's columns go by their positions, which a star that could not be listed does not keep. */
    static void refuseRelabelling(Change change, Name view) throws SQLException {
        Optional<String> query = ViewQueries.of(change.lookUp(view), change.catalog());
        if (query.isPresent() && !ViewQueries.canRelabel(query.get(), change.syntax())) {
            throw KerfException.refused(
                    "renaming a column of " + view.last().name(),
                    "a view over shards would not follow. Create it anew");
        }
    }

    /** A stored view is bound anew when it is read, so a new column could take a name of it, or enter a natural join. */
    static void refuseAdding(Change change, Name name, Identifier column) throws SQLException {
        if (change.placer().passThrough()
                || change.lookUp(name)
                        .schema()
                        .filter(table -> table.column(column.name()).isEmpty())
                        .isEmpty()) {
            return;
        }
        for (String source : change.catalog().sources()) {
            for (List<String> view : storedOn(change, source)) {
                if (names(view.get(1), name.last())
                        && ViewNames.mayTake(view.get(1), change.syntax(), name.last(), column)) {
                    throw KerfException.refused(
                            "adding " + column.name(),
                            "the view " + view.get(0) + " over shards might then read it. Drop the view, and create it"
                                    + " afterwards");
                }
            }
        }
    }

    /** The name and the query of each. */
    private static List<List<String>> storedOn(Change change, String source) throws SQLException {
        return Change.unlessDown(() ->
                change
                        .inSession(source, connection -> StoredViews.all(connection, change.dialect()))
                        .entrySet()
                        .stream()
                        .map(view -> List.of(view.getKey(), view.getValue()))
                        .toList());
    }

    /** Only MySQL lets a column go under a view. The others do not know of a stored one on another source. */
    static void refuseDropping(Change change, Name name, Identifier column) throws SQLException {
        if (change.dialect() == Dialect.MYSQL || change.placer().passThrough()) {
            return;
        }
        Scan table = change.lookUp(name);
        if (table.schema().flatMap(schema -> schema.column(column.name())).isEmpty()) {
            return;
        }
        for (String source : change.catalog().sources()) {
            List<List<String>> views = Change.nodeOn(table, source) >= 0 ? List.of() : storedOn(change, source);
            for (List<String> view : views) {
                String query = view.get(1);
                if (names(query, name.last())
                        && (names(query, column) || STAR.matcher(query).find())) {
                    throw KerfException.refused(
                            "dropping " + column.name(),
                            "the view " + view.get(0) + " on " + source + " may read it. Drop the view first");
                }
            }
        }
    }

    /** PostgreSQL does not know that a stored view depends on a table of another source. */
    static void drop(Change change, Ddl.DropTable drop) throws SQLException {
        if (change.dialect() != Dialect.POSTGRESQL || change.placer().passThrough()) {
            return;
        }
        List<Scan> tables = new ArrayList<>();
        for (Name name : drop.tables()) {
            tables.add(change.lookUp(name));
        }
        for (String source : change.catalog().sources()) {
            boolean afar =
                    tables.stream().anyMatch(table -> table.schema().isPresent() && Change.nodeOn(table, source) < 0);
            for (List<String> view :
                    afar ? Change.unlessDown(() -> change.rows(source, STORED)) : List.<List<String>>of()) {
                String query = StoredViews.queryIn(view.get(2)).orElse("");
                boolean listed = drop.tables().stream()
                        .anyMatch(name -> name.last().name().equals(view.get(0)));
                for (Name name : listed ? List.<Name>of() : drop.tables()) {
                    if (!names(query, name.last())
                            || !readsFromAfar(change, source, view.get(2), change.lookUp(name))) {
                        continue;
                    }
                    if (!drop.cascade()) {
                        throw new SQLException(
                                "Cannot drop " + name.last().name() + " because view " + view.get(0)
                                        + " depends on it. Use DROP ... CASCADE",
                                "2BP01");
                    }
                    change.sendText(source, "DROP " + view.get(1) + " CASCADE");
                }
            }
        }
    }

    private static boolean readsFromAfar(Change change, String source, String definition, Scan table)
            throws SQLException {
        if (table.schema().isEmpty() || Change.nodeOn(table, source) >= 0) {
            return false;
        }
        String actual = table.schema().get().name();
        String schema = table.schemaName() != null
                ? table.schemaName()
                : change.inSession(
                        Change.sourceOf(table), connection -> Views.schemaOf(connection, change.dialect(), actual));
        return StoredViews.tablesOf(definition, change.syntax()).contains(List.of(schema, table.table()));
    }

    private static boolean names(String query, Identifier name) {
        return Pattern.compile("(?iuU)(?<!\\w)" + Pattern.quote(name.name()) + "(?!\\w)")
                .matcher(query)
                .find();
    }
}
