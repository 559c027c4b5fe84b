package io.kerf.engine.plan.block;

import io.kerf.api.error.KerfException;
import io.kerf.engine.execute.Executor;
import io.kerf.engine.plan.Run;
import io.kerf.engine.plan.SuccessiveOutcomes;
import io.kerf.engine.routine.Writer;
import io.kerf.engine.source.driver.Sql;
import io.kerf.engine.unit.Outcome;
import java.sql.SQLDataException;
import java.sql.SQLException;
import java.sql.SQLIntegrityConstraintViolationException;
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
import org.jspecify.annotations.Nullable;

/** One run of MySQL's stored code. */
final class MySqlWalk extends Walk {
    private static final int DIVISION_BY_ZERO = 1365;
    private static final int NO_DATA = 1329;

    private static final String BEGUN = "kerf_begun";

    /** The handlers of one block, and those around it. */
    private record Watch(Block.Guarded block, @Nullable Watch outer) {}

    private final MySqlValues converter;
    private final String source;
    private final boolean strict;
    private final boolean procedure;
    private final Set<@Nullable String> labels = new HashSet<>();
    private final Map<Variable, Deque<List<Value>>> cursors = new HashMap<>();
    private @Nullable Watch watch;

    /** What the innermost handler is handling. */
    private @Nullable SQLException caught;

    /** What has found no handler where it arose, and so is on its way out. */
    private @Nullable SQLException unhandled;

    /** The first warning of the latest statement. */
    private @Nullable SQLWarning warning;

    /** The latest warnings since the latest write began, which the caller gets. */
    @Nullable
    SQLWarning kept;

    /** Whether a handler has gone on after a write that one database may have left half done. */
    private boolean torn;

    /** Of a procedure: the rows that it has affected, and the results that it has for its caller. */
    private long affected;

    private final List<Outcome> results = new ArrayList<>();

    /** Whether it has begun a transaction, which is a savepoint within that of its call. */
    private boolean begun;

    MySqlWalk(Run run, Writer routine, MySqlValues values) {
        super(run, routine.syntax(), values);
        this.converter = values;
        this.source = routine.source();
        this.procedure = routine.procedure();
        routine.tables().values().forEach(columns -> columns.forEach(column -> labels.addAll(column.labels())));
        this.strict = routine.context().sqlMode().contains("STRICT_");
    }

    /** Call this unless the code has failed, which undoes it all anyway. */
    void requireWhole() throws SQLException {
        if (torn) {
            throw MySqlValues.refused("a handler that goes on after a failed write of what may be several rows");
        }
    }

    /** What a procedure gives its caller, once it has ended, by this failure or without one. */
    Outcome results(@Nullable SQLException failure) throws SQLException {
        if (begun) {
            throw MySqlValues.refused("the end of its code with a transaction still open"
                    + (failure == null ? "" : ", after: " + failure.getMessage()));
        }
        results.add(new Outcome.Count(affected));
        return new SuccessiveOutcomes(results, results.size(), kept);
    }

    @Override
    void warned(@Nullable SQLWarning warnings) throws SQLException {
        warning = warnings;
        kept = warnings == null ? kept : warnings;
        // The driver tells neither a warning's level nor its state.
        for (Watch each = warnings == null ? null : watch; each != null; each = each.outer()) {
            for (Block.Handler handler : each.block().handlers()) {
                if (handler.conditions().stream()
                        .anyMatch(condition -> !condition.matches("NOT FOUND|SQLEXCEPTION|SQLSTATE (02|45).*"))) {
                    throw MySqlValues.refused("a warning that a handler may catch: " + warnings);
                }
            }
        }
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
            run(statement);
            SQLWarning converted = converter.warning;
            converter.warning = null;
            warned(converted);
        } catch (SQLException e) {
            if (e == unhandled || !isCatchable(e) || !handle(e, true)) {
                unhandled = e;
                throw e;
            }
        }
    }

    /** Not a refusal, a lost source, a cancel, or what has ended the transaction. */
    boolean isCatchable(SQLException e) {
        return !(e instanceof KerfException)
                && String.valueOf(e.getSQLState()).matches("(?!08|70100)[0-9A-Z]{5}")
                && !run.executor().hasFailed();
    }

    /** Runs the handler of the innermost block that has one, and tells whether there was any. */
    private boolean handle(SQLException e, boolean error) throws SQLException {
        String state = String.valueOf(e.getSQLState());
        String kind = state.startsWith("02")
                ? MySqlSteps.NOT_FOUND
                : state.startsWith("01") ? MySqlSteps.WARNING : MySqlSteps.EXCEPTION;
        List<String> matching = List.of(
                Integer.toString(e.getErrorCode()), MySqlSteps.STATE + state, kind, error ? kind : MySqlSteps.WARNING);
        for (Watch each = watch; each != null; each = each.outer()) {
            for (String condition : matching) {
                for (Block.Handler handler : each.block().handlers()) {
                    if (handler.conditions().contains(condition)) {
                        run.executor().recovered();
                        runHandler(handler, each, e);
                        return true;
                    }
                }
            }
        }
        return false;
    }

    private void runHandler(Block.Handler handler, Watch owner, SQLException e) throws SQLException {
        Watch inner = watch;
        SQLException before = caught;
        watch = owner.outer();
        caught = e;
        try {
            run(handler.statements());
        } finally {
            watch = inner;
            caught = before;
        }
        if (jump == null && !handler.continues()) {
            jump = new Block.Jump(owner.block().label(), false);
        }
    }

    @Override
    void own(Block step) throws SQLException {
        if (step instanceof Block.Send send) {
            send(send);
        } else if (step instanceof Block.Assign assign) {
            assign(assign);
        } else if (step instanceof Block.Clear clear) {
            cursors.remove(clear.variable());
            variables.clear(clear.variable());
        } else if (step instanceof Block.Cursor cursor) {
            cursor(cursor);
        } else if (step instanceof Block.Each each) {
            each(each);
        } else if (step instanceof Block.Show show) {
            show(variables.fill(show.query()));
        } else if (step instanceof Block.Control control) {
            control(control.verb());
        } else if (step instanceof Block.Guarded guarded) {
            Watch outer = watch;
            watch = guarded.handlers().isEmpty() ? outer : new Watch(guarded, outer);
            try {
                run(guarded.statements());
            } finally {
                watch = outer;
            }
        } else {
            throw signal((Block.Signal) step);
        }
    }

    private void counted(long rows) throws SQLException {
        affected += Math.max(rows, 0);
        variables.set(Variable.ROW_COUNT, new Value(Long.toString(rows), "SIGNED"));
    }

    private void send(Block.Send send) throws SQLException {
        String sql = variables.fill(send.code());
        kept = null;
        try {
            // A procedure that it calls sees to its own statements.
            boolean undone = (watch != null || procedure) && !sql.startsWith("CALL");
            long count = undone ? run.executor().undoably(() -> drain(sql)) : drain(sql);
            counted(sql.startsWith("SELECT") || sql.startsWith("SET") ? 0 : count);
        } catch (SQLException e) {
            torn |= !send.whole();
            counted(-1);
            throw e;
        }
    }

    private void show(String query) throws SQLException {
        long most = run.call().maxRows();
        results.add(run.reading(() -> {
            run.call().maxRows(most);
            return open(query);
        }));
        counted(-1);
    }

    private void control(String verb) throws SQLException {
        Executor executor = run.executor();
        if (begun && verb.equals("ROLLBACK")) {
            executor.rollbackTo(BEGUN);
        }
        if (begun) {
            executor.release(BEGUN);
        }
        begun = verb.equals("START");
        if (begun) {
            executor.savepoint(BEGUN);
        }
        counted(0);
    }

    /** A variable whose value fails is NULL. Whether a query has got as far as that, Kerf cannot tell. */
    private Selected compute(Block.Assign assign) throws SQLException {
        boolean value = assign.takes() == Block.Takes.VALUE;
        try {
            warning = null;
            Selected result = select(assign.code());
            if (warning != null && strict) {
                // A query only warns of what fails an assignment.
                throw warning.getErrorCode() == DIVISION_BY_ZERO && value
                        ? new SQLDataException("Division by 0", "22012", DIVISION_BY_ZERO)
                        : MySqlValues.refused("a warning that strict mode may make an error: " + warning.getMessage());
            }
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
                throw MySqlValues.refused(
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
                handle(noData(), false);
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
            handle(noData(), false);
            return;
        }
        give(assign.targets(), result.row(0));
        if (rows > 1) {
            throw new SQLSyntaxErrorException("Result consisted of more than one row", "42000", 1172);
        }
    }

    private static SQLException noData() {
        return new SQLException("No data - zero rows fetched, selected, or processed", "02000", NO_DATA);
    }

    /** The server, too, reads all the rows when a cursor is opened. */
    private void cursor(Block.Cursor step) throws SQLException {
        Deque<List<Value>> rows = cursors.get(step.cursor());
        if (step.query() != null) {
            if (rows != null) {
                throw new SQLException("Cursor is already open", "24000", 1325);
            }
            cursors.put(step.cursor(), new ArrayDeque<>(select(step.query()).rows()));
        } else if (rows == null) {
            throw new SQLException("Cursor is not open", "24000", 1326);
        } else if (step.targets().isEmpty()) {
            cursors.remove(step.cursor());
        } else if (rows.isEmpty()) {
            throw noData();
        } else if (rows.element().size() != step.targets().size()) {
            throw new SQLException("Incorrect number of FETCH variables", "HY000", 1328);
        } else {
            give(step.targets(), rows.remove());
        }
    }

    private SQLException signal(Block.Signal signal) throws SQLException {
        SQLException old = signal.again() ? caught : null;
        if (signal.again() && old == null) {
            return new SQLException("RESIGNAL when handler not active", "0K000", 1645);
        }
        String state = old != null && signal.state() == null ? old.getSQLState() : signal.state();
        boolean missing = String.valueOf(state).startsWith("02");
        if (missing && old != null) {
            return MySqlValues.refused("RESIGNAL of what may be a warning");
        }
        String number = signal.number() != null
                ? variables.get(signal.number()).text()
                : Integer.toString(old != null && signal.state() == null ? old.getErrorCode() : missing ? 1643 : 1644);
        String message = signal.message() != null
                ? variables.get(signal.message()).text()
                : old != null
                        ? old.getMessage()
                        : "Unhandled user-defined " + (missing ? "not found" : "exception") + " condition";
        if (message == null || number == null || !number.matches("[1-9]\\d{0,4}") || Integer.parseInt(number) > 65534) {
            return new SQLSyntaxErrorException("An item of SIGNAL can't be set to this value", "42000", 1231);
        }
        int code = Integer.parseInt(number);
        return String.valueOf(state).startsWith("23")
                ? new SQLIntegrityConstraintViolationException(message, state, code, old)
                : new SQLException(message, state, code, old);
    }
}
