package io.kerf.engine.execute;

import io.kerf.api.sql.Control;
import io.kerf.api.sql.Dialect;
import io.kerf.engine.lex.Syntax;
import io.kerf.engine.source.Lease;
import io.kerf.engine.source.driver.Sql;
import io.kerf.engine.source.variables.SqlMode;
import io.kerf.engine.transaction.ClientSettings;
import java.sql.Connection;
import java.sql.SQLException;
import java.util.Collection;
import java.util.Objects;
import java.util.function.UnaryOperator;

/** Makes the value that a connection has for a variable the client's, so that it follows it to other connections. */
final class Adoption {
    private final Client client;
    private final Dialect dialect;

    Adoption(Client client) throws SQLException {
        this.client = client;
        this.dialect = client.dialect();
    }

    /** Call this before a statement that sets them. */
    void announce(Lease lease, Collection<String> names) throws SQLException {
        try {
            for (String name : names) {
                lease.link().variables().willChange(name);
            }
        } catch (SQLException e) {
            throw client.failedLater(lease, e);
        }
    }

    /**
     * Makes the connection's value the client's.
     *
     * @param reset whether it has gone back to its default
     */
    void adopt(Lease lease, String name, boolean reset, boolean local) throws SQLException {
        try {
            String value = lease.link().variables().read(name);
            client.triggered.assigned(name, value);
            client.settings.change(change(lease, name, value, reset), local);
            if (!local) {
                client.pins.decided(name);
            }
        } catch (SQLException e) {
            throw client.failedLater(lease, e);
        }
    }

    /** What it means to the client that its connection has this value. */
    UnaryOperator<ClientSettings.State> change(Lease lease, String name, String value, boolean reset)
            throws SQLException {
        Connection connection = lease.connection();
        // Sources may differ in their defaults, so each goes back to its own.
        String kept = reset ? dialect == Dialect.MYSQL ? "DEFAULT" : null : value;
        if (dialect == Dialect.MYSQL && name.equals("sql_mode")) {
            Syntax syntax = client.syntax().withSqlMode(SqlMode.of(connection));
            return state -> state.with(name, kept).withSyntax(syntax);
        }
        if (dialect == Dialect.POSTGRESQL && name.equals("standard_conforming_strings")) {
            Syntax syntax = client.syntax().withBackslashEscapes(value.equals("off"));
            return state -> state.with(name, kept).withSyntax(syntax);
        }
        if (dialect != Dialect.MYSQL && name.equals(schemaVariable())) {
            String schema = reset ? null : Objects.requireNonNullElse(connection.getSchema(), "");
            return state -> state.with(name, kept).withSchema(schema);
        }
        return state -> state.with(name, kept);
    }

    /** Takes over the isolation level or the access mode that code has given the connection. */
    void adoptMode(Lease lease, String name) throws SQLException {
        if (name.endsWith("_isolation") || name.endsWith("_read_only")) {
            String value =
                    Sql.text(lease.connection(), (dialect == Dialect.MYSQL ? "SELECT @@session." : "SHOW ") + name);
            client.characteristics(client.characteristics()
                    .with(
                            name.endsWith("_isolation")
                                    ? new Control.Mode(Controls.isolation(value), null)
                                    : new Control.Mode(null, value.equals("1") || value.equalsIgnoreCase("on"))));
        }
    }

    String schemaVariable() {
        return dialect == Dialect.H2 ? "schema" : "search_path";
    }
}
