package io.kerf.engine.planner;

import io.kerf.api.error.KerfException;
import io.kerf.api.place.Distribution;
import io.kerf.api.schema.ColumnSchema;
import io.kerf.api.sql.Dialect;
import io.kerf.api.sql.Dml;
import io.kerf.api.sql.Expr;
import io.kerf.api.sql.From;
import io.kerf.api.sql.Query;
import io.kerf.api.sql.Statement;
import io.kerf.api.sql.With;
import io.kerf.engine.bind.Bound;
import io.kerf.engine.bind.Placer;
import io.kerf.engine.bind.Scan;
import io.kerf.engine.bind.Searches;
import io.kerf.engine.lex.Lexed;
import io.kerf.engine.plan.restate.SampleArguments;
import io.kerf.engine.routine.ComputedSql;
import java.sql.SQLException;
import java.util.List;
import java.util.regex.Pattern;

/** Refuses statements in which a database, even a single one, would use other tables or keys than those that Kerf has placed. */
final class Evasions {
    private static final Pattern RUNS_SQL = Pattern.compile(
            "(QUERY|TABLE|SCHEMA|DATABASE)_TO_XML(_AND_XMLSCHEMA)?|TS_STAT|CROSSTAB[234]?|CONNECTBY|CSVWRITE");
    private static final Pattern DYNAMIC = Pattern.compile("(?is)(PREPARE\\b.*?\\bFROM|EXECUTE\\s+IMMEDIATE)\\s*");
    private static final Pattern AFTER_TEXT = Pattern.compile("(?is)[\\s;]*(USING\\b.*)?");
    private static final Pattern OVERRIDING = Pattern.compile("(?i)\\bOVERRIDING\\s+USER\\b");
    private static final String UNSEEN =
            "Kerf cannot see which tables that SQL uses, and one data source holds only a part of some. Send the SQL itself";

    private Evasions() {}

    static void refuse(Statement statement, Bound bound) throws SQLException {
        Placer placer = bound.placer();
        for (With.Cte cte : bound.all(With.Cte.class)) {
            refuseCapture(bound, cte.name().name());
        }
        for (Expr.Call call : bound.all(Expr.Call.class)) {
            if (RUNS_SQL.matcher(call.function()).matches() && placer.spreadsAny()) {
                throw KerfException.refused(call.function() + "(), which runs SQL", UNSEEN);
            }
        }
        for (From.Table table : bound.all(From.Table.class)) {
            if (table.sampled() && !placer.passThrough()) {
                refuseUnseenCalls(statement, bound, table);
            }
        }
        if (bound.syntax() instanceof Dml.Insert insert) {
            refuseIgnoredValues(bound, insert);
        }
        if (bound.syntax() instanceof Statement.Unparsed && runsComputedText(bound) && placer.spreadsAny()) {
            throw KerfException.refused("SQL that is given as a variable or an expression", UNSEEN);
        }
        if (bound.dialect() == Dialect.POSTGRESQL
                && bound.syntax() instanceof Statement.Unparsed block
                && !block.words().isEmpty()
                && block.words().get(0).name().equalsIgnoreCase("DO")) {
            Lexed text = bound.lexed();
            for (int slot = 0; slot < text.literalCount(); slot++) {
                if (text.literalValue(slot) instanceof String code
                        && ComputedSql.mayMeetPart(code, text.syntax(), true, placer, bound.catalog())) {
                    throw KerfException.refused("this DO block", "it " + ComputedSql.REASON);
                }
            }
        }
    }

    /**
     * Even a statement on one shard would rank by the rows of that shard, and not by the table's.
     *
     * @return whether it is a query that can rank gathered rows instead
     */
    static boolean ranksOrRefuses(Statement statement, Bound bound) throws SQLException {
        boolean gathers = false;
        for (Expr.Call call : bound.all(Expr.Call.class)) {
            if (call.function().equals("MATCH") && Searches.showsShardRelevance(call, bound)) {
                gathers = statement instanceof Query && Searches.ranksByRows(call, bound);
                if (!gathers) {
                    throw KerfException.refused(
                            "this MATCH … AGAINST on a sharded table",
                            "its relevance depends on all of the table's rows. Use it as a condition: IN BOOLEAN MODE, or on"
                                    + " InnoDB with an ORDER BY of your own. To accept a shard's own relevance in statements"
                                    + " on one shard, set props.shard-relevance: true");
                }
            }
        }
        return gathers;
    }

    /** Those that {@link SampleArguments} cannot make first. */
    private static void refuseUnseenCalls(Statement statement, Bound bound, From.Table table) throws SQLException {
        for (Expr argument : table.arguments()) {
            Expr.Call call = SampleArguments.unseenCall(bound, table, argument);
            if (call != null && !(statement instanceof Query && SampleArguments.standsAlone(bound, table, argument))) {
                throw KerfException.refused(
                        call.name().last().name() + "() in TABLESAMPLE or FOR SYSTEM_TIME",
                        "each shard would call it by itself, on its own data source. Select the value first");
            }
        }
    }

    /** A table's name on a shard must not come to mean a CTE, nor the reverse. */
    private static void refuseCapture(Bound bound, String cte) throws KerfException {
        String logical = bound.placer().logicalTable(cte);
        for (Scan scan : bound.scans()) {
            boolean shard = !logical.equals(cte) && logical.equalsIgnoreCase(scan.table());
            boolean bared = bound.dialect() == Dialect.MYSQL
                    && scan.droppedParts() > 0
                    && scan.table().equalsIgnoreCase(cte);
            if (shard || bared) {
                throw KerfException.refused(
                        "the CTE " + cte, "table " + scan.table() + " has that name on a data source. Rename the CTE");
            }
        }
        if (bound.dialect() == Dialect.H2
                && bound.placer().isSpread(cte)
                && bound.placer().ruleTables().getOrDefault(cte, List.of()).stream()
                        .anyMatch(node -> node.table().equalsIgnoreCase(cte))) {
            throw KerfException.refused(
                    "the CTE " + cte, "H2 would read its own part of the table of that name. Rename the CTE");
        }
    }

    /** Kerf would place the row by a value that the database then throws away. */
    private static void refuseIgnoredValues(Bound bound, Dml.Insert insert) throws KerfException {
        for (Scan scan : bound.scans()) {
            if (!scan.written() || scan.placement().nodes().size() == 1) {
                continue;
            }
            if (insert.source() != null
                    && OVERRIDING
                            .matcher(bound.lexed().sql())
                            .region(
                                    insert.table().span().end(),
                                    insert.source().span().start())
                            .find()) {
                throw KerfException.refused(
                        "OVERRIDING USER VALUE on " + scan.table(), "each data source would count by itself");
            }
            Distribution.Keyed keyed = scan.keyed();
            for (String column : keyed == null ? List.<String>of() : keyed.columns()) {
                if (scan.schema()
                        .flatMap(table -> table.column(column))
                        .filter(found -> found.defaultValue() == ColumnSchema.Default.COMPUTED)
                        .isPresent()) {
                    throw KerfException.refused(
                            "this INSERT into " + scan.table(), "the database computes its sharding column " + column);
                }
            }
        }
    }

    /** The words of one plain literal are among those of the statement, where they are checked. */
    private static boolean runsComputedText(Bound bound) {
        Lexed text = bound.lexed();
        String sql = text.sql();
        int start = bound.syntax().span().start();
        if (bound.dialect() == Dialect.POSTGRESQL
                || !DYNAMIC.matcher(sql).region(start, sql.length()).lookingAt()) {
            return false;
        }
        return text.literalCount() == 0
                || !DYNAMIC.matcher(sql).region(start, text.literalStart(0)).matches()
                || !AFTER_TEXT
                        .matcher(sql)
                        .region(text.literalEnd(0), sql.length())
                        .matches();
    }
}
