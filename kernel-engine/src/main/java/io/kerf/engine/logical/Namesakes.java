package io.kerf.engine.logical;

import io.kerf.api.sql.Dialect;
import io.kerf.api.sql.Expr;
import io.kerf.api.sql.Identifier;
import io.kerf.api.sql.Name;
import io.kerf.api.sql.Span;
import io.kerf.engine.bind.Bound;
import io.kerf.engine.catalog.Lender;
import io.kerf.engine.plan.words.Code;
import io.kerf.engine.source.driver.Sql;
import java.sql.SQLException;
import org.jspecify.annotations.Nullable;

/**
 * Spells out which function MySQL calls where a stored one has the name of a built-in one. That depends on the name, its
 * quotes, a space after it and the session's sql_mode, so the server is asked. No source knows the logical database's name,
 * which is therefore dropped.
 */
final class Namesakes {
    private static final int WRONG_ARGUMENTS_OF_STORED = 1318;

    private Namesakes() {}

    static Expansion.@Nullable Text rewrite(Bound bound, Span span, String source, Lender session) throws SQLException {
        String sql = bound.lexed().sql();
        Splice splice = new Splice(sql);
        boolean lasting = true;
        for (Expr.Call call : bound.all(Expr.Call.class)) {
            Identifier database = call.name().qualifier();
            String name = call.name().last().name();
            String quoted = Dialect.MYSQL.quote(name);
            if (database != null
                    && !bound.placer().passThrough()
                    && bound.placer().isLogicalDatabase(database)) {
                if (bound.catalog().function(null, name).stored()) {
                    splice.replace(call.name().span(), quoted);
                } else if (isStored(quoted, source, session)) {
                    splice.replace(call.name().span(), quoted + Name.STORED);
                }
            } else if (bound.hasNamesake(call)) {
                Code code = Code.within(call.span(), sql, bound.lexed().syntax());
                Span head = new Span(call.span().start(), code.at(1).span().start());
                String typed = code.text(0) + (head.end() > call.name().span().end() ? " " : "");
                splice.replace(head, isStored(typed, source, session) ? quoted + Name.STORED : name);
                lasting = false;
            }
        }
        if (splice.isEmpty()) {
            return null;
        }
        splice.keepLabels(bound);
        return new Expansion.Text(splice.apply(span), false, lasting);
    }

    /** No stored function takes so many arguments, and its error is unlike those of the built-in ones. */
    private static boolean isStored(String name, String source, Lender session) throws SQLException {
        return session.reading(source, connection -> {
            try {
                Sql.run(connection, "SELECT " + name + "(" + "NULL, ".repeat(999) + "NULL)");
                return false;
            } catch (SQLException e) {
                if (!String.valueOf(e.getSQLState()).startsWith("42")) {
                    throw e;
                }
                return e.getErrorCode() == WRONG_ARGUMENTS_OF_STORED;
            }
        });
    }
}
