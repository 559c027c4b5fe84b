package io.kerf.engine.unit;

import io.kerf.engine.lex.Scanner;
import io.kerf.engine.lex.Syntax;
import java.sql.SQLException;
import java.sql.SQLWarning;
import java.util.ArrayList;
import java.util.List;
import java.util.Set;
import java.util.function.ToLongFunction;

/**
 * Tells the warnings that MySQL gives for a statement as a whole, and that each shard therefore repeats.
 *
 * @param rowByRow whether all but its conditions is computed anew for each row
 */
public record Repeats(String sql, Syntax syntax, Parameters parameters, boolean rowByRow) {
    /** The codes for an ambiguous or deprecated text, a column left out, an unused index, and limits of the server's. */
    private static final Set<Integer> OF_STATEMENT =
            Set.of(1052, 1105, 1287, 1364, 1585, 1592, 1681, 1739, 1931, 3128, 3170, 3719, 3720, 4095);

    /** The codes that quote a text which could not be converted. */
    private static final Set<Integer> OF_TEXT = Set.of(1292, 1300, 1411);

    private static final Set<String> CONDITIONS = Set.of("WHERE", "ON", "HAVING");
    private static final Set<String> OTHER_CLAUSES = Set.of("GROUP", "ORDER", "SET", "UPDATE", "SELECT", "RETURNING");

    public static boolean isOfStatement(SQLWarning warning) {
        return OF_STATEMENT.contains(warning.getErrorCode());
    }

    /** Gives how often a warning can come for the statement itself. One that comes more often is about rows. */
    ToLongFunction<SQLWarning> limits() throws SQLException {
        List<String> constants = constants();
        return warning -> isOfStatement(warning)
                ? Long.MAX_VALUE
                : constants.stream()
                        .filter(text -> OF_TEXT.contains(warning.getErrorCode())
                                && String.valueOf(warning.getMessage()).contains(text))
                        .count();
    }

    /** The texts that a server converts only once, in quotes. */
    private List<String> constants() throws SQLException {
        List<String> constants = new ArrayList<>();
        int condition = -1;
        int depth = 0;
        int slot = 0;
        for (Scanner token = new Scanner(sql, syntax); !token.atEnd(); token.next()) {
            depth += token.nesting();
            if (depth < condition || (depth == condition && OTHER_CLAUSES.contains(token.word()))) {
                condition = -1;
            } else if (condition < 0 && CONDITIONS.contains(token.word())) {
                condition = depth;
            }
            Object value = token.string();
            if (token.is("?") && slot < parameters.count() && parameters.isSet(slot++)) {
                value = parameters.value(slot - 1);
            }
            if (value instanceof String text && (condition >= 0 || !rowByRow)) {
                constants.add("'" + text + "'");
            }
        }
        return constants;
    }
}
