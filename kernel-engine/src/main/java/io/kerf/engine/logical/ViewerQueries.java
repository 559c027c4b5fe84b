package io.kerf.engine.logical;

import io.kerf.api.sql.Dialect;
import io.kerf.api.sql.Expr;
import io.kerf.engine.bind.Bound;
import io.kerf.engine.lex.Viewer;
import java.util.Set;
import java.util.StringJoiner;
import java.util.regex.Pattern;
import org.jspecify.annotations.Nullable;

/** What a client of the proxy is told of itself: its name, its databases, and the settings that it may see. */
final class ViewerQueries {
    private static final Set<String> MYSQL_USER = Set.of("USER", "CURRENT_USER", "SESSION_USER", "SYSTEM_USER");
    private static final Set<String> POSTGRES_USER = Set.of("USER", "CURRENT_USER", "SESSION_USER", "CURRENT_ROLE");

    /** These need a role that the server knows. */
    private static final Pattern ABOUT_ROLES = Pattern.compile("(?i)has_\\w+_privilege|pg_has_role|regrole");

    private ViewerQueries() {}

    /** The user's name as SQL, if the call asks for it. A query of the catalog compares it with the server's roles. */
    static @Nullable String user(Expr.Call call, Bound bound, boolean readsCatalog) {
        Viewer viewer = bound.lexed().viewer();
        boolean mysql = bound.dialect() == Dialect.MYSQL;
        if (viewer == null
                || !call.arguments().isEmpty()
                || call.name().parts().size() > 1
                || !(mysql ? MYSQL_USER : POSTGRES_USER).contains(call.function())
                || readsCatalog
                || ABOUT_ROLES.matcher(bound.lexed().sql()).find()) {
            return null;
        }
        return bound.lexed().syntax().literal(mysql ? viewer.user() + "@" + viewer.host() : viewer.user());
    }

    static String visibleSettings(Reading reading) {
        return "SELECT * FROM pg_catalog.pg_settings WHERE name !~* " + reading.syntax.literal(Viewer.SECRET_SETTINGS);
    }

    /** One row for each logical database, with {@code kerf_name}, and {@code kerf_oid} for all but the current one. */
    static String databases(Reading reading, Viewer viewer) {
        StringJoiner rows = new StringJoiner(" UNION ALL ", "(", ") kerf_rows");
        for (int i = 0; i < viewer.databases().size(); i++) {
            String name = viewer.databases().get(i);
            boolean current = name.equals(reading.placer.databaseName());
            rows.add("SELECT %s AS kerf_name, %d AS kerf_oid"
                    .formatted(reading.syntax.literal(name), current ? 0 : Viewer.OTHER_DATABASE_OIDS + i));
        }
        return rows.toString();
    }
}
