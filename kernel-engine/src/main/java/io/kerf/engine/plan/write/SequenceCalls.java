package io.kerf.engine.plan.write;

import io.kerf.api.error.KerfException;
import io.kerf.api.merge.Cell;
import io.kerf.api.rewrite.SqlText;
import io.kerf.api.sql.Dialect;
import io.kerf.api.sql.Dml;
import io.kerf.api.sql.Expr;
import io.kerf.api.sql.From;
import io.kerf.api.sql.Query;
import io.kerf.api.sql.Select;
import io.kerf.api.sql.Span;
import io.kerf.api.sql.With;
import io.kerf.engine.bind.Binder;
import io.kerf.engine.bind.Bound;
import io.kerf.engine.bind.Scan;
import io.kerf.engine.execute.SequenceUse;
import io.kerf.engine.plan.Draft;
import io.kerf.engine.plan.Plan;
import io.kerf.engine.plan.Run;
import io.kerf.engine.plan.restate.Phrase;
import io.kerf.engine.plan.restate.Restatement;
import io.kerf.engine.rewrite.Template;
import io.kerf.engine.routine.Calls;
import io.kerf.engine.write.Counter;
import io.kerf.engine.write.Defaults;
import io.kerf.engine.write.LastValues;
import io.kerf.engine.write.Rewind;
import io.kerf.engine.write.Serial;
import java.sql.SQLException;
import java.util.ArrayList;
import java.util.Comparator;
import java.util.HashMap;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Locale;
import java.util.Map;
import java.util.Objects;
import java.util.Optional;
import java.util.Set;
import org.jspecify.annotations.Nullable;

/**
 * PostgreSQL's nextval, setval and currval for the columns that Kerf counts for. The counter has to answer: a
 * shard's sequence has another name, and a copy's would repeat the counter's values.
 */
final class SequenceCalls extends Restatement {
    private static final Set<String> FUNCTIONS = Set.of("NEXTVAL", "SETVAL", "CURRVAL", "LASTVAL");

    /** Gives the SQL for one part of the statement. */
    @FunctionalInterface
    private interface Answer {
        String sql(Run run, boolean real) throws SQLException;
    }

    private final List<Answer> answers;

    private SequenceCalls(Draft draft, Map<Span, Answer> answers) throws SQLException {
        super(draft, List.copyOf(answers.keySet()), "ask the counters");
        this.answers = List.copyOf(answers.values());
    }

    /** In the order of the text. */
    static List<Expr.Call> calls(Bound bound) {
        boolean applies = bound.dialect() == Dialect.POSTGRESQL
                && (bound.syntax() instanceof Query || bound.syntax() instanceof Dml)
                && bound.placer().spreadsAny();
        return !applies
                ? List.of()
                : bound.all(Expr.Call.class).stream()
                        .filter(call -> FUNCTIONS.contains(call.function()))
                        .sorted(Comparator.comparingInt(call -> call.span().start()))
                        .toList();
    }

    /** Null if the statement has no such call, or only some that its steps will make. */
    static @Nullable Plan of(Draft draft, Defaults defaults) throws SQLException {
        Bound bound = draft.bound();
        if (bound.dialect() != Dialect.POSTGRESQL || !bound.placer().spreadsAny()) {
            return null;
        }
        Binder context = new Binder(bound.lexed(), bound.syntax(), bound.placer(), bound.catalog());
        refuseInCode(draft, context, defaults);
        Map<Span, Answer> answers = new LinkedHashMap<>();
        Map<String, Optional<Counter>> counters = new HashMap<>();
        boolean recalls = false;
        boolean drawsLater = false;
        boolean awaitsLast = false;
        boolean drawsPlain = false;
        for (Expr.Call call : calls(bound)) {
            if (answers.keySet().stream().anyMatch(outer -> outer.contains(call.span()))) {
                continue;
            }
            if (call.function().equals("LASTVAL")) {
                recalls = true;
                awaitsLast = true;
                continue;
            }
            String name = name(bound, call);
            if (!counters.containsKey(name)) {
                Serial serial = Serial.find(name, context);
                counters.put(
                        name,
                        Optional.ofNullable(
                                serial == null ? null : defaults.counter(bound, serial.table(), serial.column())));
            }
            Counter counter = Objects.requireNonNull(counters.get(name)).orElse(null);
            if (counter != null) {
                // The statement is described on a source, which may have no sequence of that name.
                draft.edits().replace(call.arguments().get(0).span(), SqlText.of("NULL"));
            }
            if (counter == null) {
                drawsPlain |= call.function().equals("NEXTVAL");
                continue;
            }
            // A lastval is answered once this has run, whichever comes first in the text.
            drawsLater |= awaitsLast && !call.function().equals("CURRVAL");
            if (call.function().equals("NEXTVAL") && takesSteps(bound)) {
                drawsLater = true;
            } else if (call.function().equals("CURRVAL")) {
                recalls = true;
                answers.put(call.span(), (run, real) -> value(bound, call, real ? current(counter, name, run) : 0));
            } else if (call.function().equals("NEXTVAL")) {
                answers.put(call.span(), next(draft, call, counter));
            } else {
                set(draft, call, counter, answers);
            }
        }
        for (Scan scan : recalls && bound.syntax() instanceof Dml.Insert ? bound.scans() : List.<Scan>of()) {
            for (Counter own : scan.written() ? defaults.counters(bound, scan) : List.<Counter>of()) {
                drawsLater |= awaitsLast || counters.containsValue(Optional.of(own));
            }
        }
        if ((recalls && drawsLater) || (awaitsLast && drawsPlain && !answers.isEmpty())) {
            throw SequenceUse.drawsAndAsks();
        }
        if (answers.isEmpty()) {
            state(draft, context, defaults, answers);
        }
        return answers.isEmpty() ? null : new SequenceCalls(draft, answers);
    }

    private static void refuseInCode(Draft draft, Binder context, Defaults defaults) throws SQLException {
        Calls code = draft.calls();
        for (String name : code == null ? List.<String>of() : code.sequences()) {
            Serial serial = Serial.find(name, context);
            if (serial != null && defaults.counter(draft.bound(), serial.table(), serial.column()) != null) {
                throw KerfException.refused(
                        "stored code that uses sequence " + name,
                        "Kerf counts for that column, and the code would reach one shard's own. Pass it the value");
            }
        }
    }

    /** A sequence as a table, which is how a dump reads it. */
    private static void state(Draft draft, Binder context, Defaults defaults, Map<Span, Answer> answers)
            throws SQLException {
        Bound bound = draft.bound();
        Scan scan = bound.syntax() instanceof Query && bound.scans().size() == 1
                ? bound.scans().get(0)
                : null;
        if (scan == null
                || !(scan.table().endsWith("_seq")
                        || scan.schema()
                                .flatMap(table -> table.column("is_called"))
                                .isPresent())) {
            return;
        }
        Serial serial = Serial.find(bound.text(scan.name().span()), context);
        Counter counter = serial == null ? null : defaults.counter(bound, serial.table(), serial.column());
        if (counter == null) {
            return;
        }
        From.Table table = Target.mention(bound, scan);
        String row = "(SELECT CAST(%d AS bigint) AS last_value, CAST(0 AS bigint) AS log_cnt, %b AS is_called) ";
        String alias = table.alias() == null ? Dialect.POSTGRESQL.quote(scan.table()) : "";
        draft.edits().replace(scan.name().span(), SqlText.of(row.formatted(0, false) + alias));
        answers.put(scan.name().span(), (run, real) -> {
            long next = real ? counter.draw(0, run.call()) : 0;
            boolean used = next != counter.column().start();
            return row.formatted(used ? next - counter.column().step() : next, used) + alias;
        });
    }

    private static String name(Bound bound, Expr.Call call) {
        return call.arguments().stream()
                .limit(1)
                .flatMap(argument -> argument.descendants().stream())
                .filter(Expr.Literal.class::isInstance)
                .map(literal -> String.valueOf(bound.constant((Expr.Literal) literal)))
                .findFirst()
                .orElse("");
    }

    /** Such a write draws its values by queries of their own. */
    private static boolean takesSteps(Bound bound) {
        return bound.syntax() instanceof Dml
                && bound.scans().stream()
                        .anyMatch(scan -> scan.keyed() != null || (scan.written() && scan.replicated()));
    }

    private static boolean isItem(Bound bound, Expr.Call call) {
        return bound.all(Select.Item.class).stream()
                .anyMatch(item -> item.expr().span().equals(call.span()));
    }

    /** The select that is the whole statement, if the call is one of its items. */
    private static @Nullable Select selecting(Bound bound, Expr.Call call) {
        return bound.syntax() instanceof Query query
                        && query.body() instanceof Select select
                        && select.items().stream()
                                .anyMatch(item -> item.expr().span().equals(call.span()))
                ? select
                : null;
    }

    private static String value(Bound bound, Expr.Call call, @Nullable Long value) {
        String sql = "CAST(" + value + " AS bigint)";
        return isItem(bound, call) ? labelled(sql, call) : sql;
    }

    private static String labelled(String sql, Expr.Call call) {
        return "(SELECT " + sql + " AS " + call.function().toLowerCase(Locale.ROOT) + ")";
    }

    private static long current(Counter counter, String name, Run run) throws SQLException {
        Long current = LastValues.current(counter, run.call());
        if (current == null) {
            throw new SQLException("currval of sequence \"" + name + "\" is not yet defined in this session", "55000");
        }
        return current;
    }

    private static long draw(Counter counter, int count, Run run) throws SQLException {
        run.executor().activity().admitWrite();
        long first = counter.draw(count, run.call());
        if (count > 0) {
            LastValues.drew(counter, first + (count - 1) * counter.column().step(), run.call());
        }
        return first;
    }

    private static Answer next(Draft draft, Expr.Call call, Counter counter) throws SQLException {
        Bound bound = draft.bound();
        boolean once = (bound.syntax() instanceof Query || bound.syntax() instanceof Dml.Insert)
                && bound.all(Dml.Upsert.class).stream()
                        .noneMatch(upsert -> upsert.span().contains(call.span()))
                && bound.all(With.class).stream().noneMatch(With::recursive);
        for (Select select : bound.all(Select.class)) {
            once &= !select.span().contains(call.span()) || select.from().isEmpty();
        }
        for (Expr.Call other : bound.all(Expr.Call.class)) {
            once &= !bound.function(other).returnsRows();
        }
        if (once) {
            return (run, real) -> value(bound, call, real ? draw(counter, 1, run) : 0);
        }
        // A block of values, as libraries fetch them: SELECT nextval(…) FROM generate_series(1, ?).
        Select select = selecting(bound, call);
        if (select == null
                || select.from().isEmpty()
                || !bound.all(From.class).stream().allMatch(From.Function.class::isInstance)
                || !select.span().equals(bound.syntax().span())
                || select.groupBy() != null
                || Needs.of(bound, select).random()
                || select.items().size() > 1) {
            throw KerfException.refused(
                    bound.text(call.span()) + " for each row of this statement",
                    "Kerf counts for that column, and must know how many values to draw. Draw them first, with SELECT"
                            + " nextval(…) FROM generate_series(1, n)");
        }
        Template rows = draft.logicalEdits().compile(rest(select, bound));
        return (run, real) -> {
            int count = !real
                    ? 0
                    : Integer.parseInt(String.valueOf(new Phrase(run)
                            .add("SELECT COUNT(*) ")
                            .add(rows)
                            .rows()
                            .get(0)
                            .get(0)
                            .text()));
            long step = counter.column().step();
            String sql =
                    "(" + (real ? draw(counter, count, run) - step : 0) + " + row_number() OVER () * " + step + ")";
            return select.items().get(0).alias() == null ? sql + " AS nextval" : sql;
        };
    }

    private static Span rest(Select select, Bound bound) {
        return new Span(
                select.items().get(select.items().size() - 1).span().end(),
                bound.syntax().span().end());
    }

    private static void set(Draft draft, Expr.Call call, Counter counter, Map<Span, Answer> answers)
            throws SQLException {
        Bound bound = draft.bound();
        Select select = selecting(bound, call);
        Span rest = select == null ? null : rest(select, bound);
        boolean more = rest != null && rest.start() < rest.end();
        if (select == null
                || rest == null
                || (more && select.items().size() > 1)
                || call.arguments().size() < 2) {
            throw KerfException.refused(
                    "setval within a larger statement", "Kerf counts for that column. Use SELECT setval(…) by itself");
        }
        List<Expr> arguments = call.arguments();
        Template query = draft.logicalEdits()
                .compile(SqlText.EMPTY
                        .copy(new Span(
                                bound.syntax().span().start(), select.span().start()))
                        .text("SELECT CAST((")
                        .copy(arguments.get(1).span())
                        .text(") AS bigint), CAST((")
                        .append(
                                arguments.size() > 2
                                        ? SqlText.EMPTY.copy(arguments.get(2).span())
                                        : SqlText.of("true"))
                        .text(") AS boolean) ")
                        .copy(rest));
        answers.put(call.span(), (run, real) -> {
            List<List<Cell>> rows = real ? new Phrase(run).add(query).rows() : List.of();
            if (rows.size() > 1) {
                throw KerfException.refused(
                        "setval for each of several rows", "Kerf counts for that column. Select one");
            }
            run.notes().put(SequenceCalls.class, rows.size());
            if (rows.isEmpty()
                    || !(rows.get(0).get(0).value() instanceof Number value)
                    || !(rows.get(0).get(1).value() instanceof Boolean used)) {
                return value(bound, call, null);
            }
            run.executor().activity().admitWrite();
            Rewind.set(counter, value.longValue(), used, run.call());
            if (used) {
                LastValues.drew(counter, value.longValue(), run.call());
            }
            return value(bound, call, value.longValue());
        });
        if (more) {
            answers.put(rest, (run, real) -> "LIMIT " + run.notes().get(SequenceCalls.class));
        }
    }

    @Override
    protected List<String> fill(Run run, boolean real) throws SQLException {
        List<String> values = new ArrayList<>();
        for (Answer answer : answers) {
            values.add(answer.sql(run, real));
        }
        return values;
    }
}
