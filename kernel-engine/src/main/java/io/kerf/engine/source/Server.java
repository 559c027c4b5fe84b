package io.kerf.engine.source;

import io.kerf.api.error.ErrorCode;
import io.kerf.api.error.KerfException;
import io.kerf.api.sql.Dialect;
import io.kerf.engine.lex.Folding;
import io.kerf.engine.lex.Syntax;
import io.kerf.engine.source.driver.Sql;
import java.sql.Connection;
import java.sql.DatabaseMetaData;
import java.sql.SQLException;

/** What kind of database answers, and how it reads SQL. */
record Server(Source source, Syntax syntax) {

    static Server detect(Source source, Connection connection) throws SQLException {
        DatabaseMetaData about = connection.getMetaData();
        String product = about.getDatabaseProductName();
        return switch (product) {
            case "MySQL", "MariaDB" ->
                new Server(
                        source,
                        Syntax.of(Dialect.MYSQL)
                                .withSqlMode(Sql.text(connection, "SELECT @@session.sql_mode"))
                                .withServerVersion(Sql.text(connection, "SELECT @@version")));
            case "PostgreSQL" ->
                new Server(
                        source,
                        Syntax.of(Dialect.POSTGRESQL)
                                .withBackslashEscapes(Sql.text(connection, "SHOW standard_conforming_strings")
                                        .equals("off")));
            case "H2" -> new Server(source, Syntax.of(Dialect.H2).withFolding(folding(about)));
            default ->
                throw new KerfException(
                        ErrorCode.BAD_CONFIGURATION,
                        "Data source " + source + " is " + product
                                + ", but Kerf works with MySQL, MariaDB, PostgreSQL and H2");
        };
    }

    private static Folding folding(DatabaseMetaData about) throws SQLException {
        if (about.storesUpperCaseIdentifiers()) {
            return Folding.UPPER;
        }
        return about.storesLowerCaseIdentifiers() ? Folding.LOWER : Folding.NONE;
    }

    /** The same text goes to every source, so all must read it alike. */
    void requireLike(Server first) throws KerfException {
        if (syntax.dialect() != first.syntax.dialect()) {
            throw mixed(first.source.name(), first.syntax.dialect(), source.name(), syntax.dialect());
        }
        if (!syntax.withServerVersion("").equals(first.syntax.withServerVersion(""))) {
            throw new KerfException(
                    ErrorCode.BAD_CONFIGURATION,
                    "Data sources " + first.source + " and " + source + " read SQL differently: " + first.syntax
                            + " and " + syntax + ". Give them the same "
                            + switch (syntax.dialect()) {
                                case MYSQL -> "sql_mode";
                                case POSTGRESQL -> "standard_conforming_strings";
                                case H2 -> "DATABASE_TO_UPPER and DATABASE_TO_LOWER";
                            });
        }
    }

    static KerfException mixed(String one, Dialect ofOne, String other, Dialect ofOther) {
        return new KerfException(
                ErrorCode.BAD_CONFIGURATION,
                "All data sources must share a dialect, but " + one + " is " + ofOne + " and " + other + " is "
                        + ofOther);
    }
}
