package io.kerf.engine.plan.write;

import io.kerf.api.error.KerfException;
import io.kerf.api.sql.Expr;
import io.kerf.engine.bind.Bound;
import io.kerf.engine.plan.Draft;
import io.kerf.engine.plan.Plan;
import io.kerf.engine.plan.Run;
import io.kerf.engine.plan.restate.Phrase;
import io.kerf.engine.plan.restate.Restatement;
import io.kerf.engine.rewrite.Template;
import java.sql.SQLException;
import java.util.ArrayList;
import java.util.List;
import org.jspecify.annotations.Nullable;

/** Computes the names in PostgreSQL's {@code nextval(expression)} and its kin, which tell where the sequence counts. */
final class SequenceNames extends Restatement {
    private final List<Template> names = new ArrayList<>();

    private SequenceNames(Draft draft, List<Expr> computed) throws SQLException {
        super(draft, computed.stream().map(Expr::span).toList(), "compute the names of the sequences");
        for (Expr name : computed) {
            if (!Needs.of(draft.bound(), name).columns().isEmpty()) {
                throw KerfException.refused(
                        "a sequence whose name comes from a row",
                        "Kerf itself counts for sharded and broadcast tables. Give the name as a literal");
            }
            names.add(draft.logicalEdits().compile(name.span()));
        }
    }

    static boolean areComputed(Bound bound) {
        return !computed(bound).isEmpty();
    }

    static @Nullable Plan of(Draft draft) throws SQLException {
        List<Expr> computed = computed(draft.bound());
        return computed.isEmpty() ? null : new SequenceNames(draft, computed);
    }

    private static List<Expr> computed(Bound bound) {
        List<Expr> names = new ArrayList<>();
        for (Expr.Call call : SequenceCalls.calls(bound)) {
            Expr name = call.arguments().isEmpty() ? null : call.arguments().get(0);
            if (name != null
                    && !isLiteral(name)
                    && names.stream().noneMatch(outer -> outer.span().contains(name.span()))) {
                names.add(name);
            }
        }
        return names;
    }

    private static boolean isLiteral(Expr name) {
        return name instanceof Expr.Cast cast
                ? isLiteral(cast.value())
                : name instanceof Expr.Literal || name instanceof Expr.Keyword;
    }

    @Override
    protected List<String> fill(Run run, boolean real) throws SQLException {
        List<String> literals = new ArrayList<>();
        for (Template name : names) {
            Phrase query = new Phrase(run).add("SELECT CAST((").add(name).add(") AS text)");
            literals.add(run.call()
                    .text()
                    .syntax()
                    .literal(real ? query.rows().get(0).get(0).text() : null));
        }
        return literals;
    }
}
