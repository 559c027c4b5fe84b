package io.kerf.engine.source;

import io.kerf.api.error.ErrorCode;
import io.kerf.api.error.KerfException;
import io.kerf.api.sql.Dialect;
import io.kerf.engine.lex.Folding;
import io.kerf.engine.lex.Syntax;
import io.kerf.engine.source.driver.Sql;
import io.kerf.engine.source.variables.SqlMode;
import java.sql.Connection;
import java.sql.DatabaseMetaData;
import java.sql.SQLException;
import java.util.List;

/** What kind of database answers, and how it reads SQL. */
record Server(Source source, Syntax syntax, boolean roundsFloats) {

    static Server detect(Source source, Connection connection) throws SQLException {
        DatabaseMetaData about = connection.getMetaData();
        String product = about.getDatabaseProductName();
        return switch (product) {
            case "MySQL", "MariaDB" ->
                new Server(
                        source,
                        Syntax.of(Dialect.MYSQL)
                                .withSqlMode(SqlMode.of(connection))
                                .withServerVersion(Sql.text(connection, "SELECT @@version")),
                        false);
            case "PostgreSQL" -> postgres(source, connection);
            case "H2" -> new Server(source, Syntax.of(Dialect.H2).withFolding(folding(about)), false);
            default ->
                throw new KerfException(
                        ErrorCode.BAD_CONFIGURATION,
                        "Data source " + source + " is " + product
                                + ", but Kerf works with MySQL, MariaDB, PostgreSQL and H2");
        };
    }

    private static Server postgres(Source source, Connection connection) throws SQLException {
        List<String> settings = Sql.rows(
                        connection,
                        "SELECT current_setting('standard_conforming_strings'), current_setting('array_nulls'),"
                                + " current_setting('extra_float_digits')")
                .get(0);
        if (settings.get(1).equals("off")) {
            throw new KerfException(
                    ErrorCode.BAD_CONFIGURATION,
                    "Data source " + source
                            + " has array_nulls off, but Kerf carries values between shards in arrays. Turn it on");
        }
        return new Server(
                source,
                Syntax.of(Dialect.POSTGRESQL)
                        .withBackslashEscapes(settings.get(0).equals("off")),
                Integer.parseInt(settings.get(2)) < 1);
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
