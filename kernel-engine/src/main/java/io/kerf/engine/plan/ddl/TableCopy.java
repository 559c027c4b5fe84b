package io.kerf.engine.plan.ddl;

import io.kerf.api.bind.Effect;
import io.kerf.api.error.ErrorCode;
import io.kerf.api.error.KerfException;
import io.kerf.api.merge.Rows;
import io.kerf.api.rewrite.SqlText;
import io.kerf.api.sql.Ddl;
import io.kerf.api.sql.Dialect;
import io.kerf.api.sql.Query;
import io.kerf.api.sql.Span;
import io.kerf.engine.bind.Scan;
import io.kerf.engine.execute.Call;
import io.kerf.engine.lex.Lexed;
import io.kerf.engine.logical.LogicalNames;
import io.kerf.engine.plan.Run;
import io.kerf.engine.plan.words.Code;
import io.kerf.engine.rewrite.Template;
import io.kerf.engine.unit.Outcome;
import io.kerf.engine.unit.Parameters;
import io.kerf.engine.unit.Unit;
import java.sql.SQLException;
import java.util.ArrayList;
import java.util.List;
import java.util.Objects;
import java.util.StringJoiner;
import java.util.stream.IntStream;
import org.jspecify.annotations.Nullable;

/**
 * CREATE TABLE … AS and … LIKE where no one source has all that it takes. A {@link ScratchTable} gives the
 * definition; then the table is created and filled by statements of their own, which are checked and routed as any other.
 */
final class TableCopy {

    private static final String CONSTRUCT = "CREATE TABLE ... AS or LIKE";

    private final Change change;
    private final Ddl.CreateTable create;
    private final Scan table;
    private final List<Scan> origins;
    private final Code code;
    private final String name;
    private final ScratchTable scratch;

    private TableCopy(Change change, Ddl.CreateTable create, Scan table, List<Scan> origins) {
        this.change = change;
        this.create = create;
        this.table = table;
        this.origins = origins;
        this.code = change.code(create.span());
        this.name = change.text(create.table().span());
        this.scratch = ScratchTable.on(change, StandIns.best(change.catalog().sources(), origins), table.schemaName());
    }

    /** Null if the sources can run the statement themselves. The change is used up either way. */
    static @Nullable TableCopy of(Change change, Ddl.CreateTable create) throws SQLException {
        boolean like = create.related().size() == 1
                && Creations.isLike(change, create.related().get(0));
        if (change.placer().passThrough()
                || (Creations.isTemporary(create) && !isPlainTemporary(change, create))
                || !(like || (create.query() != null && create.related().isEmpty()))
                || create.constraints().stream().anyMatch(constraint -> constraint.references() != null)) {
            return null;
        }
        Scan table = change.lookUp(create.table());
        if (like) {
            change.table(create.related().get(0), false, false);
        }
        List<Scan> origins = List.copyOf(change.bound().scans());
        if (origins.stream().anyMatch(Scan::written)
                || (change.dialect() == Dialect.MYSQL && table.schemaName() != null)) {
            return null;
        }
        Query query = create.query();
        boolean needed = query != null
                && (change.isSpread(table)
                        || !Callers.calledBy(change, change.text(query.span()))
                                .spread()
                                .isEmpty());
        for (Scan origin : like ? List.<Scan>of() : origins) {
            needed |= change.isDivided(origin);
        }
        if (Creations.isTemporary(create)) {
            needed |= !StandIns.anyHasAll(List.of(Change.sourceOf(table)), origins);
            // The new table would hide the one of its name from the query that fills it.
            boolean hides = origins.stream().anyMatch(origin -> origin.table().equalsIgnoreCase(table.table()));
            return needed && !hides && !change.isSpread(table) ? new TableCopy(change, create, table, origins) : null;
        }
        needed |= change.isUnplaced(table)
                ? !StandIns.anyHasAll(change.catalog().sources(), origins)
                : table.placement().nodes().stream()
                        .anyMatch(node -> !StandIns.anyHasAll(List.of(node.source()), origins));
        return needed ? new TableCopy(change, create, table, origins) : null;
    }

    /** Whether an INSERT can fill it as the statement would, and Kerf can tell if it is new. */
    private static boolean isPlainTemporary(Change change, Ddl.CreateTable create) {
        return create.query() != null
                && !create.orReplace()
                && (change.dialect() != Dialect.H2
                        || (!create.ifNotExists()
                                && create.constraints().isEmpty()
                                && create.columns().isEmpty()));
    }

    /** Adds the unit that makes the scratch table, and for a query then the one that gives its labels. */
    List<Unit> plan() throws SQLException {
        // A temporary table is its own scratch table.
        boolean temporary = Creations.isTemporary(create);
        String source = temporary ? Change.sourceOf(table) : scratch.source();
        int[] nodes = StandIns.place(change, source, origins, CONSTRUCT);
        if (!temporary) {
            change.edits().replace(create.table().span(), SqlText.of(scratch.sql()));
        } else if (create.ifNotExists() && change.dialect() == Dialect.MYSQL) {
            // Only the error tells that it exists.
            change.edits()
                    .replace(
                            new Span(
                                    code.at(code.find(0, "IF")).span().start(),
                                    create.table().span().start()),
                            SqlText.of(" "));
        }
        Query query = create.query();
        SqlText none = query == null
                ? SqlText.EMPTY
                : SqlText.of("SELECT * FROM (").copy(query.span()).text(") kerf_rows LIMIT 0");
        Template labels = change.edits().compile(none);
        if (query != null) {
            change.edits().replace(query.span(), none);
        }
        if (query != null && change.dialect() == Dialect.POSTGRESQL && !code.has("WITH", "NO", "DATA")) {
            // Its planner would run or inline functions, which may need the tables of other sources.
            int last = code.size() - 1;
            boolean says = code.at(last).is("DATA") && code.at(last - 1).is("WITH");
            change.edits()
                    .replace(
                            says
                                    ? code.at(last).span()
                                    : Span.at(code.at(last).span().end()),
                            SqlText.of(says ? "NO DATA" : " WITH NO DATA"));
        }
        change.send(source, change.template(), nodes);
        if (query != null) {
            change.send(source, labels, nodes);
        }
        return change.units();
    }

    Outcome run(Run run) throws SQLException {
        if (Creations.isTemporary(create)) {
            List<Unit> units = plan();
            return run.reading(() -> change.dialect() == Dialect.POSTGRESQL
                    ? run.executor().atomically(run.call(), () -> fillTemporary(run, units))
                    : fillTemporary(run, units));
        }
        if (!create.orReplace()
                && table.schema().isPresent()
                && change.existingNodes(table).equals(table.placement().nodes())) {
            if (create.ifNotExists()) {
                return new Outcome.Count(0);
            }
            throw new KerfException(ErrorCode.TABLE_EXISTS, "Table " + table.table() + " already exists");
        }
        if (origins.stream().anyMatch(origin -> origin.table().equalsIgnoreCase(table.table()) && create.orReplace())) {
            throw KerfException.refused(CONSTRUCT, "it would replace " + table.table() + " before it is read");
        }
        List<Unit> units = plan();
        return run.reading(() -> change.dialect() == Dialect.POSTGRESQL
                ? run.executor().atomically(run.call(), () -> copy(run, units))
                : copy(run, units));
    }

    private Outcome copy(Run run, List<Unit> units) throws SQLException {
        boolean postgres = change.dialect() == Dialect.POSTGRESQL;
        Unit drop = new Unit(units.get(0).source(), "DROP TABLE " + scratch.sql(), null);
        run.executor().one(units.get(0), Effect.DDL, run.call()).close();
        List<String> statements = new ArrayList<>();
        try {
            statements.add(
                    change.text(create.span().start(), create.table().span().end()) + " " + definition());
            statements.addAll(scratch.afterwards(name));
        } finally {
            run.executor().one(drop, Effect.DDL, run.call()).close();
        }
        Query query = create.query();
        String insert = query == null || code.has("WITH", "NO", "DATA") ? null : insert(run, query, units.get(1));
        for (String sql : statements) {
            nested(run, Lexed.of(sql, change.syntax(), false));
        }
        if (insert == null) {
            return new Outcome.Count(0);
        }
        try {
            long count = nested(run, change.lexed().rewritten(insert));
            if (!postgres) {
                run.executor().commit();
            }
            return new Outcome.Count(change.dialect() == Dialect.H2 ? 0 : count);
        } catch (SQLException e) {
            if (!postgres) {
                undo(run, e);
            }
            throw e;
        }
    }

    /** False if it was there already, and may be. */
    private boolean makeTemporary(Run run, Unit empty) throws SQLException {
        run.executor().pin(empty);
        if (create.ifNotExists() && change.dialect() == Dialect.POSTGRESQL) {
            String own = change.syntax()
                    .literal("pg_temp."
                            + Dialect.POSTGRESQL.quote(create.table().last().name()));
            Unit lookUp =
                    new Unit(empty.source(), "SELECT 1 WHERE pg_catalog.to_regclass(" + own + ") IS NOT NULL", null);
            try (Outcome found = run.executor().one(lookUp, Effect.READ, run.call())) {
                if (Objects.requireNonNull(found.rows()).next()) {
                    return false;
                }
            }
        }
        try {
            run.executor().one(empty, Effect.DDL, run.call()).close();
            return true;
        } catch (SQLException e) {
            if (create.ifNotExists() && "42S01".equals(e.getSQLState())) {
                return false;
            }
            throw e;
        }
    }

    private Outcome fillTemporary(Run run, List<Unit> units) throws SQLException {
        if (!makeTemporary(run, units.get(0)) || code.has("WITH", "NO", "DATA")) {
            return new Outcome.Count(0);
        }
        try {
            String insert = insert(run, Objects.requireNonNull(create.query()), units.get(1));
            long count = nested(run, change.lexed().rewritten(insert));
            return new Outcome.Count(change.dialect() == Dialect.H2 ? 0 : count);
        } catch (SQLException e) {
            if (change.dialect() != Dialect.POSTGRESQL) {
                drop(run, change.dialect() == Dialect.MYSQL ? "DROP TEMPORARY TABLE " : "DROP TABLE ", e);
            }
            throw e;
        }
    }

    private void drop(Run run, String verb, SQLException failure) {
        try {
            nested(run, Lexed.of(verb + name, change.syntax(), false));
        } catch (SQLException e) {
            failure.addSuppressed(e);
        }
    }

    private void undo(Run run, SQLException failure) {
        try {
            run.executor().rollback();
            drop(run, "DROP TABLE ", failure);
        } catch (SQLException e) {
            failure.addSuppressed(e);
        }
    }

    private String definition() throws SQLException {
        int start = IntStream.range(0, code.size())
                .filter(at ->
                        code.at(at).span().start() >= create.table().span().end())
                .findFirst()
                .orElseThrow();
        Query query = create.query();
        int end = query == null ? create.span().end() : query.span().start();
        boolean listed = code.at(start).is("(") && code.at(start).span().start() < end;
        int from = listed
                ? code.at(code.closing(start)).span().end()
                : create.table().span().end();
        String options =
                change.dialect() == Dialect.MYSQL ? "" : change.text(from, end).replaceFirst("(?i)\\bAS\\s*\\z", "");
        if (change.dialect() == Dialect.H2
                && create.columns().stream()
                        .anyMatch(column -> !column.type().name().isEmpty())) {
            return change.text(code.at(start).span().start(), from) + options;
        }
        String definition = scratch.definition();
        if (query == null) {
            Scan model = origins.get(0);
            String actual = model.placement()
                    .nodes()
                    .get(Change.nodeOn(model, scratch.source()))
                    .table();
            definition =
                    new LogicalNames(change.placer(), change.syntax(), change.catalog()).definition(definition, actual);
        }
        return definition + options;
    }

    /** In MySQL the query's columns go by name, beside those that the statement lists. */
    private String insert(Run run, Query query, Unit labels) throws SQLException {
        if (change.dialect() != Dialect.MYSQL) {
            return "INSERT INTO " + name + " " + change.text(query.span());
        }
        StringJoiner columns = new StringJoiner(", ", " (", ") ");
        try (Outcome outcome =
                run.executor().one(labels, Creations.isTemporary(create) ? Effect.READ : Effect.DDL, run.call())) {
            Rows rows = Objects.requireNonNull(outcome.rows());
            for (int i = 1; i <= rows.width(); i++) {
                columns.add(Dialect.MYSQL.quote(rows.metaData().getColumnLabel(i)));
            }
        }
        Code options =
                change.code(new Span(create.table().span().end(), query.span().start()));
        String verb = options.has("IGNORE") ? "INSERT IGNORE" : options.has("REPLACE") ? "REPLACE" : "INSERT";
        return verb + " INTO " + name + columns + change.text(query.span());
    }

    private static long nested(Run run, Lexed statement) throws SQLException {
        Call call = run.call();
        Lexed text = call.text();
        Parameters parameters = call.parameters();
        call.parameters(statement.parameterCount() == 0 ? new Parameters(0) : parameters);
        try (Outcome outcome = run.statements().run(statement, call)) {
            return outcome.count();
        } finally {
            call.text(text);
            call.parameters(parameters);
        }
    }
}
