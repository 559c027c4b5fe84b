package io.kerf.engine.source;

import io.kerf.api.sql.Dialect;
import io.kerf.engine.source.driver.Sql;
import java.sql.SQLException;
import java.util.ArrayList;
import java.util.HashSet;
import java.util.List;
import java.util.Locale;
import java.util.Map;
import java.util.Objects;
import java.util.Set;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;

/**
 * What resets and guards need from a source's catalog, read in one query.
 *
 * @param questions queries that find what PostgreSQL's reset leaves, where the source has code that could make it
 */
record Inventory(PlainReads plainReads, List<String> questions, boolean cachesSequences) {
    private static final Logger LOG = LoggerFactory.getLogger(Inventory.class);

    /**
     * Names, each of a plain table (t), of another relation (v), of a function (f), or of a database of these (d); questions (q);
     * and whether a sequence caches values (s).
     */
    private static final Map<Dialect, String> NAMES = Map.of(Dialect.POSTGRESQL, """
            SELECT relname::text, CASE WHEN oid < 16384 OR (relkind IN ('r', 'p', 'm') AND NOT relrowsecurity) THEN 't' ELSE 'v' END
            FROM pg_catalog.pg_class WHERE relkind IN ('r', 'p', 'm', 'v', 'f') AND (oid >= 16384 OR relname LIKE 'pg%')
            UNION ALL SELECT proname, 'f' FROM pg_catalog.pg_proc WHERE oid >= 16384
            UNION ALL SELECT DISTINCT 'SELECT 1 FROM pg_catalog.pg_prepared_statements WHERE from_sql', 'q'
                FROM pg_catalog.pg_proc WHERE oid >= 16384 AND prosrc ILIKE '%prepare%'
            UNION ALL SELECT format('SELECT unnest(%s.%I())', pronamespace::regnamespace, proname), 'q'
                FROM pg_catalog.pg_proc WHERE proname = 'dblink_get_connections'
            UNION ALL SELECT DISTINCT '', 's' FROM pg_catalog.pg_sequence WHERE seqcache > 1""", Dialect.MYSQL, """
            SELECT table_name, IF(table_type = 'BASE TABLE', 't', 'v') FROM information_schema.tables WHERE table_schema = DATABASE()
            UNION ALL SELECT DATABASE(), 'd'""");

    static Inventory read(Link link) throws SQLException {
        link.autoCommit(true);
        Set<String> tables = new HashSet<>();
        Set<String> others = new HashSet<>();
        Set<String> functions = new HashSet<>();
        Set<String> databases = new HashSet<>();
        List<String> questions = new ArrayList<>();
        boolean cachesSequences = false;
        try {
            for (List<String> row : Sql.rows(link.connection(), Objects.requireNonNull(NAMES.get(link.dialect())))) {
                String name = row.get(0).toLowerCase(Locale.ROOT);
                switch (row.get(1)) {
                    case "t" -> tables.add(name);
                    case "f" -> functions.add(name);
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
        return new Inventory(new PlainReads(link.syntax(), tables, databases, functions), questions, cachesSequences);
    }
}
