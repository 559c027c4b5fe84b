package io.kerf.engine.jdbc;

import io.kerf.api.sql.Dialect;
import io.kerf.engine.result.Errors;
import java.sql.CallableStatement;
import java.sql.SQLException;
import java.util.Objects;
import java.util.regex.Matcher;
import java.util.regex.Pattern;

/** Callable statements: IN parameters by position, and result sets. */
final class Procedures {
    private static final Pattern CALL =
            Pattern.compile("(?is)\\{\\s*call\\s+(?<name>[^(]+?)\\s*(?<arguments>\\(.*\\))?\\s*}\\s*;?");
    private static final Pattern RETURN_VALUE = Pattern.compile("\\{?\\s*\\?\\s*=");

    private Procedures() {}

    /** Rewrites JDBC's call escape as the dialect's driver would. */
    static String nativeSql(String sql, Dialect dialect) throws SQLException {
        String text = sql.strip();
        if (RETURN_VALUE.matcher(text).lookingAt()) {
            throw Errors.unsupported("{? = call ...}", "read the value with SELECT");
        }
        Matcher call = CALL.matcher(text);
        if (!call.matches()) {
            return sql;
        }
        String routine = call.group("name") + Objects.requireNonNullElse(call.group("arguments"), "()");
        return dialect == Dialect.POSTGRESQL ? "SELECT * FROM " + routine + " AS result" : "CALL " + routine;
    }

    static CallableStatement callable(KerfPreparedStatement statement) {
        CallableStatement callable = Proxies.of(CallableStatement.class, (method, arguments) -> {
            if (method.getDeclaringClass() == CallableStatement.class) {
                throw Errors.unsupported(
                        "OUT parameters and named parameters (" + method.getName() + ")",
                        "set parameters by position, and return values in a result set");
            }
            return Proxies.invoke(statement, method, arguments);
        });
        statement.facade(callable);
        return callable;
    }
}
