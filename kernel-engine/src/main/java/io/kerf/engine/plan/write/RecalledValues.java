package io.kerf.engine.plan.write;

import io.kerf.api.error.KerfException;
import io.kerf.api.rewrite.SqlText;
import io.kerf.api.sql.Dialect;
import io.kerf.api.sql.Dml;
import io.kerf.api.sql.Expr;
import io.kerf.api.sql.From;
import io.kerf.api.sql.Name;
import io.kerf.api.sql.Query;
import io.kerf.api.sql.Select;
import io.kerf.api.sql.Span;
import io.kerf.engine.bind.Bound;
import io.kerf.engine.bind.Scan;
import io.kerf.engine.execute.SequenceUse;
import io.kerf.engine.plan.Draft;
import io.kerf.engine.plan.Plan;
import io.kerf.engine.plan.Run;
import io.kerf.engine.plan.restate.Restatement;
import io.kerf.engine.source.Draws;
import io.kerf.engine.unit.Outcome;
import io.kerf.engine.write.ActualTable;
import io.kerf.engine.write.Defaults;
import io.kerf.engine.write.LastValues;
import io.kerf.engine.write.PlainSequences;
import java.sql.SQLException;
import java.util.ArrayList;
import java.util.Comparator;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.TreeMap;
import org.jspecify.annotations.Nullable;

/** Puts the client's own values in place of currval, lastval and their kin, for sequences that Kerf does not count. */
final class RecalledValues extends Restatement {
    /** SQL around a value, or with a null question only SQL. */
    private record Gap(@Nullable String question, String name, String before, String after) {}

    private final List<Gap> gaps;
    private final Dialect dialect;
    /** Whether a trigger, a default or a view may draw before a row asks. */
    private final boolean watches;

    private RecalledValues(Draft draft, Map<Span, Gap> gaps, boolean drawsUnseen) throws SQLException {
        super(draft, List.copyOf(gaps.keySet()), "recall the last values of sequences");
        this.gaps = List.copyOf(gaps.values());
        this.dialect = draft.bound().dialect();
        this.watches = drawsUnseen || triggersBetweenRows(draft.bound());
    }

    private static boolean triggersBetweenRows(Bound bound) throws SQLException {
        for (Scan table : bound.scans()) {
            if (!table.written()) {
                continue;
            }
            List<List<Expr>> rows = bound.syntax() instanceof Dml.Insert insert
                    ? InsertedRows.of(insert, table).rows()
                    : null;
            List<ActualTable> nodes =
                    rows == null || rows.size() > 1 ? Defaults.existing(bound.catalog(), table) : List.of();
            if (!nodes.isEmpty()
                    && bound.catalog().withAnyCopy(nodes.get(0).source(), nodes.get(0)::triggersBetweenRows)) {
                return true;
            }
        }
        return false;
    }

    @Override
    public Outcome run(Run run) throws SQLException {
        if (!watches) {
            return super.run(run);
        }
        return run.executor().atomically(run.call(), () -> {
            List<String> before = fill(run, true);
            Outcome outcome = super.run(run);
            if (!before.equals(fill(run, true))) {
                throw SequenceUse.drawsAndAsks();
            }
            return outcome;
        });
    }

    /** Null if the statement asks for none, or has to ask its own connection, since it draws as well. */
    static @Nullable Plan of(Draft draft, PlainSequences sequences) throws SQLException {
        Bound bound = draft.bound();
        if (bound.placer().passThrough() || !(bound.syntax() instanceof Query || bound.syntax() instanceof Dml)) {
            return null;
        }
        Map<Span, Gap> gaps = new TreeMap<>(Comparator.comparingInt(Span::start).thenComparingInt(Span::end));
        Set<String> drawn = null;
        for (SequenceMention mention : SequenceMention.all(bound)) {
            if (!mention.asks()) {
                continue;
            }
            String question = mention.find(bound);
            Name name = mention.name(bound);
            String known = name == null ? "" : name.last().name();
            if (question == null || question.equals(Draws.ANY)) {
                throw missing(bound.dialect(), question == null ? name : null);
            }
            drawn = drawn != null ? drawn : PlainDraws.find(bound, sequences).possible();
            if (drawn.contains(question) || (drawn.contains(Draws.ANY) && callsCode(bound))) {
                if (bound.scans().stream()
                        .anyMatch(scan -> scan.placement().nodes().size() > 1)) {
                    throw SequenceUse.drawsAndAsks();
                }
                continue;
            }
            Span span = mention.expr().span();
            String type = bound.dialect() == Dialect.MYSQL ? " AS SIGNED)" : " AS bigint)";
            boolean table = bound.all(From.Function.class).stream()
                    .anyMatch(from -> from.span().equals(span));
            gaps.put(span, new Gap(question, known, "CAST(", table ? type + " AS " + mention.function() : type));
            for (Select.Item item : bound.all(Select.Item.class)) {
                if (bound.dialect() == Dialect.MYSQL && item.span().contains(span)) {
                    gaps.put(
                            Span.at(item.span().end()),
                            new Gap(null, "", draft.edits().aliasFor(item), ""));
                }
            }
            if (bound.dialect() == Dialect.POSTGRESQL && !table && isSelected(bound, span)) {
                // PostgreSQL labels it with its name, also through a cast.
                gaps.put(span, new Gap(question, known, "(SELECT CAST(", type + " AS " + mention.function() + ")"));
            } else if (bound.dialect() == Dialect.MYSQL && isSelected(bound, span)) {
                // MariaDB takes a short number for an INT.
                gaps.put(span, new Gap(question, known, "IF(0, 9223372036854775807, CAST(", type + ")"));
            }
        }
        gaps.forEach((span, gap) -> {
            // The statement is described on a source, which may not have the sequence.
            if (gap.question != null) {
                draft.edits().replace(span, SqlText.of(gap.before + "0" + gap.after));
            }
        });
        return gaps.isEmpty() ? null : new RecalledValues(draft, gaps, drawn != null && drawn.contains(Draws.ANY));
    }

    private static boolean isSelected(Bound bound, Span span) {
        return bound.all(Select.Item.class).stream()
                .anyMatch(item -> item.span().contains(span));
    }

    private static boolean callsCode(Bound bound) throws SQLException {
        for (Expr.Call call : bound.all(Expr.Call.class)) {
            if (bound.function(call).stored() || call.function().equals("NEXTVAL")) {
                return true;
            }
        }
        return false;
    }

    private static SQLException missing(Dialect dialect, @Nullable Name name) {
        if (name == null) {
            return KerfException.refused(
                    "the last value of this sequence",
                    dialect == Dialect.MYSQL
                            ? "its name has a database. Give the bare name"
                            : "its name is computed, or is in several schemas. Spell it with its schema");
        }
        String message = "sequence \"" + name.last().name() + "\" does not exist";
        return switch (dialect) {
            case POSTGRESQL -> new SQLException(message, "42P01");
            case MYSQL -> new SQLException(message, "42S02", 4091);
            case H2 -> new SQLException(message, "90036", 90036);
        };
    }

    @Override
    protected List<String> fill(Run run, boolean real) throws SQLException {
        List<String> texts = new ArrayList<>();
        for (Gap gap : gaps) {
            String question = gap.question;
            texts.add(gap.before + (question == null ? "" : real ? value(run, question, gap.name) : "0") + gap.after);
        }
        return texts;
    }

    private String value(Run run, String question, String name) throws SQLException {
        boolean any = question.equals(Draws.LAST);
        Long value =
                any ? LastValues.last(run.call()) : run.executor().sequences().last(question, run.call());
        if (value == null && dialect != Dialect.MYSQL) {
            String message =
                    (any ? "lastval" : "currval of sequence \"" + name + "\"") + " is not yet defined in this session";
            throw dialect == Dialect.H2
                    ? new SQLException(message, "90148", 90148)
                    : new SQLException(message, "55000");
        }
        return String.valueOf(value);
    }
}
