package io.kerf.engine.plan.block;

import io.kerf.api.schema.ColumnSchema;
import io.kerf.api.sql.Dialect;
import io.kerf.engine.lex.Syntax;
import io.kerf.engine.parse.Token;
import io.kerf.engine.routine.Writer;
import java.util.ArrayList;
import java.util.List;
import java.util.Locale;
import java.util.Map;
import org.jspecify.annotations.Nullable;

/** Reads stored code as {@link Block}s: what the two servers' languages have in common. */
abstract sealed class Steps permits PostgresSteps, MySqlSteps {
    private static final int MAX_DEPTH = 64;

    /**
     * Code that has been read.
     *
     * @param result null if it returns nothing, or only its outputs
     * @param controls whether it has statements about its transaction
     */
    record Program(
            Block block,
            List<Variable> parameters,
            List<Variable> outputs,
            @Nullable Variable result,
            boolean controls,
            Rehearsal rehearsal) {}

    final String code;
    final Syntax syntax;
    final List<Token> tokens;
    final Scopes scopes;
    final Names names;
    int at;

    boolean controlsTransaction;
    final List<Variable> outputs = new ArrayList<>();

    /** Those that a statement names as its targets. */
    final List<Variable> assigned = new ArrayList<>();

    private @Nullable Variable result;

    Steps(String routine, String code, Syntax syntax, Map<String, List<ColumnSchema>> tables) {
        this.code = code;
        this.syntax = syntax;
        this.tokens = Token.all(code, syntax);
        this.scopes = new Scopes(routine, syntax.dialect() == Dialect.MYSQL);
        this.names = new Names(scopes, syntax, tables);
    }

    /** One statement, without its semicolon. */
    abstract Block statement() throws Obstacle;

    abstract boolean knows(String type);

    /** A query whose columns go to these variables. */
    abstract Code query(String sql, List<Variable> targets) throws Obstacle;

    /** All of the code. */
    Block whole() throws Obstacle {
        Block block = statement();
        take(";");
        if (at < tokens.size()) {
            throw unknown();
        }
        return block;
    }

    Program read(Writer routine) throws Obstacle {
        List<Variable> parameters = new ArrayList<>();
        int numbered = 0;
        for (Writer.Parameter each : routine.parameters()) {
            Variable parameter = variable(each.name().isEmpty() ? "parameter" : each.name(), each.type());
            parameters.add(parameter);
            if (each.output()) {
                outputs.add(parameter);
            }
            // SQL has no names for its outputs, and no code has any for the columns of a table's type.
            if (each.input() || (routine.procedural() && !routine.rowType())) {
                scopes.declare(Names.NUMBERED + ++numbered, List.of(parameter));
                if (!each.name().isEmpty()) {
                    scopes.declare(each.name(), List.of(parameter));
                }
            }
        }
        result = routine.result().equals("void") || !outputs.isEmpty()
                ? null
                : variable(routine.name(), routine.result());
        Block block = whole();
        return new Program(
                block, parameters, outputs, result, controlsTransaction, new Rehearsal(names.resolved, syntax));
    }

    @Nullable
    Variable result() {
        return result;
    }

    Variable variable(String name, String typed) throws Obstacle {
        String type = typed.toLowerCase(Locale.ROOT).replaceAll("\\s+", " ");
        if (!knows(type)) {
            throw new Obstacle("a value of type " + typed);
        }
        return scopes.hidden(name, type);
    }

    // Tokens

    Token ahead(int distance) {
        return at + distance < tokens.size() ? tokens.get(at + distance) : Token.NONE;
    }

    Token next() {
        return ahead(0);
    }

    boolean take(String... words) {
        boolean found = next().is(words);
        at += found ? 1 : 0;
        return found;
    }

    void expect(String... words) throws Obstacle {
        for (String word : words) {
            if (!take(word)) {
                throw unknown();
            }
        }
    }

    String name() throws Obstacle {
        if (!next().isName()) {
            throw unknown();
        }
        return tokens.get(at++).value();
    }

    Obstacle unknown() {
        return new Obstacle(at < tokens.size() ? text(at, Math.min(at + 2, tokens.size())) : "an early end");
    }

    String text(int from, int to) {
        return from >= to
                ? ""
                : code.substring(
                        tokens.get(from).span().start(),
                        tokens.get(to - 1).span().end());
    }

    /** The first of these words outside brackets and CASE, or else the end of the statement. */
    static int find(List<Token> tokens, int from, String... words) {
        int depth = 0;
        int cases = 0;
        for (int i = from; i < tokens.size(); i++) {
            Token token = tokens.get(i);
            boolean word = i == 0 || !tokens.get(i - 1).is(".") || !token.isName();
            if (token.is(";") || (word && depth + cases == 0 && token.is(words))) {
                return i;
            }
            depth += token.anyNesting();
            cases += !word ? 0 : token.is("CASE") ? 1 : token.is("END") && cases > 0 ? -1 : 0;
        }
        return tokens.size();
    }

    /** Takes the text before what {@link #find} finds. */
    String until(String... words) {
        int first = at;
        at = find(tokens, at, words);
        return text(first, at);
    }

    /** Where the head of a FOR has its two dots, which the lexer may give to the numbers beside them; or -1. */
    int dots(String before) {
        for (Token token : tokens.subList(at, find(tokens, at, before))) {
            if (token.kind() == Token.Kind.NUMBER || token.kind() == Token.Kind.SYMBOL) {
                int dots = code.indexOf("..", token.span().start());
                if (dots >= 0 && dots < token.span().end()) {
                    return dots;
                }
            }
        }
        return -1;
    }

    // Statements

    /** Up to the word that ends them. */
    List<Block> statements() throws Obstacle {
        List<Block> statements = new ArrayList<>();
        scopes.open("", false);
        if (scopes.depth() > MAX_DEPTH) {
            throw new Obstacle("blocks that nest too deep");
        }
        while (!next().is("END", "ELSE", "ELSIF", "ELSEIF", "EXCEPTION", "WHEN", "UNTIL") || ahead(1).is(":=", ":")) {
            statements.add(statement());
            expect(";");
        }
        scopes.close();
        return statements;
    }

    /** Closes the scope of a block or a loop. */
    void end(String... words) throws Obstacle {
        expect("END");
        expect(words);
        at += next().isName() ? 1 : 0;
        scopes.close();
    }

    Code condition(String... before) throws Obstacle {
        return query("SELECT " + until(before), List.of());
    }

    Block assignment(Variable target, String value) throws Obstacle {
        return new Block.Assign(List.of(target), query("SELECT " + value, List.of(target)), Block.Takes.VALUE);
    }

    /** After RETURN. */
    Block returning() throws Obstacle {
        String value = until();
        Block leave = new Block.Jump(Block.ROUTINE, false);
        if (value.isEmpty() != (result == null)) {
            throw new Obstacle("RETURN " + value);
        }
        return result == null ? leave : new Block.Together(List.of(assignment(result, value), leave));
    }

    /** After CALL. */
    Block call(Writer routine) throws Obstacle {
        if (!routine.callsPlainly()) {
            throw new Obstacle("a CALL of code with outputs, or that does more than use rows");
        }
        return new Block.Send(names.resolveAs("CALL", "SELECT " + until()), false);
    }

    /** After IF. */
    Block choice() throws Obstacle {
        List<Block.Branch> branches = new ArrayList<>();
        do {
            Code condition = condition("THEN");
            expect("THEN");
            branches.add(new Block.Branch(condition, statements()));
        } while (take("ELSIF", "ELSEIF"));
        if (take("ELSE")) {
            branches.add(new Block.Branch(null, statements()));
        }
        expect("END", "IF");
        return new Block.If(branches);
    }

    /** After CASE. One with a value has the server compare it, and so computes it once. */
    Block cases(Block.Fail unmatched) throws Obstacle {
        String value = until("WHEN");
        StringBuilder choice = new StringBuilder("CASE " + value);
        List<Block.Branch> branches = new ArrayList<>();
        Variable number = scopes.hidden("case", "int");
        while (take("WHEN")) {
            Code condition = Code.of("SELECT ", number, " = " + branches.size());
            if (value.isEmpty()) {
                condition = condition("THEN");
            } else {
                do {
                    choice.append(" WHEN (" + until("THEN", ",") + ") THEN " + branches.size());
                } while (take(","));
            }
            expect("THEN");
            branches.add(new Block.Branch(condition, statements()));
        }
        branches.add(new Block.Branch(null, take("ELSE") ? statements() : List.of(unmatched)));
        expect("END", "CASE");
        Block all = new Block.If(branches);
        return value.isEmpty() ? all : new Block.Together(List.of(assignment(number, choice + " END"), all));
    }

    /** The names before the next word that is no comma. */
    List<Variable> targets() throws Obstacle {
        List<Variable> targets = new ArrayList<>();
        do {
            String name = name();
            String field = take(".") ? name() : null;
            List<Variable> found = scopes.find(null, name).stream()
                    .filter(each -> field == null || each.name().equals(name + "." + field))
                    .toList();
            found = found.isEmpty() && field != null ? scopes.find(name, field) : found;
            if (found.isEmpty()) {
                throw new Obstacle("an assignment to " + name + (field == null ? "" : "." + field));
            }
            targets.addAll(found);
        } while (take(","));
        assigned.addAll(targets);
        return targets;
    }

    /** The server stops a query after the rows that it needs, and so neither locks nor computes any others. */
    String limited(String sql, int rows) throws Obstacle {
        List<Token> words = Token.all(sql, syntax);
        int limit = find(words, 0, "LIMIT", "FETCH");
        if (limit < words.size()) {
            boolean one = sql.substring(words.get(limit).span().end())
                    .matches("(?is)\\s+(\\w+\\s*,\\s*)?1(\\s+(FOR|LOCK|OFFSET)\\b.*|\\s*)");
            if (!one) {
                throw new Obstacle("a limit of several rows for one value");
            }
        }
        if (limit < words.size() || find(words, 0, "FROM") == words.size()) {
            return sql;
        }
        int locks = syntax.dialect() == Dialect.MYSQL ? find(words, 0, "FOR", "LOCK") : find(words, 0, "FOR");
        int end = locks < words.size() ? words.get(locks).span().start() : sql.length();
        return sql.substring(0, end) + " LIMIT " + rows + " " + sql.substring(end);
    }
}
