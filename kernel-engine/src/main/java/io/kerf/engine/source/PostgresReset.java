package io.kerf.engine.source;

import io.kerf.engine.source.driver.Guarded;
import io.kerf.engine.source.driver.Sql;
import io.kerf.engine.source.driver.StatementCache;
import io.kerf.engine.source.variables.VariableSync;
import java.sql.Connection;
import java.sql.PreparedStatement;
import java.sql.ResultSet;
import java.sql.SQLException;
import java.util.ArrayList;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import java.util.Set;
import org.jspecify.annotations.Nullable;

/** DISCARD ALL without the loss of the prepared statements and their plans, in one round trip. */
final class PostgresReset implements Reset {
    private static final String RESET = """
            SET SESSION AUTHORIZATION DEFAULT; RESET ROLE; RESET ALL; CLOSE ALL; UNLISTEN *; DISCARD TEMP;
            SELECT pg_catalog.pg_advisory_unlock_all(), session_user, current_user""";

    /** What the driver and the pool have set. */
    private final Map<String, String> own = new LinkedHashMap<>();

    /** The session's user and the current one. */
    private final List<String> users;
    /** What to set where the pool has chosen others than the login's. */
    private final Map<String, String> roles;

    /** Custom settings as they were at first. The server lists none, so it has those that Kerf knows of. */
    private final Map<String, String> custom;

    private final boolean remote;
    /** Whether a client may have defined a custom setting, which nothing takes away again. */
    private boolean used;

    private boolean keepsDraws;

    /** The last reset, if its one text has done all. */
    private @Nullable Repeatable last;

    /** The same with its values written out, once that has been asked for. */
    private @Nullable String lastText;

    /** @param kept the clients' variables among its values */
    private record Repeatable(String sql, List<String> values, Map<String, String> kept) {}

    PostgresReset(Connection connection, Set<String> customNames, boolean remote) throws SQLException {
        this.remote = remote;
        if (remote) {
            users = List.of();
            roles = Map.of();
            custom = Map.of();
            return;
        }
        Sql.rows(
                        connection,
                        "SELECT name, setting FROM pg_catalog.pg_settings WHERE source = 'session' AND name NOT LIKE 'transaction%'")
                .forEach(row -> own.put(row.get(0), row.get(1)));
        List<String> names = new ArrayList<>(VariableSync.ROLES);
        names.addAll(customNames);
        custom = Settings.ofPostgres(connection, names);
        users = Sql.rows(connection, "SELECT session_user, current_user").get(0);
        roles = new LinkedHashMap<>();
        VariableSync.ROLES.forEach(role -> roles.put(role, Objects.requireNonNull(custom.remove(role))));
    }

    @Override
    public boolean run(Link link) throws SQLException {
        if (remote) {
            Sql.run(link.connection(), "DISCARD ALL");
            link.variables().forget();
            return true;
        }
        used = true;
        last = null;
        lastText = null;
        Map<String, String> kept = link.variables().keptThroughReset();
        List<String> values = new ArrayList<>();
        for (Map<String, String> settings : List.of(own, custom, kept)) {
            settings.forEach((name, value) -> {
                if (!value.equals(VariableSync.ABSENT)) {
                    values.addAll(List.of(name, value));
                }
            });
        }
        // That wastes the values which a sequence has cached, so there it is done only if unseen questions may come.
        keepsDraws = !link.answersAboutSequences()
                && link.inventory().cachesSequences()
                && !link.sequenceCode().asks();
        String sql = (keepsDraws ? "" : "DISCARD SEQUENCES; ")
                + RESET
                + ", pg_catalog.set_config(?, ?, false)".repeat(values.size() / 2);
        StatementCache.Entry entry = link.statements().prepared(sql, null);
        try {
            PreparedStatement statement = (PreparedStatement) entry.statement();
            entry.limit(0, 0);
            for (int i = 0; i < values.size(); i++) {
                statement.setString(i + 1, values.get(i));
            }
            boolean hasRows = statement.execute();
            while (!hasRows && statement.getUpdateCount() != -1) {
                hasRows = statement.getMoreResults();
            }
            try (ResultSet now = statement.getResultSet()) {
                if (now.next() && users.equals(List.of(now.getString(2), now.getString(3)))) {
                    last = new Repeatable(sql, values, kept);
                } else {
                    for (var role : roles.entrySet()) {
                        Sql.text(
                                link.connection(),
                                "SELECT pg_catalog.set_config(?, ?, false)",
                                role.getKey(),
                                role.getValue());
                    }
                }
            }
            for (String question : link.inventory().questions()) {
                if (!Sql.rows(link.connection(), question).isEmpty()) {
                    return false;
                }
            }
            return true;
        } finally {
            entry.giveBack();
        }
    }

    /** The last reset as a text that can follow a read; null if the connection's variables have changed since. */
    @Nullable
    String again(Link link) throws SQLException {
        if (last == null || !link.variables().areAll(last.kept())) {
            return null;
        }
        if (lastText == null) {
            lastText = last.sql()
                            .replace("?", "%s")
                            .formatted(last.values().stream()
                                    .map(link.syntax()::literal)
                                    .toArray())
                    + Guarded.WROTE_NOTHING;
        }
        return lastText;
    }

    @Override
    public boolean keepsDraws() {
        return keepsDraws;
    }

    void markUsed() {
        used = !remote;
    }

    boolean isUsed() {
        return used;
    }

    /** Whether it knows what a custom setting was at first. */
    boolean knows(String name) {
        return custom.containsKey(name);
    }

    /** Whether one of these custom settings exists here only because of an earlier client, or may have lost its value. */
    boolean hasTraceOf(Connection connection, List<String> names) throws SQLException {
        for (var now : Settings.ofPostgres(connection, names).entrySet()) {
            if (!now.getValue().equals(VariableSync.ABSENT)
                    && custom.getOrDefault(now.getKey(), VariableSync.ABSENT).equals(VariableSync.ABSENT)) {
                return true;
            }
        }
        return false;
    }
}
