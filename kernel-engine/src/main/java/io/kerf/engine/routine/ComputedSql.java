package io.kerf.engine.routine;

import io.kerf.api.schema.Catalog;
import io.kerf.api.schema.DataNode;
import io.kerf.api.sql.Dialect;
import io.kerf.engine.bind.Placer;
import io.kerf.engine.lex.Syntax;
import io.kerf.engine.parse.Token;
import java.sql.SQLException;
import java.util.List;
import java.util.Map;
import java.util.regex.Pattern;

/** Code that puts its SQL together as it runs, so that nothing tells which tables it uses. */
public final class ComputedSql {
    public static final String REASON = "computes its SQL, which could meet one data source's part of a table";

    private static final Pattern RUNNER = Pattern.compile("\\w+_TO_XML\\w*|TS_STAT|CROSSTAB\\d?|CONNECTBY");
    private static final Pattern CATALOG =
            Pattern.compile("(?i)\\b(information_schema|pg_(class|tables|stat\\w*_tables))\\b");
    private static final Pattern SETTING = Pattern.compile("(?i)'SET\\s[^(;]*");

    private ComputedSql() {}

    /**
     * A logical name that no source has gets the database's error. So the danger is in shards that bear that name, in
     * names from the catalog, and in writes to one copy of a broadcast table.
     */
    public static boolean mayMeetPart(String code, Syntax syntax, boolean mayWrite, Placer placer, Catalog catalog)
            throws SQLException {
        if (!placer.spreadsAny() || !isIn(code, syntax)) {
            return false;
        }
        for (Map.Entry<String, List<DataNode>> rule : placer.ruleTables().entrySet()) {
            String table = rule.getKey();
            if (placer.isSpread(table)
                    && rule.getValue().stream().anyMatch(node -> node.table().equalsIgnoreCase(table))
                    && (mayWrite || !placer.isReplicated(table, catalog))) {
                return true;
            }
        }
        return CATALOG.matcher(code).find();
    }

    private static boolean isIn(String code, Syntax syntax) {
        List<Token> tokens = Token.all(code, syntax);
        for (int at = 0; at + 1 < tokens.size(); at++) {
            Token token = tokens.get(at);
            Token next = tokens.get(at + 1);
            int text = -1;
            if (syntax.dialect() == Dialect.MYSQL) {
                boolean prepares = token.is("PREPARE")
                        && at + 2 < tokens.size()
                        && tokens.get(at + 2).is("FROM");
                text = prepares ? at + 3 : token.is("EXECUTE") && next.is("IMMEDIATE") ? at + 2 : -1;
            } else if (token.is("EXECUTE") && !next.is("FUNCTION", "PROCEDURE", "ON")) {
                text = at + 1;
            } else if (next.is("(") && RUNNER.matcher(token.word()).matches()) {
                return true;
            }
            if (text >= 0 && !isPlain(code, tokens.subList(text, tokens.size()))) {
                return true;
            }
        }
        return false;
    }

    /** One string, whose words can be checked; or constants that make a SET without a query. */
    private static boolean isPlain(String code, List<Token> rest) {
        List<Token> text = rest.stream()
                .takeWhile(token -> !token.is(";", "INTO", "USING", "LOOP"))
                .toList();
        StringBuilder strings = new StringBuilder();
        for (Token token : text) {
            if (token.kind() == Token.Kind.STRING) {
                strings.append(code, token.span().start(), token.span().end());
            } else if (!token.is("CONCAT", "FORMAT", "||", "(", ",", ")")) {
                return false;
            }
        }
        return text.size() == 1 || SETTING.matcher(strings).matches();
    }
}
