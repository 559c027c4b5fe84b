package io.kerf.proxy.mysql;

import io.kerf.engine.execute.Step;
import io.kerf.engine.lex.Scanner;
import io.kerf.engine.lex.Syntax;
import io.kerf.proxy.mysql.packet.Column;
import io.kerf.proxy.mysql.text.Limited;
import io.kerf.proxy.mysql.text.Placeholders;
import io.kerf.proxy.mysql.text.StatementEnds;
import io.kerf.proxy.mysql.text.Verb;
import java.sql.SQLException;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.List;
import java.util.Locale;
import java.util.Map;
import java.util.Objects;
import java.util.function.UnaryOperator;
import org.jspecify.annotations.Nullable;

/**
 * PREPARE, EXECUTE and DEALLOCATE in SQL. A source would run their text on its own tables, so the proxy keeps it, and runs
 * it as it does any other.
 */
final class NamedStatements {
    private record Entry(
            Limited statement,
            int parameters,
            Arguments arguments,
            String database,
            @Nullable ReadingMode mode) {}

    /** Runs a statement, and writes its results. */
    interface Sender {
        void send(Limited statement) throws SQLException;
    }

    private final Client client;
    private final Map<String, Entry> entries = new HashMap<>();
    private UnaryOperator<List<ColumnCache.Defined>> correction = UnaryOperator.identity();

    NamedStatements(Client client) {
        this.client = client;
    }

    void clear() {
        entries.clear();
    }

    /** The columns of a query, which change only if an EXECUTE has sent it. */
    List<ColumnCache.Defined> correct(List<ColumnCache.Defined> columns) {
        return correction.apply(columns);
    }

    /** Whether it is the proxy's to answer. Stored code may have prepared a name that the proxy does not know. */
    boolean covers(String sql) throws SQLException {
        if (!client.isAdmin() || client.session().executor().isDirect()) {
            return false;
        }
        Scanner token = new Scanner(sql, client.syntax());
        if (token.accept("PREPARE")) {
            return true;
        }
        if (token.accept("EXECUTE")) {
            return token.is("IMMEDIATE") || entries.containsKey(name(token));
        }
        return (token.accept("DEALLOCATE") || token.accept("DROP"))
                && token.accept("PREPARE")
                && entries.containsKey(name(token));
    }

    private static String name(Scanner token) {
        String name = Objects.requireNonNullElse(token.name(), "").toLowerCase(Locale.ROOT);
        token.next();
        return name;
    }

    /** Returns the info for an OK packet, or null if the sender has answered. */
    @Nullable
    String run(String sql, Sender sender) throws SQLException {
        Scanner token = new Scanner(sql, client.syntax());
        if (token.accept("PREPARE")) {
            String name = name(token);
            require(!name.isEmpty() && token.accept("FROM"), sql, token);
            entries.remove(name);
            entries.put(name, prepare(expression(sql, token, null)));
            return "Statement prepared";
        }
        if (!token.accept("EXECUTE")) {
            token.next();
            token.next();
            String name = name(token);
            require(token.atEnd(), sql, token);
            entries.remove(name);
            return "";
        }
        String name = name(token);
        boolean named = token.atEnd() || token.is("USING");
        require(named ? entries.containsKey(name) : name.equals("immediate"), sql, token);
        Entry entry = named ? Objects.requireNonNull(entries.get(name)) : prepare(expression(sql, token, "USING"));
        List<String> arguments = new ArrayList<>();
        for (boolean more = token.accept("USING"); more; more = token.accept(",")) {
            arguments.add(expression(sql, token, ","));
        }
        execute(entry, arguments, sender);
        return null;
    }

    private static void require(boolean holds, String sql, Scanner token) throws SQLException {
        if (!holds) {
            throw new SQLException(
                    "You have an error in your SQL syntax near '%.80s'"
                            .formatted(token.atEnd() ? "" : sql.substring(token.start())),
                    "42000",
                    1064);
        }
    }

    /** Up to the end, or to a word outside its parentheses. */
    private static String expression(String sql, Scanner token, @Nullable String until) throws SQLException {
        int start = token.start();
        int end = start;
        for (int depth = 0; !token.atEnd() && (depth > 0 || until == null || !token.is(until)); token.next()) {
            depth += token.nesting();
            end = token.end();
        }
        require(end > start, sql, token);
        return sql.substring(start, end);
    }

    private Entry prepare(String expression) throws SQLException {
        Syntax syntax = client.syntax();
        String text = Objects.requireNonNullElse(Evaluation.text(expression, client), "NULL");
        if (text.isBlank()) {
            throw new SQLException("Query was empty", "42000", 1065);
        }
        int end = StatementEnds.next(text, 0, syntax);
        if (StatementEnds.anyAfter(text, end, syntax)) {
            throw Runner.severalStatements(text, end);
        }
        Limited statement = Limited.of(text.substring(0, end), syntax);
        String sql = statement.sql();
        Scanner first = new Scanner(sql, syntax);
        if (first.is("PREPARE") || first.is("EXECUTE") || first.is("DEALLOCATE")) {
            throw new SQLException(
                    "This command is not supported in the prepared statement protocol yet", "HY000", 1295);
        }
        if (!client.hasDatabase()) {
            NoDatabase.admit(sql, statement.verb(), true, client);
        }
        List<Column> columns = Description.of(sql, statement.verb(), client).stream()
                .map(ColumnCache.Defined::column)
                .toList();
        return new Entry(
                statement,
                client.session().prepare(sql).parameterCount(),
                new Arguments(sql, columns, syntax),
                client.database(),
                ReadingMode.of(statement, client));
    }

    private void execute(Entry entry, List<String> arguments, Sender sender) throws SQLException {
        if (arguments.size() != entry.parameters()) {
            throw new SQLException("Incorrect arguments to EXECUTE", "HY000", 1210);
        }
        client.returnTo(entry.database());
        Limited statement = entry.statement();
        List<Evaluation.Typed> values = Evaluation.values(arguments, client);
        Step<Limited> step = () -> {
            Syntax syntax = client.syntax();
            List<String> literals = new ArrayList<>();
            for (int i = 0; i < values.size(); i++) {
                // A procedure may assign to it.
                boolean variable =
                        statement.verb() == Verb.CALL && arguments.get(i).matches("@[\\w$.]+");
                literals.add(variable ? arguments.get(i) : entry.arguments().literal(i, values.get(i), syntax));
            }
            String sql = Placeholders.fill(
                    statement.sql(), literals, entry.arguments().labels(), syntax);
            correction = columns -> entry.arguments().correct(columns, values, client);
            try {
                sender.send(statement.with(sql));
            } finally {
                correction = UnaryOperator.identity();
            }
            return statement;
        };
        if (entry.mode() == null) {
            step.run();
        } else {
            entry.mode().run(statement, client, step);
        }
    }
}
