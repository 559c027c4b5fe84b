package io.kerf.engine.plan.control;

import io.kerf.api.error.KerfException;
import io.kerf.api.rewrite.SqlText;
import io.kerf.api.run.Operand;
import io.kerf.api.sql.Dialect;
import io.kerf.api.sql.Expr;
import io.kerf.engine.bind.Bound;
import io.kerf.engine.plan.Draft;
import io.kerf.engine.plan.Run;
import io.kerf.engine.rewrite.Template;
import java.util.Locale;
import java.util.Set;
import java.util.regex.Pattern;

/** Puts the id of Kerf's session in the place of a pooled connection's, which the next statement may not have. */
public final class ConnectionIds {
    /** Where the server's own ids are listed, its own id is the one that is meant. */
    private static final Pattern SERVER_LIST = Pattern.compile("(?i)pg_stat_\\w+|pg_locks|processlist|sessions");

    private static final Set<String> SIGNALS = Set.of("PG_CANCEL_BACKEND", "PG_TERMINATE_BACKEND");

    private ConnectionIds() {}

    public static void answer(Draft draft) throws KerfException {
        Bound bound = draft.bound();
        if (bound.hints().dataSource() != null) {
            return;
        }
        for (Expr.Call call : bound.all(Expr.Call.class)) {
            if (bound.dialect() == Dialect.POSTGRESQL && SIGNALS.contains(call.function())) {
                throw KerfException.refused(
                        "this " + call.function().toLowerCase(Locale.ROOT) + "()",
                        "it takes the id of a session of Kerf. Select it alone, with a number or a parameter."
                                + " To signal the server's own processes, name the data source in a hint");
            }
            if (asksId(call, bound.dialect()) && !listsServerSessions(bound)) {
                draft.edits().replace(call.span(), id(call, bound.dialect()));
            } else if (bound.dialect() == Dialect.MYSQL
                    && call.function().equals("IS_USED_LOCK")
                    && !listsServerSessions(bound)) {
                draft.edits().replace(call.span(), holder(call));
            }
        }
    }

    private static boolean asksId(Expr.Call call, Dialect dialect) {
        return call.arguments().isEmpty()
                && switch (dialect) {
                    case MYSQL -> call.function().equals("CONNECTION_ID");
                    case POSTGRESQL -> call.function().equals("PG_BACKEND_PID");
                    case H2 ->
                        call.function().equals("SESSION_ID") || call.function().equals("CONNECTION_ID");
                };
    }

    private static boolean listsServerSessions(Bound bound) {
        return bound.scans().stream()
                .anyMatch(scan -> SERVER_LIST.matcher(scan.table()).matches()
                        && (bound.dialect() == Dialect.POSTGRESQL
                                ? scan.table().startsWith("pg_")
                                : scan.schemaName() != null));
    }

    private static Operand sessionId() {
        return new Template.Inline(
                execution -> ((Run) execution).executor().activity().id());
    }

    /** Only the session's own lock has its id. Every branch is a signed INT, as the function is. */
    private static SqlText holder(Expr.Call call) {
        return SqlText.of("CASE ")
                .copy(call.span())
                .text(" WHEN CONNECTION_ID() THEN ")
                .value(sessionId())
                .text(" WHEN ")
                .value(sessionId())
                .text(" THEN 999999999 ELSE ")
                .copy(call.span())
                .text(" END");
    }

    /** Each form keeps the type, and PostgreSQL's the label. */
    private static SqlText id(Expr.Call call, Dialect dialect) {
        Operand id = sessionId();
        return switch (dialect) {
            case MYSQL ->
                SqlText.of("IF(0, ").copy(call.span()).text(", CAST(").value(id).text(" AS UNSIGNED))");
            case POSTGRESQL -> SqlText.of("(SELECT CAST(").value(id).text(" AS integer) AS pg_backend_pid)");
            case H2 -> SqlText.of("CAST(").value(id).text(" AS INTEGER)");
        };
    }
}
