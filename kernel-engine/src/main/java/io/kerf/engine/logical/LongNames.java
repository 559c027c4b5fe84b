package io.kerf.engine.logical;

import io.kerf.api.schema.Catalog;
import io.kerf.api.schema.ShardNames;
import io.kerf.api.sql.Dialect;
import io.kerf.engine.lex.Lexed;
import io.kerf.engine.lex.Scanner;
import io.kerf.engine.lex.Syntax;
import io.kerf.engine.source.Source;
import io.kerf.engine.source.Sources;
import io.kerf.engine.source.driver.Sql;
import io.kerf.engine.unit.Unit;
import java.nio.charset.StandardCharsets;
import java.sql.Connection;
import java.sql.PreparedStatement;
import java.sql.SQLException;
import java.util.Collection;
import java.util.HashSet;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.Set;
import java.util.UUID;
import java.util.concurrent.ConcurrentHashMap;
import java.util.regex.Pattern;
import org.jspecify.annotations.Nullable;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;

/**
 * The names of indexes and constraints that the shards have only in a shortened form. They are rows of
 * {@code kerf_names}, a stored format. A form's digest tells which name is its own, so a row too many does no harm.
 */
public final class LongNames {
    private static final Logger LOG = LoggerFactory.getLogger(LongNames.class);
    private static final String DIGEST = "_[0-9a-f]{8}";
    private static final Pattern SHORTENED = Pattern.compile(".{13,}" + DIGEST);
    private static final Pattern IN_SQL = Pattern.compile(DIGEST + "[\"`]");

    /** No form has fewer bytes: a cut within a character loses up to three. */
    private static final int SHORTEST = 60;

    private final Catalog catalog;
    private final Dialect dialect;
    private final Set<String> known = ConcurrentHashMap.newKeySet();

    LongNames(Catalog catalog, Dialect dialect) {
        this.catalog = catalog;
        this.dialect = dialect;
    }

    private static boolean isShortened(String name) {
        return name.length() > 20
                && name.getBytes(StandardCharsets.UTF_8).length >= SHORTEST
                && SHORTENED.matcher(name).matches();
    }

    /** Call this before DDL is sent. */
    public static void keep(Lexed text, List<Unit> units, Sources sources) throws SQLException {
        Map<Source, Set<String>> bySource = new LinkedHashMap<>();
        for (Unit unit : units) {
            for (String form :
                    IN_SQL.matcher(unit.sql()).find() ? names(unit.sql(), text.syntax()) : Set.<String>of()) {
                for (String name : isShortened(form) ? names(text.sql(), text.syntax()) : Set.<String>of()) {
                    if (!name.equals(form)
                            && (form.startsWith(name + "_") || name.startsWith(form.substring(0, form.length() - 9)))) {
                        bySource.computeIfAbsent(unit.source(), absent -> new HashSet<>())
                                .add(name);
                    }
                }
            }
        }
        for (Map.Entry<Source, Set<String>> source : bySource.entrySet()) {
            sources.withConnection(
                    source.getKey(),
                    connection ->
                            store(connection, source.getValue(), text.syntax().dialect()));
        }
    }

    private static Set<String> names(String sql, Syntax syntax) {
        Set<String> names = new HashSet<>();
        for (Scanner tokens = new Scanner(sql, syntax); !tokens.atEnd(); tokens.next()) {
            Optional.ofNullable(tokens.name()).ifPresent(names::add);
        }
        return names;
    }

    private static boolean store(Connection connection, Set<String> names, Dialect dialect) throws SQLException {
        Sql.run(
                connection,
                "CREATE TABLE IF NOT EXISTS kerf_names (id CHAR(36) NOT NULL PRIMARY KEY, name VARCHAR(256)"
                        + (dialect == Dialect.MYSQL ? " CHARACTER SET utf8mb4" : "") + " NOT NULL)");
        names.removeAll(read(connection, dialect));
        try (PreparedStatement insert =
                connection.prepareStatement("INSERT INTO kerf_names (name, id) VALUES (?, ?)")) {
            for (String name : names) {
                insert.setString(1, name);
                insert.setString(2, UUID.randomUUID().toString());
                insert.executeUpdate();
            }
        }
        return true;
    }

    /** Null if there is none. The client may have another search path, and an error would fail its transaction. */
    private static @Nullable String table(Connection connection, Dialect dialect) throws SQLException {
        String schema = Sql.textOrNull(
                connection,
                "SELECT TABLE_SCHEMA FROM INFORMATION_SCHEMA.TABLES WHERE TABLE_NAME IN ('kerf_names', 'KERF_NAMES')"
                        + (dialect == Dialect.MYSQL
                                ? " AND TABLE_SCHEMA = DATABASE()"
                                : " ORDER BY CASE TABLE_SCHEMA WHEN CURRENT_SCHEMA THEN 0 ELSE 1 END"));
        return schema == null ? null : dialect.quote(schema) + ".kerf_names";
    }

    private static List<String> read(Connection connection, Dialect dialect) throws SQLException {
        String table = table(connection, dialect);
        return table == null
                ? List.of()
                : Sql.rows(connection, "SELECT name FROM " + table).stream()
                        .map(row -> row.get(0))
                        .toList();
    }

    /** The name that this is the shortened form of, on one of these actual tables. */
    Optional<String> of(String form, Collection<String> tables) {
        if (!isShortened(form)) {
            return Optional.empty();
        }
        Optional<String> name = find(form, tables);
        for (String source : catalog.sources()) {
            try {
                if (name.isEmpty()) {
                    known.addAll(catalog.withConnection(source, connection -> read(connection, dialect)));
                    name = find(form, tables);
                }
            } catch (SQLException e) {
                // The name may be wanted for another error's message.
                LOG.debug("Could not read {}.kerf_names", source, e);
            }
        }
        return name;
    }

    private Optional<String> find(String form, Collection<String> tables) {
        return known.stream()
                .filter(name -> form.startsWith(name + "_") || name.regionMatches(true, 0, form, 0, form.length() - 9))
                .filter(name -> tables.stream()
                        .anyMatch(table -> ShardNames.of(name, table, dialect).equalsIgnoreCase(form)))
                .findFirst();
    }
}
