package io.kerf.engine.plan.write;

import io.kerf.api.sql.Dialect;
import io.kerf.api.sql.Expr;
import io.kerf.api.sql.Identifier;
import io.kerf.api.sql.Name;
import io.kerf.engine.bind.Bound;
import io.kerf.engine.plan.words.Code;
import io.kerf.engine.source.Draws;
import io.kerf.engine.write.PlainSequences;
import java.sql.SQLException;
import java.util.ArrayList;
import java.util.Comparator;
import java.util.List;
import java.util.Locale;
import java.util.Objects;
import org.jspecify.annotations.Nullable;

/** A use of a sequence, in any dialect's spelling. */
record SequenceMention(Expr expr, String function) {

    /** In the order of the text. */
    static List<SequenceMention> all(Bound bound) throws SQLException {
        List<SequenceMention> all = new ArrayList<>();
        Dialect dialect = bound.dialect();
        String functions =
                switch (dialect) {
                    case POSTGRESQL -> "(NEXT|SET|CURR|LAST)VAL";
                    case MYSQL -> "(NEXT|LAST)VAL";
                    case H2 -> "(NEXT|CURR)VAL";
                };
        for (Expr.Call call : bound.all(Expr.Call.class)) {
            if (call.function().matches(functions)) {
                all.add(new SequenceMention(call, call.function()));
            }
        }
        // Some of H2's modes have Oracle's s.nextval.
        for (Expr.Column column : dialect != Dialect.H2 ? List.<Expr.Column>of() : bound.all(Expr.Column.class)) {
            String name = column.name().name().toUpperCase(Locale.ROOT);
            if ((name.equals("NEXTVAL") || name.equals("CURRVAL"))
                    && !bound.isResolved(column)
                    && !new SequenceMention(column, name).question(bound).equals(Draws.ANY)) {
                all.add(new SequenceMention(column, name));
            }
        }
        all.sort(Comparator.comparingInt(mention -> mention.expr.span().start()));
        return all;
    }

    boolean asks() {
        return function.equals("CURRVAL") || function.equals("LASTVAL");
    }

    /** Null unless the statement spells it. */
    @Nullable
    Name name(Bound bound) {
        Code code = Code.of(bound.text(expr.span()), bound.lexed().syntax());
        if (!(expr instanceof Expr.Call call)
                || (call.arguments().isEmpty() && code.at(1).is("."))) {
            Name whole = code.name(0);
            return whole == null || whole.parts().size() < 2
                    ? null
                    : new Name(
                            whole.span(), whole.parts().subList(0, whole.parts().size() - 1));
        }
        if (call.arguments().isEmpty()) {
            return code.name(code.at(1).is("(") ? 2 : 3);
        }
        Expr first = call.arguments().get(0);
        while (first instanceof Expr.Cast cast) {
            first = cast.value();
        }
        return first instanceof Expr.Literal literal
                        && (bound.dialect() != Dialect.H2 || call.arguments().size() == 1)
                ? Code.of(String.valueOf(bound.constant(literal)), bound.lexed().syntax())
                        .name(0)
                : null;
    }

    /** {@link Draws#ANY} if there is no such sequence, or it is not clear which is meant. */
    String question(Bound bound) throws SQLException {
        return Objects.requireNonNullElse(find(bound), Draws.ANY);
    }

    /** Null if there is no such sequence. */
    @Nullable
    String find(Bound bound) throws SQLException {
        if (function.equals("LASTVAL") && bound.dialect() == Dialect.POSTGRESQL) {
            return Draws.LAST;
        }
        Name name = name(bound);
        Identifier schema = name == null ? null : name.qualifier();
        return name == null
                ? Draws.ANY
                : PlainSequences.named(
                        bound.catalog(),
                        schema == null ? null : schema.name(),
                        name.last().name());
    }
}
