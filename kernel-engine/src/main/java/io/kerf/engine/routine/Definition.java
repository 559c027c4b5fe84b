package io.kerf.engine.routine;

import io.kerf.api.schema.Catalog;
import io.kerf.api.schema.Routine;
import io.kerf.api.sql.Dialect;
import io.kerf.engine.lex.Syntax;
import io.kerf.engine.parse.Token;
import io.kerf.engine.source.driver.Sql;
import java.sql.SQLException;
import java.util.ArrayList;
import java.util.List;
import java.util.Locale;
import java.util.regex.Matcher;
import java.util.regex.Pattern;
import java.util.stream.IntStream;

/**
 * One overload of a routine, in full.
 *
 * @param head PostgreSQL's CREATE up to the body; {@code tail} follows the body
 * @param readable whether the body is SQL or PL/pgSQL
 * @param bound whether the database has resolved the body's names, so that it speaks of shards
 * @param pure whether it is declared to touch no table
 * @param types those of the parameters, as DROP takes them
 * @param path the schemas of its own search_path
 * @param uncopyable why a copy of it would mean something else; empty if it would not
 * @param shown the row of MySQL's SHOW CREATE
 */
record Definition(
        Routine routine,
        Syntax syntax,
        String head,
        String body,
        String tail,
        boolean readable,
        boolean bound,
        boolean pure,
        List<Parameter> parameters,
        String types,
        List<String> path,
        String uncopyable,
        List<String> shown) {

    /** An input, which may be an output too. The type is in lower case, without the length that {@code declared} has. The name may be empty. */
    record Parameter(String name, String type, boolean output, String declared) {}

    private static final String POSTGRESQL = """
            SELECT pg_catalog.pg_get_functiondef(p.oid), p.prosrc, l.lanname, p.provolatile::text,
              pg_catalog.oidvectortypes(p.proargtypes),
              (SELECT string_agg(n, chr(10) ORDER BY i) FROM unnest(p.proargnames) WITH ORDINALITY a (n, i)
                WHERE coalesce(p.proargmodes[i], 'i') IN ('i', 'b', 'v')),
              (SELECT substr(c, 13) FROM unnest(p.proconfig) c WHERE c LIKE 'search_path=%'),
              CASE WHEN p.prosecdef AND EXISTS (SELECT FROM pg_catalog.pg_class WHERE relrowsecurity)
                  THEN 'it is SECURITY DEFINER, and row security may hide rows from its caller, who gathers them'
                WHEN p.prosecdef AND pg_catalog.pg_get_functiondef(p.oid) ~* '[[:<:]](current_user|current_role)[[:>:]]'
                  THEN 'it is SECURITY DEFINER and asks for its user, but a copy would belong to the caller'
                WHEN EXISTS (SELECT FROM pg_catalog.pg_proc WHERE proname = p.proname AND oid < 16384)
                  THEN 'a built-in function has its name' END,
              (p.prokind = 'p' AND 'o' = ANY (p.proargmodes)
                OR l.lanname = 'plpgsql' AND 'o' = ANY (p.proargmodes[1:p.pronargs]))::text
            FROM pg_catalog.pg_proc p JOIN pg_catalog.pg_language l ON l.oid = p.prolang
            JOIN pg_catalog.pg_namespace n ON n.oid = p.pronamespace
            WHERE n.nspname = ?::name AND p.proname = ?::name AND p.prokind IN ('f', 'p') ORDER BY p.oid""";
    private static final Pattern BOUND_BODY = Pattern.compile("\\n(BEGIN ATOMIC|RETURN )");
    private static final Pattern PURE = Pattern.compile("\\n\\s+NO SQL\\n\\s+DETERMINISTIC\\n");

    boolean isPlainSql() {
        return !bound && head.contains("\n LANGUAGE sql");
    }

    /** PostgreSQL holds a function to this much of its declaration. */
    boolean mayWrite() {
        return !head.contains("\n STABLE") && !head.contains("\n IMMUTABLE");
    }

    /** Whether a call with so many arguments may mean it. */
    boolean mayTake(int arguments) {
        return parameters.size() == arguments
                || head.contains(" DEFAULT ")
                || head.contains("VARIADIC ")
                || (parameters.isEmpty() && !types.isEmpty());
    }

    /** Of code that is yet to be stored. */
    static Definition of(Routine routine, Syntax syntax, boolean readable) {
        return new Definition(
                routine,
                syntax,
                "",
                routine.text(),
                "",
                readable,
                false,
                false,
                List.of(),
                "",
                List.of(),
                "",
                List.of());
    }

    /** All with the routine's name and schema on its source. */
    static List<Definition> read(Routine routine, Catalog catalog, Syntax syntax) throws SQLException {
        if (syntax.dialect() == Dialect.MYSQL) {
            return List.of(routine.text().isBlank() ? of(routine, syntax, false) : mysql(routine, catalog, syntax));
        }
        return catalog
                .withAnyCopy(
                        routine.source(),
                        connection -> Sql.rows(connection, POSTGRESQL, routine.schema(), routine.name()))
                .stream()
                .map(row -> postgres(routine, syntax, row))
                .toList();
    }

    private static Definition postgres(Routine routine, Syntax syntax, List<String> row) {
        String whole = row.get(0);
        Matcher atomic = BOUND_BODY.matcher(whole);
        boolean bound = row.get(1).isEmpty() && atomic.find();
        int end = bound ? whole.length() : Math.max(0, whole.lastIndexOf('$', whole.lastIndexOf('$') - 1));
        int start = bound ? atomic.start() : Math.max(0, end - row.get(1).length());
        String[] names = row.get(5).split("\n", -1);
        String[] types = row.get(4).split(", ", -1);
        // A procedure's outputs take positions among the arguments, and in PL/pgSQL any output has a number.
        int inputs = row.get(4).isEmpty() || row.get(8).equals("true") ? 0 : types.length;
        return new Definition(
                routine,
                syntax,
                whole.substring(0, start),
                whole.substring(start, end),
                whole.substring(end),
                row.get(2).matches("(plpg)?sql"),
                bound,
                row.get(3).equals("i"),
                IntStream.range(0, inputs)
                        .mapToObj(i -> new Parameter(i < names.length ? names[i] : "", types[i], false, types[i]))
                        .toList(),
                row.get(4),
                Token.all(row.get(6), syntax).stream()
                        .filter(Token::isName)
                        .map(Token::value)
                        .toList(),
                row.get(7),
                List.of());
    }

    /** The offset at which an item of a list in parentheses ends. */
    static int endOfItem(List<Token> tokens, int first) {
        int last = first;
        for (int depth = 0;
                last + 1 < tokens.size() && (depth > 0 || !tokens.get(last + 1).is(",", ")"));
                last++) {
            depth += tokens.get(last + 1).anyNesting();
        }
        return tokens.get(last).span().end();
    }

    /** The text in information_schema has lost the escapes of its strings. */
    private static Definition mysql(Routine routine, Catalog catalog, Syntax usual) throws SQLException {
        String sql = "SHOW CREATE " + (routine.procedure() ? "PROCEDURE " : "FUNCTION ")
                + Dialect.MYSQL.quote(routine.name());
        List<String> row = catalog.withAnyCopy(routine.source(), connection -> Sql.rows(connection, sql))
                .get(0);
        Syntax syntax = usual.withSqlMode(row.get(1));
        String whole = row.get(2);
        List<Token> tokens = Token.all(whole, syntax);
        List<Parameter> parameters = new ArrayList<>();
        int at = 0;
        for (int depth = 0; at < tokens.size() - 3; at++) {
            Token token = tokens.get(at);
            depth += token.nesting();
            if (depth == 0 && token.is(")")) {
                break;
            }
            if (depth == 1 && token.is("(", ",") && !tokens.get(at + 1).is(")")) {
                int name = at + (tokens.get(at + 1).is("IN", "OUT", "INOUT") ? 2 : 1);
                String type =
                        tokens.get(at + 1).is("OUT") ? "" : tokens.get(name + 1).word();
                parameters.add(new Parameter(
                        tokens.get(name).value(),
                        type.toLowerCase(Locale.ROOT),
                        tokens.get(at + 1).is("OUT", "INOUT"),
                        whole.substring(tokens.get(name + 1).span().start(), endOfItem(tokens, name + 1))));
            }
        }
        boolean closed = at < tokens.size() && tokens.get(at).is(")");
        String body = closed ? whole.substring(tokens.get(at).span().end()) : whole;
        return new Definition(
                routine,
                syntax,
                "",
                body,
                "",
                // That mode has another language, with calls that look like any name.
                !whole.isBlank() && !row.get(1).contains("ORACLE"),
                false,
                PURE.matcher(body).find(),
                closed ? parameters : List.of(),
                "",
                List.of(),
                "",
                row);
    }
}
