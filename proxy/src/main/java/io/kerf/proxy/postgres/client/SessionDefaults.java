package io.kerf.proxy.postgres.client;

import io.kerf.engine.session.Engine;
import io.kerf.engine.source.Source;
import io.kerf.engine.source.driver.Sql;
import java.sql.Connection;
import java.sql.SQLException;
import java.util.List;
import java.util.Map;
import java.util.function.Supplier;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;
import org.postgresql.PGConnection;

/** The settings with which the sources begin a session. Safe for many threads. */
final class SessionDefaults {
    private static final String STYLE_OF_ROLE = """
            SELECT (SELECT substr(setting, 11) FROM pg_catalog.pg_db_role_setting, unnest(setconfig) AS setting
              WHERE setting ILIKE 'datestyle=%' AND setrole IN (0, (SELECT oid FROM pg_catalog.pg_roles WHERE rolname = session_user))
                AND setdatabase IN (0, (SELECT oid FROM pg_catalog.pg_database WHERE datname = current_database()))
              ORDER BY setrole = 0, setdatabase = 0 LIMIT 1),
              has_function_privilege('pg_catalog.pg_show_all_file_settings()', 'EXECUTE')::text""";

    private static final String STYLE_OF_FILE = """
            SELECT (SELECT setting FROM pg_catalog.pg_show_all_file_settings()
              WHERE lower(name) = 'datestyle' AND error IS NULL ORDER BY seqno DESC LIMIT 1)""";

    private final Supplier<Engine> rules;
    private volatile Map<String, String> reported = Map.of();
    private volatile @Nullable String dateStyle;

    /** The {@link Engine#serial} that they are from. */
    private volatile long asked;

    SessionDefaults(Supplier<Engine> rules) {
        this.rules = rules;
    }

    /** What a source reports to a new session; nothing while none has answered. */
    Map<String, String> reported() {
        Engine engine = rules.get();
        if (reported.isEmpty() || asked != engine.serial()) {
            for (Source source : Stream.concat(Stream.of(engine.defaultSource()), engine.sources().all().stream())
                    .distinct()
                    .toList()) {
                try {
                    reported = engine.sources().withConnection(source, connection -> {
                        dateStyle = dateStyle(connection);
                        return Map.copyOf(connection.unwrap(PGConnection.class).getParameterStatuses());
                    });
                    asked = engine.serial();
                    break;
                } catch (SQLException down) {
                    // The next may answer.
                }
            }
        }
        return reported;
    }

    /** The DateStyle of a client that names none, where the driver's own choice hides it. Call {@link #reported} first. */
    @Nullable
    String dateStyle() {
        return dateStyle;
    }

    private static @Nullable String dateStyle(Connection connection) throws SQLException {
        List<String> row = Sql.rows(connection, STYLE_OF_ROLE).get(0);
        if (!row.get(0).isEmpty()) {
            return row.get(0);
        }
        // The driver keeps the file's order of day and month.
        String style = row.get(1).equals("true")
                ? Sql.rows(connection, STYLE_OF_FILE).get(0).get(0)
                : "";
        return style.matches("(?i).*(sql|postgres|german).*") ? style : null;
    }
}
