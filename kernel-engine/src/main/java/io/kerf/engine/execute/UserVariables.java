package io.kerf.engine.execute;

import io.kerf.api.sql.Dialect;
import io.kerf.engine.parse.Syntax;
import io.kerf.engine.source.Failures;
import io.kerf.engine.source.Lease;
import io.kerf.engine.source.Sql;
import java.sql.SQLException;
import java.util.List;
import java.util.Locale;
import java.util.Objects;
import java.util.regex.Pattern;

/** Finds the user variables that a statement may have assigned. Each name has its at sign. */
final class UserVariables {
    /** It also matches within strings, at the cost of reading a variable that is not set. */
    private static final Pattern NAME =
            Pattern.compile("(?<!@)@(?:([\\p{L}\\w$.]{1,64})|[`'\"]([^`'\"\\\\]{1,64})[`'\"])");

    private UserVariables() {}

    static List<String> namedIn(String sql) {
        return NAME.matcher(sql)
                .results()
                .map(found -> name(Objects.requireNonNullElse(found.group(1), found.group(2))))
                .toList();
    }

    /** Also those that a procedure has set; none where the server does not list them. */
    static List<String> setOn(Lease lease, Syntax syntax) throws SQLException {
        String sql;
        if (syntax.dialect() == Dialect.H2) {
            sql = "SELECT SUBSTRING(STATE_KEY, 2) FROM INFORMATION_SCHEMA.SESSION_STATE WHERE STATE_KEY LIKE '@%'";
        } else if (syntax.mariaDb()) {
            sql = "SELECT variable_name FROM information_schema.user_variables";
        } else {
            sql = "SELECT variable_name FROM performance_schema.user_variables_by_thread"
                    + " WHERE thread_id = PS_CURRENT_THREAD_ID()";
        }
        try {
            return Sql.rows(lease.connection(), sql).stream()
                    .map(row -> name(row.get(0)))
                    .toList();
        } catch (SQLException e) {
            Failures.rethrowIfLost(e);
            return List.of();
        }
    }

    private static String name(String bare) {
        return "@" + bare.toLowerCase(Locale.ROOT);
    }
}
