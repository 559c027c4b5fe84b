package io.kerf.engine.access;

import io.kerf.api.sql.Dialect;
import io.kerf.engine.source.Source;
import io.kerf.engine.source.Sources;
import io.kerf.engine.source.Threads;
import io.kerf.engine.source.driver.Sql;
import java.sql.Connection;
import java.sql.SQLException;
import java.util.ArrayList;
import java.util.List;
import java.util.Optional;
import java.util.Set;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.ConcurrentHashMap;
import java.util.concurrent.TimeUnit;
import java.util.regex.Pattern;

/**
 * The functions, catalogs, engines and settings that the sources have, so that one that Kerf has never heard of is
 * restricted too. Where sources differ, the stricter answer holds. Safe for many threads.
 */
final class ServerNames {
    private static final long STRAGGLER_MILLIS = 1000;
    private static final long RETRY_NANOS = TimeUnit.SECONDS.toNanos(2);

    private static final Set<String> LOCAL_ENGINES =
            Review.words("innodb innobase myisam aria maria memory heap archive csv blackhole rocksdb");
    /** An alias is in no server's list, and a source that is down may have the others. */
    private static final Set<String> FOREIGN_ENGINES =
            Review.words("merge mrg_myisam federated connect spider s3 sphinx oqgraph");

    /** Of the built-in functions that are volatile or whose names start with pg_, those that stay in the database. */
    private static final Pattern SAFE_FUNCTIONS = Pattern.compile(
            "clock_timestamp|timeofday|(curr|last|next|set)val"
                    + "|tsvector_update_trigger(_column)?|suppress_redundant_updates_trigger"
                    + "|random(_normal)?|setseed|gen_random_uuid|uuidv[47]|array_(sample|shuffle)|txid_status|lo(read|write)"
                    + "|lo_(close|create?|from_bytea|get|put|open|unlink|(lseek|tell|truncate)(64)?)|pg_(\\w+_is_visible"
                    + "|get_(constraintdef|expr|function\\w+|indexdef|keywords|part\\w+def|ruledef|serial_sequence|triggerdef"
                    + "|statisticsobjdef\\w*|userbyid|viewdef|replica_identity_index|catalog_foreign_keys)|(try_)?advisory_\\w+"
                    + "|(relation|table|indexes|total_relation|column)_size|column_\\w+|relation_is_\\w+|index\\w*_has_property"
                    + "|sleep\\w*|typeof|basetype|backend_pid|has_role|char_to_encoding|client_encoding|encoding_to_char"
                    + "|collation_for|current_(snapshot|xact_id\\w*)|xact_status|input_\\w+|is_in_recovery"
                    + "|is_other_temp_schema|my_temp_schema|listening_channels|notify|options_to_table|partition_\\w+"
                    + "|postmaster_start_time|sequence_\\w+|timezone_\\w+|trigger_depth|available_extension\\w+|jit_available)");

    private static final Set<String> SAFE_EXTENSIONS = Review.words("""
            btree_gin btree_gist citext cube earthdistance fuzzystrmatch hstore intarray isn ltree pg_trgm pgcrypto seg
            moddatetime unaccent uuid-ossp vector""");

    private static final String POSTGRES_FUNCTIONS = """
            SELECT DISTINCT p.proname, p.provolatile, n.nspname, COALESCE(e.extname, '')
            FROM pg_catalog.pg_proc p JOIN pg_catalog.pg_namespace n ON n.oid = p.pronamespace
            JOIN pg_catalog.pg_language l ON l.oid = p.prolang
            LEFT JOIN pg_catalog.pg_depend d
              ON d.classid = 'pg_catalog.pg_proc'::pg_catalog.regclass AND d.objid = p.oid AND d.deptype = 'e'
            LEFT JOIN pg_catalog.pg_extension e ON e.oid = d.refobjid
            WHERE p.provolatile <> 'i'
              AND 'pg_catalog.internal'::pg_catalog.regtype::pg_catalog.oid <> ALL (p.proargtypes::pg_catalog.oid[])
              AND (n.nspname = 'pg_catalog' OR l.lanname IN ('c', 'internal') OR e.oid IS NOT NULL)""";
    private static final String POSTGRES_NAMES = """
            SELECT 'relation', c.relname::pg_catalog.text FROM pg_catalog.pg_class c WHERE c.relname LIKE 'pg\\_%' AND (
              c.relnamespace = 'pg_catalog'::pg_catalog.regnamespace
              OR c.oid IN (SELECT objid FROM pg_catalog.pg_depend WHERE deptype = 'e'))
            UNION ALL SELECT 'type', typname::pg_catalog.text FROM pg_catalog.pg_type
              WHERE typnamespace = 'pg_catalog'::pg_catalog.regnamespace
            UNION ALL SELECT CASE WHEN context = 'user' THEN 'user' ELSE 'admin' END, pg_catalog.lower(name)
              FROM pg_catalog.pg_settings
            UNION ALL SELECT 'home', pg_catalog.current_schema()::pg_catalog.text""";

    /** Only those that the server has, and the account may see. */
    private static final String LISTS_OF_FUNCTIONS = """
            SELECT 'SELECT name FROM mysql.func' FROM information_schema.TABLES
            WHERE TABLE_SCHEMA = 'mysql' AND TABLE_NAME = 'func'
            UNION ALL SELECT 'SELECT udf_name FROM performance_schema.user_defined_functions' FROM information_schema.TABLES
            WHERE TABLE_SCHEMA = 'performance_schema' AND TABLE_NAME = 'user_defined_functions'""";

    private record Entry(String kind, String name) {}

    private final Sources sources;
    private final Dialect dialect;
    private final Set<Entry> entries = ConcurrentHashMap.newKeySet();
    private final Set<Source> failed = ConcurrentHashMap.newKeySet();
    private volatile long failedAt;
    private volatile boolean inUse;
    private volatile boolean outdated;

    private ServerNames(Sources sources, Dialect dialect) {
        this.sources = sources;
        this.dialect = dialect;
    }

    /** Asks all sources at once. Once one has answered, the others get a second. It fails if none answers. */
    static ServerNames read(Sources sources, Dialect dialect) throws SQLException {
        ServerNames names = new ServerNames(sources, dialect);
        CompletableFuture<Boolean> first = new CompletableFuture<>();
        CompletableFuture<?>[] answers = sources.all().stream()
                .map(source -> names.ask(source).thenAccept(first::complete))
                .toArray(CompletableFuture<?>[]::new);
        CompletableFuture<Optional<Throwable>> ended =
                CompletableFuture.allOf(answers).handle((nothing, failure) -> Optional.ofNullable(failure));
        CompletableFuture.anyOf(first, ended).join();
        if (!first.isDone()) {
            Throwable cause = ended.join().orElseThrow().getCause();
            throw cause instanceof SQLException down ? down : new SQLException(cause);
        }
        // The names of a later one are added when they come.
        Threads.awaitAtMost(ended, STRAGGLER_MILLIS, TimeUnit.MILLISECONDS);
        names.inUse = true;
        return names;
    }

    private CompletableFuture<Boolean> ask(Source source) {
        CompletableFuture<Boolean> answer = new CompletableFuture<>();
        sources.threads().run(() -> {
            try {
                List<Entry> found = sources.withConnection(
                        source, connection -> dialect == Dialect.MYSQL ? mysql(connection) : postgres(connection));
                if (entries.addAll(found) && inUse) {
                    outdated = true;
                }
                answer.complete(true);
            } catch (SQLException | RuntimeException e) {
                failedAt = System.nanoTime();
                failed.add(source);
                answer.completeExceptionally(e);
            }
        });
        return answer;
    }

    /** Whether a source has come back with names that verdicts did not know. It asks those that were down, without waiting. */
    boolean isOutdated() {
        if (!failed.isEmpty() && System.nanoTime() - failedAt > RETRY_NANOS) {
            for (Source source : List.copyOf(failed)) {
                if (failed.remove(source)) {
                    CompletableFuture<Boolean> unused = ask(source);
                }
            }
        }
        return outdated;
    }

    private static List<Entry> mysql(Connection connection) throws SQLException {
        List<Entry> found = new ArrayList<>();
        for (List<String> row : Sql.rows(connection, "SELECT ENGINE FROM information_schema.ENGINES")) {
            found.add(new Entry("engine", Review.folded(row.get(0))));
        }
        for (List<String> query : Sql.rows(connection, LISTS_OF_FUNCTIONS)) {
            try {
                Sql.rows(connection, query.get(0))
                        .forEach(row -> found.add(new Entry("function", Review.folded(row.get(0)))));
            } catch (SQLException e) {
                // The account may see the table, and not read it.
                if (!"42000".equals(e.getSQLState())) {
                    throw e;
                }
            }
        }
        return found;
    }

    private static List<Entry> postgres(Connection connection) throws SQLException {
        List<Entry> found = new ArrayList<>();
        for (List<String> row : Sql.rows(connection, POSTGRES_FUNCTIONS)) {
            if (!isSafe(row.get(0), row.get(1).equals("s"), row.get(2).equals(PostgresNames.CATALOG), row.get(3))) {
                found.add(new Entry("function", row.get(0)));
            }
        }
        Sql.rows(connection, POSTGRES_NAMES).forEach(row -> found.add(new Entry(row.get(0), row.get(1))));
        return found;
    }

    private static boolean isSafe(String name, boolean stable, boolean inCatalog, String extension) {
        if (!extension.isEmpty() || !inCatalog) {
            return SAFE_EXTENSIONS.contains(extension) || (extension.equals("postgis") && name.startsWith("st_"));
        }
        return SAFE_FUNCTIONS.matcher(name).matches()
                || (stable && !name.startsWith("pg_") && !name.contains("_to_xml"));
    }

    private boolean has(String kind, String name) {
        return entries.contains(new Entry(kind, name));
    }

    boolean isRestrictedFunction(String name) {
        return has("function", name);
    }

    boolean isSystemRelation(String name) {
        return has("relation", name);
    }

    boolean isBuiltInType(String name) {
        return has("type", name);
    }

    /** Whether Kerf keeps its tables there. */
    boolean isHomeSchema(String name) {
        return !name.isEmpty() && has("home", name);
    }

    /** Whether any user of PostgreSQL may set it. An application's own settings have a dot. */
    boolean isUserSetting(String name) {
        return !has("admin", name) && (has("user", name) || name.contains("."));
    }

    /** True also of a word that names no engine. */
    boolean isLocalEngine(String word) {
        String name = Review.folded(word);
        return LOCAL_ENGINES.contains(name) || !(FOREIGN_ENGINES.contains(name) || has("engine", name));
    }
}
