package io.kerf.engine.plan.ddl;

import io.kerf.api.bind.Effect;
import io.kerf.api.error.KerfException;
import io.kerf.api.rewrite.SqlText;
import io.kerf.api.schema.DataNode;
import io.kerf.api.sql.Ddl;
import io.kerf.api.sql.Dialect;
import io.kerf.api.sql.Expr;
import io.kerf.api.sql.From;
import io.kerf.api.sql.Name;
import io.kerf.api.sql.Node;
import io.kerf.api.sql.Query;
import io.kerf.api.sql.Span;
import io.kerf.engine.bind.Scan;
import io.kerf.engine.catalog.StoredViews;
import io.kerf.engine.logical.ViewText;
import io.kerf.engine.plan.Run;
import io.kerf.engine.plan.words.Code;
import io.kerf.engine.routine.Reach;
import io.kerf.engine.source.driver.Sql;
import io.kerf.engine.unit.Outcome;
import io.kerf.engine.unit.Unit;
import java.sql.Connection;
import java.sql.SQLException;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.regex.Matcher;
import java.util.regex.Pattern;
import org.jspecify.annotations.Nullable;

/** CREATE VIEW. One that needs a sharded table is stored: see {@link StoredViews}. */
final class Views {
    private static final Pattern HEAD =
            Pattern.compile("(?i)(ALTER|CREATE(?:\\s+OR\\s+REPLACE)?)(\\s+ALGORITHM\\s*=\\s*\\w+)?");
    private static final Pattern NOT_STORABLE =
            Pattern.compile("(?i)\\b(MATERIALIZED|RECURSIVE|CHECK\\s+OPTION|FORCE)\\b");
    private static final Pattern COLUMN_LIST = Pattern.compile("(?s)\\s*\\((.*?)\\)\\s*(?i:WITH|AS)\\b.*");

    private static final String READERS =
            "SELECT 1 FROM information_schema.VIEWS WHERE TABLE_SCHEMA = DATABASE() AND INSTR(VIEW_DEFINITION, CONCAT(DATABASE(), ?))";

    private static final String SCHEMA = """
            SELECT nspname FROM pg_catalog.pg_class c JOIN pg_catalog.pg_namespace n ON n.oid = relnamespace
            WHERE c.oid = ?::regclass""";

    private final Change change;

    Views(Change change) {
        this.change = change;
    }

    /** Makes and fills a materialized view over shards; null for any other view. */
    @Nullable
    Outcome materialize(Ddl.CreateView create, Run run) throws SQLException {
        if (!isMaterialized(create)) {
            return null;
        }
        boolean exists = change.lookUp(create.view()).schema().isPresent();
        if (!create(create) || exists || after(create).has("NO", "DATA")) {
            return null;
        }
        Unit unit = change.units().get(0);
        String view = change.text(create.view().span());
        return new Outcome.Count(run.executor().atomically(run.call(), () -> {
            run.executor().one(unit, Effect.DDL, run.call()).close();
            return MaterializedViews.fill(
                    run, new Unit(unit.source(), "REFRESH MATERIALIZED VIEW " + view, null), view);
        }));
    }

    private Code after(Ddl.CreateView create) {
        return change.code(new Span(create.query().span().end(), create.span().end()));
    }

    private boolean isMaterialized(Ddl.CreateView create) {
        return change.dialect() == Dialect.POSTGRESQL
                && change.code(create.span()).at(1).is("MATERIALIZED");
    }

    /** Returns whether it is a stored one. */
    boolean create(Ddl.CreateView create) throws SQLException {
        Scan view = change.table(create.view(), true, true);
        if (change.isSpread(view)) {
            throw KerfException.refused("the view " + view.table(), "that name has a sharding or broadcast rule");
        }
        List<Scan> tables =
                change.bound().scans().stream().filter(scan -> scan != view).toList();
        List<String> homes = homes(view);
        Reach code = Callers.calledBy(change, change.text(create.query().span()));
        List<String> runners = homes.stream().filter(code.homes()::contains).toList();
        List<String> holders = homes.stream().filter(code.holders()::contains).toList();
        boolean stored = runners.isEmpty()
                || (!StandIns.anyHasAll(runners, tables)
                        && tables.stream().allMatch(table -> table.schema().isPresent()));
        for (Scan table : tables) {
            stored |= change.isDivided(table) || (isStorable(create) && isPlaceholder(table));
        }
        if (stored) {
            store(create, view, tables, StandIns.best(holders.isEmpty() ? homes : holders, tables));
            return true;
        }
        if (couldWriteOneCopy(create.query())) {
            makeReadOnly(create);
        }
        new Creations(change).onOneSource(create, view, List.of(), runners, "CREATE VIEW");
        return false;
    }

    /** Where it may lie, the best first. MySQL lets a view be dropped under others, which need it again beside them. */
    private List<String> homes(Scan view) throws SQLException {
        boolean lookForReaders = change.dialect() == Dialect.MYSQL && change.isUnplaced(view);
        List<String> readers = lookForReaders ? change.sourcesWith(READERS, "`.`" + view.table() + "`") : List.of();
        return readers.size() == 1 ? readers : Creations.homes(change, view);
    }

    /** A view of no table, which mariadb-dump later replaces with the real one. That may be a stored one. */
    private boolean isPlaceholder(Scan table) throws SQLException {
        return change.dialect() == Dialect.MYSQL
                && table.mayBeView()
                && change.catalog()
                        .viewQuery(table.schemaName(), table.placement().nodes().get(0))
                        .filter(query -> query instanceof Query
                                && query.descendants().stream().noneMatch(From.class::isInstance))
                        .isPresent();
    }

    private boolean isStorable(Ddl.CreateView create) {
        String around = change.text(create.span().start(), create.view().span().start()) + " "
                + change.text(create.query().span().end(), create.span().end());
        return !NOT_STORABLE.matcher(around).find() && !Creations.isTemporary(create);
    }

    private void store(Ddl.CreateView create, Scan view, List<Scan> tables, String source) throws SQLException {
        Span query = create.query().span();
        Span name = create.view().span();
        if (!isStorable(create) && !isMaterialized(create)) {
            throw KerfException.refused(
                    "the view " + view.table(),
                    "over a sharded table, or tables of several data sources, a view can only be a plain and lasting one, which is read-only");
        }
        Matcher columns = COLUMN_LIST.matcher(change.between(name, query));
        SqlText end = SqlText.EMPTY;
        for (Scan scan : change.bound().scans()) {
            // An alias at the very end of the query would come after all that takes its place.
            if (scan.aliasOffset() == query.end() && change.edits().dropAlias(scan)) {
                end = end.text(" AS " + change.bound().text(scan.name().last().span()));
            }
        }
        SqlText copy = SqlText.EMPTY.copy(query).append(end);
        int[] nodes = StandIns.place(change, source, tables, "CREATE VIEW");
        String logical = ViewText.of(
                change.bound(),
                create.query(),
                columns.matches() ? columns.group(1) : null,
                schemas(view),
                new ViewConstants(change, query, end, source, nodes).settled());
        if (isMaterialized(create)) {
            change.sendText(
                    source,
                    MaterializedViews.creation(
                            change,
                            ScratchTable.on(change, source, view.schemaName()),
                            change.render(
                                    SqlText.EMPTY.copy(new Span(create.span().start(), query.start())), nodes),
                            columns.matches() ? "(" + columns.group(1) + ")" : "",
                            change.render(copy, nodes),
                            logical));
            return;
        }
        SqlText stored = SqlText.of("SELECT * FROM (").append(copy).text(")" + StoredViews.tail(logical));
        // H2 does not see that a view depends on the tables of a subquery.
        change.edits()
                .replace(
                        query,
                        change.dialect() == Dialect.H2
                                ? stored.text(" UNION ALL (").append(copy).text(")")
                                : stored);
        change.send(source, change.template(), nodes);
    }

    /** A view keeps its tables, whatever the search path of its reader. */
    private Map<Name, String> schemas(Scan view) throws SQLException {
        Map<Name, String> schemas = new HashMap<>();
        for (Scan scan : change.bound().scans()) {
            if (scan != view
                    && change.dialect() != Dialect.MYSQL
                    && scan.schemaName() == null
                    && scan.schema().isPresent()) {
                String actual = scan.schema().get().name();
                DataNode node = scan.placement().nodes().stream()
                        .filter(candidate -> candidate.table().equalsIgnoreCase(actual))
                        .findFirst()
                        .orElseThrow();
                String schema =
                        change.inSession(node.source(), connection -> schemaOf(connection, change.dialect(), actual));
                schemas.put(scan.name(), change.dialect().quote(schema));
            }
        }
        return schemas;
    }

    /** Whether a broadcast table gives the view's rows, and does not just serve a subquery. */
    private boolean couldWriteOneCopy(Query query) throws SQLException {
        List<Span> subqueries = query.descendants().stream()
                .filter(Expr.class::isInstance)
                .map(Node::span)
                .toList();
        return change.bound().scans().stream()
                .anyMatch(scan -> scan.replicated()
                        && subqueries.stream()
                                .noneMatch(span -> span.contains(scan.name().span())));
    }

    /** No view of H2 can be written to. */
    private void makeReadOnly(Ddl.CreateView create) throws SQLException {
        if (change.dialect() == Dialect.POSTGRESQL) {
            Span query = create.query().span();
            change.edits()
                    .replace(query, SqlText.of("SELECT * FROM (").copy(query).text(") AS read_only"));
        } else if (change.dialect() == Dialect.MYSQL) {
            Matcher head = HEAD.matcher(change.text(create.span()));
            if (!head.find()) {
                throw KerfException.refused("this view of a broadcast table", "Kerf cannot make it read-only");
            }
            int start = create.span().start();
            change.edits()
                    .replace(
                            new Span(start + head.start(), start + head.end()),
                            SqlText.of(head.group(1) + " ALGORITHM = TEMPTABLE"));
        }
    }

    /** Where the connection finds a table that is named without its schema. */
    static String schemaOf(Connection connection, Dialect dialect, String table) throws SQLException {
        return dialect == Dialect.H2 ? connection.getSchema() : Sql.text(connection, SCHEMA, dialect.quote(table));
    }
}
