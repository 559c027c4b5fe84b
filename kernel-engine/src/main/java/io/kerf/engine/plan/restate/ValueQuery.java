package io.kerf.engine.plan.restate;

import io.kerf.api.error.ErrorCode;
import io.kerf.api.error.KerfException;
import io.kerf.api.merge.Rows;
import io.kerf.api.run.Operand;
import io.kerf.api.schema.ColumnSchema;
import io.kerf.api.sql.Dialect;
import io.kerf.engine.execute.Step;
import io.kerf.engine.plan.Run;
import io.kerf.engine.unit.Outcome;
import io.kerf.engine.unit.Warnings;
import io.kerf.engine.write.CountedColumn;
import io.kerf.engine.write.Form;
import io.kerf.engine.write.Value;
import java.math.BigDecimal;
import java.sql.SQLException;
import java.sql.SQLWarning;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import java.util.TreeMap;
import java.util.function.IntFunction;
import java.util.stream.IntStream;
import org.jspecify.annotations.Nullable;

/** Reads the values that a write needs, by a query on logical tables. One belongs to each such query of a plan. */
public final class ValueQuery {
    /** A write holds its rows in memory between reading and writing them. */
    public static final int MOST_ROWS = 1_000_000;

    /** PostgreSQL takes 1664 items in a select list, and each may need a second. */
    private static final int MOST_ITEMS = 500;

    /** The query, with more items at the end of its list. */
    public interface Text {
        /** {@code extra} has the form of each column that cannot be read directly, by its position from 0. */
        Phrase with(Map<Integer, Form> extra, int width) throws SQLException;
    }

    /**
     * The columns of a result, by their positions.
     *
     * @param forms its form, if the query selects it in that form
     * @param keys the sharding column that its values go to
     * @param destinations the column that they go to, if that may reject their type
     */
    public record Columns(
            IntFunction<@Nullable Form> forms,
            IntFunction<@Nullable ColumnSchema> keys,
            IntFunction<@Nullable Destination> destinations) {}

    /** Only the result tells the types of expressions, so a run starts with those of the last. */
    private record Guess(Map<Integer, Form> extra, int width) {}

    private final Dialect dialect;
    private final String subject;
    private final Strictness strictness;
    /** Whether its functions write, so that it must neither run again nor repeat an item. */
    private final boolean once;

    private volatile Guess guess = new Guess(Map.of(), 0);

    public ValueQuery(Dialect dialect, String subject) {
        this(dialect, subject, Strictness.NONE);
    }

    public ValueQuery(Dialect dialect, String subject, Strictness strictness) {
        this(dialect, subject, strictness, false);
    }

    public ValueQuery(Dialect dialect, String subject, Strictness strictness, boolean once) {
        this.once = once;
        this.strictness = strictness;
        this.dialect = dialect;
        this.subject = subject;
    }

    public List<List<Value>> read(Run run, Text text, Columns columns) throws SQLException {
        return read(run, text, columns, null);
    }

    /** If the query warns, the warnings of {@code warner} count in place of its own. */
    public List<List<Value>> read(Run run, Text text, Columns columns, @Nullable Phrase warner) throws SQLException {
        Guess tried = guess;
        for (int attempt = 0; attempt < 3; attempt++) {
            Guess used = tried;
            List<List<Value>> rows = new ArrayList<>();
            List<SQLWarning> warnings = new ArrayList<>();
            try {
                tried = text.with(used.extra(), used.width())
                        .planned((plan, inner) -> inner.reading(() -> {
                            try (Outcome outcome = plan.run(inner)) {
                                Guess found = read(Objects.requireNonNull(outcome.rows()), columns, used, rows, run);
                                if (found.extra().equals(used.extra())) {
                                    warnings.addAll(Warnings.all(outcome.warnings()));
                                }
                                return found;
                            }
                        }));
            } catch (KerfException e) {
                throw e.code() == ErrorCode.REFUSED
                        ? new KerfException(
                                e.code(), "Kerf cannot read the rows for " + subject + ". " + e.getMessage(), e)
                        : e;
            }
            if (once && !tried.extra().isEmpty()) {
                throw KerfException.refused(
                        subject,
                        "a function that writes on another data source gives it a value that is no exact number or text. Select the value first");
            }
            guess = tried;
            if (tried.extra().equals(used.extra())) {
                Step<List<SQLWarning>> again =
                        () -> warnings(warner != null ? warner : text.with(Map.of(), used.width()));
                // The further items repeat others, and so their warnings.
                boolean untrue = warner != null
                        || (dialect == Dialect.MYSQL && !used.extra().isEmpty());
                List<SQLWarning> said = untrue && !warnings.isEmpty() ? again.run() : warnings;
                strictness.check(said, once ? null : again, subject, run);
                run.warned().addAll(said);
                return rows;
            }
        }
        throw KerfException.refused(subject, "the types of its values change from run to run");
    }

    private static List<SQLWarning> warnings(Phrase query) throws SQLException {
        return query.planned((plan, inner) -> inner.reading(() -> {
            try (Outcome outcome = plan.run(inner)) {
                Rows rows = Objects.requireNonNull(outcome.rows());
                while (rows.next()) {
                    // They come after the last row.
                }
                return Warnings.all(outcome.warnings());
            }
        }));
    }

    /** Reads nothing if the guess was wrong. */
    private Guess read(Rows result, Columns columns, Guess used, List<List<Value>> into, Run run) throws SQLException {
        int width = result.width() - used.extra().size();
        Form[] forms = new Form[width];
        int[] positions = new int[width];
        Map<Integer, Form> extra = new TreeMap<>();
        for (int i = 0; i < width; i++) {
            Form fixed = columns.forms().apply(i);
            Destination destination = fixed == null ? columns.destinations().apply(i) : null;
            if (destination != null) {
                destination.check(result.metaData().getColumnTypeName(i + 1), run);
            }
            forms[i] = fixed != null
                    ? fixed
                    : Form.of(dialect, result.metaData(), i + 1, columns.keys().apply(i));
            positions[i] = i + 1;
            if (fixed == null && !forms[i].direct()) {
                extra.put(i, forms[i]);
                positions[i] = width + extra.size();
            }
        }
        HeldRows held = new HeldRows(subject);
        while (extra.equals(used.extra()) && result.next()) {
            Value[] row = new Value[width];
            for (int i = 0; i < width; i++) {
                row[i] = forms[i].read(result, positions[i]);
                held.value(row[i].sql());
            }
            into.add(List.of(row));
            held.row();
        }
        return new Guess(extra, width);
    }

    /** Adds the items that {@link Text#with} asks for. */
    public static void addItems(Phrase query, Map<Integer, Form> extra, IntFunction<Phrase> items) {
        extra.forEach((position, form) ->
                addItem(query.add(", "), form, items.apply(position)).add(" AS kerf_text_" + position));
    }

    static Phrase addItem(Phrase query, Form form, Phrase item) {
        String[] around = form.select().split(Form.HOLE, -1);
        query.add(around[0]);
        for (int i = 1; i < around.length; i++) {
            query.add("(").add(item).add(")").add(around[i]);
        }
        return query;
    }

    /** A clause that stops a query just past the most rows that are taken. */
    public static String cap(Dialect dialect) {
        return limit(dialect, MOST_ROWS + 1);
    }

    public static String limit(Dialect dialect, long rows) {
        return dialect == Dialect.H2 ? " FETCH FIRST " + rows + " ROWS ONLY" : " LIMIT " + rows;
    }

    /** For a query whose values place no row as they are read. */
    public static Columns fixed(IntFunction<@Nullable Form> forms) {
        return new Columns(forms, position -> null, position -> null);
    }

    /** An expression that refers to no row. */
    public record Question(
            Phrase expression,
            @Nullable ColumnSchema key,
            boolean draws,
            @Nullable Destination destination) {}

    /** The value of each, computed once. Those that draw from a sequence do so in their order, on the default source. */
    public List<Value> answer(Run run, Phrase with, List<Question> questions) throws SQLException {
        Value[] values = new Value[questions.size()];
        for (boolean draws : List.of(false, true)) {
            List<Integer> positions = IntStream.range(0, values.length)
                    .filter(i -> questions.get(i).draws() == draws)
                    .boxed()
                    .toList();
            // Within one row H2 draws from a sequence only once.
            for (List<Integer> part : parts(positions, draws && dialect == Dialect.H2 ? 1 : MOST_ITEMS)) {
                boolean alone = !draws && positions.size() <= MOST_ITEMS;
                List<Value> row = (alone && !once ? this : new ValueQuery(dialect, subject, strictness, once && draws))
                        .ask(
                                run,
                                draws ? new Phrase(run) : with,
                                part.stream().map(questions::get).toList());
                IntStream.range(0, part.size()).forEach(i -> values[part.get(i)] = row.get(i));
            }
        }
        return List.of(values);
    }

    private List<Value> ask(Run run, Phrase with, List<Question> questions) throws SQLException {
        if (guess.width() != questions.size()) {
            guess = new Guess(Map.of(), questions.size());
        }
        List<List<Value>> rows = read(
                run,
                (extra, width) -> {
                    Phrase query = new Phrase(run).add(with);
                    for (int i = 0; i < questions.size(); i++) {
                        query.add(i == 0 ? "SELECT (" : ", (")
                                .add(questions.get(i).expression())
                                .add(") AS kerf_" + i);
                    }
                    addItems(query, extra, position -> questions
                            .get(Math.min(position, questions.size() - 1))
                            .expression());
                    return query;
                },
                new Columns(
                        position -> null,
                        position -> questions.get(position).key(),
                        position -> questions.get(position).destination()));
        if (rows.size() != 1) {
            throw KerfException.refused(subject, "a function among its values returns " + rows.size() + " rows");
        }
        return rows.get(0);
    }

    public static <T> List<List<T>> parts(List<T> all, int size) {
        List<List<T>> parts = new ArrayList<>();
        for (int from = 0; from < all.size(); from += size) {
            parts.add(all.subList(from, Math.min(all.size(), from + size)));
        }
        return parts;
    }

    /** The value of a LIMIT. */
    public static long count(Operand limit, String subject, Run run) throws SQLException {
        Object value = limit.value(run);
        // PostgreSQL's clients may leave a parameter's type to the server.
        boolean untyped = value instanceof String && run.call().text().syntax().dialect() != Dialect.MYSQL;
        if (value == null
                || !(value instanceof Number || untyped)
                || !value.toString().matches("[0-9]+")) {
            throw KerfException.refused(subject + " across shards", "its LIMIT is not a whole number from 0");
        }
        return CountedColumn.whole(new BigDecimal(value.toString()));
    }
}
