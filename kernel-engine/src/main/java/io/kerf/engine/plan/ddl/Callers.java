package io.kerf.engine.plan.ddl;

import io.kerf.api.error.KerfException;
import io.kerf.api.schema.Routine;
import io.kerf.api.sql.Ddl;
import io.kerf.api.sql.Dialect;
import io.kerf.engine.catalog.StoredViews;
import io.kerf.engine.parse.Token;
import io.kerf.engine.plan.words.Code;
import io.kerf.engine.routine.CallSites;
import io.kerf.engine.routine.Reach;
import java.sql.SQLException;
import java.util.HashSet;
import java.util.List;
import java.util.Set;
import java.util.TreeSet;
import java.util.regex.Pattern;
import java.util.stream.Collectors;
import java.util.stream.IntStream;

/**
 * What a database runs by itself, such as a trigger, a default or a plain view, is beyond Kerf's reach. So it must not
 * come to call a routine that needs a sharded table, whichever of the two is made first.
 */
final class Callers {
    private static final String POSTGRESQL = """
            SELECT pg_catalog.pg_describe_object(d.classid, d.objid, d.objsubid), p.proname,
              CASE WHEN r.ev_type = '1' THEN pg_catalog.pg_get_viewdef(r.ev_class) END
            FROM pg_catalog.pg_depend d JOIN pg_catalog.pg_proc p ON d.refclassid = p.tableoid AND d.refobjid = p.oid
            LEFT JOIN pg_catalog.pg_rewrite r ON d.classid = r.tableoid AND d.objid = r.oid
            WHERE p.oid >= 16384 AND d.deptype = 'n' AND (d.classid <> p.tableoid
              OR EXISTS (SELECT FROM pg_catalog.pg_aggregate WHERE aggfnoid = d.objid))""";
    private static final String MYSQL = """
            SELECT CONCAT('trigger ', trigger_name), action_statement, '' FROM information_schema.triggers
              WHERE trigger_schema = DATABASE()
            UNION ALL SELECT CONCAT('event ', event_name), event_definition, '' FROM information_schema.events
              WHERE event_schema = DATABASE()
            UNION ALL SELECT CONCAT('view ', table_name), view_definition, view_definition FROM information_schema.views
              WHERE table_schema = DATABASE()""";
    private static final Pattern NAMED_FUNCTION =
            Pattern.compile("(?iU)\\b(?:\\w*FUNC|FUNCTION|PROCEDURE)\\s*=\\s*(?:[\\w\"]+\\.)?\"?(\\w+)");
    private static final String WAY_OUT = ". The database would run it by itself, on a part of the rows";

    private Callers() {}

    static Reach reach(Change change, List<Routine> all) {
        return new Reach(
                change.context(),
                change.syntax(),
                all,
                change.catalog().sources().get(0));
    }

    /** What a text seems to call. */
    static Reach calledBy(Change change, String sql) throws SQLException {
        Set<String> names = new HashSet<>(CallSites.names(sql));
        NAMED_FUNCTION.matcher(sql).results().forEach(named -> names.add(named.group(1)));
        boolean none = names.isEmpty()
                || change.dialect() == Dialect.H2
                || change.placer().passThrough();
        Reach reach = reach(change, none ? List.of() : change.catalog().routines());
        for (String name : names) {
            reach.follow(null, name);
        }
        return reach;
    }

    /** For a statement that may make such a caller. */
    static void check(Change change, Ddl statement) throws SQLException {
        boolean makes = statement instanceof Ddl.Other other
                ? other.verb().matches("CREATE|ALTER")
                        && !other.kind().matches("FUNCTION|PROCEDURE|ROUTINE|USER|ROLE")
                        && !(other.verb().equals("ALTER") && other.kind().equals("AGGREGATE"))
                // Only in PostgreSQL can a table's definition call a stored function.
                : (statement instanceof Ddl.CreateTable create && create.query() != null)
                        || (change.dialect() == Dialect.POSTGRESQL
                                && (statement instanceof Ddl.CreateTable
                                        || statement instanceof Ddl.AlterTable
                                        || statement instanceof Ddl.CreateIndex));
        if (makes && change.placer().spreadsAny()) {
            Code code = change.code(statement.span());
            // Not the names of tables and indexes, nor the words of strings.
            String calls = IntStream.range(0, code.size())
                    .filter(at -> code.at(at).kind() != Token.Kind.STRING
                            && !code.at(code.at(at - 1).is(".") ? at - 3 : at - 1)
                                    .is("TABLE", "REFERENCES", "INTO", "EXISTS"))
                    .mapToObj(code::text)
                    .collect(Collectors.joining(" "))
                    .replace(" . ", ".");
            String reason = calledBy(change, calls).spread();
            if (!reason.isEmpty()) {
                throw KerfException.refused("this definition", reason + WAY_OUT);
            }
        }
    }

    /** For a routine that is about to need a sharded table. */
    static void refuseAny(Change change, String routine, String construct, String reason) throws SQLException {
        Set<String> names = new TreeSet<>(String.CASE_INSENSITIVE_ORDER);
        names.add(routine);
        List<Routine> all = change.catalog().routines();
        for (int before = 0; names.size() > before; ) {
            before = names.size();
            all.stream().filter(other -> callsAny(other.text(), names)).forEach(other -> names.add(other.name()));
        }
        boolean mysql = change.dialect() == Dialect.MYSQL;
        for (String source : change.catalog().sources()) {
            for (List<String> row : change.rows(source, mysql ? MYSQL : POSTGRESQL)) {
                if ((mysql ? callsAny(row.get(1), names) : names.contains(row.get(1)))
                        && StoredViews.queryIn(row.get(2)).isEmpty()) {
                    throw KerfException.refused(
                            construct,
                            reason + ", and the " + row.get(0) + " calls it" + WAY_OUT + ". Drop that first");
                }
            }
        }
    }

    private static boolean callsAny(String text, Set<String> names) {
        return CallSites.names(text).stream().anyMatch(names::contains);
    }
}
