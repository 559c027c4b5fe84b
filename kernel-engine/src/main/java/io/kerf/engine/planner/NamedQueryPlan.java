package io.kerf.engine.planner;

import io.kerf.api.sql.Dialect;
import io.kerf.api.sql.Statement;
import io.kerf.engine.execute.Outcome;
import io.kerf.engine.execute.Step;
import io.kerf.engine.parse.Lexed;
import io.kerf.engine.parse.Scanner;
import io.kerf.engine.parse.Syntax;
import io.kerf.engine.plan.Plan;
import io.kerf.engine.plan.Run;
import java.sql.SQLException;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import java.util.function.IntFunction;
import org.jspecify.annotations.Nullable;

/**
 * PostgreSQL's PREPARE and EXECUTE of a query of the catalog, as pg_dump sends them. Kerf keeps the text, and plans it for
 * each EXECUTE. Any other statement is prepared by the default source.
 *
 * @param query for PREPARE, the text in which {@code $1} has its type; else null
 * @param arguments null for PREPARE
 */
record NamedQueryPlan(
        String name, @Nullable String query, @Nullable List<String> arguments, Step<Plan> otherwise) implements Plan {

    /** Null for any other kind of statement. */
    static @Nullable Plan of(Statement.Unparsed statement, Lexed text, Step<Plan> otherwise) {
        Scanner tokens = new Scanner(text.sql(), text.syntax());
        boolean prepares = tokens.is("PREPARE");
        if (text.syntax().dialect() != Dialect.POSTGRESQL || !(tokens.accept("PREPARE") || tokens.accept("EXECUTE"))) {
            return null;
        }
        String name = tokens.name();
        tokens.next();
        List<String> list = list(tokens, text.sql());
        if (name == null || (prepares && !tokens.accept("AS"))) {
            return null;
        }
        if (!prepares) {
            return new NamedQueryPlan(name, null, list, otherwise);
        }
        boolean kept = tokens.is("SELECT")
                && statement.words().stream().anyMatch(word -> word.name().matches("pg_catalog|information_schema"));
        String rest = text.sql().substring(tokens.start());
        String query = substitute(
                rest, text.syntax(), at -> at < list.size() ? "CAST($" + (at + 1) + " AS " + list.get(at) + ")" : null);
        return new NamedQueryPlan(name, kept ? query : null, null, otherwise);
    }

    /** The items within parentheses, if those come next. */
    private static List<String> list(Scanner tokens, String sql) {
        List<String> items = new ArrayList<>();
        int depth = tokens.accept("(") ? 1 : 0;
        for (int start = tokens.start(); depth > 0 && !tokens.atEnd(); tokens.next()) {
            depth += tokens.is("(") || tokens.is("[") ? 1 : tokens.is(")") || tokens.is("]") ? -1 : 0;
            if (depth == 0 || (depth == 1 && tokens.is(","))) {
                items.add(sql.substring(start, tokens.start()));
                start = tokens.end();
            }
        }
        return items;
    }

    private static String substitute(String sql, Syntax syntax, IntFunction<@Nullable String> values) {
        StringBuilder filled = new StringBuilder();
        int copied = 0;
        for (Scanner tokens = new Scanner(sql, syntax); !tokens.atEnd(); tokens.next()) {
            boolean parameter = tokens.isSymbol() && tokens.text().matches("\\$[1-9][0-9]{0,4}");
            String value =
                    parameter ? values.apply(Integer.parseInt(tokens.text().substring(1)) - 1) : null;
            if (value != null) {
                filled.append(sql, copied, tokens.start()).append(value);
                copied = tokens.end();
            }
        }
        return filled.append(sql, copied, sql.length()).toString();
    }

    @Override
    public Outcome run(Run run) throws SQLException {
        Map<String, String> kept = run.executor().namedQueries();
        if (query != null) {
            kept.put(name, query);
            return new Outcome.Count(0);
        }
        List<String> values = arguments;
        if (values == null) {
            kept.remove(name);
        }
        String sql = kept.get(name);
        if (sql == null || values == null) {
            Plan plan = otherwise.run();
            return plan.run(run);
        }
        Lexed text = run.call().text();
        try {
            String filled =
                    substitute(sql, text.syntax(), at -> at < values.size() ? "(" + values.get(at) + ")" : null);
            return run.statements().run(text.rewritten(filled), run.call());
        } finally {
            run.call().text(text);
        }
    }

    @Override
    public Preview preview(Run run) throws SQLException {
        return query != null || run.executor().namedQueries().containsKey(name)
                ? new Preview(List.of(), "")
                : otherwise.run().preview(run);
    }

    @Override
    public boolean repeatable() {
        return false;
    }
}
