package io.kerf.engine.jdbc;

import java.lang.reflect.Method;
import java.sql.DatabaseMetaData;
import java.sql.ResultSet;
import java.sql.SQLException;
import java.util.Arrays;
import java.util.List;
import java.util.Objects;
import java.util.Optional;
import org.jspecify.annotations.Nullable;

/**
 * The logical database's {@link DatabaseMetaData}. Kerf answers for itself, the default source for the product and its
 * SQL, and every source for the tables. It holds no connection.
 */
final class LogicalMetaData implements Proxies.Handler {
    private final KerfConnection connection;
    private final Database database;

    private LogicalMetaData(KerfConnection connection) {
        this.connection = connection;
        this.database = connection.database;
    }

    static DatabaseMetaData of(KerfConnection connection) {
        return Proxies.of(DatabaseMetaData.class, new LogicalMetaData(connection));
    }

    @Override
    public @Nullable Object call(Method method, @Nullable Object[] arguments) throws SQLException {
        if (method.getReturnType() == ResultSet.class) {
            connection.checkOpen();
            return database.resultSet(
                    connection.session.onOneEngine(() -> new CatalogQuery(connection, method, arguments).run()));
        }
        return switch (method.getName()) {
            case "getConnection" -> connection;
            case "getURL" -> database.url();
            case "getDriverName" -> "Kerf JDBC Driver";
            case "getDriverVersion" -> Version.CURRENT.text();
            case "getDriverMajorVersion" -> Version.CURRENT.major();
            case "getDriverMinorVersion" -> Version.CURRENT.minor();
            case "getJDBCMajorVersion" -> 4;
            case "getJDBCMinorVersion" -> 3;
            case "isReadOnly" -> connection.isReadOnly();
            case "getResultSetHoldability" -> database.defaultHoldability();
            case "supportsResultSetType" -> isSupportedType(arguments[0]);
            case "supportsResultSetConcurrency" ->
                isSupportedType(arguments[0]) && Objects.equals(arguments[1], ResultSet.CONCUR_READ_ONLY);
            case "supportsResultSetHoldability" ->
                Objects.equals(arguments[0], ResultSet.HOLD_CURSORS_OVER_COMMIT)
                        || Objects.equals(arguments[0], database.defaultHoldability());
            case "supportsBatchUpdates",
                    "supportsGetGeneratedKeys",
                    "supportsSavepoints",
                    "supportsTransactions",
                    "supportsOpenStatementsAcrossCommit",
                    "supportsOpenStatementsAcrossRollback" -> true;
            // Kerf's statements and result sets lack these, whatever the database can do.
            case "supportsPositionedDelete",
                    "supportsPositionedUpdate",
                    "supportsMultipleOpenResults",
                    "supportsNamedParameters",
                    "supportsStatementPooling",
                    "supportsSharding",
                    "ownUpdatesAreVisible",
                    "ownDeletesAreVisible",
                    "ownInsertsAreVisible",
                    "othersUpdatesAreVisible",
                    "othersDeletesAreVisible",
                    "othersInsertsAreVisible",
                    "updatesAreDetected",
                    "deletesAreDetected",
                    "insertsAreDetected" -> false;
            default -> fromDefaultSource(method, arguments);
        };
    }

    private static boolean isSupportedType(@Nullable Object type) {
        return Objects.equals(type, ResultSet.TYPE_FORWARD_ONLY)
                || Objects.equals(type, ResultSet.TYPE_SCROLL_INSENSITIVE);
    }

    private @Nullable Object fromDefaultSource(Method method, @Nullable Object[] arguments) throws SQLException {
        Object question = arguments.length == 0 ? method : List.of(method, Arrays.asList(arguments));
        return database.remembered(
                        question,
                        actual -> Optional.ofNullable(Proxies.invoke(actual.getMetaData(), method, arguments)))
                .orElse(null);
    }
}
