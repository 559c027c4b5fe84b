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
import org.jspecify.annotations.Nullable;

/**
 * What a new connection to a source is like. It is asked once, so that a login needs no source.
 *
 * @param collation of the connection
 * @param serverCharset the one that SET NAMES DEFAULT means
 */
record ServerDefaults(String sqlMode, String collation, String serverCharset, List<Collation> collations) {
    /** MariaDB lists these collations without numbers. Each set has 256 of them. */
    private static final int FIRST_UCA1400 = 0x800;

    private static final List<String> UCA1400_SETS = List.of("utf8mb3", "utf8mb4", "ucs2", "utf16", "utf32");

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

    /** Null if it is not known. */
    @Nullable
    String charsetOf(int collation) {
        int block = (collation - FIRST_UCA1400) >> 8;
        return find(one -> one.id() == collation)
                .map(Collation::charset)
                .orElse(block >= 0 && block < UCA1400_SETS.size() ? UCA1400_SETS.get(block) : null);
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
