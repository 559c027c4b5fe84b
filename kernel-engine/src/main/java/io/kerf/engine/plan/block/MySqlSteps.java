package io.kerf.engine.plan.block;

import static io.kerf.engine.plan.block.MySqlConditions.EXCEPTION;
import static io.kerf.engine.plan.block.MySqlConditions.NOT_FOUND;
import static io.kerf.engine.plan.block.MySqlConditions.STATE;
import static io.kerf.engine.plan.block.MySqlConditions.WARNING;

import io.kerf.api.schema.ColumnSchema;
import io.kerf.api.schema.TypeFamily;
import io.kerf.api.sql.Control;
import io.kerf.api.sql.Dml;
import io.kerf.api.sql.Expr;
import io.kerf.api.sql.From;
import io.kerf.api.sql.Query;
import io.kerf.api.sql.QueryBody;
import io.kerf.api.sql.Select;
import io.kerf.api.sql.Span;
import io.kerf.api.sql.Statement;
import io.kerf.engine.parse.Token;
import io.kerf.engine.plan.restate.HiddenDigits;
import io.kerf.engine.routine.CallSites;
import io.kerf.engine.routine.Writer;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.List;
import java.util.Locale;
import java.util.Map;
import java.util.Objects;
import java.util.stream.Stream;

/** Reads the stored code of MySQL's language. */
final class MySqlSteps extends Steps {
    // Cursors and conditions have names of their own, beside those of variables.
    private static final String CURSOR = "cursor ";
    private static final String CONDITION = "condition ";

    private final Writer routine;

    /** How to open each. */
    private final Map<Variable, Block> cursors = new HashMap<>();

    MySqlSteps(Writer routine) {
        super(routine.name(), routine.code(), routine.syntax(), routine.tables());
        this.routine = routine;
    }

    @Override
    boolean knows(String type) {
        return MySqlValues.knows(type);
    }

    @Override
    Block whole() throws Obstacle {
        if (!syntax.mariaDb()) {
            throw new Obstacle("variables, whose values only MariaDB converts outside a routine");
        }
        if (tokens.stream().anyMatch(token -> token.is("FOUND_ROWS"))) {
            throw new Obstacle("FOUND_ROWS()");
        }
        return super.whole();
    }

    @Override
    Code query(String sql, List<Variable> targets) throws Obstacle {
        StringBuilder exact = new StringBuilder(sql);
        if (names.parse(sql) instanceof Query query && query.body() instanceof Select select) {
            for (int i = select.items().size() - 1; i >= 0; i--) {
                Select.Item item = select.items().get(i);
                Span span = item.expr().span();
                // A condition is a number.
                String type = i < targets.size() ? targets.get(i).type() : "int";
                String form = exactly(item.expr(), type);
                exact.replace(span.start(), span.end(), form.formatted(sql.substring(span.start(), span.end())));
            }
        }
        return names.resolve(exact.toString());
    }

    /** A statement that uses tables begins with no warnings. */
    private Block afresh(String sql, Block step) throws Obstacle {
        return names.parse(sql).descendants().stream().anyMatch(From.Table.class::isInstance) ? afresh(step) : step;
    }

    private static Block afresh(Block step) {
        return new Block.Together(List.of(new Block.Clear(Variable.WARNINGS), step));
    }

    /** How to select a value, so that it arrives as a variable of the type would get it. */
    String exactly(Expr value, String type) throws Obstacle {
        boolean numeric = MySqlValues.isNumeric(type);
        if (value instanceof Expr.Column column) {
            // A FLOAT is sent rounded, and an ENUM as its label.
            boolean hides = (column.table() != null
                            || scopes.find(null, column.name().name()).isEmpty())
                    && names.columns(column.name().name())
                            .anyMatch(each -> each.type().matches("(?is)(float|enum|set)\\b.*"));
            return numeric && hides ? "%s + 0" : "%s";
        }
        if (!HiddenDigits.in(value)) {
            return "%s";
        }
        if (!numeric) {
            throw new Obstacle("a quotient for a value of type " + type + ". Use ROUND");
        }
        return "COALESCE(%s, CAST(NULL AS DECIMAL(65, 30)))";
    }

    @Override
    Block statement() throws Obstacle {
        String label = "";
        if (ahead(1).is(":")) {
            label = name();
            at++;
        }
        Token verb = next();
        if (verb.is("SELECT", "WITH", "INSERT", "REPLACE", "UPDATE", "DELETE")) {
            return sql();
        }
        if (routine.procedure() && verb.is("START", "COMMIT", "ROLLBACK", "SAVEPOINT", "RELEASE")) {
            return control();
        }
        Obstacle unknown = unknown();
        at++;
        return switch (verb.word()) {
            case "BEGIN" -> block(label);
            case "IF" -> choice();
            case "CASE" -> cases(new Block.Fail("20000", 1339, "Case not found for CASE statement"));
            case "LOOP", "WHILE", "REPEAT" -> loop(label, verb.word());
            case "FOR" -> dots("DO") < 0 ? each(label) : count(label, dots("DO"));
            case "LEAVE", "ITERATE" -> new Block.Jump(scopes.labelled(name()), verb.is("ITERATE"));
            case "RETURN" -> afresh(returning());
            case "SET" -> set();
            case "DO" -> discard("SELECT", until());
            case "SIGNAL", "RESIGNAL" -> signal(verb.is("RESIGNAL"));
            case "OPEN", "FETCH", "CLOSE" -> cursor(verb);
            case "CALL" -> call(routine);
            case "GET" -> diagnostics();
            default -> throw unknown;
        };
    }

    private Block block(String label) throws Obstacle {
        int number = scopes.open(label, false);
        List<Block> all = new ArrayList<>();
        List<Block.Handler> handlers = new ArrayList<>();
        while (take("DECLARE")) {
            if (ahead(1).is("HANDLER")) {
                handlers.add(handler());
            } else {
                declaration(all);
            }
            expect(";");
        }
        all.add(new Block.Guarded(number, statements(), handlers));
        end();
        return new Block.Body(number, all);
    }

    private void declaration(List<Block> steps) throws Obstacle {
        List<String> declared = new ArrayList<>();
        do {
            declared.add(name());
        } while (take(","));
        String first = declared.get(0);
        if (take("CONDITION")) {
            expect("FOR");
            scopes.declare(CONDITION + first, List.of(scopes.hidden(first, conditionValue())));
        } else if (take("CURSOR")) {
            expect("FOR");
            Variable cursor = scopes.hidden(first, Variable.RECORD);
            String sql = until();
            cursors.put(cursor, afresh(sql, new Block.Open(cursor, names.resolve(sql), "", null)));
            scopes.declare(CURSOR + first, List.of(cursor));
            steps.add(new Block.Clear(cursor));
        } else {
            String type = next().is("TYPE") && ahead(1).is("OF") ? anchored() : until("DEFAULT");
            String value = take("DEFAULT") ? until() : null;
            Variable earlier = null;
            for (String name : declared) {
                Variable variable = variable(name, type);
                // The default sees the new variable, and is computed once for all.
                steps.add(new Block.Clear(variable));
                scopes.declare(name, List.of(variable));
                if (value != null) {
                    steps.add(
                            earlier == null
                                    ? assignment(variable, value)
                                    : new Block.Assign(
                                            List.of(variable), Code.of("SELECT ", earlier, ""), Block.Takes.VALUE));
                }
                earlier = variable;
            }
        }
    }

    /** TYPE OF a column. */
    private String anchored() throws Obstacle {
        at += 2;
        String table = name();
        expect(".");
        String column = name();
        return typeOf(
                routine.tables().getOrDefault(table, List.of()).stream()
                        .filter(each -> each.name().equalsIgnoreCase(column)),
                column);
    }

    private static String typeOf(Stream<ColumnSchema> columns, String what) throws Obstacle {
        List<String> types = columns.map(each -> each.type()
                        + (each.collation() == null || each.family() != TypeFamily.TEXT
                                ? ""
                                : " collate " + each.collation().name()))
                .distinct()
                .toList();
        if (types.size() != 1) {
            throw new Obstacle("a variable with the type of " + what);
        }
        return types.get(0);
    }

    private Block.Handler handler() throws Obstacle {
        boolean continues = take("CONTINUE");
        take("EXIT");
        expect("HANDLER", "FOR");
        List<String> conditions = new ArrayList<>();
        do {
            conditions.add(conditionValue());
        } while (take(","));
        return new Block.Handler(conditions, continues, List.of(), List.of(statement()));
    }

    private String conditionValue() throws Obstacle {
        if (take("SQLSTATE")) {
            take("VALUE");
            at++;
            return STATE + text(at - 1, at).replaceAll("['\"]", "");
        }
        if (take("NOT")) {
            expect("FOUND");
            return NOT_FOUND;
        }
        if (take(WARNING, EXCEPTION) || (next().kind() == Token.Kind.NUMBER && ++at > 0)) {
            return text(at - 1, at).toUpperCase(Locale.ROOT);
        }
        return declared(CONDITION).type();
    }

    private Variable declared(String kind) throws Obstacle {
        Obstacle unknown = unknown();
        return scopes.find(null, kind + name()).stream().findFirst().orElseThrow(() -> unknown);
    }

    private Block loop(String label, String verb) throws Obstacle {
        int number = scopes.open(label, true);
        Code condition = verb.equals("WHILE") ? condition("DO") : null;
        at += condition == null ? 0 : 1;
        List<Block> statements = statements();
        Code until = take("UNTIL") ? condition("END") : null;
        end(verb);
        return new Block.Loop(number, condition, statements, until);
    }

    /** The code may assign to the counter, so this is a WHILE, which counts before each turn. */
    private Block count(String label, int dots) throws Obstacle {
        Variable counter = variable(name(), "bigint");
        Variable last = variable("bound", "bigint");
        expect("IN");
        boolean reverse = take("REVERSE");
        String low = code.substring(next().span().start(), dots);
        until("DO");
        String high = code.substring(dots + 2, ahead(-1).span().end());
        Block back = new Block.Assign(
                List.of(counter), Code.of("SELECT ", counter, reverse ? " + 1" : " - 1"), Block.Takes.VALUE);
        Block on = new Block.Assign(
                List.of(counter), Code.of("SELECT ", counter, reverse ? " - 1" : " + 1"), Block.Takes.VALUE);
        Block first = assignment(counter, reverse ? high : low);
        Block bound = assignment(last, reverse ? low : high);
        int number = scopes.open(label, true);
        scopes.declare(counter.name(), List.of(counter));
        Code more = Code.of("SELECT ", counter, reverse ? " > " : " < ").then(Code.of("", last, ""));
        Block given = new Block.If(List.of(new Block.Branch(
                Code.of("SELECT ", counter, " IS NULL OR ").then(Code.of("", last, " IS NULL")),
                List.of(new Block.Fail("23000", 1048, "A bound of FOR cannot be null")))));
        return new Block.Together(List.of(
                first,
                bound,
                given,
                back,
                new Block.Loop(
                        number,
                        more,
                        Stream.concat(Stream.of(on), turn().stream()).toList(),
                        null)));
    }

    /** FOR over a query of columns, whose row is a variable for each. */
    private Block each(String label) throws Obstacle {
        String row = name();
        expect("IN", "(");
        String sql = until(")");
        at++;
        List<Variable> fields = new ArrayList<>();
        if (!(names.parse(sql) instanceof Query query && query.body() instanceof Select select)
                || select.from().stream()
                        .flatMap(from -> from.descendants().stream())
                        .anyMatch(From.Derived.class::isInstance)
                || query.with() != null) {
            throw new Obstacle("FOR over more than a plain query. Use a cursor");
        }
        for (Select.Item item : select.items()) {
            if (!(item.expr() instanceof Expr.Column column)
                    || (column.table() == null
                            && !scopes.find(null, column.name().name()).isEmpty())) {
                throw new Obstacle("FOR over a query of more than columns. Use a cursor");
            }
            String name = column.name().name();
            fields.add(variable(
                    row + "." + (item.alias() == null ? name : item.alias().name()),
                    typeOf(names.columns(name), name)));
        }
        Code rows = query(sql, fields);
        int number = scopes.open(label, true);
        scopes.declare(row, fields);
        return afresh(new Block.Each(number, rows, fields, false, turn()));
    }

    private List<Block> turn() throws Obstacle {
        expect("DO");
        List<Block> statements = statements();
        end("FOR");
        return statements;
    }

    /** Each of its assignments is a statement. */
    private Block set() throws Obstacle {
        List<Block> steps = new ArrayList<>();
        do {
            String target = text(at, at + 1);
            if (next().kind() == Token.Kind.VARIABLE && !target.startsWith("@@")) {
                at += 2;
                String value = until(",");
                // A SET runs on the default source, and a query wherever its functions have their tables.
                steps.add(
                        CallSites.names(value).stream().anyMatch(routine::isCalled)
                                ? discard("SELECT", value + " INTO " + target)
                                : discard("SET " + target + " =", value));
            } else {
                Variable variable = targets().get(0);
                take("=", ":=");
                steps.add(assignment(variable, until(",")));
            }
        } while (take(","));
        return new Block.Body(scopes.hidden("", "").number(), steps);
    }

    private Block control() throws Obstacle {
        String sql = until();
        Statement control = names.parse(sql);
        controlsTransaction = true;
        return new Block.Control(
                sql,
                control instanceof Control.Begin
                        || control instanceof Control.Commit
                        || control instanceof Control.Rollback);
    }

    /** DO, and SET of a user variable. */
    private Block discard(String verb, String values) throws Obstacle {
        String sql = "SELECT " + values;
        return afresh(sql, new Block.Send(names.resolveAs(verb, sql), true));
    }

    private Block signal(boolean again) throws Obstacle {
        String state = next().is("SET", ";") ? null : conditionValue().replace(STATE, "");
        if (state != null && (state.startsWith("01") || state.length() != 5)) {
            throw new Obstacle("SIGNAL of a warning");
        }
        List<Block> steps = new ArrayList<>();
        Variable number = null;
        Variable message = null;
        while (take("SET", ",")) {
            Variable item = variable(next().value(), next().is("MYSQL_ERRNO") ? "int" : "text charset utf8mb4");
            number = next().is("MYSQL_ERRNO") ? item : number;
            message = next().is("MESSAGE_TEXT") ? item : message;
            at += 2;
            steps.add(assignment(item, until(",")));
        }
        steps.add(new Block.Signal(again, state, number, message));
        return new Block.Together(steps);
    }

    private Block diagnostics() throws Obstacle {
        take("CURRENT");
        expect("DIAGNOSTICS");
        List<Block> steps = new ArrayList<>();
        Variable condition = take("CONDITION") ? variable("condition", "bigint") : null;
        if (condition != null) {
            steps.add(assignment(condition, text(at, ++at)));
        }
        do {
            String user = next().kind() == Token.Kind.VARIABLE ? text(at, ++at) : null;
            Variable target = user == null ? targets().get(0) : scopes.hidden(user, Variable.RECORD);
            expect("=");
            String item = next().word();
            // An error gets a note for each routine that it leaves, which the driver does not tell.
            if (!item.matches("ROW_COUNT|MESSAGE_TEXT|MYSQL_ERRNO|RETURNED_SQLSTATE"
                    + (routine.callees().isEmpty() ? "|NUMBER" : ""))) {
                throw new Obstacle("GET DIAGNOSTICS of " + item);
            }
            at++;
            steps.add(new Block.Diagnose(
                    item, condition, target, user == null ? null : Code.of("SET " + user + " =", target, "")));
        } while (take(","));
        return new Block.Together(steps);
    }

    private Block cursor(Token verb) throws Obstacle {
        at += next().is("NEXT") && ahead(1).is("FROM") ? 2 : next().is("FROM") ? 1 : 0;
        Variable cursor = declared(CURSOR);
        return verb.is("OPEN")
                ? Objects.requireNonNull(cursors.get(cursor))
                : take("INTO") ? new Block.Fetch(cursor, targets(), false, 1, null) : new Block.Close(cursor);
    }

    private Block sql() throws Obstacle {
        if (!next().is("SELECT", "WITH")) {
            String sql = until();
            if (names.parse(sql) instanceof Dml write && !write.returning().isEmpty()) {
                return afresh(new Block.Show(names.labelled(sql)));
            }
            // What the server has written of a statement stays, if a function's handler catches its error.
            boolean oneRow = names.parse(sql) instanceof Dml.Insert insert
                    && insert.verb() == Dml.Insert.Verb.INSERT
                    && (insert.source() == null
                            || (insert.source() instanceof QueryBody.Values values
                                    && values.rows().size() == 1));
            return afresh(new Block.Send(names.resolve(sql), oneRow));
        }
        String start = until("INTO");
        if (!take("INTO")) {
            return afresh(start, new Block.Show(names.labelled(start)));
        }
        if (next().kind() == Token.Kind.VARIABLE) {
            int first = at - 1;
            while (next().kind() == Token.Kind.VARIABLE && ahead(1).is(",")) {
                at += 2;
            }
            if (next().kind() != Token.Kind.VARIABLE) {
                throw new Obstacle("INTO variables of both kinds");
            }
            until();
            String sql = start + " " + text(first, at);
            return afresh(sql, new Block.Assign(List.of(), names.resolve(sql), Block.Takes.AT_MOST_ONE));
        }
        List<Variable> targets = targets();
        String sql = limited(start + " " + until(), 2);
        return afresh(sql, new Block.Assign(targets, query(sql, targets), Block.Takes.AT_MOST_ONE));
    }
}
