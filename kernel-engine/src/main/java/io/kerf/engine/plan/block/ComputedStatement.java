package io.kerf.engine.plan.block;

import io.kerf.api.schema.Routine;
import io.kerf.api.sql.Select;
import io.kerf.engine.lex.Lexed;
import io.kerf.engine.parse.Parser;
import io.kerf.engine.parse.Token;
import io.kerf.engine.routine.CallSites;
import io.kerf.engine.source.driver.Sql;
import java.sql.SQLException;
import java.util.Comparator;
import java.util.List;
import java.util.stream.Collectors;

/** The SQL that PL/pgSQL's EXECUTE is given while the code runs. */
final class ComputedStatement {
    /** A user's column with another collation than the default, which some words may select. */
    private static final String COLLATED = """
            SELECT 1 FROM pg_catalog.pg_attribute a JOIN pg_catalog.pg_class c ON c.oid = a.attrelid,
              string_to_array(?, chr(10)) words, unnest(words) word
            WHERE c.oid >= 16384 AND a.attnum > 0 AND a.attcollation NOT IN (0, 100)
              AND (a.attname = word OR '*' = ANY (words) AND regexp_replace(c.relname, '[_0-9]+$', '') = word)""";

    private ComputedStatement() {}

    /** With the values of USING in their places. */
    static String sql(Code code, Walk walk) throws SQLException {
        String text = text(code, walk);
        List<Token> tokens = Token.all(text, walk.syntax);
        int first = (int) tokens.stream().takeWhile(token -> token.is("(")).count();
        int into = Steps.find(tokens, 0, "INTO");
        if (first == tokens.size()
                || !tokens.get(first).word().matches(PostgresSteps.SQL + "|SELECT|WITH|VALUES|TABLE")
                || tokens.subList(0, tokens.size() - 1).stream().anyMatch(token -> token.is(";"))
                || (into < tokens.size() - 1 && !tokens.get(into - 1).is("INSERT", "MERGE"))) {
            throw Obstacle.met("an EXECUTE of something other than one query, write or change of the schema");
        }
        // No other change of the schema has parameters, but it may define a function that does.
        boolean copies = tokens.get(first).is("CREATE")
                && Steps.find(tokens, 0, "TABLE") < Math.min(4, tokens.size())
                && Steps.find(tokens, 0, "AS") < tokens.size() - 1;
        String sql = copies || tokens.get(first).word().matches("SELECT|WITH|VALUES|TABLE|INSERT|UPDATE|DELETE|MERGE")
                ? filled(labelled(text, walk), code, walk)
                : text;
        // A caller may have had a say in it, and it reaches further than on the routine's own source.
        walk.run.statements().requireAllowed(Lexed.of(sql, walk.syntax, false));
        return sql;
    }

    /** A parameter gives its column no name, where the cast in its place would give that of its type. */
    private static String labelled(String text, Walk walk) throws SQLException {
        StringBuilder sql = new StringBuilder(text);
        if (text.contains("$")) {
            // The grammar has no numbered parameters.
            Parser.parse(Lexed.of(text.replaceAll("(?<![\\w$])\\$(?=\\d)", "p"), walk.syntax, false))
                    .descendants()
                    .stream()
                    .filter(node -> node instanceof Select.Item item
                            && item.alias() == null
                            && item.span().textIn(text).matches("[(\\s]*\\$\\d+(\\[[^]]*]|[)\\s])*+"))
                    .map(node -> node.span().end())
                    .sorted(Comparator.reverseOrder())
                    .forEach(end -> sql.insert(end, " AS \"?column?\" "));
        }
        return sql.toString();
    }

    private static String filled(String text, Code code, Walk walk) throws SQLException {
        List<Token> tokens = Token.all(text, walk.syntax);
        StringBuilder sql = new StringBuilder(text);
        for (int at = tokens.size() - 1; at >= 0; at--) {
            Token token = tokens.get(at);
            int number = token.word().matches("\\$\\d{1,4}")
                    ? Integer.parseInt(token.word().substring(1))
                    : 0;
            if (number >= code.uses().size()) {
                throw new SQLException("there is no parameter $" + number, "42P02");
            }
            if (number > 0) {
                String value = walk.values.sql(walk.variables.get(code.uses().get(number)), null);
                // Anywhere else, parentheses could make a call of the name before them.
                boolean indexed = at + 1 < tokens.size() && tokens.get(at + 1).is("[", ".");
                sql.replace(token.span().start(), token.span().end(), indexed ? "(" + value + ")" : " " + value + " ");
            }
        }
        return sql.toString();
    }

    /** As {@link PostgresCursors#onlyReads}. */
    static void requireOnlyReads(Code code, Walk walk) throws SQLException {
        if (!PostgresCursors.onlyReads(Token.all(text(code, walk), walk.syntax))) {
            throw Obstacle.met("a cursor that locks or writes. Loop over its query with FOR");
        }
    }

    /** In a STABLE function, whose later statements would not see even what a function has written. */
    static void requirePlainQuery(Code code, Walk walk) throws SQLException {
        List<Token> tokens = Token.all(text(code, walk), walk.syntax);
        if (!PostgresCursors.onlyReads(tokens)
                || tokens.stream().limit(1).anyMatch(token -> token.word().matches(PostgresSteps.SQL))) {
            throw Obstacle.met("a write or a lock, which is not allowed in a non-volatile function");
        }
        requireSteady(code, walk);
    }

    /** Refuses a query that may give other rows, or do other things, if all its rows are read at once. */
    static void requireSteady(Code code, Walk walk) throws SQLException {
        List<Routine> stored = walk.run.statements().routines();
        for (String name : CallSites.names(text(code, walk))) {
            if (name.equalsIgnoreCase("nextval")
                    || stored.stream().anyMatch(each -> each.name().equalsIgnoreCase(name))) {
                throw Obstacle.met("a query that calls " + name + "() while its rows are fetched");
            }
        }
    }

    /** The fields of a record would keep the collations of the columns that they come from. */
    static void requireDefaultCollation(Code code, Walk walk, String source) throws SQLException {
        List<Token> tokens = Token.all(text(code, walk), walk.syntax);
        String words = tokens.stream()
                .map(token -> token.isName() ? token.value() : token.word())
                .collect(Collectors.joining("\n"));
        if (tokens.stream().anyMatch(token -> token.is("COLLATE"))
                || !walk.run
                        .withConnection(source, connection -> Sql.rows(connection, COLLATED, words))
                        .isEmpty()) {
            throw Obstacle.met("a record or cursor of an EXECUTE, and texts with a collation of their own");
        }
    }

    private static String text(Code code, Walk walk) throws SQLException {
        String text = walk.variables.get(code.uses().get(0)).text();
        if (text == null) {
            throw new SQLException("query string argument of EXECUTE is null", "22004");
        }
        return text;
    }
}
