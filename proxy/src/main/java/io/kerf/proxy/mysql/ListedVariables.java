package io.kerf.proxy.mysql;

import io.kerf.api.sql.Expr;
import io.kerf.api.sql.From;
import io.kerf.api.sql.Identifier;
import io.kerf.api.sql.Name;
import io.kerf.api.sql.Node;
import io.kerf.api.sql.Select;
import io.kerf.api.sql.Span;
import io.kerf.engine.execute.Executor;
import io.kerf.engine.lex.Lexed;
import io.kerf.engine.lex.Mentions;
import io.kerf.engine.lex.Scanner;
import io.kerf.engine.parse.Parser;
import io.kerf.proxy.mysql.driver.RowValues;
import io.kerf.proxy.mysql.text.Limited;
import io.kerf.proxy.mysql.text.Verb;
import java.math.BigInteger;
import java.sql.SQLException;
import java.util.Comparator;
import java.util.List;
import java.util.Locale;
import java.util.Map;
import java.util.Objects;
import java.util.Set;
import java.util.TreeMap;
import java.util.regex.Pattern;

/** Puts the variables that only the proxy knows into a server's lists of variables. */
final class ListedVariables {
    private static final Pattern TABLE =
            Pattern.compile("(?i)(information|performance)_schema\\.(session|system)_variables");
    private static final String SESSION = "VARIABLE_NAME, %s AS VARIABLE_VALUE";
    private static final String SYSTEM = "VARIABLE_NAME, %s AS SESSION_VALUE, GLOBAL_VALUE, GLOBAL_VALUE_ORIGIN,"
            + " DEFAULT_VALUE, VARIABLE_SCOPE, VARIABLE_TYPE, VARIABLE_COMMENT, NUMERIC_MIN_VALUE, NUMERIC_MAX_VALUE,"
            + " NUMERIC_BLOCK_SIZE, ENUM_VALUE_LIST, READ_ONLY, COMMAND_LINE_ARGUMENT, GLOBAL_VALUE_PATH";

    private static final Set<String> COLUMNS =
            Set.copyOf(List.of((SESSION + ", " + SYSTEM).replace("%s AS ", "").split(", ", -1)));

    private ListedVariables() {}

    /** Those in which the client may differ from a source's connection. */
    private static Map<String, String> of(Client client) {
        Map<String, String> values = new TreeMap<>();
        for (String name : List.of(Charsets.CLIENT, Charsets.RESULTS)) {
            values.put(name, Objects.requireNonNullElse(client.charsets.variable(name), ""));
            values.remove(name, "utf8mb4");
        }
        Executor executor = client.session().executor();
        if (executor.hasBegun() || !executor.autoCommit()) {
            values.put("autocommit", executor.autoCommit() ? "ON" : "OFF");
            values.put("in_transaction", executor.hasBegun() ? "1" : "0");
        }
        BigInteger key = executor.lastInsertId();
        if (key != null) {
            values.put("last_insert_id", key.toString());
            values.put("identity", key.toString());
        }
        if (client.selectLimit != Limited.NO_LIMIT) {
            values.put(OwnAssignments.SELECT_LIMIT, Long.toString(client.selectLimit));
        }
        return values;
    }

    static boolean areShownBy(String sql, Client client) throws SQLException {
        return Verb.mentions(sql, client.syntax(), "VARIABLES") && !Verb.mentions(sql, client.syntax(), "GLOBAL");
    }

    /** Corrects a row of SHOW VARIABLES. */
    static void correct(RowValues row, Client client) {
        String value = of(client).get(row.text(0));
        if (value != null) {
            row.setText(1, value);
        }
    }

    /** Has the WHERE of SHOW VARIABLES test the values that will be shown. */
    static String inCondition(String sql, Client client) throws SQLException {
        if (!areShownBy(sql, client)) {
            return sql;
        }
        StringBuilder out = new StringBuilder();
        int copied = 0;
        for (Scanner token = new Scanner(sql, client.syntax()); !token.atEnd(); token.next()) {
            if ("value".equalsIgnoreCase(token.name())) {
                out.append(sql, copied, token.start()).append(corrected("`Value`", client));
                copied = token.end();
            }
        }
        return copied == 0 ? sql : out.append(sql, copied, sql.length()).toString();
    }

    /** Replaces the catalog's tables of variables. The same instance if there are none. */
    static String inTables(String sql, Client client) throws SQLException {
        // Applications have tables such as task_variables, whose queries must not be parsed each time.
        if (!Mentions.has(sql, "_variables")
                || !(Mentions.has(sql, "information_schema") || Mentions.has(sql, "performance_schema"))) {
            return sql;
        }
        List<Node> nodes = Parser.parse(Lexed.of(sql, client.syntax(), true)).descendants();
        if (nodes.stream().noneMatch(node -> node instanceof From.Table table && isList(table.name()))) {
            return sql;
        }
        Map<Span, String> edits = new TreeMap<>(Comparator.comparingInt(span -> -span.start()));
        for (Node node : nodes) {
            if (node instanceof From.Table table && isList(table.name())) {
                edits.put(table.name().span(), derived(table, sql, client));
            } else if (node instanceof Select.Item item
                    && item.alias() == null
                    && item.expr() instanceof Expr.Column column
                    && COLUMNS.contains(column.name().name().toUpperCase(Locale.ROOT))) {
                // A derived table would label it in its own spelling.
                edits.put(
                        Span.at(item.span().end()),
                        " AS " + column.name().span().textIn(sql));
            }
            Name qualifier = node instanceof Expr.Column column
                    ? column.table()
                    : node instanceof Expr.Star star ? star.table() : null;
            if (qualifier != null && isList(qualifier)) {
                edits.put(qualifier.span(), qualifier.last().span().textIn(sql));
            }
        }
        StringBuilder out = new StringBuilder(sql);
        edits.forEach((span, text) -> out.replace(span.start(), span.end(), text));
        return out.toString();
    }

    private static boolean isList(Name table) {
        Identifier schema = table.qualifier();
        return schema != null
                && TABLE.matcher(schema.name() + "." + table.last().name()).matches();
    }

    private static String derived(From.Table table, String sql, Client client) {
        Identifier last = table.name().last();
        String columns = last.name().equalsIgnoreCase("system_variables")
                ? SYSTEM.formatted(corrected("SESSION_VALUE", client))
                : SESSION.formatted(corrected("VARIABLE_VALUE", client));
        return "(SELECT " + columns + " FROM " + table.name().span().textIn(sql) + ")"
                + (table.alias() != null ? "" : " " + last.span().textIn(sql));
    }

    private static String corrected(String column, Client client) {
        StringBuilder choice = new StringBuilder("CASE LOWER(VARIABLE_NAME) WHEN '' THEN " + column);
        of(client).forEach((name, value) -> choice.append(" WHEN '%s' THEN '%s'".formatted(name, value)));
        return choice + " ELSE " + column + " END";
    }
}
