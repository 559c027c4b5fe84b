package io.kerf.engine.plan.block;

import io.kerf.engine.parse.Token;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.HashSet;
import java.util.List;
import java.util.Map;
import java.util.Set;
import org.jspecify.annotations.Nullable;

/** Reads what PL/pgSQL says of cursors. */
final class PostgresCursors {
    /** The type of a cursor that gets its query when it is opened. */
    static final String UNBOUND = "refcursor";

    /** The query of a cursor that is declared with one, and its parameters. */
    private record Declared(Code query, List<Variable> parameters, boolean scrolls) {}

    private final PostgresSteps code;
    private final Map<Variable, Declared> declared = new HashMap<>();

    /** Those of the loops around the next statement. */
    final Set<Variable> looping = new HashSet<>();

    PostgresCursors(PostgresSteps code) {
        this.code = code;
    }

    /** Kerf reads all the rows at OPEN, and the server each at its FETCH. Nothing may show the difference. */
    static boolean onlyReads(List<Token> query) {
        for (int i = 0; i < query.size(); i++) {
            if (query.get(i).is("INSERT", "UPDATE", "DELETE", "MERGE")
                    || (i > 0 && query.get(i).is("SHARE") && query.get(i - 1).is("FOR", "KEY"))) {
                return false;
            }
        }
        return true;
    }

    private Code query(List<Block> steps) throws Obstacle {
        if (!code.next().is("EXECUTE") && !onlyReads(code.tokens.subList(code.at, Steps.find(code.tokens, code.at)))) {
            throw new Obstacle("a cursor that locks or writes. Loop over its query with FOR");
        }
        return code.fetched(steps);
    }

    /** After the name of a cursor with a query. */
    Variable declaration(String name) throws Obstacle {
        boolean scrolls = code.next().is("SCROLL");
        code.until("CURSOR");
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
        Declared read = new Declared(query(new ArrayList<>()), parameters, scrolls);
        code.scopes.close();
        Variable cursor = code.scopes.hidden(name, "cursor");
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
            boolean scrolls = code.next().is("SCROLL");
            code.until("FOR");
            code.expect("FOR");
            return new Block.Open(cursor, query(steps), scrolls);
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
        return new Block.Open(cursor, known.query(), known.scrolls());
    }

    /** After OPEN, FETCH, MOVE or CLOSE. */
    Block statement(Token verb) throws Obstacle {
        List<Block> steps = new ArrayList<>();
        if (verb.is("OPEN")) {
            steps.add(open(steps));
        } else if (verb.is("CLOSE")) {
            steps.add(new Block.Close(named()));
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
