package io.kerf.engine.plan.block;

import io.kerf.engine.lex.Syntax;
import io.kerf.engine.parse.Token;
import io.kerf.engine.plan.block.Variables.Variable;
import io.kerf.engine.routine.Writer;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.regex.Pattern;
import java.util.stream.IntStream;

/** Reads a function's code as a {@link Block} with variables. What it does not know, it says. */
final class Steps {
    static final List<Variable> COUNTS =
            List.of(new Variable(Variables.FOUND, "boolean"), new Variable(Variables.ROW_COUNT, "bigint"));

    /** The types to which a cast does what an assignment does. It would cut a text to a length in silence. */
    private static final Pattern PLAIN_TYPE = Pattern.compile("(?i)((small|big)?int|integer|int[248]|real|float[48]?"
            + "|double precision|(numeric|decimal)( ?\\([\\d, ]+\\))?|bool(ean)?|text|varchar|character varying|uuid"
            + "|date|interval|timestamptz|time(stamp)?( with(out)? time zone)?|jsonb?|bytea)(\\[])?");

    private final Writer function;
    private final Syntax syntax;
    private final String code;
    private final Map<String, Variable> variables = new HashMap<>();
    private final Block block;
    private String obstacle = "";

    Steps(Writer function, Syntax syntax) {
        this.function = function;
        this.syntax = syntax;
        this.code = function.code();
        if (function.procedural()) {
            COUNTS.forEach(count -> variables.put(count.name(), count));
        }
        for (int i = 0; i < function.types().size(); i++) {
            Variable parameter = declare("$" + (i + 1), function.types().get(i));
            if (!function.names().get(i).isEmpty()) {
                variables.put(function.names().get(i), parameter);
            }
        }
        if (!isVoid()) {
            declare(Variables.RESULT, function.result());
        }
        List<Token> tokens = Token.all(code, syntax);
        this.block = function.procedural() ? procedural(tokens) : plain(tokens);
        checkNames(tokens);
    }

    Block block() {
        return block;
    }

    Variables variables() {
        return new Variables(variables, syntax);
    }

    /** Why Kerf cannot follow the code; empty if it can. */
    String obstacle() {
        return obstacle;
    }

    boolean isVoid() {
        return function.result().equals("void");
    }

    private Block unknown(String what) {
        obstacle = obstacle.isEmpty() ? what : obstacle;
        return new Block.Simple("NULL", "");
    }

    private Variable declare(String name, String type) {
        Variable variable = new Variable(name, type);
        if (!PLAIN_TYPE.matcher(type).matches()) {
            unknown("a value of type " + type);
        } else if (variables.put(name, variable) != null) {
            unknown("two variables called " + name);
        }
        return variable;
    }

    /** Names are replaced wherever they stand, so none may mean anything else. */
    private void checkNames(List<Token> tokens) {
        for (int at = 0; at < tokens.size(); at++) {
            String name = Variables.nameAt(tokens, at);
            boolean qualifies = at + 1 < tokens.size() && tokens.get(at + 1).is(".");
            boolean defines = at > 0 && tokens.get(at - 1).is("AS");
            if (variables.containsKey(name)
                    ? qualifies || defines || function.taken().contains(name)
                    : qualifies && name.equals(function.name())) {
                unknown("a variable or parameter whose name also means something else: " + name);
            }
            if (!function.procedural() && mayNameColumn(tokens, at)) {
                unknown("a parameter that a subquery's column may hide: "
                        + tokens.get(at).value());
            }
            if (tokens.get(at).value().equals("statement_timestamp")) {
                unknown("statement_timestamp(), which each of its statements would read anew");
            }
        }
    }

    /** An unnamed column is called after its function or type, or else by a word of its kind. In SQL it hides a parameter. */
    private boolean mayNameColumn(List<Token> tokens, int at) {
        String word = tokens.get(at).value();
        return variables.containsKey(word)
                && (word.matches("column\\d+") || Variables.nameAt(tokens, at).isEmpty())
                && IntStream.range(1, tokens.size())
                        .anyMatch(
                                i -> tokens.get(i - 1).is("(") && tokens.get(i).is("SELECT", "VALUES", "WITH"));
    }

    private String text(List<Token> tokens) {
        return tokens.isEmpty()
                ? ""
                : code.substring(
                        tokens.get(0).span().start(),
                        tokens.get(tokens.size() - 1).span().end());
    }

    /** The first of these words outside parentheses, or else the end. */
    private static int find(List<Token> tokens, int from, String... words) {
        int at = from;
        for (int depth = 0; at < tokens.size() && (depth > 0 || !tokens.get(at).is(words)); at++) {
            depth += tokens.get(at).nesting();
        }
        return at;
    }

    private static List<List<Token>> statements(List<Token> tokens) {
        List<List<Token>> all = new ArrayList<>();
        for (int start = 0; start < tokens.size(); ) {
            int end = find(tokens, start, ";");
            if (end > start) {
                all.add(tokens.subList(start, end));
            }
            start = end + 1;
        }
        return all;
    }

    /** In SQL, the last statement gives the result. */
    private Block plain(List<Token> tokens) {
        List<List<Token>> all = statements(tokens);
        List<Block> steps = new ArrayList<>();
        for (int i = 0; i < all.size(); i++) {
            List<Token> each = all.get(i);
            Token verb = each.get(0);
            if (!verb.is("SELECT", "INSERT", "UPDATE", "DELETE", "MERGE")) {
                steps.add(unknown(verb.word()));
            } else if (i < all.size() - 1 || isVoid()) {
                steps.add(simple(each));
            } else {
                steps.add(new Block.Assign(List.of(Variables.RESULT), limited(each, List.of(), 1), Block.Takes.FIRST));
            }
        }
        steps.add(new Block.Simple("RETURN", ""));
        return new Block.Body(steps, List.of());
    }

    private Block simple(List<Token> tokens) {
        return new Block.Simple(tokens.get(0).word(), text(tokens.subList(1, tokens.size())));
    }

    private Block procedural(List<Token> tokens) {
        int begin = find(tokens, 0, "BEGIN");
        List<Block> steps = new ArrayList<>();
        if (begin > 0 && tokens.get(0).is("DECLARE")) {
            for (List<Token> each : statements(tokens.subList(1, begin))) {
                int sign = find(each, 1, ":=", "=", "DEFAULT");
                declare(each.get(0).value(), text(each.subList(1, sign)));
                if (sign < each.size()) {
                    steps.add(assignment(each.get(0).value(), text(each.subList(sign + 1, each.size()))));
                }
            }
        } else if (begin > 0) {
            unknown("a label or an option");
        }
        Block body = Block.parse(code, tokens.subList(begin, tokens.size()), this::step);
        steps.add(body == null ? unknown("a loop, CASE or an inner DECLARE") : body);
        return new Block.Body(steps, List.of());
    }

    private Block assignment(String name, String value) {
        return variables.containsKey(name)
                ? new Block.Assign(List.of(name), "SELECT " + value, Block.Takes.VALUE)
                : unknown("an assignment to " + name);
    }

    /** One statement of PL/pgSQL that holds no others. */
    private Block step(List<Token> tokens) {
        Token verb = tokens.isEmpty() ? Token.NONE : tokens.get(0);
        if (tokens.size() > 2 && tokens.get(1).is(":=", "=")) {
            return assignment(verb.value(), text(tokens.subList(2, tokens.size())));
        }
        if (verb.is("RETURN") && tokens.size() > 1) {
            return new Block.Body(
                    List.of(
                            assignment(Variables.RESULT, text(tokens.subList(1, tokens.size()))),
                            new Block.Simple("RETURN", "")),
                    List.of());
        }
        if (tokens.size() == 5 && verb.is("GET") && tokens.get(4).is("ROW_COUNT")) {
            return assignment(tokens.get(2).value(), Variables.ROW_COUNT);
        }
        if (verb.is("RETURN", "RAISE", "NULL", "PERFORM")) {
            return simple(tokens);
        }
        if (!verb.is("SELECT", "INSERT", "UPDATE", "DELETE", "MERGE")) {
            return unknown(text(tokens.subList(0, Math.min(1, tokens.size()))));
        }
        int into = find(tokens, verb.is("SELECT") ? 0 : 2, "INTO");
        if (into < tokens.size()) {
            return selectInto(tokens, into);
        }
        return verb.is("SELECT") || find(tokens, 0, "RETURNING") < tokens.size()
                ? unknown("a result without INTO")
                : simple(tokens);
    }

    private Block selectInto(List<Token> tokens, int into) {
        boolean strict = into + 1 < tokens.size() && tokens.get(into + 1).is("STRICT");
        List<String> targets = new ArrayList<>();
        int end = into + (strict ? 1 : 0);
        do {
            targets.add(++end < tokens.size() ? tokens.get(end++).value() : "");
        } while (end < tokens.size() && tokens.get(end).is(","));
        if (!variables.keySet().containsAll(targets)) {
            return unknown("INTO " + String.join(", ", targets));
        }
        boolean query = tokens.get(0).is("SELECT");
        return new Block.Assign(
                targets,
                limited(tokens.subList(0, into), tokens.subList(end, tokens.size()), strict ? 2 : 1),
                strict ? Block.Takes.EXACTLY_ONE : query ? Block.Takes.FIRST : Block.Takes.AT_MOST_ONE);
    }

    /** The server stops a query after the rows that it needs, and so neither locks nor computes any others. */
    private String limited(List<Token> start, List<Token> rest, int rows) {
        String sql = text(start) + " " + text(rest);
        List<Token> tokens = Token.all(sql, syntax);
        int limit = find(tokens, 0, "LIMIT", "FETCH");
        if (!tokens.get(0).is("SELECT")) {
            return sql;
        }
        if (limit < tokens.size()) {
            if (!sql.substring(tokens.get(limit).span().end()).matches("(?is)\\s+1(\\s+(FOR|OFFSET)\\b.*|\\s*)")) {
                unknown("a limit of several rows for one value");
            }
            return sql;
        }
        int locks = find(tokens, 0, "FOR");
        int at = locks < tokens.size() ? tokens.get(locks).span().start() : sql.length();
        return sql.substring(0, at) + " LIMIT " + rows + " " + sql.substring(at);
    }
}
