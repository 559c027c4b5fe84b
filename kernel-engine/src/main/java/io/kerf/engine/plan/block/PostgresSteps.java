package io.kerf.engine.plan.block;

import io.kerf.engine.lex.Syntax;
import io.kerf.engine.parse.Token;
import io.kerf.engine.routine.Writer;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import java.util.stream.IntStream;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;

/** Reads PL/pgSQL, and the bodies of functions in SQL. */
final class PostgresSteps extends Steps {
    /** The first words of what may run by itself as it would in a DO. */
    static final String SQL =
            "CREATE|ALTER|DROP|COMMENT|GRANT|REVOKE|TRUNCATE|INSERT|UPDATE|DELETE|MERGE|LOCK|ANALYZE|REFRESH";

    private static final String[] VERBS = {"SELECT", "INSERT", "UPDATE", "DELETE", "MERGE"};

    /** Null for a DO, which may change the schema, and has no variables. */
    private final @Nullable Writer routine;

    final PostgresCursors cursors = new PostgresCursors(this);
    private final PostgresDeclarations declarations = new PostgresDeclarations(this, cursors);

    PostgresSteps(Writer routine) {
        super(routine.name(), routine.code(), routine.syntax(), routine.tables());
        this.routine = routine;
        if (routine.procedural()) {
            scopes.declare("found", List.of(Variable.FOUND));
        }
    }

    private PostgresSteps(String code, Syntax syntax) {
        super("", code, syntax, Map.of());
        this.routine = null;
    }

    /** Null if Kerf cannot follow this code of a DO. */
    static @Nullable Block anonymous(String code, Syntax syntax) {
        PostgresSteps steps = new PostgresSteps(code, syntax);
        try {
            return steps.tokens.stream().anyMatch(token -> token.is("FOUND", "ATOMIC", "RETURNING"))
                    ? null
                    : steps.whole();
        } catch (Obstacle e) {
            return null;
        }
    }

    @Override
    boolean knows(String type) {
        return PostgresValues.knows(type);
    }

    @Override
    Code query(String sql, List<Variable> targets) throws Obstacle {
        return names.resolve(sql);
    }

    @Override
    Block whole() throws Obstacle {
        if (routine == null) {
            return super.whole();
        }
        if (tokens.stream().anyMatch(token -> token.value().equals("statement_timestamp"))) {
            throw new Obstacle("statement_timestamp(), which each of its statements would read anew");
        }
        if (!routine.procedural()) {
            return plain();
        }
        Block block = super.whole();
        if (controlsTransaction && cursors.locks) {
            throw new Obstacle("COMMIT or ROLLBACK, and a cursor that locks");
        }
        return routine.rowType() && !routine.set()
                ? new Block.Together(
                        List.of(block, new Block.Fail("2F005", 0, "control reached end of function without RETURN")))
                : block;
    }

    /** In SQL, the last statement gives the result. */
    private Block plain() throws Obstacle {
        refuseHiddenParameters();
        List<Block> steps = new ArrayList<>();
        Variable result = result();
        List<Variable> targets = result == null ? outputs : List.of(result);
        while (at < tokens.size()) {
            if (!next().is(VERBS) && !next().is("WITH")) {
                throw unknown();
            }
            boolean query = verb().is("SELECT");
            String sql = until();
            while (next().is(";")) {
                at++;
            }
            if (at < tokens.size() || targets.isEmpty()) {
                steps.add(new Block.Send(names.resolve(sql), true));
            } else if (returnsSet()) {
                List<Block> next = List.of(new Block.Next(null, outputs, false));
                steps.add(new Block.Each(scopes.hidden("", "").number(), names.resolve(sql), targets, false, next));
            } else {
                steps.add(new Block.Assign(targets, names.resolve(query ? limited(sql, 1) : sql), Block.Takes.FIRST));
            }
        }
        steps.add(new Block.Jump(Block.ROUTINE, false));
        return new Block.Together(steps);
    }

    /** An unnamed column is called after its function or type, or else by a word of its kind. In SQL it hides a parameter. */
    private void refuseHiddenParameters() throws Obstacle {
        boolean nests = IntStream.range(1, tokens.size())
                .anyMatch(i -> ahead(i - 1).is("(") && ahead(i).is("SELECT", "VALUES", "WITH"));
        for (int i = 1; nests && i < tokens.size(); i++) {
            String word = ahead(i).value();
            if (!scopes.find(null, word).isEmpty()
                    && (word.matches("column\\d+")
                            || ahead(i - 1).is(".", "::", "AS")
                            || ahead(i + 1).is("("))) {
                throw new Obstacle("a parameter that a subquery's column may hide: " + word);
            }
        }
    }

    /** That of the next statement, after any WITH. */
    private Token verb() {
        return ahead(find(tokens, at, VERBS) - at);
    }

    @Override
    Block statement() throws Obstacle {
        if (routine != null && ahead(ahead(1).is(".") ? 3 : 1).is(":=", "=")) {
            List<Variable> targets = targets();
            at++;
            if (targets.size() > 1 || targets.get(0).isRecord()) {
                throw new Obstacle("an assignment of a whole row");
            }
            return assignment(targets.get(0), until());
        }
        String label = "";
        if (routine != null && take("<<")) {
            label = name();
            expect(">>");
        }
        if (next().is("BEGIN") || (routine != null && next().is("DECLARE"))) {
            return block(label);
        }
        if (routine != null && next().is("LOOP", "WHILE", "FOR", "FOREACH")) {
            return loop(label);
        }
        if (routine != null && take("CALL")) {
            return call(routine);
        }
        Token verb = next();
        if (routine != null && routine.procedure() && take("COMMIT", "ROLLBACK")) {
            // Each of its transactions has the session's characteristics, with or without AND CHAIN.
            until();
            controlsTransaction = true;
            return new Block.Control(verb.word(), true);
        }
        if (routine != null && take("OPEN", "FETCH", "MOVE", "CLOSE")) {
            return cursors.statement(verb);
        }
        if (next().is("EXECUTE")) {
            return execute();
        }
        if (!take("IF", "CASE", "NULL", "RETURN", "PERFORM", "RAISE", "EXIT", "CONTINUE", "GET")) {
            return sql();
        }
        return switch (verb.word()) {
            case "IF" -> choice();
            case "CASE" -> cases(new Block.Fail("20000", 0, "case not found"));
            case "NULL" -> new Block.Together(List.of());
            case "RETURN" -> (returnsSet() || returnsRow()) && !next().is(";") ? row() : returning();
            case "PERFORM" -> new Block.Send(names.resolve("SELECT " + until()), true);
            case "RAISE" -> raise();
            case "GET" -> diagnostics();

            default -> jump(verb.is("CONTINUE"));
        };
    }

    private boolean returnsSet() {
        return routine != null && routine.set();
    }

    private boolean returnsRow() {
        return routine != null && routine.rowType();
    }

    /** After RETURN, in a function that returns a set, or a table's row. */
    private Block row() throws Obstacle {
        List<Block> steps = new ArrayList<>();
        if (!returnsSet()) {
            steps.add(new Block.Assign(outputs, take("NULL") ? Code.of("SELECT NULL") : fields(), Block.Takes.FIRST));
            steps.add(new Block.Jump(Block.ROUTINE, false));
        } else if (take("QUERY")) {
            steps.add(new Block.Next(rows(steps), outputs, true));
        } else {
            expect("NEXT");
            if (!returnsRow() && !next().is(";")) {
                steps.add(assignment(outputs.get(0), until()));
            }
            steps.add(new Block.Next(returnsRow() ? fields() : null, outputs, false));
        }
        return new Block.Together(steps);
    }

    /** Selects those of the variable that is named next. */
    private Code fields() throws Obstacle {
        Obstacle unknown = unknown();
        List<Variable> row = scopes.find(null, name());
        if (row.isEmpty() || !(row.get(0).isRecord() || row.size() == outputs.size())) {
            throw unknown;
        }
        return Code.of("SELECT", row);
    }

    /** A statement that gives rows. {@code steps} gets what has to run before it. */
    private Code rows(List<Block> steps, String... before) throws Obstacle {
        if (take("EXECUTE")) {
            List<Variable> parts = new ArrayList<>();
            computed(parts, steps, "USING", "LOOP");
            return Code.of("EXECUTE", parts);
        }
        if (!next().is(VERBS) && !next().is("WITH", "VALUES", "(")) {
            throw unknown();
        }
        return names.labelled(until(before));
    }

    /** As {@link #rows}, where the server computes them as they are fetched. */
    Code fetched(List<Block> steps) throws Obstacle {
        requireNoCalls();
        return rows(steps, "LOOP");
    }

    Writer routine() {
        return Objects.requireNonNull(routine);
    }

    /** Of the query that comes next. */
    void requireNoCalls() throws Obstacle {
        for (Token token : next().is("EXECUTE") ? List.<Token>of() : tokens.subList(at, find(tokens, at, "LOOP"))) {
            if (token.is("NEXTVAL") || routine().callees().contains(token.value())) {
                throw new Obstacle("a loop or cursor whose query calls " + token.value() + "() between its rows");
            }
        }
    }

    /** Reads the text of an EXECUTE, unless {@code parts} has that, and the values of any USING. */
    private void computed(List<Variable> parts, List<Block> steps, String... before) throws Obstacle {
        while (parts.isEmpty() || take("USING", ",")) {
            Variable part = parts.isEmpty() ? variable("sql", "text") : declarations.record("value");
            parts.add(part);
            steps.add(assignment(
                    part, until(Stream.concat(Stream.of(before), Stream.of(",")).toArray(String[]::new))));
        }
    }

    private Block block(String label) throws Obstacle {
        int number = scopes.open(label, false);
        List<Block> all = new ArrayList<>();
        while (!take("BEGIN")) {
            if (!take("DECLARE")) {
                declarations.read(all);
                expect(";");
            }
        }
        List<Block> statements = statements();
        List<Block.Handler> handlers = new ArrayList<>();
        boolean catches = take("EXCEPTION");
        while (catches && take("WHEN")) {
            String condition = until("THEN");
            expect("THEN");
            List<Variable> told = List.of(scopes.hidden("sqlstate", "text"), scopes.hidden("sqlerrm", "text"));
            told.forEach(each -> scopes.declare(each.name(), List.of(each)));
            handlers.add(new Block.Handler(List.of(condition), false, told, statements()));
        }
        end();
        all.addAll(catches ? List.of(new Block.Guarded(number, statements, handlers)) : statements);
        return new Block.Body(number, all);
    }

    private Block loop(String label) throws Obstacle {
        int number = scopes.open(label, true);
        if (take("FOREACH")) {
            List<Variable> targets = targets();
            expect("IN", "ARRAY");
            Variable array = scopes.hidden("array", Variable.RECORD);
            if (targets.size() > 1 || targets.get(0).isRecord()) {
                throw new Obstacle("FOREACH over rows");
            }
            return new Block.Together(List.of(
                    assignment(array, until("LOOP")),
                    new Block.If(List.of(new Block.Branch(
                            Code.of("SELECT ", array, " IS NULL"),
                            List.of(new Block.Fail("22004", 0, "FOREACH expression must not be null"))))),
                    new Block.Each(number, Code.of("SELECT unnest(", array, ")"), targets, false, turn())));
        }
        if (!take("FOR")) {
            Code condition = take("WHILE") ? condition("LOOP") : null;
            return new Block.Loop(number, condition, turn(), null);
        }
        int dots = dots("LOOP");
        if (dots >= 0) {
            return count(number, dots);
        }
        // A loop over a cursor declares its own record.
        Variable cursor = ahead(1).is("IN") ? cursors.bound(ahead(2)) : null;
        List<Variable> targets = cursor == null ? targets() : List.of(declarations.record(name()));
        expect("IN");
        boolean reads = cursor != null || next().is("SELECT", "EXECUTE");
        List<Block> steps = new ArrayList<>();
        Block.Open open = cursor == null ? null : cursors.open(steps);
        Code query = open == null ? fetched(steps) : open.query();
        if (cursor != null) {
            steps.add(new Block.Unused(cursor));
            scopes.declare(targets.get(0).name(), targets);
            cursors.looping.add(cursor);
        }
        steps.add(
                open != null && open.locking() != null
                        ? new Block.EachLocked(number, open, targets, turn())
                        : new Block.Each(number, query, targets, true, turn()));
        cursors.looping.remove(cursor);
        if (controlsTransaction && !reads) {
            throw new Obstacle("COMMIT or ROLLBACK, and a loop over more than a SELECT");
        }
        return new Block.Together(steps);
    }

    private List<Block> turn() throws Obstacle {
        expect("LOOP");
        List<Block> statements = statements();
        end("LOOP");
        return statements;
    }

    private Block count(int number, int dots) throws Obstacle {
        Variable counter = variable(name(), "int");
        expect("IN");
        boolean reverse = take("REVERSE");
        String first = code.substring(next().span().start(), dots);
        until("BY", "LOOP");
        String last = code.substring(dots + 2, ahead(-1).span().end());
        List<Variable> bounds = new ArrayList<>();
        List<Block> steps = new ArrayList<>();
        for (String value : List.of(first, last, take("BY") ? until("LOOP") : "1")) {
            Variable bound = variable("bound", "int");
            bounds.add(bound);
            steps.add(assignment(bound, value));
        }
        scopes.declare(counter.name(), List.of(counter));
        steps.add(new Block.Count(number, counter, bounds, reverse, turn()));
        return new Block.Together(steps);
    }

    private Block jump(boolean again) throws Obstacle {
        Block jump = new Block.Jump(scopes.labelled(next().is("WHEN", ";") ? "" : name()), again);
        return take("WHEN") ? new Block.If(List.of(new Block.Branch(condition(), List.of(jump)))) : jump;
    }

    private Block diagnostics() throws Obstacle {
        take("CURRENT", "STACKED");
        expect("DIAGNOSTICS");
        List<Block> steps = new ArrayList<>();
        do {
            List<Variable> targets = targets();
            take(":=", "=");
            List<Variable> item = next().is("ROW_COUNT")
                    ? List.of(Variable.ROW_COUNT)
                    : scopes.find(
                            null,
                            next().is("MESSAGE_TEXT") ? "sqlerrm" : next().is("RETURNED_SQLSTATE") ? "sqlstate" : "");
            if (item.isEmpty()) {
                throw unknown();
            }
            at++;
            steps.add(new Block.Assign(targets, Code.of("SELECT", item), Block.Takes.VALUE));
        } while (take(","));
        return new Block.Together(steps);
    }

    /** INTO and USING may come in either order. */
    private Block execute() throws Obstacle {
        at++;
        List<Block> steps = new ArrayList<>();
        List<Variable> parts = new ArrayList<>();
        computed(parts, steps, "INTO", "USING");
        boolean into = take("INTO");
        Block.Takes takes = take("STRICT") ? Block.Takes.EXACTLY_ONE : Block.Takes.FIRST;
        List<Variable> targets = into ? targets() : List.of();
        computed(parts, steps);
        Code code = Code.of("EXECUTE", parts);
        steps.add(into ? new Block.Assign(targets, code, takes) : new Block.Send(code, true));
        return new Block.Together(steps);
    }

    /** The server raises it, and gets values in place of the arguments, which may read tables. */
    private Block raise() throws Obstacle {
        if (next().is(";")) {
            return new Block.Raise(null);
        }
        List<Block> steps = new ArrayList<>();
        Code raise = Code.of("BEGIN RAISE " + until(",", "USING"));
        boolean options = false;
        while (next().is(",", "USING")) {
            options |= next().is("USING");
            String before = " " + text(at, at + (options ? 3 : 1)) + " ";
            at += options ? 3 : 1;
            Variable value = scopes.hidden("value", Variable.RECORD);
            steps.add(assignment(value, until(",", "USING")));
            raise = raise.then(Code.of(before, value, ""));
        }
        steps.add(new Block.Raise(raise.then(Code.of("; END"))));
        return new Block.Together(steps);
    }

    private Block sql() throws Obstacle {
        int first = at;
        if (routine == null ? !next().word().matches(SQL) : !next().is(VERBS) && !next().is("WITH")) {
            throw unknown();
        }
        if (routine == null) {
            // A rule has semicolons within its parentheses.
            for (int depth = 0; at < tokens.size() && (depth > 0 || !next().is(";")); at++) {
                depth += next().nesting();
            }
            return new Block.Send(names.resolve(text(first, at)), true);
        }
        boolean query = verb().is("SELECT");
        boolean returns = ahead(find(tokens, at, "RETURNING") - at).is("RETURNING");
        at = find(tokens, query ? at : find(tokens, at, "RETURNING"), "INTO");
        List<Block> steps = new ArrayList<>();
        String start = cursors.write(first, at, steps);
        Block statement = sql(start, query, returns);
        steps.add(statement);
        return steps.size() == 1 ? statement : new Block.Together(steps);
    }

    /** After the part of a statement that precedes any INTO. */
    private Block sql(String start, boolean query, boolean returns) throws Obstacle {
        if (!take("INTO")) {
            if (query || returns) {
                throw new Obstacle("a result without INTO");
            }
            return new Block.Send(names.resolve(start), true);
        }
        boolean strict = take("STRICT");
        List<Variable> targets = targets();
        String sql = start + " " + until();
        return new Block.Assign(
                targets,
                names.labelled(query ? limited(sql, strict ? 2 : 1) : sql),
                strict ? Block.Takes.EXACTLY_ONE : query ? Block.Takes.FIRST : Block.Takes.AT_MOST_ONE);
    }
}
