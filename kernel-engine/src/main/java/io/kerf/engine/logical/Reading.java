package io.kerf.engine.logical;

import io.kerf.api.schema.Catalog;
import io.kerf.api.sql.Dialect;
import io.kerf.engine.bind.Placer;
import io.kerf.engine.catalog.Lender;
import io.kerf.engine.lex.Syntax;
import java.sql.Connection;
import java.sql.ResultSet;
import java.sql.SQLException;
import java.sql.Statement;
import java.util.ArrayList;
import java.util.Collection;
import java.util.List;
import java.util.Objects;
import java.util.stream.Collectors;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;

/** What one statement needs to look at the sources. It asks on the client's own connections, which see what it sees. */
final class Reading {
    final Placer placer;
    final Catalog catalog;
    final Syntax syntax;
    final String home;

    private final Lender session;

    private @Nullable LogicalNames names;
    private @Nullable Inventory inventory;

    Reading(Placer placer, String home, Catalog catalog, Syntax syntax, Lender session) {
        this.placer = placer;
        this.home = home;
        this.catalog = catalog;
        this.syntax = syntax;
        this.session = session;
    }

    Dialect dialect() {
        return syntax.dialect();
    }

    /** The default source first. */
    List<String> sources() {
        return Stream.concat(Stream.of(home), catalog.sources().stream())
                .distinct()
                .toList();
    }

    LogicalNames names() {
        if (names == null) {
            names = new LogicalNames(placer, syntax, catalog);
        }
        return names;
    }

    Inventory inventory() throws SQLException {
        if (inventory == null) {
            inventory = new Inventory(this);
        }
        return inventory;
    }

    /** Whether the statement's text now holds facts that may change. */
    boolean tookInventory() {
        return inventory != null;
    }

    String literals(Collection<String> values) {
        return values.isEmpty() ? "''" : values.stream().map(syntax::literal).collect(Collectors.joining(", "));
    }

    <T> T on(String source, Catalog.Work<T> work) throws SQLException {
        return session.withConnection(source, work);
    }

    /** What a source's server calls its database. */
    String actualDatabase(String source) throws SQLException {
        String sql = dialect() == Dialect.MYSQL ? "SELECT DATABASE()" : "SELECT current_database()";
        return rows(source, sql).get(0).text(0);
    }

    /** Every value as text. */
    List<Row> rows(String source, String sql) throws SQLException {
        return on(source, connection -> rows(connection, sql));
    }

    static List<Row> rows(Connection connection, String sql) throws SQLException {
        try (Statement statement = connection.createStatement();
                ResultSet result = statement.executeQuery(sql)) {
            int width = result.getMetaData().getColumnCount();
            List<Row> rows = new ArrayList<>();
            while (result.next()) {
                List<@Nullable String> values = new ArrayList<>(width);
                for (int i = 1; i <= width; i++) {
                    values.add(result.getString(i));
                }
                rows.add(new Row(values));
            }
            return rows;
        }
    }

    /** Its columns count from 0. */
    record Row(List<@Nullable String> values) {
        String text(int column) {
            return Objects.requireNonNullElse(values.get(column), "");
        }

        long number(int column) {
            return Long.parseLong(text(column));
        }
    }
}
