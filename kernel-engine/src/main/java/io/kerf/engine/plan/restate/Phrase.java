package io.kerf.engine.plan.restate;

import io.kerf.api.merge.Cell;
import io.kerf.api.sql.Span;
import io.kerf.engine.execute.Call;
import io.kerf.engine.execute.Detour;
import io.kerf.engine.lex.Lexed;
import io.kerf.engine.plan.Plan;
import io.kerf.engine.plan.Run;
import io.kerf.engine.plan.Statements;
import io.kerf.engine.rewrite.Template;
import io.kerf.engine.source.Source;
import io.kerf.engine.unit.Outcome;
import io.kerf.engine.unit.Parameters;
import io.kerf.engine.unit.Unit;
import java.sql.SQLException;
import java.util.ArrayList;
import java.util.List;
import java.util.Objects;
import org.jspecify.annotations.Nullable;

/** SQL that a run puts together, from pieces of its statement and from values that it has read. */
public final class Phrase {
    private static final int[] NO_NODES = {};
    /** A longer text is rows of data, whose plan would only push others out of the cache. */
    private static final int LONGEST_KEPT = 8192;

    private final Run run;
    private final StringBuilder sql = new StringBuilder();
    private final List<Integer> slots = new ArrayList<>();

    public Phrase(Run run) {
        this.run = run;
    }

    public Phrase add(String text) {
        sql.append(text);
        return this;
    }

    /** A piece with the logical names of its tables. */
    public Phrase add(Template template) throws SQLException {
        return add(template, NO_NODES);
    }

    public Phrase add(Template template, int[] nodes) throws SQLException {
        template.evaluate(run, run.call().parameters());
        template.render(nodes, run.call(), sql);
        int[] own = template.slots();
        for (int i = 0; own != null && i < own.length; i++) {
            slots.add(own[i]);
        }
        return this;
    }

    /** A piece of the statement, as it is typed. */
    public Phrase add(Lexed text, Span span) {
        sql.append(text.sql(), span.start(), span.end());
        for (int slot = text.firstParameterFrom(span.start()); slot < text.firstParameterFrom(span.end()); slot++) {
            slots.add(slot);
        }
        return this;
    }

    public Phrase add(Phrase other) {
        sql.append(other.sql);
        slots.addAll(other.slots);
        return this;
    }

    public String text() {
        return sql.toString();
    }

    public int length() {
        return sql.length();
    }

    /** Without parameters it goes as a plain statement, and takes no room among a connection's prepared ones. */
    private int @Nullable [] slots() {
        boolean plain = !run.call().text().prepared() || (slots.isEmpty() && sql.indexOf("??") < 0);
        return plain ? null : slots.stream().mapToInt(Integer::intValue).toArray();
    }

    /** For a logical source. */
    public Unit unit(Source source) throws SQLException {
        return new Unit(run.call().route(source), sql.toString(), slots());
    }

    /** Something to do with the plan of a phrase. */
    @FunctionalInterface
    public interface Use<T> {
        T apply(Plan plan, Run run) throws SQLException;
    }

    /** Plans it as a statement on logical tables. The call has its text and parameters meanwhile. */
    public <T> T planned(Use<T> use) throws SQLException {
        return planned(run.derived(), use);
    }

    /** As {@link #planned}, for what may take steps of its own. */
    public <T> T restated(Use<T> use) throws SQLException {
        return planned(run.restated(), use);
    }

    /** The rows of a query whose values are numbers or texts. */
    public List<List<Cell>> rows() throws SQLException {
        return restated((plan, inner) -> inner.consulting(() -> {
            try (Outcome outcome = plan.run(inner)) {
                return HeldRows.of(Objects.requireNonNull(outcome.rows())).all();
            }
        }));
    }

    private <T> T planned(Run inner, Use<T> use) throws SQLException {
        Call call = run.call();
        Lexed outerText = call.text();
        Parameters outerParameters = call.parameters();
        Detour detour = call.detour();
        Statements.Part part = run.statements().part(outerText.rewritten(sql.toString()), sql.length() <= LONGEST_KEPT);
        call.parameters(outerParameters.select(
                slots.stream().mapToInt(Integer::intValue).toArray()));
        call.text(part.text());
        try {
            return use.apply(part.plan(), inner.watching(part.freshness()));
        } finally {
            call.detour(detour);
            call.text(outerText);
            call.parameters(outerParameters);
        }
    }
}
