package io.kerf.engine.source;

import io.kerf.api.sql.Dialect;
import io.kerf.engine.parse.Syntax;
import java.sql.Connection;
import java.sql.SQLException;
import java.util.ArrayList;
import java.util.HashSet;
import java.util.List;
import java.util.Locale;
import java.util.Set;
import java.util.regex.Pattern;
import java.util.stream.Collectors;
import org.jspecify.annotations.Nullable;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;

/** Reads a database's functions, procedures and triggers once. */
final class CodeReader {
    private static final Logger LOG = LoggerFactory.getLogger(CodeReader.class);

    /** The text is empty if it cannot be read. Of extensions' functions, only those that are known to keep state. */
    private static final String POSTGRESQL = """
            SELECT CASE WHEN p.prokind = 'p' THEN 'PROCEDURE' END, p.proname,
                CASE WHEN l.lanname NOT IN ('sql', 'plpgsql') THEN NULL
                    WHEN p.prosrc = '' THEN pg_catalog.pg_get_functiondef(p.oid) ELSE p.prosrc END
            FROM pg_catalog.pg_proc p JOIN pg_catalog.pg_language l ON l.oid = p.prolang
            WHERE p.oid >= 16384 AND p.prokind IN ('f', 'p') AND l.lanname <> 'internal'
                AND (p.proname IN ('dblink_connect', 'dblink_connect_u', 'set_limit') OR NOT EXISTS (
                    SELECT FROM pg_catalog.pg_depend d WHERE d.classid = p.tableoid AND d.objid = p.oid AND d.deptype = 'e'))""";

    /** What runs a function that a statement does not name. A write reaches other tables by cascades and partitions. */
    private static final String POSTGRESQL_CALLERS = """
            SELECT '', CASE WHEN d.classid IN ('pg_catalog.pg_rewrite'::regclass, 'pg_catalog.pg_policy'::regclass)
                THEN c.relname ELSE '+' END, coalesce(p.proname, v.relname)
            FROM pg_catalog.pg_depend d
                LEFT JOIN pg_catalog.pg_proc p ON d.refclassid = p.tableoid AND d.refobjid = p.oid
                LEFT JOIN pg_catalog.pg_class v ON d.refclassid = v.tableoid AND d.refobjid = v.oid
                    AND d.classid = 'pg_catalog.pg_rewrite'::regclass
                LEFT JOIN pg_catalog.pg_rewrite r ON d.classid = r.tableoid AND d.objid = r.oid
                LEFT JOIN pg_catalog.pg_policy y ON d.classid = y.tableoid AND d.objid = y.oid
                LEFT JOIN pg_catalog.pg_class c ON c.oid = coalesce(r.ev_class, y.polrelid)
            WHERE d.refobjid >= 16384 AND d.classid <> 'pg_catalog.pg_proc'::regclass AND coalesce(p.oid, v.oid) IS NOT NULL""";

    private static final String MYSQL = """
            SELECT routine_type, routine_name, routine_definition FROM information_schema.routines
            WHERE routine_schema = DATABASE()
            UNION ALL SELECT '', CONCAT('+', event_object_table), action_statement FROM information_schema.triggers
            WHERE event_object_schema = DATABASE()""";

    private static final String MYSQL_CALLERS =
            "SELECT '', table_name, view_definition FROM information_schema.views WHERE table_schema = DATABASE()";

    private static final Pattern SET =
            Pattern.compile("(?i)(?:^|;|\\b(?:begin|then|else|do|loop|repeat)\\b)\\s*+set\\s([^;]*+)");
    private static final Pattern TARGET = Pattern.compile("(?:^|,)\\s*+(\\w++)\\s*+:?=");
    private static final Pattern BEGINS = Pattern.compile("(?i)\\bstart\\s++transaction\\b");

    /** @param name by which a statement runs it: a trigger's is its table's, after {@link StoredCode#ON_WRITE} */
    private record Body(boolean procedure, String name, String text) {}

    private final Connection connection;
    private final Syntax syntax;
    private final boolean mysql;
    private final Set<String> harmless = new HashSet<>();
    private @Nullable Set<String> settings;

    CodeReader(Connection connection, Syntax syntax) {
        this.connection = connection;
        this.syntax = syntax;
        this.mysql = syntax.dialect() == Dialect.MYSQL;
    }

    StoredCode read() throws SQLException {
        List<Body> bodies;
        try {
            bodies = bodies(mysql ? MYSQL : POSTGRESQL);
        } catch (SQLException e) {
            Failures.rethrowIfLost(e);
            LOG.debug("Functions and triggers cannot be read", e);
            return StoredCode.NONE;
        }
        // A client that calls a procedure itself keeps its connection.
        boolean calls = bodies.stream()
                .anyMatch(body -> !body.procedure()
                        && StoredCode.CALL.matcher(body.text()).find());
        StoredCode all = StoredCode.NONE;
        Set<String> opaque = new HashSet<>();
        Set<String> leaving = new HashSet<>();
        for (Body body : bodies) {
            StoredCode code = mysql
                    ? StoredCode.ofMysql(body.text()).and(bareSettings(body.text()))
                    : StoredCode.ofPostgres(body.text());
            if (calls || !body.procedure()) {
                all = all.and(code);
            }
            if (StoredCode.isOpaque(body.text(), syntax.dialect())) {
                opaque.add(body.name());
            }
            if (body.procedure()) {
                harmless.add(body.name());
                if (!code.variables().isEmpty()
                        || (mysql && !code.cleaning().isEmpty())
                        || (!syntax.mariaDb() && BEGINS.matcher(body.text()).find())) {
                    leaving.add(body.name());
                }
            }
        }
        if (!opaque.isEmpty()) {
            bodies.addAll(bodies(mysql ? MYSQL_CALLERS : POSTGRESQL_CALLERS));
        }
        harmless.removeAll(withCallers(opaque, bodies));
        harmless.removeAll(withCallers(leaving, bodies));
        return all.and(new StoredCode(Set.of(), Set.of(), opaque));
    }

    Set<String> harmless() {
        return harmless;
    }

    private List<Body> bodies(String sql) throws SQLException {
        List<Body> bodies = new ArrayList<>();
        for (List<String> row : Sql.rows(connection, sql)) {
            bodies.add(new Body(
                    row.get(0).equals("PROCEDURE"),
                    row.get(1).toLowerCase(Locale.ROOT),
                    StoredCode.readings(row.get(2))));
        }
        return bodies;
    }

    /** Adds all that name one of these, and so on. */
    private static Set<String> withCallers(Set<String> names, List<Body> bodies) {
        for (int before = 0; names.size() > before; ) {
            before = names.size();
            for (Body body : bodies) {
                Set<String> words = Words.of(body.text());
                if (body.text().isEmpty()
                        || names.stream()
                                .anyMatch(name -> !name.equals(StoredCode.ON_WRITE) && Words.name(words, name))) {
                    names.add(body.name());
                }
            }
        }
        return names;
    }

    /** In MySQL, a SET with no scope is of a local variable unless the server has one of that name. */
    private StoredCode bareSettings(String text) throws SQLException {
        Set<String> names = new HashSet<>();
        SET.matcher(text).results().forEach(set -> TARGET.matcher(set.group(1))
                .results()
                .forEach(target -> names.add(target.group(1).toLowerCase(Locale.ROOT))));
        names.removeIf(name -> Pattern.compile("(?i)\\bdeclare\\s[\\w\\s,]*?\\b" + name + "\\b")
                .matcher(text)
                .find());
        if (!names.isEmpty()) {
            if (settings == null) {
                settings = Sql.rows(connection, "SHOW SESSION VARIABLES").stream()
                        .map(row -> row.get(0))
                        .collect(Collectors.toSet());
            }
            names.retainAll(settings);
        }
        return new StoredCode(names, Set.of(), Set.of());
    }
}
