package io.kerf.engine.routine;

import io.kerf.api.schema.Catalog;
import io.kerf.api.schema.FunctionTraits;
import io.kerf.api.sql.Identifier;
import io.kerf.api.sql.Name;
import io.kerf.api.sql.Span;
import java.sql.SQLException;
import java.util.List;
import java.util.regex.Pattern;

/** Tells from its code that a function only computes with its arguments, whatever it is declared to do. */
final class Purity {
    /** What tells the time or the session without parentheses, reads rows, or has a message for the client. */
    private static final Pattern IMPURE = Pattern.compile(
            "(?is)@.*|(CURRENT|UTC|LOCAL)_?[A-Z_]*|\\w*USER|SYSDATE|(NEXT|CURR)VAL|NEXT|PREVIOUS"
                    + "|FROM|TABLE|CALL|RAISE|ASSERT|(RE)?SIGNAL|NOTIFY|REG(CLASS|TYPE)|.*'\\s*(NOW|TODAY|TOMORROW|YESTERDAY)\\b.*");

    /** Words before a parenthesis that are no functions. */
    private static final Pattern SYNTAX =
            Pattern.compile("(?i)RETURN|SELECT|(ELSE?)?IF|CASE|WHEN|THEN|ELSE|WHILE|IN|AND|OR|NOT|CAST"
                    + "|DECIMAL|NUMERIC|(VAR)?CHAR|(TINY|SMALL|MEDIUM|BIG)?INT|DATETIME|TIME(STAMP)?");

    private Purity() {}

    static boolean holds(Body body, Reach reach, Catalog catalog) throws SQLException {
        if (!body.definition.readable()
                || !body.effect.isEmpty()
                || !body.session.all().isEmpty()
                || body.definition.head().contains("DEFAULT")
                || reach.usesTables(body)) {
            return false;
        }
        for (int at = 0; at < body.tokens.size(); at++) {
            if (IMPURE.matcher(body.text(at)).matches()) {
                return false;
            }
        }
        for (Body.Call call : body.calls) {
            FunctionTraits traits =
                    catalog.function(new Name(Span.at(0), List.of(new Identifier(Span.at(0), call.name(), false))));
            if (call.schema() != null
                    || !(traits.dependence() == FunctionTraits.Dependence.NONE
                            || SYNTAX.matcher(call.name()).matches())) {
                return false;
            }
        }
        return true;
    }
}
