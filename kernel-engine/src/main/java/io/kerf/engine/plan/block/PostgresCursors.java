package io.kerf.engine.plan.block;

import io.kerf.api.sql.Dialect;
import io.kerf.api.sql.Dml;
import io.kerf.api.sql.From;
import io.kerf.api.sql.Statement;
import io.kerf.engine.parse.Token;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.HashSet;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.stream.Collectors;
import org.jspecify.annotations.Nullable;

/** Reads what PL/pgSQL says of cursors. */
final class PostgresCursors {
    /** The type of a cursor that gets its query when it is opened. */
    static final String UNBOUND = "refcursor";

    /** That of one which is declared with its query, and is called after its variable. */
    static final String BOUND = "cursor";

    /** The record that has the key of a cursor's row. */
    private static final String CURRENT = "kerf_current";

    /** The query of a cursor that is declared with one, and its parameters. */
    private record Declared(Block.Open open, List<Variable> parameters) {}

    private final PostgresSteps code;
    private final Map<Variable, Declared> declared = new HashMap<>();

    /** Those of the loops around the next statement. */
    final Set<Variable> looping = new HashSet<>();

    /** Those that are declared without a name of the code's choosing. */
    final Set<Variable> own = new HashSet<>();

    /** Those with a query and no lock that an OPEN names, and those that a CLOSE does. */
    private final Set<Variable> opened = new HashSet<>();

    private final Set<Variable> closed = new HashSet<>();

    /** Whether one of them locks. */
    boolean locks;

    PostgresCursors(PostgresSteps code) {
        this.code = code;
    }

    /** Those that nothing outside the code can reach, once all of it has been read. */
    Set<Variable> unshared() {
        Set<Variable> unshared = new HashSet<>(own);
        unshared.removeIf(
                cursor -> code.assigned.contains(cursor) || (opened.contains(cursor) && !closed.contains(cursor)));
        code.names.resolved.forEach(sql -> sql.uses().forEach(use -> unshared.remove(use.variable())));
        return unshared;
    }

    /** Takes the words before FOR or CURSOR. */
    private String scrolling(String before) {
        String words = code.next().is("SCROLL") ? "SCROLL" : code.next().is("NO") ? "NO SCROLL" : "";
        code.until(before);
        return words;
    }

    /** Kerf reads all the rows at OPEN, and the server each at its FETCH. A lock or a write would show the difference. */
    static boolean onlyReads(List<Token> query) {
        for (int i = 0; i < query.size(); i++) {
            if (query.get(i).is("INSERT", "UPDATE", "DELETE", "MERGE")
                    || (i > 0 && query.get(i).is("SHARE") && query.get(i - 1).is("FOR", "KEY"))) {
                return false;
            }
        }
        return true;
    }

    private Block.Open query(Variable cursor, String scrolling, List<Block> steps) throws Obstacle {
        int first = code.at;
        if (code.next().is("EXECUTE") || onlyReads(code.tokens.subList(first, Steps.find(code.tokens, first)))) {
            return new Block.Open(cursor, code.fetched(steps), scrolling, null);
        }
        if (scrolling.equals("SCROLL")) {
            throw new Obstacle("a cursor with SCROLL that locks or writes");
        }
        code.requireNoCalls();
        LockingQuery query = LockingQuery.of(code.until(), code.names, code.routine());
        locks = true;
        return new Block.Open(cursor, query.sorted(), scrolling, query);
    }

    /** A write's text with a key in the place of any CURRENT OF. {@code steps} gets what has to run before it. */
    String write(int first, int end, List<Block> steps) throws Obstacle {
        int current = Steps.find(code.tokens, first, "WHERE") + 1;
        if (current + 2 >= end
                || !code.tokens.get(current).is("CURRENT")
                || !code.tokens.get(current + 1).is("OF")) {
            return code.text(first, end);
        }
        String before = code.text(first, current) + " ";
        String after = " " + code.text(current + 3, end);
        Statement write = code.names.outline(before + "true" + after);
        List<From> tables = write instanceof Dml.Update update
                ? update.tables()
                : write instanceof Dml.Delete delete ? delete.tables() : List.of();
        List<Variable> cursor =
                code.scopes.find(null, code.tokens.get(current + 2).value());
        if (cursor.size() != 1
                || tables.isEmpty()
                || !(tables.get(0) instanceof From.Table table)
                || !code.routine().keys().containsKey(table.name().last().name())) {
            throw new Obstacle("this WHERE CURRENT OF. Use the row's key");
        }
        String name = table.name().last().name();
        Variable row = code.scopes.hidden(CURRENT, Variable.RECORD);
        code.scopes.declare(CURRENT, List.of(row));
        steps.add(new Block.Current(cursor.get(0), name, row));
        String prefix = table.knownAs().span().textIn(before) + ".";
        return LockingQuery.key(name, code.routine()).stream()
                .map(Dialect.POSTGRESQL::quote)
                .map(column -> prefix + column + " = " + CURRENT + "." + column)
                .collect(Collectors.joining(" AND ", before, after));
    }

    /** After the name of a cursor with a query. */
    Variable declaration(String name) throws Obstacle {
        String scrolling = scrolling("CURSOR");
        code.at++;
        code.scopes.open("", false);
        List<Variable> parameters = new ArrayList<>();
        while (code.take("(", ",")) {
            Variable parameter = code.variable(code.name(), code.until(",", ")"));
            parameters.add(parameter);
            code.scopes.declare(parameter.name(), List.of(parameter));
        }
        code.take(")");
        code.take("FOR", "IS");
        if (!code.next().is("SELECT", "WITH", "VALUES", "(")) {
            throw code.unknown();
        }
        Variable cursor = code.scopes.hidden(name, BOUND);
        own.add(cursor);
        Declared read = new Declared(query(cursor, scrolling, new ArrayList<>()), parameters);
        code.scopes.close();
        declared.put(cursor, read);
        return cursor;
    }

    /** The cursor with a query that a token names, if any. */
    @Nullable
    Variable bound(Token name) {
        return code.scopes.find(null, name.value()).stream()
                .findFirst()
                .filter(declared::containsKey)
                .orElse(null);
    }

    private Variable named() throws Obstacle {
        Obstacle unknown = code.unknown();
        return code.scopes.find(null, code.name()).stream()
                .filter(each -> declared.containsKey(each) || each.type().equals(UNBOUND))
                .filter(each -> !looping.contains(each))
                .findFirst()
                .orElseThrow(() -> unknown);
    }

    /** After OPEN, or the IN of a loop. {@code steps} gets what has to run before. */
    Block.Open open(List<Block> steps) throws Obstacle {
        Variable cursor = named();
        Declared known = declared.get(cursor);
        if (known == null) {
            String scrolling = scrolling("FOR");
            code.expect("FOR");
            return query(cursor, scrolling, steps);
        }
        List<Variable> open = new ArrayList<>(known.parameters());
        while (!open.isEmpty() && code.take("(", ",")) {
            String name = code.ahead(1).is(":=") ? code.name() : open.get(0).name();
            code.take(":=");
            Variable parameter = open.stream()
                    .filter(each -> each.name().equals(name))
                    .findFirst()
                    .orElseThrow(code::unknown);
            open.remove(parameter);
            steps.add(code.assignment(parameter, code.until(",", ")")));
        }
        code.take(")");
        return known.open();
    }

    /** After OPEN, FETCH, MOVE or CLOSE. */
    Block statement(Token verb) throws Obstacle {
        List<Block> steps = new ArrayList<>();
        if (verb.is("OPEN")) {
            Block.Open open = open(steps);
            steps.add(open);
            if (declared.containsKey(open.cursor()) && open.locking() == null) {
                opened.add(open.cursor());
            }
        } else if (verb.is("CLOSE")) {
            Variable cursor = named();
            closed.add(cursor);
            steps.add(new Block.Close(cursor));
        } else {
            Token way = code.next();
            Variable offset = null;
            if (code.take("ABSOLUTE", "RELATIVE")) {
                offset = code.variable("offset", "int");
                steps.add(code.assignment(offset, code.until("FROM", "IN")));
            } else {
                code.take("NEXT", "PRIOR", "FIRST", "LAST", "FORWARD", "BACKWARD");
            }
            code.take("FROM", "IN");
            Variable cursor = named();
            steps.add(new Block.Fetch(
                    cursor,
                    code.take("INTO") ? code.targets() : List.of(),
                    way.is("ABSOLUTE", "FIRST", "LAST"),
                    way.is("PRIOR", "LAST", "BACKWARD") ? -1 : 1,
                    offset));
        }
        return new Block.Together(steps);
    }
}
