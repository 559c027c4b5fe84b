package io.kerf.engine.plan.control;

import io.kerf.api.rewrite.SqlText;
import io.kerf.api.run.Operand;
import io.kerf.api.sql.Dialect;
import io.kerf.api.sql.Expr;
import io.kerf.engine.execute.Executor;
import io.kerf.engine.plan.Draft;
import io.kerf.engine.plan.Run;
import io.kerf.engine.rewrite.Template;
import java.util.regex.Matcher;
import java.util.regex.Pattern;

/** Gives MySQL's variables for the session's modes the client's values. A connection has those of its transaction there. */
public final class SessionModes {
    private static final Pattern NAME =
            Pattern.compile("(?i)(?:(?:session|local)\\.)?(?:tx|transaction)_(?:(isolation)|read_only)");

    /** By JDBC's numbers. */
    private static final String LEVELS = " WHEN 1 THEN 'READ-UNCOMMITTED' WHEN 2 THEN 'READ-COMMITTED'"
            + " WHEN 4 THEN 'REPEATABLE-READ' WHEN 8 THEN 'SERIALIZABLE'";

    private SessionModes() {}

    public static void answer(Draft draft) {
        if (draft.bound().dialect() != Dialect.MYSQL) {
            return;
        }
        for (Expr.Variable variable : draft.bound().all(Expr.Variable.class)) {
            Matcher name = NAME.matcher(variable.name());
            if (variable.system() && name.matches()) {
                draft.edits().replace(variable.span(), choice(variable, name.group(1) != null));
            }
        }
    }

    private static SqlText choice(Expr.Variable variable, boolean isolation) {
        Operand value = execution -> {
            Executor client = ((Run) execution).executor();
            if (!client.departsFromSessionModes()) {
                return -1;
            }
            return isolation ? client.shownIsolation() : client.readOnly() ? 1 : 0;
        };
        return SqlText.of("CASE ")
                .value(new Template.Inline(value))
                .text(isolation ? LEVELS : " WHEN 0 THEN 0 WHEN 1 THEN 1")
                .text(" ELSE ")
                .copy(variable.span())
                .text(" END");
    }
}
