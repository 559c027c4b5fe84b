package io.kerf.engine.plan.ddl;

import io.kerf.api.bind.Effect;
import io.kerf.api.error.KerfException;
import io.kerf.api.sql.Dialect;
import io.kerf.api.sql.Name;
import io.kerf.api.sql.Statement;
import io.kerf.engine.bind.Binder;
import io.kerf.engine.catalog.StoredViews;
import io.kerf.engine.lex.Lexed;
import io.kerf.engine.lex.Syntax;
import io.kerf.engine.logical.ViewPath;
import io.kerf.engine.plan.Plan;
import io.kerf.engine.plan.Run;
import io.kerf.engine.plan.words.Code;
import io.kerf.engine.source.Source;
import io.kerf.engine.source.Sources;
import io.kerf.engine.source.driver.Sql;
import io.kerf.engine.unit.Outcome;
import io.kerf.engine.unit.Unit;
import java.sql.SQLException;
import java.util.List;
import java.util.StringJoiner;
import org.jspecify.annotations.Nullable;

/**
 * PostgreSQL's materialized views over shards. Each is a real one on one source, with its indexes and privileges, whose
 * query takes the rows from a setting of the transaction. Its second branch gives no row, and is that of a stored view.
 */
public final class MaterializedViews {
    private static final int MOST_ROWS = 1_000_000;
    private static final long MOST_CHARACTERS =
            Math.min(128L << 20, Runtime.getRuntime().maxMemory() / 32);

    /** Only the server can tell the columns' types. */
    private static final String CREATE = """
            BEGIN EXECUTE %s;
            EXECUTE %s || (SELECT string_agg(format('CAST(j ->> %%s AS %%s)%%s AS %%I', attnum - 1, format_type(atttypid, atttypmod),
                CASE WHEN attcollation <> 0 THEN ' COLLATE ' || attcollation::regcollation END, attname), ', ' ORDER BY attnum)
              FROM pg_catalog.pg_attribute WHERE attrelid = %s::regclass AND attnum > 0) || %s;
            DROP TABLE %s; END""";

    private static final String DEFINITION = """
            SELECT pg_catalog.pg_get_viewdef(c.oid), (SELECT string_agg(format('CAST(%I AS text)', attname), ', ' ORDER BY attnum)
              FROM pg_catalog.pg_attribute WHERE attrelid = c.oid AND attnum > 0),
              (SELECT string_agg(quote_ident(attname), ', ' ORDER BY attnum)
              FROM pg_catalog.pg_attribute WHERE attrelid = c.oid AND attnum > 0)
            FROM pg_catalog.pg_class c WHERE c.oid = pg_catalog.to_regclass(?) AND c.relkind = 'm'""";

    private static final String ROUNDS_FLOATS = "SELECT 1 WHERE CAST(current_setting('extra_float_digits') AS int) < 1";

    private MaterializedViews() {}

    /**
     * The statement that makes one, empty.
     *
     * @param head the client's statement up to its query
     * @param query over one shard of each table
     * @param columns the view's list of columns in its parentheses, or nothing
     */
    static String creation(
            Change change, ScratchTable scratch, String head, String columns, String query, String logical) {
        Syntax syntax = change.syntax();
        String rest =
                " FROM pg_catalog.jsonb_array_elements(pg_catalog.current_setting('kerf.rows')::jsonb) kerf_rows (j)"
                        + " UNION ALL SELECT * FROM (SELECT * FROM (" + query + ") kerf_shape " + columns
                        + " WHERE false)"
                        + StoredViews.tail(logical) + " WITH NO DATA";
        return "DO "
                + syntax.literal(CREATE.formatted(
                        syntax.literal("CREATE TABLE " + scratch.sql() + columns + " AS " + query + " WITH NO DATA"),
                        syntax.literal(head + " SELECT "),
                        syntax.literal(scratch.sql()),
                        syntax.literal(rest),
                        scratch.sql()));
    }

    /** The plan of a REFRESH of one; null for any other statement. */
    public static @Nullable Plan refresh(Statement statement, Lexed text, Binder context, Sources sources)
            throws SQLException {
        if (!(statement instanceof Statement.Unparsed unparsed)
                || unparsed.words().isEmpty()
                || !Code.keyword(unparsed.words().get(0)).equals("REFRESH")
                || text.syntax().dialect() != Dialect.POSTGRESQL
                || context.placer().passThrough()) {
            return null;
        }
        Code code = Code.within(statement.span(), text.sql(), text.syntax());
        Name name = code.name(code.at(3).is("CONCURRENTLY") ? 4 : 3);
        if (name == null || code.has(";") || code.has("WITH", "NO", "DATA")) {
            return null;
        }
        Source source = sources.get(Change.sourceOf(context.blank().table(name, false, false)));
        String view = name.span().textIn(text.sql());
        String sql = statement.span().textIn(text.sql());
        return new Plan() {
            @Override
            public Outcome run(Run run) throws SQLException {
                Unit unit = preview(run).units().get(0);
                run.executor().atomically(run.call(), () -> fill(run, unit, view));
                return new Outcome.Count(0);
            }

            @Override
            public Preview preview(Run run) throws SQLException {
                return new Preview(List.of(new Unit(run.call().route(source), sql, null)), Preview.ONE_SHARD);
            }
        };
    }

    /** Runs a REFRESH within a transaction, and returns how many rows Kerf has brought to it. */
    static long fill(Run run, Unit refresh, String view) throws SQLException {
        Source source = refresh.source();
        List<List<String>> found =
                run.executor().withConnection(source, connection -> Sql.rows(connection, DEFINITION, view));
        String query = found.isEmpty()
                ? null
                : StoredViews.queryIn(found.get(0).get(0)).orElse(null);
        if (query == null) {
            run.executor().one(refresh, Effect.WRITE, run.call()).close();
            return 0;
        }
        if (run.query(ROUNDS_FLOATS, rows -> rows.next())) {
            throw KerfException.refused(
                    "to refresh " + view, "its rows travel as text, which extra_float_digits below 1 would round");
        }
        query = ViewPath.spelled(query, found.get(0).get(0), run.executor().syntax(), view);
        StringJoiner json = new StringJoiner(",", "[", "]");
        String sql = "SELECT CAST(to_json(ARRAY[%s]) AS text) FROM (%s) kerf_rows (%s) LIMIT %d"
                .formatted(found.get(0).get(1), query, found.get(0).get(2), MOST_ROWS + 1);
        long count = run.query(sql, rows -> {
            long read = 0;
            while (rows.next()) {
                if (++read > MOST_ROWS || json.add(rows.text(1)).length() > MOST_CHARACTERS) {
                    throw KerfException.refused(
                            "to refresh " + view,
                            "over shards it may have " + MOST_ROWS + " rows and " + MOST_CHARACTERS
                                    + " characters. Use a table, and INSERT … SELECT");
                }
            }
            return read;
        });
        String set = "SET LOCAL kerf.rows = ";
        for (Unit unit : List.of(
                new Unit(source, set + run.call().text().syntax().literal(json.toString()), null, set + "<rows>"),
                refresh,
                new Unit(source, set + "''", null))) {
            run.executor().one(unit, Effect.WRITE, run.call()).close();
        }
        return count;
    }
}
