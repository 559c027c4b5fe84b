package io.kerf.engine.plan.control;

import io.kerf.api.sql.Control;
import io.kerf.api.sql.Dialect;
import io.kerf.api.sql.Expr;
import io.kerf.engine.bind.Bound;
import io.kerf.engine.lex.Lexed;
import io.kerf.engine.parse.Token;
import io.kerf.engine.plan.Plan;
import io.kerf.engine.plan.Run;
import io.kerf.engine.unit.Outcome;
import java.sql.SQLException;
import java.util.StringJoiner;
import org.jspecify.annotations.Nullable;

/** MySQL's SET of user variables from tables that the default source lacks. It runs as {@code SELECT … INTO}. */
public record SelectedVariables(String query) implements Plan {
    /** Null for any other statement. */
    public static @Nullable Plan of(Control control, Bound bound) {
        if (bound.dialect() != Dialect.MYSQL || !(control instanceof Control.SetVariables set)) {
            return null;
        }
        // SET computes all of its values first, and INTO need not.
        if (set.variables().size() > 1
                && bound.all(Expr.Variable.class).stream().anyMatch(read -> set.variables().stream()
                        .anyMatch(target -> target.name().equalsIgnoreCase(read.name())))) {
            return null;
        }
        StringJoiner values = new StringJoiner(", ", "SELECT ", "");
        StringJoiner targets = new StringJoiner(", ", " INTO ", "");
        for (Control.Variable variable : set.variables()) {
            String text = bound.text(variable.span());
            Token sign = Token.all(text, bound.lexed().syntax()).stream()
                    .filter(token -> token.is("=", ":="))
                    .findFirst()
                    .orElse(null);
            if (variable.scope() != Control.Scope.USER || sign == null) {
                return null;
            }
            targets.add(text.substring(0, sign.span().start()));
            values.add(text.substring(sign.span().end()));
        }
        bound.tiedLiterals().set(0, bound.lexed().literalCount());
        return new SelectedVariables(values.toString() + targets);
    }

    @Override
    public Outcome run(Run run) throws SQLException {
        Lexed text = run.call().text();
        try {
            run.statements().run(text.rewritten(query), run.call()).close();
        } finally {
            run.call().text(text);
        }
        return new Outcome.Count(0);
    }

    @Override
    public Preview preview(Run run) {
        return Preview.NOTHING;
    }
}
