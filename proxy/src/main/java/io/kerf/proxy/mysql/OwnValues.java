package io.kerf.proxy.mysql;

import io.kerf.api.error.KerfException;
import io.kerf.api.sql.Dialect;
import io.kerf.engine.lex.Scanner;
import io.kerf.proxy.mysql.text.ClientCharset;
import io.kerf.proxy.mysql.text.Limited;
import io.kerf.proxy.mysql.text.Verb;
import java.sql.SQLException;
import java.util.Locale;
import java.util.Objects;
import java.util.Set;
import java.util.regex.Matcher;
import java.util.regex.Pattern;
import org.jspecify.annotations.Nullable;

/** Writes into a statement the values that only the proxy knows, and that a shared connection would get wrong. */
final class OwnValues {
    private static final Pattern SYSTEM = Pattern.compile("(?i)@@(?:session\\.|local\\.)?`?(\\w+)`?");
    private static final Set<String> AFTER_ITEM = Set.of("FROM", "LIMIT", "UNION");

    private OwnValues() {}

    /** The same instance if it needs none. */
    static String fill(String typed, Verb verb, Client client) throws SQLException {
        String sql = verb == Verb.SHOW
                ? ListedVariables.inCondition(typed, client)
                : verb == Verb.OTHER ? typed : ListedVariables.inTables(typed, client);
        if (client.hasDatabase() && !sql.contains("@@")) {
            return sql;
        }
        boolean selects = verb == Verb.QUERY || (verb == Verb.OTHER && evaluates(sql, client));
        if (!(selects || verb == Verb.SET || verb == Verb.CALL || verb.changesRows())) {
            checkCode(sql, client);
            return sql;
        }
        StringBuilder out = new StringBuilder();
        int copied = 0;
        int depth = 0;
        boolean startsItem = false;
        Scanner token = new Scanner(sql, client.syntax());
        while (!token.atEnd()) {
            int start = token.start();
            int end = token.end();
            boolean first = startsItem;
            depth += token.nesting();
            startsItem = depth == 0 && (token.is(",") || token.is(verb == Verb.SET ? "SET" : "SELECT"));
            String value = token.isVariable() && !(first && verb == Verb.SET) ? variable(token.text(), client) : null;
            boolean asksDatabase = !client.hasDatabase() && (token.is("DATABASE") || token.is("SCHEMA"));
            token.next();
            if (asksDatabase && token.accept("(")) {
                end = token.end();
                value = token.accept(")") ? text(null) : null;
            }
            if (value != null) {
                out.append(sql, copied, start).append(value);
                copied = end;
                if (first && selects && (token.atEnd() || token.is(",") || AFTER_ITEM.contains(token.word()))) {
                    out.append(" AS ").append(Dialect.MYSQL.quote(sql.substring(start, end)));
                }
            }
        }
        return copied == 0 ? sql : out.append(sql, copied, sql.length()).toString();
    }

    /** Whether it is a DO or a CREATE TABLE, which keeps no expression with a variable. */
    private static boolean evaluates(String sql, Client client) throws SQLException {
        Scanner token = new Scanner(sql, client.syntax());
        if (!token.accept("CREATE")) {
            return token.is("DO");
        }
        while (token.is("OR") || token.is("REPLACE") || token.is("TEMPORARY")) {
            token.next();
        }
        return token.is("TABLE") && Verb.mentions(sql, client.syntax(), "SELECT");
    }

    /** Stored code keeps the client's character set from when it was made, which on a source is always utf8mb4. */
    private static void checkCode(String sql, Client client) throws SQLException {
        boolean converted = client.charsets.client != ClientCharset.UTF8MB4;
        for (Scanner token = new Scanner(sql, client.syntax()); converted && !token.atEnd(); token.next()) {
            if (token.isVariable() && systemName(token.text()).equals(Charsets.CLIENT)) {
                throw KerfException.refused(
                        "@@character_set_client in this statement",
                        "the proxy converts the text, so it would be utf8mb4. Set that, or use a user variable");
            }
        }
    }

    private static String systemName(String token) {
        Matcher system = SYSTEM.matcher(token);
        return system.matches() ? system.group(1).toLowerCase(Locale.ROOT) : "";
    }

    private static @Nullable String variable(String token, Client client) {
        String name = systemName(token);
        return switch (name) {
            case Charsets.CLIENT, Charsets.RESULTS -> text(client.charsets.variable(name));
            case OwnAssignments.SELECT_LIMIT ->
                client.selectLimit == Limited.NO_LIMIT ? null : unsigned(client.selectLimit);
            case "autocommit" ->
                "IF(1, " + (client.session().executor().autoCommit() ? 1 : 0) + ", @@global.autocommit)";
            case "in_transaction" -> unsigned(client.session().executor().hasBegun() ? 1 : 0);
            case "pseudo_thread_id" ->
                client.session().executor().variables().get(name) != null
                        ? null
                        : "IF(1, CONNECTION_ID(), @@global.max_allowed_packet)";
            case "warning_count" -> unsigned(client.diagnostics.recalledCount(false));
            case "error_count" -> unsigned(client.diagnostics.recalledCount(true));
            default -> null;
        };
    }

    /** The branch that is not taken gives it the type of the server's variables. */
    private static String unsigned(long value) {
        return "IF(1, CAST(" + value + " AS UNSIGNED), @@global.max_allowed_packet)";
    }

    private static String text(@Nullable String value) {
        return "NULLIF(_utf8mb4'" + Objects.requireNonNullElse(value, "") + "', _utf8mb4'')";
    }
}
