package io.kerf.engine.plan.write;

import io.kerf.api.error.KerfException;
import io.kerf.api.merge.Cell;
import io.kerf.api.merge.Rows;
import io.kerf.api.place.GeneratedColumn;
import io.kerf.api.rewrite.SqlText;
import io.kerf.api.run.Operand;
import io.kerf.api.schema.ColumnSchema;
import io.kerf.api.sql.Dialect;
import io.kerf.api.sql.Dml;
import io.kerf.api.sql.Expr;
import io.kerf.api.sql.QueryBody;
import io.kerf.api.sql.Span;
import io.kerf.engine.bind.Bound;
import io.kerf.engine.bind.Scan;
import io.kerf.engine.execute.MemoryRows;
import io.kerf.engine.plan.Draft;
import io.kerf.engine.plan.Run;
import io.kerf.engine.rewrite.EditSet;
import io.kerf.engine.rewrite.Template;
import io.kerf.engine.source.Source;
import io.kerf.engine.unit.MemoryMetaData;
import io.kerf.engine.unit.Parameters;
import io.kerf.engine.write.CountedColumn;
import io.kerf.engine.write.Counter;
import io.kerf.engine.write.Defaults;
import io.kerf.engine.write.GivenValues;
import io.kerf.engine.write.LastValues;
import io.kerf.engine.write.UniqueColumn;
import java.sql.SQLException;
import java.util.ArrayList;
import java.util.List;
import java.util.Locale;
import java.util.Objects;
import java.util.regex.Matcher;
import java.util.regex.Pattern;
import org.jspecify.annotations.Nullable;

/** The columns of an INSERT that Kerf fills in: by a rule, or in place of each shard's own counter. */
final class GeneratedKeys {
    /** What the values are for. A preview uses up no value of a counter, and metadata needs none at all. */
    enum Use {
        RUN,
        BATCH,
        PREVIEW,
        DESCRIBE
    }

    /**
     * One row's value.
     *
     * @param slot among the run's parameters; -1 if the text stays as it is
     * @param given what the statement has for it, unless that is nothing or DEFAULT
     */
    record Fill(int slot, @Nullable Operand given, int parameter) {}

    /** It has a generator or a counter. A row has no fill if it surely gives a value that Kerf need not see. */
    record Column(
            String name,
            GeneratedColumn.@Nullable Generator generator,
            @Nullable Counter counter,
            boolean countsFromZero,
            List<@Nullable Fill> fills) {}

    /** Stands in the slot after a value's own, and says whether this run generated it. */
    private static final int MARK = 1;

    private static final Pattern OVERRIDING = Pattern.compile("(?i)\\bOVERRIDING\\s+(SYSTEM|USER)\\s+VALUE\\b");

    private final List<Column> columns = new ArrayList<>();
    private final List<UniqueColumn> unique;
    private final Dialect dialect;
    private final Source source;
    private final ReportedKeys report;
    private final int rowCount;
    private boolean appended;

    /** Edits the statement so that it has each such column. */
    GeneratedKeys(Draft draft, Dml.Insert insert, Scan table, Defaults defaults) throws SQLException {
        InsertedRows inserted = InsertedRows.of(insert, table);
        dialect = draft.bound().dialect();
        unique = defaults.uniqueColumns(draft.bound(), table);
        source = draft.sources().get(table.placement().nodes().get(0).source());
        rowCount = Objects.requireNonNull(inserted.rows()).size();
        for (GeneratedColumn column : table.placement().generated()) {
            add(
                    draft,
                    insert,
                    inserted,
                    table.schema().flatMap(found -> found.column(column.name())).orElse(null),
                    column,
                    null);
        }
        boolean overrides = false;
        for (Counter counter : defaults.counters(draft.bound(), table)) {
            String overriding = overriding(draft.bound(), insert);
            if (overriding.contains("USER")) {
                throw KerfException.refused(
                        "OVERRIDING USER VALUE", "each shard would count by itself. Leave the column out");
            }
            Column column = add(draft, insert, inserted, counter.column().column(), null, counter);
            overrides |= counter.column().always()
                    && overriding.isEmpty()
                    && column.fills().stream().allMatch(fill -> fill != null && fill.given() == null);
        }
        report = new ReportedKeys(this, draft.bound(), insert, table);
        if (overrides) {
            draft.edits()
                    .insert(
                            Objects.requireNonNull(insert.source()).span().start(),
                            SqlText.of(" OVERRIDING SYSTEM VALUE "));
        }
    }

    ReportedKeys report() {
        return report;
    }

    List<Column> columns() {
        return columns;
    }

    int rowCount() {
        return rowCount;
    }

    /** The statement's OVERRIDING clause in upper case, or nothing. */
    static String overriding(Bound bound, Dml.Insert insert) {
        QueryBody source = insert.source();
        Span list = insert.columnList();
        int start = (list == null ? insert.table().span() : list).end();
        Matcher clause = OVERRIDING.matcher(
                source == null ? "" : bound.text(new Span(start, source.span().start())));
        return clause.find() ? clause.group().toUpperCase(Locale.ROOT) : "";
    }

    private Column add(
            Draft draft,
            Dml.Insert insert,
            InsertedRows inserted,
            @Nullable ColumnSchema schema,
            @Nullable GeneratedColumn rule,
            @Nullable Counter counter) {
        String name = schema == null ? Objects.requireNonNull(rule).name() : schema.name();
        boolean zero =
                dialect == Dialect.MYSQL && schema != null && schema.defaultValue() == ColumnSchema.Default.COUNTER;
        Column column = new Column(name, rule == null ? null : rule.generator(), counter, zero, new ArrayList<>());
        int position = inserted.position(name);
        for (List<Expr> values : Objects.requireNonNull(inserted.rows())) {
            column.fills()
                    .add(
                            position < 0
                                    ? append(
                                            draft.edits(),
                                            insert,
                                            schema == null ? name : dialect.quote(name),
                                            column.fills().size())
                                    : position < values.size() ? replace(draft, column, values.get(position)) : null);
        }
        appended |= position < 0;
        columns.add(column);
        return column;
    }

    private Fill append(EditSet edits, Dml.Insert insert, String name, int row) {
        Fill fill = new Fill(slot(edits), null, -1);
        Operand value = new Template.Slot(fill.slot());
        if (insert.source() instanceof QueryBody.Values values) {
            String comma = insert.columns().isEmpty() && !appended ? "" : ", ";
            if (row == 0) {
                edits.insert(Objects.requireNonNull(insert.columnList()).end() - 1, SqlText.of(comma + name));
            }
            edits.insert(
                    values.rows().get(row).span().end() - 1, SqlText.of(comma).value(value));
        } else {
            edits.insert(
                    insert.set().get(insert.set().size() - 1).span().end(),
                    SqlText.of(", " + name + " = ").value(value));
        }
        return fill;
    }

    private static @Nullable Fill replace(Draft draft, Column column, Expr given) {
        Operand operand = draft.bound().operand(given).orElse(null);
        boolean zero = column.countsFromZero()
                && given instanceof Expr.Literal literal
                && (literal.kind() == Expr.Literal.Kind.INTEGER || literal.kind() == Expr.Literal.Kind.STRING);
        if (!(given instanceof Expr.Keyword || given instanceof Expr.Parameter || zero)) {
            return column.counter() == null
                    ? null
                    : new Fill(-1, operand == null ? run -> Operand.UNKNOWN : operand, -1);
        }
        Fill fill = new Fill(
                slot(draft.edits()), operand, given instanceof Expr.Parameter parameter ? parameter.index() : -1);
        draft.edits().replace(given.span(), SqlText.EMPTY.value(new Template.Slot(fill.slot())));
        return fill;
    }

    private static int slot(EditSet edits) {
        int slot = edits.newSlot();
        edits.newSlot();
        return slot;
    }

    /** The value of a row's column, if Kerf may fill it in. */
    @Nullable
    Operand operand(String name, int row) {
        Fill fill = fill(name, row);
        return fill == null ? null : run -> run.parameter(fill.slot());
    }

    private @Nullable Fill fill(String name, int row) {
        Fill fill = columns.stream()
                .filter(column -> column.name().equalsIgnoreCase(name))
                .findFirst()
                .map(column -> column.fills().get(row))
                .orElse(null);
        return fill == null || fill.slot() < 0 ? null : fill;
    }

    void fill(Run run, Use use) throws SQLException {
        fill(run, use, null);
    }

    /** Tells {@code checks} of the values that it takes from counters. */
    void fill(Run run, Use use, @Nullable GivenValues checks) throws SQLException {
        Parameters parameters = run.call().parameters();
        for (int i = 0; i < columns.size(); i++) {
            Column column = columns.get(i);
            Counter counter = column.counter();
            int waiting = 0;
            long highest = Long.MIN_VALUE;
            for (int row = 0; row < rowCount; row++) {
                Fill fill = column.fills().get(row);
                if (fill == null) {
                    continue;
                }
                Object given = fill.given() == null || use == Use.DESCRIBE
                        ? null
                        : fill.given().value(run);
                boolean missing = use != Use.DESCRIBE && isMissing(column, fill, given, run);
                if (counter != null && missing) {
                    waiting++;
                } else if (counter != null && given != null) {
                    // A value moves the counter for the rows after it, and not for those before.
                    if (waiting > 0) {
                        count(column, row, waiting, highest, run, use, checks);
                        waiting = 0;
                    }
                    highest = Math.max(highest, AssignedCounter.whole(given, counter));
                }
                if (fill.slot() >= 0) {
                    GeneratedColumn.Generator generator = missing ? column.generator() : null;
                    if (use == Use.DESCRIBE && fill.parameter() >= 0 && parameters.numbering() == null) {
                        parameters.standFor(fill.parameter(), fill.slot());
                    } else if (!missing && fill.parameter() >= 0) {
                        parameters.repeat(fill.parameter(), fill.slot());
                    } else {
                        parameters.setComputed(fill.slot(), generator != null ? generator.next() : given);
                    }
                    parameters.setComputed(fill.slot() + MARK, missing);
                }
            }
            if (counter != null) {
                count(column, rowCount, waiting, highest, run, use, checks);
            }
        }
    }

    private boolean isMissing(Column column, Fill fill, @Nullable Object given, Run run) throws SQLException {
        Counter counter = column.counter();
        if (counter == null) {
            return given == null || (column.countsFromZero() && InsertedRows.asksToCount(given, dialect));
        }
        boolean missing = given == null
                ? fill.given() == null || dialect != Dialect.POSTGRESQL
                : column.countsFromZero()
                        && AssignedCounter.whole(given, counter) == 0
                        && !(run.hasOwnTimeSettings()
                                ? run.withConnection(source.name(), CountedColumn::keepsZero)
                                : counter.column().keepsZero());
        if (missing && fill.slot() < 0) {
            throw AssignedCounter.unreadable(counter);
        }
        return missing;
    }

    /** Moves the counter past the values so far, and then numbers the last rows before {@code end} that wait for one. */
    private void count(
            Column column, int end, int waiting, long highest, Run run, Use use, @Nullable GivenValues checks)
            throws SQLException {
        Counter counter = Objects.requireNonNull(column.counter());
        boolean real = use == Use.RUN || use == Use.BATCH;
        if (real && highest != Long.MIN_VALUE) {
            run.stock().pass(counter, highest, rowCount == 1, use == Use.BATCH, run.call());
        }
        if (waiting == 0) {
            return;
        }
        Counter.Taken taken = real ? run.stock().take(counter, waiting, run.call()) : counter.take(0, run.call());
        long first = taken.first();
        for (UniqueColumn key : unique) {
            if (checks != null && key.counter() == counter) {
                checks.addCounted(key, taken, waiting);
            }
        }
        if (real && dialect == Dialect.POSTGRESQL) {
            LastValues.drew(counter, first + (waiting - 1) * counter.column().step(), run.call());
        }
        Parameters parameters = run.call().parameters();
        for (int row = end - 1, left = waiting; left > 0; row--) {
            Fill fill = column.fills().get(row);
            if (fill != null && fill.slot() >= 0 && Boolean.TRUE.equals(parameters.value(fill.slot() + MARK))) {
                parameters.setComputed(
                        fill.slot(), first + --left * counter.column().step());
            }
        }
    }

    /** The values that this run generated for the first column, in the order of the rows. */
    List<Object> made(Parameters parameters) throws SQLException {
        List<Object> made = new ArrayList<>();
        for (Fill fill : columns.get(0).fills()) {
            if (fill != null && fill.slot() >= 0 && Boolean.TRUE.equals(parameters.value(fill.slot() + MARK))) {
                made.add(Objects.requireNonNull(parameters.value(fill.slot())));
            }
        }
        return made;
    }

    /** What the last row gives for the AUTO_INCREMENT column, as a key; null if that is no known number. */
    @Nullable
    Rows lastGiven(Run run) throws SQLException {
        for (Column column : columns) {
            Fill fill = column.countsFromZero() ? column.fills().get(rowCount - 1) : null;
            if (fill != null && fill.given() != null && fill.given().value(run) instanceof Number key) {
                return new MemoryRows(
                        List.of(MemoryMetaData.Column.bigint(column.name())),
                        List.of(List.of(new Cell(key, key.toString()))));
            }
        }
        return null;
    }

    /** Whether this run has generated a row's value. */
    boolean isMade(String name, int row, Run run) throws SQLException {
        Fill fill = fill(name, row);
        return fill != null && Boolean.TRUE.equals(run.parameter(fill.slot() + MARK));
    }

    /** Call this after a run, whatever has become of it. */
    void release(Run run) throws SQLException {
        for (int i = 0; i < columns.size() && !run.stock().isOfBatch(); i++) {
            Counter counter = columns.get(i).counter();
            if (counter != null) {
                counter.release(run.call());
            }
        }
    }
}
