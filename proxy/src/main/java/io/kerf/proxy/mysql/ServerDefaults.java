package io.kerf.proxy.mysql;

import io.kerf.api.schema.Catalog;
import io.kerf.engine.source.Source;
import io.kerf.engine.source.Sources;
import io.kerf.engine.source.driver.Sql;
import io.kerf.proxy.mysql.text.ClientCharset;
import java.sql.Connection;
import java.sql.SQLException;
import java.util.List;
import java.util.Objects;
import java.util.Optional;
import java.util.function.Predicate;

/**
 * What a new connection to a source is like. It is asked once, so that a login needs no source.
 *
 * @param collation of the connection
 * @param serverCharset the one that SET NAMES DEFAULT means
 */
record ServerDefaults(String sqlMode, String collation, String serverCharset, List<Collation> collations) {
    record Collation(int id, String name, String charset, boolean isDefault) {}

    static ServerDefaults read(Sources sources) throws SQLException {
        return ofAny(sources, ServerDefaults::read);
    }

    /** Asks the first source that answers. */
    static <T> T ofAny(Sources sources, Catalog.Work<T> work) throws SQLException {
        SQLException first = null;
        for (Source source : sources.all()) {
            try {
                return sources.withConnection(source, work);
            } catch (SQLException e) {
                first = first == null ? e : first;
            }
        }
        throw Objects.requireNonNull(first);
    }

    private static ServerDefaults read(Connection connection) throws SQLException {
        List<String> own = Sql.rows(
                        connection, "SELECT @@sql_mode, @@collation_connection, @@global.character_set_client")
                .get(0);
        List<Collation> collations = Sql.rows(
                        connection,
                        "SELECT id, collation_name, character_set_name, is_default"
                                + " FROM information_schema.collations WHERE id IS NOT NULL")
                .stream()
                .map(row -> new Collation(
                        Integer.parseInt(row.get(0)),
                        row.get(1),
                        ClientCharset.canonical(row.get(2)),
                        row.get(3).equals("Yes")))
                .toList();
        return new ServerDefaults(own.get(0), own.get(1), own.get(2), collations);
    }

    Optional<Collation> find(Predicate<Collation> test) {
        return collations.stream().filter(test).findFirst();
    }

    boolean hasCharset(String name) {
        return find(one -> one.charset().equals(name)).isPresent();
    }

    Collation defaultOf(ClientCharset charset) throws SQLException {
        return find(one -> one.isDefault() && one.charset().equals(charset.sqlName()))
                .orElseThrow(() -> unknownCharset(charset.sqlName()));
    }

    static SQLException unknownCharset(String name) {
        return new SQLException("Unknown character set: '" + name + "'", "42000", 1115);
    }
}
