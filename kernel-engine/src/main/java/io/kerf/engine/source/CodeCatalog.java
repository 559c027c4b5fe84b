package io.kerf.engine.source;

import io.kerf.api.sql.Dialect;
import io.kerf.engine.source.driver.Sql;
import java.sql.Connection;
import java.sql.SQLException;
import java.util.ArrayList;
import java.util.List;

/** Lists a source's sequences, and all code that a statement may run though it does not spell it. */
public final class CodeCatalog {
    /** The question of a sequence {@code s} in the schema {@code n}: see {@link Draws}. */
    public static final String POSTGRESQL_QUESTION =
            "format('pg_catalog.currval(%L)', format('%I.%I', n.nspname, s.relname))";

    public static final String MYSQL_QUESTION = "CONCAT('LASTVAL(`', REPLACE(table_name, '`', '``'), '`)')";
    public static final String H2_QUESTION =
            "'CURRENT VALUE FOR ' || QUOTE_IDENT(SEQUENCE_SCHEMA) || '.' || QUOTE_IDENT(SEQUENCE_NAME)";

    /** Ends the text of a trigger that may wait for the commit. */
    static final String DEFERRED = " kerf_deferred";
    /** Owns the functions of operators, casts, domains and aggregates, which a statement can reach without a name. */
    static final String UNNAMED = "kerf_unnamed";

    enum Kind {
        /** The text is its question. */
        SEQUENCE,
        /** The detail is {@code opaque} if its language is not SQL. */
        ROUTINE,
        /** It runs at the events in the detail; without any, whenever its table is used. */
        CODE,
        /** A view or an heir, whose tables undergo what it does. */
        LINK,
        /** Of the column in the detail. */
        DEFAULT
    }

    record Entry(String name, Kind kind, String detail, String text) {}

    /** To ask for an expression's text would wait for locks on its table, so a text is made up from its tree. */
    private static final String POSTGRESQL =
            """
            WITH trees (owner, kind, detail, place, class, object, tree) AS (
                SELECT adrelid, 'DEFAULT', attname::text, attnum, f.tableoid, f.oid, adbin::text
                    FROM pg_catalog.pg_attrdef f JOIN pg_catalog.pg_attribute ON attrelid = adrelid AND attnum = adnum
                UNION ALL SELECT attrelid, 'CODE', 'insert', 0, y.tableoid, y.oid, typdefaultbin::text
                    FROM pg_catalog.pg_type y JOIN pg_catalog.pg_attribute ON atttypid = y.oid
                    WHERE y.oid >= 16384 AND typdefaultbin IS NOT NULL AND NOT atthasdef
                UNION ALL SELECT ev_class, CASE ev_type WHEN '1' THEN 'LINK' ELSE 'CODE' END,
                    (ARRAY['', 'update', 'insert', 'delete'])[ev_type::text::int], 0, tableoid, oid, ev_action::text
                    FROM pg_catalog.pg_rewrite WHERE oid >= 16384
                UNION ALL SELECT polrelid, 'CODE', '', 0, tableoid, oid, concat(polqual, polwithcheck) FROM pg_catalog.pg_policy
                UNION ALL SELECT conrelid, 'CODE', 'insert update', 0, tableoid, oid, conbin::text
                    FROM pg_catalog.pg_constraint WHERE conbin::text ~ 'funcid (157[45]|2559|[0-9]{5,}|SESSION) ')
            SELECT c.relname::text, kind, detail, concat_ws('; ',
                    CASE WHEN tree ~ 'funcid 1575 ' THEN format('currval(%s)', sequences) END,
                    CASE WHEN tree ~ 'funcid 2559 ' THEN 'lastval()' END,
                    CASE WHEN tree ~ 'funcid 1574 ' THEN format('nextval(%s)', sequences) END,
                    CASE WHEN tree ~ ':commandType [234] ' THEN 'insert update delete' END, others), place,
                    CASE WHEN tree ~ 'funcid (SESSION) ' THEN tree END
                FROM trees JOIN pg_catalog.pg_class c ON c.oid = owner AND c.relkind <> 'm', LATERAL (
                    SELECT string_agg(r.relname, ' ') FILTER (WHERE r.relkind = 'S'),
                        string_agg(DISTINCT coalesce(p.proname, r.relname), ' ') FILTER (WHERE r.relkind IS DISTINCT FROM 'S')
                    FROM pg_catalog.pg_depend d
                        LEFT JOIN pg_catalog.pg_class r ON r.tableoid = d.refclassid AND r.oid = d.refobjid
                        LEFT JOIN pg_catalog.pg_proc p ON p.tableoid = d.refclassid AND p.oid = d.refobjid
                    WHERE d.classid = class AND d.objid = object AND d.refobjid <> owner) AS used (sequences, others)
                WHERE kind <> 'DEFAULT' OR tree ~ 'funcid (157[45]|2559|[0-9]{5,}|SESSION) '
            UNION ALL SELECT c.relname, 'DEFAULT', attname, format('nextval(%s)', s.relname), attnum, ''
                FROM pg_catalog.pg_sequence JOIN pg_catalog.pg_class s ON s.oid = seqrelid
                    JOIN pg_catalog.pg_depend d ON d.classid = s.tableoid AND d.objid = s.oid AND d.deptype = 'i'
                    JOIN pg_catalog.pg_attribute ON attrelid = d.refobjid AND attnum = d.refobjsubid JOIN pg_catalog.pg_class c ON c.oid = attrelid
            UNION ALL SELECT proname, 'ROUTINE', CASE WHEN lanname NOT IN ('sql', 'plpgsql') THEN 'opaque' END,
                    CASE prosrc WHEN '' THEN pg_catalog.pg_get_functiondef(p.oid) ELSE prosrc END, 0, ''
                FROM pg_catalog.pg_proc p JOIN pg_catalog.pg_language l ON l.oid = prolang
                WHERE p.oid >= 16384 AND prokind IN ('f', 'p') AND lanname NOT IN ('internal', 'c')
            UNION ALL SELECT proname, 'ROUTINE', 'opaque', 'kerf_unreadable', 0, ''
            FROM pg_catalog.pg_proc p JOIN pg_catalog.pg_language l ON l.oid = prolang
            WHERE p.oid >= 16384 AND prokind IN ('f', 'p') AND lanname IN ('internal', 'c') AND provolatile = 'v'
              AND NOT EXISTS (SELECT FROM pg_catalog.pg_depend WHERE classid = p.tableoid AND objid = p.oid AND deptype = 'e')
            UNION ALL SELECT 'kerf_unnamed', 'CODE', '', proname, 0, '' FROM pg_catalog.pg_proc
            WHERE oid >= 16384 AND provolatile <> 'i' AND prosrc ~* '(curr|last)val|set_config|advisory_lock'
              AND oid IN (SELECT oprcode FROM pg_catalog.pg_operator UNION ALL SELECT castfunc FROM pg_catalog.pg_cast
                UNION ALL SELECT unnest(ARRAY[aggtransfn, aggfinalfn]) FROM pg_catalog.pg_aggregate
                UNION ALL SELECT refobjid FROM pg_catalog.pg_depend JOIN pg_catalog.pg_constraint k ON k.oid = objid WHERE contypid <> 0)
            UNION ALL SELECT relname, 'CODE', concat_ws(' ', CASE WHEN tgtype & 4 > 0 THEN 'insert' END,
                    CASE WHEN tgtype & 40 > 0 THEN 'delete' END, CASE WHEN tgtype & 16 > 0 THEN 'update' END),
              concat(proname, CASE WHEN tgdeferrable THEN ' kerf_deferred' END), 0, ''
                FROM pg_catalog.pg_trigger JOIN pg_catalog.pg_proc p ON p.oid = tgfoid JOIN pg_catalog.pg_class c ON c.oid = tgrelid
                WHERE p.oid >= 16384
            UNION ALL SELECT p.relname, 'CODE', 'update delete', 'update delete ' || c.relname, 0, ''
                FROM pg_catalog.pg_constraint JOIN pg_catalog.pg_class p ON p.oid = confrelid JOIN pg_catalog.pg_class c ON c.oid = conrelid
                WHERE confupdtype IN ('c', 'n', 'd') OR confdeltype IN ('c', 'n', 'd')
            UNION ALL SELECT p.relname, 'LINK', '', c.relname, 0, ''
                FROM pg_catalog.pg_inherits JOIN pg_catalog.pg_class p ON p.oid = inhparent JOIN pg_catalog.pg_class c ON c.oid = inhrelid
                WHERE c.relhastriggers OR c.relhassubclass
            UNION ALL SELECT s.relname, 'SEQUENCE', '', QUESTION, 0, ''
                FROM pg_catalog.pg_class s JOIN pg_catalog.pg_namespace n ON n.oid = s.relnamespace WHERE s.relkind = 'S'
            ORDER BY 5""".replace("QUESTION", POSTGRESQL_QUESTION).replace("SESSION", TreeCalls.ALL);

    private static final String MYSQL_SEQUENCES = "SELECT table_name, 'SEQUENCE', '', " + MYSQL_QUESTION
            + " FROM information_schema.tables WHERE table_schema = DATABASE() AND table_type = 'SEQUENCE'";
    private static final String MYSQL_CODE = """
            SELECT routine_name, 'ROUTINE', '', COALESCE(NULLIF(routine_definition, ''), '%1$s'), 0
                FROM information_schema.routines WHERE routine_schema = DATABASE()
            UNION ALL SELECT event_object_table, 'CODE', event_manipulation, COALESCE(NULLIF(action_statement, ''), '%1$s'), 0
                FROM information_schema.triggers WHERE event_object_schema = DATABASE()
            UNION ALL SELECT table_name, 'LINK', '', view_definition, 0 FROM information_schema.views WHERE table_schema = DATABASE()
            """.formatted(StoredCode.UNREADABLE);
    private static final String MYSQL = MYSQL_CODE + """
            UNION ALL SELECT table_name, 'DEFAULT', column_name, column_default, ordinal_position
                FROM information_schema.columns WHERE table_schema = DATABASE() AND LOCATE('val(', column_default)
            ORDER BY 5""";

    /** Its triggers and functions are Java. */
    private static final String H2 = """
            SELECT TABLE_NAME, 'LINK', '', VIEW_DEFINITION, 0 FROM INFORMATION_SCHEMA.VIEWS WHERE TABLE_SCHEMA <> 'INFORMATION_SCHEMA'
            UNION ALL SELECT TABLE_NAME, 'DEFAULT', COLUMN_NAME, COLUMN_DEFAULT, ORDINAL_POSITION
                FROM INFORMATION_SCHEMA.COLUMNS WHERE COLUMN_DEFAULT LIKE '%%VAL%%'
            UNION ALL SELECT EVENT_OBJECT_TABLE, 'CODE', EVENT_MANIPULATION, 'kerf_unreadable', 0 FROM INFORMATION_SCHEMA.TRIGGERS
            UNION ALL SELECT ROUTINE_NAME, 'ROUTINE', '', 'kerf_unreadable', 0 FROM INFORMATION_SCHEMA.ROUTINES WHERE IS_DETERMINISTIC = 'NO'
            UNION ALL SELECT SEQUENCE_NAME, 'SEQUENCE', '', %s, 0 FROM INFORMATION_SCHEMA.SEQUENCES
            ORDER BY 5""".formatted(H2_QUESTION);

    private CodeCatalog() {}

    /** Defaults come in the order of their columns. Empty for a source without sequences. */
    static List<Entry> ofSequences(Link link) throws SQLException {
        List<List<String>> rows = new ArrayList<>();
        Dialect dialect = link.dialect();
        String probe =
                switch (dialect) {
                    case POSTGRESQL -> "SELECT 1 FROM pg_catalog.pg_sequence LIMIT 1";
                    case MYSQL -> MYSQL_SEQUENCES;
                    case H2 -> "SELECT 1 FROM INFORMATION_SCHEMA.SEQUENCES LIMIT 1";
                };
        if (dialect != Dialect.MYSQL || link.syntax().mariaDb()) {
            rows.addAll(Sql.rows(link.connection(), probe));
        }
        if (!rows.isEmpty() && dialect == Dialect.MYSQL) {
            rows.addAll(Sql.rows(link.connection(), MYSQL));
        } else if (!rows.isEmpty()) {
            rows = Sql.rows(link.connection(), dialect == Dialect.H2 ? H2 : POSTGRESQL);
        }
        return entries(rows);
    }

    /** Of MySQL, whose defaults can change no session, or of PostgreSQL. */
    static List<Entry> ofCode(Connection connection, Dialect dialect) throws SQLException {
        return entries(Sql.rows(connection, dialect == Dialect.MYSQL ? MYSQL_CODE : POSTGRESQL));
    }

    private static List<Entry> entries(List<List<String>> rows) {
        return rows.stream()
                .map(row -> new Entry(
                        row.get(0),
                        Kind.valueOf(row.get(1)),
                        row.get(2),
                        row.size() > 5 ? row.get(3) + TreeCalls.of(row.get(5)) : row.get(3)))
                .toList();
    }
}
