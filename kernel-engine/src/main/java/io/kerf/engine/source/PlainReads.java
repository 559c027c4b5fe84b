package io.kerf.engine.source;

import io.kerf.api.sql.Dialect;
import io.kerf.engine.lex.Scanner;
import io.kerf.engine.lex.Syntax;
import io.kerf.engine.source.driver.Sql;
import java.sql.SQLException;
import java.util.ArrayList;
import java.util.BitSet;
import java.util.HashSet;
import java.util.List;
import java.util.Locale;
import java.util.Map;
import java.util.Objects;
import java.util.Set;
import java.util.concurrent.ConcurrentHashMap;
import java.util.regex.Pattern;
import org.jspecify.annotations.Nullable;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;

/** Tells the reads that can run no stored code: of known plain tables, with common functions. Any thread may use it. */
final class PlainReads {
    private static final Logger LOG = LoggerFactory.getLogger(PlainReads.class);
    private static final int MOST_REMEMBERED = 1024;

    /** The words that may go before a parenthesis. */
    private static final Set<String> BUILT_IN =
            Set.of(("select from join where on using and or not in exists any all some as"
                            + " by having when then else case between like union intersect except distinct over filter values row array"
                            + " limit offset index key count sum min max avg coalesce nullif ifnull if cast convert concat concat_ws"
                            + " replace lower upper length char_length trim substring substr left right abs round floor ceil mod greatest"
                            + " least now date date_trunc date_format row_number rank dense_rank hex weight_string collation charset"
                            + " decimal numeric char varchar current_setting set_config database version")
                    .split(" "));

    private static final Pattern INSERT_ID = Pattern.compile("(?i)(?:@@\\S*)?(?:last_insert_id|identity)");

    private static final Set<String> AFTER_TABLES =
            Set.of("SELECT", "WHERE", "GROUP", "HAVING", "UNION", "INTERSECT", "EXCEPT", "ORDER", "LIMIT");

    /**
     * Names, each of a plain table (t), of another relation (v), of a function (f), or of a database of these (d); questions (q);
     * whether a sequence caches values (s);
     * and texts by which code may run without a call (x): as a field, an operator, a cast or a domain's check.
     */
    private static final Map<Dialect, String> NAMES =
            Map.of(Dialect.POSTGRESQL, """
            SELECT relname::text, CASE WHEN oid < 16384 OR (relkind IN ('r', 'p', 'm') AND NOT relrowsecurity) THEN 't' ELSE 'v' END
            FROM pg_catalog.pg_class WHERE relkind IN ('r', 'p', 'm', 'v', 'f') AND (oid >= 16384 OR relname LIKE 'pg%')
            UNION ALL SELECT proname, 'f' FROM pg_catalog.pg_proc WHERE oid >= 16384
            UNION ALL SELECT DISTINCT 'SELECT 1 FROM pg_catalog.pg_prepared_statements WHERE from_sql', 'q'
                FROM pg_catalog.pg_proc WHERE oid >= 16384 AND prosrc ILIKE '%prepare%'
            UNION ALL SELECT format('SELECT unnest(%s.%I())', pronamespace::regnamespace, proname), 'q'
                FROM pg_catalog.pg_proc WHERE proname = 'dblink_get_connections'
            UNION ALL SELECT DISTINCT '', 's' FROM pg_catalog.pg_sequence WHERE seqcache > 1
            UNION ALL SELECT t.name, 'x' FROM pg_catalog.pg_proc p JOIN pg_catalog.pg_language l ON l.oid = p.prolang JOIN (
                SELECT f.oid, f.proname::text FROM pg_catalog.pg_proc f JOIN pg_catalog.pg_type y ON y.oid = f.proargtypes[0]
                    WHERE f.oid >= 16384 AND y.typtype IN ('c', 'p') AND f.pronargs - f.pronargdefaults <= 1
                UNION ALL SELECT oprcode::oid, oprname FROM pg_catalog.pg_operator WHERE oid >= 16384
                UNION ALL SELECT castfunc, unnest(CASE castcontext WHEN 'i' THEN ARRAY[''] ELSE ARRAY['::', 'cast'] END)
                    FROM pg_catalog.pg_cast WHERE oid >= 16384
                UNION ALL SELECT d.refobjid, y.typname FROM pg_catalog.pg_constraint c JOIN pg_catalog.pg_type y ON y.oid = c.contypid
                    JOIN pg_catalog.pg_depend d ON d.classid = c.tableoid AND d.objid = c.oid
                    WHERE d.refclassid = 'pg_catalog.pg_proc'::regclass) AS t (function, name) ON t.function = p.oid
                WHERE p.oid >= 16384 AND p.provolatile <> 'i' AND l.lanname NOT IN ('c', 'internal')""", Dialect.MYSQL, """
            SELECT table_name, IF(table_type = 'BASE TABLE', 't', 'v') FROM information_schema.tables WHERE table_schema = DATABASE()
            UNION ALL SELECT routine_name, 'f' FROM information_schema.routines WHERE routine_schema = DATABASE()
            UNION ALL SELECT DATABASE(), 'd' UNION ALL SELECT 'dual', 't'""", Dialect.H2, """
            SELECT TABLE_NAME, CASE TABLE_TYPE WHEN 'BASE TABLE' THEN 't' ELSE 'v' END FROM INFORMATION_SCHEMA.TABLES
            UNION ALL SELECT ROUTINE_NAME, 'f' FROM INFORMATION_SCHEMA.ROUTINES""");

    private final Syntax syntax;
    private final Set<String> tables = new HashSet<>();
    private final Set<String> functions = new HashSet<>(BUILT_IN);
    private final Set<String> databases = new HashSet<>();
    private final List<String> questions = new ArrayList<>();
    private final Set<String> signs = new HashSet<>();
    /** Every name and text that keeps a read from being plain, though another reading may not have known of it. */
    private final Set<String> code = new HashSet<>();

    private final Set<String> proven = ConcurrentHashMap.newKeySet();

    private boolean cachesSequences;

    PlainReads(Link link) throws SQLException {
        syntax = link.syntax();
        link.autoCommit(true);
        Set<String> others = new HashSet<>();
        try {
            for (List<String> row : Sql.rows(link.connection(), Objects.requireNonNull(NAMES.get(syntax.dialect())))) {
                String name = row.get(0).toLowerCase(Locale.ROOT);
                switch (row.get(1)) {
                    case "t" -> tables.add(name);
                    case "f" -> {
                        if (functions.remove(name)) {
                            code.add(name + "(");
                        }
                    }
                    case "x" -> signs.add(name);
                    case "q" -> questions.add(row.get(0));
                    case "s" -> cachesSequences = true;
                    case "d" -> databases.add(name);
                    default -> others.add(name);
                }
            }
        } catch (SQLException e) {
            Failures.rethrowIfLost(e);
            LOG.debug("The tables cannot be listed, so any may be a view", e);
        }
        tables.removeAll(others);
        code.addAll(others);
        code.addAll(signs);
    }

    boolean cachesSequences() {
        return cachesSequences;
    }

    Set<String> code() {
        return code;
    }

    /** Whether a read may have run code, though an earlier reading, with this {@link #code}, took it for plain. */
    @SuppressWarnings("ReferenceEquality") // a fast test before the full one
    boolean overturns(@Nullable Set<String> earlier) {
        return earlier != null && earlier != code && !earlier.containsAll(code);
    }

    /** Queries that find what PostgreSQL's reset leaves, where the source has code that could make it. */
    List<String> questions() {
        return questions;
    }

    boolean include(String sql) {
        if (proven.contains(sql)) {
            return true;
        }
        // The client may read backslashes otherwise.
        boolean plain = sql.indexOf('\\') < 0
                && signs.stream().noneMatch(sql.toLowerCase(Locale.ROOT)::contains)
                && scan(new Scanner(sql, syntax));
        if (plain && proven.size() < MOST_REMEMBERED) {
            proven.add(sql);
        }
        return plain;
    }

    private boolean scan(Scanner text) {
        // For each depth of parentheses, whether a comma goes before a table.
        BitSet amongTables = new BitSet();
        int depth = 0;
        boolean table = false;
        while (!text.atEnd()) {
            if (text.accept("(")) {
                amongTables.set(++depth, table);
                continue;
            }
            if (text.isSymbol()) {
                depth = text.is(")") ? Math.max(0, depth - 1) : depth;
                table = text.is(",") && amongTables.get(depth);
                text.next();
                continue;
            }
            String word = text.word();
            String name = lowerName(text);
            // Kerf gives the connection the client's own for such a statement.
            if ((text.isVariable() || !word.isEmpty())
                    && INSERT_ID.matcher(text.text()).matches()) {
                return false;
            }
            boolean parameter = text.isVariable() || (text.isLiteral() && text.string() == null);
            text.next();
            boolean own = true;
            boolean qualified = false;
            while (text.accept(".")) {
                own = syntax.dialect() != Dialect.MYSQL || databases.contains(name);
                qualified = true;
                name = lowerName(text);
                word = "";
                text.next();
            }
            boolean leads = word.equals("FROM") || word.endsWith("JOIN") || word.equals("TABLE");
            // MySQL's ORDER BY also ends an index hint.
            boolean hint = word.equals("FOR") && (text.is("ORDER") || text.is("GROUP"));
            boolean draws = name.endsWith("nextval") || (word.equals("NEXT") && text.is("VALUE"));
            if (hint
                    || draws
                    || (table && !word.equals("SELECT") && !(own && tables.contains(name)))
                    || (text.is("(") && !parameter && (qualified || word.isEmpty() || !functions.contains(name)))) {
                return false;
            }
            if (leads || AFTER_TABLES.contains(word)) {
                amongTables.set(depth, leads);
            }
            table = leads;
        }
        return true;
    }

    private static String lowerName(Scanner text) {
        return Objects.requireNonNullElse(text.name(), "").toLowerCase(Locale.ROOT);
    }
}
