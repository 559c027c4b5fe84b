package io.kerf.engine.plan.block;

import io.kerf.engine.lex.Syntax;
import io.kerf.engine.parse.Token;
import io.kerf.engine.plan.Run;
import java.sql.SQLException;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import org.jspecify.annotations.Nullable;

/** The variables of a function's code in one call. Each value is the text that its type reads. */
final class Variables {
    /** What the function returns. */
    static final String RESULT = "kerf_result";

    static final String ROW_COUNT = "kerf_row_count";
    static final String FOUND = "found";

    /** A parameter is one variable, known by its name and by its number. */
    record Variable(String name, String type) {}

    private final Map<String, Variable> byName;
    private final Syntax syntax;
    private final Map<Variable, @Nullable String> values = new HashMap<>();

    Variables(Map<String, Variable> byName, Syntax syntax) {
        this.byName = byName;
        this.syntax = syntax;
        counted(0);
    }

    /** The name that a token may be of a variable; else empty. */
    static String nameAt(List<Token> tokens, int at) {
        Token token = tokens.get(at);
        boolean other = (at > 0 && tokens.get(at - 1).is(".", "::"))
                || (at + 1 < tokens.size() && tokens.get(at + 1).is("(", "=>"));
        return other ? "" : token.word().startsWith("$") ? token.word() : token.value();
    }

    @Nullable
    String get(String name) {
        return values.get(byName.get(name));
    }

    void set(String name, @Nullable String value) {
        values.put(variable(name), value);
    }

    private Variable variable(String name) {
        return Objects.requireNonNull(byName.get(name));
    }

    void assign(Block.Assign assign, Selected result, Run run) throws SQLException {
        int rows = result.rows().size();
        if (rows > 1 && assign.takes() != Block.Takes.FIRST) {
            throw new SQLException(
                    "query returned more than one row", assign.takes() == Block.Takes.VALUE ? "21000" : "P0003");
        }
        if (rows == 0 && assign.takes() == Block.Takes.EXACTLY_ONE) {
            throw new SQLException("query returned no rows", "P0002");
        }
        for (int i = 0; i < assign.targets().size(); i++) {
            String target = assign.targets().get(i);
            set(target, result.as(variable(target).type(), 0, i, run));
        }
        if (assign.takes() != Block.Takes.VALUE) {
            counted(rows);
        }
    }

    /** Notes how many rows a statement has given or changed. */
    void counted(long rows) {
        for (Variable variable : Steps.COUNTS) {
            values.put(variable, variable.name().equals(FOUND) ? Boolean.toString(rows > 0) : Long.toString(rows));
        }
    }

    /** The SQL with the values in place of their names. */
    String fill(String sql) {
        List<Token> tokens = byName.isEmpty() ? List.of() : Token.all(sql, syntax);
        StringBuilder text = new StringBuilder(sql);
        for (int at = tokens.size() - 1; at >= 0; at--) {
            Variable variable = byName.get(nameAt(tokens, at));
            if (variable != null) {
                String value = "CAST(" + syntax.literal(values.get(variable)) + " AS " + variable.type() + ")";
                boolean indexed = at + 1 < tokens.size() && tokens.get(at + 1).is("[");
                Token token = tokens.get(at);
                text.replace(token.span().start(), token.span().end(), indexed ? "(" + value + ")" : " " + value);
            }
        }
        return text.toString();
    }
}
