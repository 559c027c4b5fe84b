package io.kerf.proxy.mysql;

import io.kerf.engine.execute.Executor;
import io.kerf.engine.execute.Step;
import io.kerf.proxy.mysql.text.Limited;
import io.kerf.proxy.mysql.text.Verb;
import java.nio.charset.StandardCharsets;
import java.sql.SQLException;
import java.util.HexFormat;
import java.util.List;
import java.util.Locale;
import java.util.Objects;
import java.util.Set;
import java.util.stream.Collectors;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;

/**
 * The sql_mode in which a statement was prepared. A server reads its text only then, where the sources read it at each
 * execution.
 *
 * @param setting what the client had set, if anything
 */
record ReadingMode(@Nullable String setting, List<String> modes) {
    /** The modes that say what a text means, and those that stand for them. The others count when it runs. */
    private static final Set<String> OF_TEXT = Set.of(
            "ANSI_QUOTES",
            "NO_BACKSLASH_ESCAPES",
            "PIPES_AS_CONCAT",
            "HIGH_NOT_PRECEDENCE",
            "IGNORE_SPACE",
            "EMPTY_STRING_IS_NULL",
            "ANSI",
            "ORACLE",
            "POSTGRESQL",
            "MSSQL",
            "DB2",
            "MAXDB");

    /** Null if the statement has nothing that those modes read in different ways. */
    static @Nullable ReadingMode of(Limited statement, Client client) throws SQLException {
        String sql = statement.sql();
        boolean depends =
                Stream.of("\"", "\\", "||", "''").anyMatch(sql::contains) || Verb.mentions(sql, client.syntax(), "NOT");
        return depends && statement.verb() != Verb.USE
                ? new ReadingMode(setting(client), ofText(current(client)))
                : null;
    }

    private static List<String> ofText(String mode) {
        return Stream.of(mode.split(",")).filter(OF_TEXT::contains).sorted().toList();
    }

    private static @Nullable String setting(Client client) {
        return client.session().executor().variables().get("sql_mode");
    }

    private static String current(Client client) throws SQLException {
        String set = setting(client);
        if (set == null || !set.endsWith("'")) {
            return client.defaults().sqlMode();
        }
        int quote = set.indexOf('\'');
        String value = set.substring(quote + 1, set.length() - 1);
        return quote == 0 ? value : new String(HexFormat.of().parseHex(value), StandardCharsets.US_ASCII);
    }

    boolean escapes() {
        return !modes.contains("NO_BACKSLASH_ESCAPES");
    }

    /** Runs the statement with its text read in this mode. */
    void run(Limited statement, Client client, Step<?> step) throws SQLException {
        if (Objects.equals(setting, setting(client)) || ofText(current(client)).equals(modes)) {
            step.run();
            return;
        }
        String now = current(client);
        String mixed = Stream.concat(
                        Stream.of(now.split(",")).filter(mode -> !mode.isEmpty() && !OF_TEXT.contains(mode)),
                        modes.stream())
                .collect(Collectors.joining(","));
        Executor executor = client.session().executor();
        boolean setsMode = statement.verb() == Verb.SET
                && statement.sql().toLowerCase(Locale.ROOT).contains("sql_mode");
        // Drivers escape their strings as the status flags say.
        client.reported = setsMode ? null : client.syntax();
        try {
            executor.underSqlMode(mixed, step);
        } finally {
            client.reported = null;
        }
    }
}
