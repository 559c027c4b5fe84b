package io.kerf.engine.plan.block;

import io.kerf.api.error.KerfException;
import io.kerf.engine.execute.Step;
import io.kerf.engine.plan.Run;
import io.kerf.engine.routine.Writer;
import io.kerf.engine.source.driver.Sql;
import io.kerf.engine.unit.Outcome;
import io.kerf.engine.unit.Tap;
import java.sql.SQLException;
import java.sql.SQLSyntaxErrorException;
import java.sql.SQLWarning;
import java.util.ArrayDeque;
import java.util.ArrayList;
import java.util.Deque;
import java.util.HashMap;
import java.util.HashSet;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.concurrent.atomic.AtomicLong;
import org.jspecify.annotations.Nullable;

/** One run of MySQL's stored code. */
final class MySqlWalk extends Walk {
    private final String source;
    private final boolean strict;
    private final boolean procedure;
    private final Set<@Nullable String> labels = new HashSet<>();
    private final Map<Variable, Deque<List<Value>>> cursors = new HashMap<>();
    private MySqlConditions.@Nullable Watch watch;

    /** What the innermost handler is handling. */
    private @Nullable SQLException caught;

    /** What has found no handler where it arose, and so is on its way out. */
    private @Nullable SQLException unhandled;

    /** The warnings of the running statement, which no handler has seen yet. */
    final Notices fresh;

    /** Those that the caller gets: of the latest statement that had any, unless a later one has used tables. */
    @Nullable
    SQLWarning kept;

    /** What a running handler was called for, with the other conditions of its statement, until those are cleared. */
    private @Nullable SQLException handled;

    /** Whether a handler has gone on after a write that one database may have left half done. */
    private boolean torn;

    private final AtomicLong affected;
    private final long affectedBefore;

    /** Those that a procedure has for its caller. */
    final List<Outcome> results = new ArrayList<>();

    /** Whether it has begun or ended a transaction, so that any open one has only its own writes. */
    boolean ownsTransaction;

    MySqlWalk(Run run, Writer routine, MySqlValues values) {
        super(run, routine.syntax(), values);
        this.affected = run.executor().procedures().affected;
        this.affectedBefore = affected.get();
        this.fresh = values.warnings;
        this.source = routine.source();
        this.procedure = routine.procedure();
        routine.tables().values().forEach(columns -> columns.forEach(column -> labels.addAll(column.labels())));
        this.strict = routine.context().sqlMode().contains("STRICT_");
    }

    /** Call this unless the code has failed, which undoes it all anyway. */
    void requireWhole() throws SQLException {
        if (torn) {
            throw Obstacle.met("a handler that goes on after a failed write of what may be several rows");
        }
    }

    @Override
    void warned(@Nullable SQLWarning warnings) {
        fresh.add(warnings);
    }

    @Override
    boolean counts() {
        return procedure;
    }

    @Override
    long limitMillis() throws SQLException {
        String sql = "SELECT CAST(CEIL(@@max_statement_time * 1000) AS UNSIGNED) LIMIT 1";
        return Long.parseLong(run.withConnection(source, connection -> Sql.text(connection, sql)));
    }

    @Override
    @SuppressWarnings("ReferenceEquality")
    void statement(Block statement) throws SQLException {
        try {
            // Those of a condition or a cursor's query, where it is not plain where a handler would go on.
            settle(false);
            run(statement);
            settle(jump == null);
        } catch (SQLException e) {
            fresh.take();
            counted(-1);
            // After a deadlock the server has none either.
            if (ownsTransaction && run.executor().hasFailed() && "40001".equals(e.getSQLState())) {
                run.executor().rollback();
            }
            MySqlConditions.Catch found = e == unhandled || !isCatchable(e) ? null : MySqlConditions.handler(e, watch);
            if (found == null) {
                unhandled = e;
                throw e;
            }
            handle(found, e);
        }
    }

    /** The last warning that has a handler goes to that. */
    private void settle(boolean mayHandle) throws SQLException {
        SQLWarning all = fresh.take();
        MySqlConditions.Catch last = null;
        for (SQLWarning each = all; each != null; each = each.getNextWarning()) {
            MySqlConditions.Catch found = MySqlConditions.handler(each, watch);
            last = found == null ? last : found;
            kept = all;
        }
        if (last != null) {
            if (!mayHandle) {
                throw MySqlConditions.mayCatch(last.condition());
            }
            handle(last, all);
        }
    }

    /** Not a refusal, a lost source, a cancel, or what has ended the transaction. */
    boolean isCatchable(SQLException e) {
        return !(e instanceof KerfException)
                && String.valueOf(e.getSQLState()).matches("(?!08|70100)[0-9A-Z]{5}")
                && !run.executor().hasFailed();
    }

    private void handle(MySqlConditions.Catch found, @Nullable SQLException all) throws SQLException {
        MySqlConditions.Watch inner = watch;
        SQLException before = caught;
        run.executor().recovered();
        watch = found.owner().outer();
        caught = found.condition();
        handled = all;
        kept = null;
        try {
            run(found.handler().statements());
        } finally {
            watch = inner;
            caught = before;
            handled = null;
        }
        if (jump == null && !found.handler().continues()) {
            jump = new Block.Jump(found.owner().block().label(), false);
        }
    }

    @Override
    void own(Block step) throws SQLException {
        if (step instanceof Block.Send send) {
            send(send);
        } else if (step instanceof Block.Assign assign) {
            assign(assign);
        } else if (step instanceof Block.Clear clear) {
            if (clear.variable().equals(Variable.WARNINGS)) {
                kept = null;
                handled = null;
            }
            cursors.remove(clear.variable());
            variables.clear(clear.variable());
        } else if (step instanceof Block.Open open) {
            open(open);
        } else if (step instanceof Block.Fetch fetch) {
            fetch(fetch);
        } else if (step instanceof Block.Close close) {
            opened(close.cursor());
            cursors.remove(close.cursor());
        } else if (step instanceof Block.Each each) {
            each(each);
        } else if (step instanceof Block.Diagnose diagnose) {
            Value item = MySqlConditions.item(diagnose, kept == null ? handled : kept, variables);
            variables.assign(List.of(diagnose.target()), Selected.of(item), 0);
            if (diagnose.export() != null) {
                drain(variables.fill(diagnose.export()));
            }
        } else if (step instanceof Block.Show show) {
            show(variables.fill(show.query()));
        } else if (step instanceof Block.Control control) {
            ownsTransaction |= control.ends();
            counted(drain(control.sql()));
        } else if (step instanceof Block.Guarded guarded) {
            MySqlConditions.Watch outer = watch;
            watch = guarded.handlers().isEmpty() ? outer : new MySqlConditions.Watch(guarded, outer);
            try {
                run(guarded.statements());
            } finally {
                watch = outer;
            }
        } else {
            SQLException signalled = MySqlConditions.signal((Block.Signal) step, caught, variables);
            if (!(signalled instanceof SQLWarning warning)) {
                throw signalled;
            }
            warned(warning);
        }
    }

    /** The rows that it has affected, with those of the code that it has called. */
    long affected() {
        return affected.get() - affectedBefore;
    }

    private void counted(long rows) throws SQLException {
        affected.addAndGet(Math.max(rows, 0));
        variables.set(Variable.ROW_COUNT, new Value(Long.toString(rows), "SIGNED"));
    }

    /** Runs a statement whose failure must undo nothing else. */
    private <T> T alone(Step<T> statement) throws SQLException {
        return (watch != null || procedure) && run.executor().isAtomic()
                ? run.executor().undoably(statement)
                : statement.run();
    }

    private void send(Block.Send send) throws SQLException {
        String sql = variables.fill(send.code());
        try {
            // A procedure that it calls sees to its own statements, and its count has all of theirs.
            boolean calls = sql.startsWith("CALL");
            long before = affected.get();
            long count = calls ? drain(sql) : alone(() -> drain(sql));
            if (calls) {
                affected.set(before);
            }
            counted(sql.startsWith("SELECT") || sql.startsWith("SET") ? 0 : count);
        } catch (SQLException e) {
            torn |= !send.whole();
            throw e;
        }
    }

    private void show(String query) throws SQLException {
        long most = run.call().maxRows();
        Outcome result = alone(() -> run.reading(() -> {
            run.call().maxRows(most);
            return open(query);
        }));
        results.add(result);
        // The result keeps its own chain.
        for (SQLWarning each = result.warnings(); each != null; each = each.getNextWarning()) {
            warned(new SQLWarning(each.getMessage(), each.getSQLState(), each.getErrorCode(), each));
        }
        Tap tap = run.executor().tap();
        if (tap != null) {
            tap.shown(query, result);
        }
        counted(-1);
    }

    /** A variable whose value fails is NULL. Whether a query has got as far as that, Kerf cannot tell. */
    private Selected compute(Block.Assign assign) throws SQLException {
        boolean value = assign.takes() == Block.Takes.VALUE;
        try {
            Selected result = select(assign.code());
            MySqlValues.requireNone(strict ? fresh.warnings() : null, value);
            return result;
        } catch (SQLException e) {
            assign.targets().forEach(variables::forget);
            if (value && isCatchable(e)) {
                variables.clear(assign.targets().get(0));
            }
            throw e;
        }
    }

    private void give(List<Variable> targets, List<Value> row) throws SQLException {
        for (int i = 0; i < targets.size(); i++) {
            if (row.get(i).type().startsWith("CHAR")
                    && MySqlValues.isNumeric(targets.get(i).type())
                    && labels.contains(row.get(i).text())) {
                throw Obstacle.met(
                        "the label of an ENUM, which " + targets.get(i).name() + " may read as its position");
            }
            try {
                variables.set(targets.get(i), row.get(i));
            } catch (SQLException e) {
                if (isCatchable(e)) {
                    variables.clear(targets.get(i));
                }
                throw e;
            }
        }
    }

    private void assign(Block.Assign assign) throws SQLException {
        if (assign.targets().isEmpty()) {
            // It assigns user variables itself.
            long rows = drain(variables.fill(assign.code()));
            counted(rows);
            if (rows == 0) {
                noData();
            }
            return;
        }
        Selected result = compute(assign);
        if (result.nulls().size() != assign.targets().size()) {
            throw new SQLException("The used SELECT statements have a different number of columns", "21000", 1222);
        }
        int rows = result.rows().size();
        if (assign.takes() != Block.Takes.VALUE) {
            counted(rows > 1 ? -1 : rows);
        }
        if (rows == 0) {
            noData();
            return;
        }
        give(assign.targets(), result.row(0));
        if (rows > 1) {
            throw new SQLSyntaxErrorException("Result consisted of more than one row", "42000", 1172);
        }
    }

    private void noData() {
        fresh.take();
        warned(new SQLWarning(MySqlConditions.NO_DATA_TEXT, "02000", MySqlConditions.NO_DATA));
    }

    /** The server, too, reads all the rows when a cursor is opened. */
    private void open(Block.Open step) throws SQLException {
        if (cursors.containsKey(step.cursor())) {
            throw new SQLException("Cursor is already open", "24000", 1325);
        }
        cursors.put(step.cursor(), new ArrayDeque<>(select(step.query()).rows()));
    }

    private Deque<List<Value>> opened(Variable cursor) throws SQLException {
        Deque<List<Value>> rows = cursors.get(cursor);
        if (rows == null) {
            throw new SQLException("Cursor is not open", "24000", 1326);
        }
        return rows;
    }

    private void fetch(Block.Fetch step) throws SQLException {
        Deque<List<Value>> rows = opened(step.cursor());
        if (rows.isEmpty()) {
            throw new SQLException(MySqlConditions.NO_DATA_TEXT, "02000", MySqlConditions.NO_DATA);
        }
        if (rows.element().size() != step.targets().size()) {
            throw new SQLException("Incorrect number of FETCH variables", "HY000", 1328);
        }
        give(step.targets(), rows.remove());
    }
}
