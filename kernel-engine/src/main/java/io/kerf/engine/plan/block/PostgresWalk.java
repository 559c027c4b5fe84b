package io.kerf.engine.plan.block;

import io.kerf.api.bind.Effect;
import io.kerf.api.error.ErrorCode;
import io.kerf.api.error.KerfException;
import io.kerf.api.schema.Catalog;
import io.kerf.engine.execute.Executor;
import io.kerf.engine.plan.Run;
import io.kerf.engine.plan.restate.HeldRows;
import io.kerf.engine.source.Source;
import io.kerf.engine.source.Sources;
import io.kerf.engine.source.driver.Sql;
import io.kerf.engine.unit.Outcome;
import io.kerf.engine.unit.Unit;
import java.sql.SQLException;
import java.sql.SQLWarning;
import java.util.ArrayList;
import java.util.List;
import java.util.Objects;
import java.util.function.Predicate;
import java.util.regex.Matcher;
import java.util.regex.Pattern;
import java.util.stream.Collectors;
import org.jspecify.annotations.Nullable;

/** One run of PL/pgSQL. */
final class PostgresWalk extends Walk {
    /** What the driver appends to a message, which may have several lines itself. */
    private static final Pattern DETAILS = Pattern.compile("\\n  [^\\n:]+: ");

    final Portals cursors = new Portals();
    private final NamedCursors named;

    /** Tells the cursors that go by their names. */
    Predicate<Variable> isShared = cursor -> false;

    /** Whether the code is declared not to write. */
    boolean readOnly;

    private final Sources sources;
    private final Source source;
    private final Notices notices;

    /** What the innermost handler is handling. */
    private @Nullable SQLException caught;

    /** What a function that returns a set has given so far. */
    final List<List<Value>> returned = new ArrayList<>();

    private final HeldRows held = new HeldRows("a function's result");

    /** Whether the call has begun its transaction, and so may end it; and whether it has committed one. */
    boolean ownsTransaction;

    boolean committed;

    /** How many blocks with handlers are around the running statement. */
    private int guards;

    PostgresWalk(Run run, Sources sources, Source source, Notices notices) throws SQLException {
        super(run, run.call().text().syntax(), new PostgresValues(run));
        this.sources = sources;
        this.source = source;
        this.notices = notices;
        this.named = new NamedCursors(this, source);
        counted(0);
    }

    @Override
    void warned(@Nullable SQLWarning warnings) {
        notices.add(warnings);
    }

    @Override
    long limitMillis() throws SQLException {
        String sql = "SELECT setting FROM pg_catalog.pg_settings WHERE name = 'statement_timeout'";
        return Long.parseLong(run.withConnection(source.name(), connection -> Sql.text(connection, sql)));
    }

    @Override
    void own(Block step) throws SQLException {
        if (step instanceof Block.Send send) {
            String sql = sql(send.code());
            long count = drain(sql);
            if (!sql.startsWith("CALL")) {
                counted(count, send.code());
            }
        } else if (step instanceof Block.Assign assign) {
            assign(assign);
        } else if (step instanceof Block.Clear clear) {
            clear(clear.variable());
        } else if (step instanceof Block.Count count) {
            count(count);
        } else if (step instanceof Block.Each each) {
            check(each.query(), true, each.targets().get(0).isRecord());
            found(each(each));
        } else if (step instanceof Block.Guarded guarded) {
            guard(guarded);
        } else if (step instanceof Block.Next next) {
            give(next);
        } else if (step instanceof Block.Control control) {
            end(control.sql().equals("COMMIT"));
        } else if (step instanceof Block.Raise raise) {
            raise(raise.code());
        } else if (step instanceof Block.Open open) {
            cursors.requireClosed(open.cursor());
            check(open.query(), true, true);
            if (open.query().isComputed()) {
                ComputedStatement.requireOnlyReads(open.query(), this);
            }
            if (isShared.test(open.cursor())) {
                named.open(open);
            } else {
                cursors.open(open, this);
            }
        } else if (step instanceof Block.EachLocked each) {
            eachLocked(each);
        } else if (step instanceof Block.Current current) {
            if (isShared.test(current.cursor())) {
                throw Obstacle.met("WHERE CURRENT OF a cursor that others may fetch from");
            }
            cursors.current(current, this);
        } else if (step instanceof Block.Fetch fetch) {
            counted((isShared.test(fetch.cursor()) ? named.fetch(fetch) : cursors.fetch(fetch, this)) ? 1 : 0);
        } else if (step instanceof Block.Close close && isShared.test(close.cursor())) {
            named.close(close.cursor());
        } else if (step instanceof Block.Close close) {
            cursors.close(close.cursor());
        } else if (step instanceof Block.Unused unused && isShared.test(unused.cursor())) {
            named.requireClosed(unused.cursor());
        } else {
            cursors.requireClosed(((Block.Unused) step).cursor());
        }
    }

    private void clear(Variable variable) throws SQLException {
        if (variable.type().equals(PostgresCursors.BOUND)) {
            variables.set(variable, new Value(variable.name(), "refcursor"));
        } else {
            cursors.forget(variable);
            variables.clear(variable);
        }
    }

    @Override
    String sql(Code code) throws SQLException {
        if (readOnly && code.isComputed()) {
            ComputedStatement.requirePlainQuery(code, this);
        }
        return code.isComputed() ? ComputedStatement.sql(code, this) : super.sql(code);
    }

    /** What could not be checked before the code ran: of a query whose rows are fetched in turn, or may go to a record. */
    private void check(Code query, boolean fetched, boolean record) throws SQLException {
        if (query.isComputed() && fetched) {
            ComputedStatement.requireSteady(query, this);
        }
        if (query.isComputed() && record) {
            ComputedStatement.requireDefaultCollation(query, this, source.name());
        }
    }

    private void eachLocked(Block.EachLocked loop) throws SQLException {
        Variable cursor = loop.cursor().cursor();
        cursors.open(loop.cursor(), this);
        Block.Fetch next = new Block.Fetch(cursor, loop.targets(), false, 1, null);
        boolean any = false;
        boolean more = true;
        while (more && cursors.fetch(next, this)) {
            any = true;
            more = turn(loop.label(), loop.statements());
        }
        cursors.close(cursor);
        found(any);
    }

    private void give(Block.Next next) throws SQLException {
        List<List<Value>> rows = List.of(variables.row(next.outputs()));
        if (next.query() != null) {
            Selected result = select(next.query());
            // Here nothing is converted. The driver's names for the types are not those of a declaration.
            String typed = rows.get(0).stream()
                    .map(value -> values.sql(new Value(null, value.type()), null))
                    .collect(Collectors.joining(", ", "SELECT ", ""));
            if (!result.nulls().equals(select(Code.of(typed)).nulls())) {
                throw mismatch();
            }
            rows = result.rows();
            if (next.counts()) {
                counted(rows.size());
            }
        }
        for (List<Value> row : rows) {
            for (int i = 0; i < row.size(); i++) {
                held.value(String.valueOf(row.get(i).text()));
                // The server also compares the lengths of a table's type, where a cast would cut the text.
                String text = Objects.requireNonNullElse(row.get(i).text(), "");
                Matcher limited =
                        PostgresValues.LIMITED.matcher(next.outputs().get(i).type());
                if (limited.matches() && text.codePointCount(0, text.length()) > Integer.parseInt(limited.group(2))) {
                    throw mismatch();
                }
            }
            held.row();
            returned.add(row);
        }
    }

    private static SQLException mismatch() {
        return new SQLException("structure of query does not match function result type", "42804");
    }

    private void end(boolean commit) throws SQLException {
        if (!ownsTransaction || guards > 0) {
            throw new SQLException("invalid transaction termination", "2D000");
        }
        if (commit) {
            run.executor().commit();
            committed = true;
        } else {
            run.executor().rollback();
        }
        cursors.closeAllBut(List.of());
        drain("BEGIN");
    }

    private void counted(long rows) throws SQLException {
        counted(rows, null);
    }

    /** EXECUTE leaves FOUND alone. */
    private void counted(long rows, @Nullable Code statement) throws SQLException {
        variables.set(Variable.ROW_COUNT, new Value(Long.toString(Math.max(rows, 0)), "int8"));
        if (statement == null || !statement.isComputed()) {
            found(rows > 0);
        }
    }

    private void found(boolean any) throws SQLException {
        variables.set(Variable.FOUND, new Value(any ? "t" : "f", "bool"));
    }

    private void assign(Block.Assign assign) throws SQLException {
        check(assign.code(), false, assign.targets().get(0).isRecord());
        Selected result = select(assign.code());
        int rows = result.rows().size();
        if (assign.takes() == Block.Takes.VALUE) {
            requireValue(result);
        } else {
            counted(rows, assign.code());
        }
        if (rows > 1 && assign.takes() != Block.Takes.FIRST) {
            throw new SQLException("query returned more than one row", "P0003");
        }
        if (rows == 0 && assign.takes() == Block.Takes.EXACTLY_ONE) {
            throw new SQLException("query returned no rows", "P0002");
        }
        variables.assign(assign.targets(), result, 0);
    }

    private void count(Block.Count loop) throws SQLException {
        long[] bounds = new long[3];
        for (int i = 0; i < bounds.length; i++) {
            String text = variables.get(loop.bounds().get(i)).text();
            if (text == null) {
                String bound = List.of("lower bound", "upper bound", "BY value").get(i);
                throw new SQLException(bound + " of FOR loop cannot be null", "22004");
            }
            bounds[i] = Long.parseLong(text);
        }
        if (bounds[2] <= 0) {
            throw new SQLException("BY value of FOR loop must be greater than zero", "22023");
        }
        int sign = loop.reverse() ? -1 : 1;
        boolean more = true;
        for (long i = bounds[0]; more && sign * i <= sign * bounds[1]; i += sign * bounds[2]) {
            variables.set(loop.counter(), new Value(Long.toString(i), "int4"));
            more = turn(loop.label(), loop.statements());
        }
        found(sign * bounds[0] <= sign * bounds[1]);
    }

    private void guard(Block.Guarded guarded) throws SQLException {
        List<Portals.Portal> earlier = cursors.known();
        SQLException failure = run.executor()
                .attempt(
                        () -> {
                            guards++;
                            try {
                                run(guarded.statements());
                            } finally {
                                guards--;
                            }
                            return true;
                        },
                        e -> state(e) != null);
        if (failure == null) {
            return;
        }
        cursors.closeAllBut(earlier);
        String state = Objects.requireNonNull(state(failure));
        Block.Handler handler = handler(guarded.handlers(), state);
        if (handler == null) {
            throw failure;
        }
        String message = DETAILS.split(String.valueOf(failure.getMessage()), 2)[0];
        variables.set(handler.told().get(0), new Value(state, "text"));
        variables.set(handler.told().get(1), new Value(message.replaceFirst("^ERROR: ", ""), "text"));
        SQLException outer = caught;
        caught = failure;
        try {
            run(handler.statements());
        } finally {
            caught = outer;
        }
    }

    /** The state that one database would have given. Null for a refusal, a lost source and the like, which nothing catches. */
    private static @Nullable String state(SQLException e) {
        String state = String.valueOf(e.getSQLState());
        if (e instanceof KerfException own) {
            return own.code() == ErrorCode.UNKNOWN_TABLE
                    ? "42P01"
                    : own.code() == ErrorCode.TABLE_EXISTS ? "42P07" : null;
        }
        return state.matches("(?!08|57|HY)[0-9A-Z]{5}") ? state : null;
    }

    /** The server knows the names of the conditions, so it picks the handler. Null if there is none. */
    private Block.@Nullable Handler handler(List<Block.Handler> handlers, String state) throws SQLException {
        StringBuilder probe = new StringBuilder("BEGIN RAISE SQLSTATE '" + state + "'; EXCEPTION");
        for (int i = 0; i < handlers.size(); i++) {
            probe.append(" WHEN %s THEN RAISE SQLSTATE 'KF%03d';"
                    .formatted(handlers.get(i).conditions().get(0), i));
        }
        String sql = "DO " + sources.syntax().literal(probe + " END");
        Catalog.Work<Integer> trial = connection -> {
            try {
                Sql.run(connection, sql);
            } catch (SQLException e) {
                if (String.valueOf(e.getSQLState()).matches("KF[0-9]{3}")) {
                    return Integer.parseInt(e.getSQLState().substring(2));
                }
                if (!state.equals(e.getSQLState())) {
                    throw e;
                }
            }
            return -1;
        };
        Executor executor = run.executor();
        int chosen = executor.ownWork()
                .asideOr(
                        () -> sources.withConnection(source, trial),
                        () -> executor.withConnection(source, own -> Sql.undone(own, trial)));
        return chosen < 0 ? null : handlers.get(chosen);
    }

    private void raise(@Nullable Code code) throws SQLException {
        if (code == null) {
            throw caught != null
                    ? caught
                    : new SQLException("RAISE without parameters cannot be used outside an exception handler", "0Z002");
        }
        String sql = "DO " + run.call().text().syntax().literal(variables.fill(code));
        Unit unit = new Unit(run.call().route(source), sql, null);
        try (Outcome outcome = run.reading(() -> run.executor().one(unit, Effect.READ, run.call()))) {
            notices.add(outcome.warnings());
        }
    }
}
