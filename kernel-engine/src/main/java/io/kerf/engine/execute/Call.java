package io.kerf.engine.execute;

import io.kerf.api.bind.Effect;
import io.kerf.api.merge.Cell;
import io.kerf.api.run.ClientState;
import io.kerf.api.run.DateStyle;
import io.kerf.api.run.Execution;
import io.kerf.api.run.HintSet;
import io.kerf.api.run.Hints;
import io.kerf.api.schema.Catalog;
import io.kerf.api.sql.Dialect;
import io.kerf.engine.lex.Lexed;
import io.kerf.engine.result.RowsResultSet;
import io.kerf.engine.result.Unreadable;
import io.kerf.engine.source.Lease;
import io.kerf.engine.source.Source;
import io.kerf.engine.source.driver.StatementCache;
import io.kerf.engine.unit.KeyRequest;
import io.kerf.engine.unit.Parameters;
import io.kerf.engine.unit.Repeats;
import io.kerf.engine.unit.Share;
import io.kerf.engine.unit.Tap;
import io.kerf.engine.unit.Unit;
import java.sql.Connection;
import java.sql.ResultSet;
import java.sql.SQLException;
import java.util.Objects;
import java.util.concurrent.atomic.AtomicInteger;
import org.jspecify.annotations.Nullable;

/**
 * What one run of a statement brings along. There is one for each JDBC statement, reused for each run. What seldom
 * changes is compared before it is stored, since storing a reference in an old object costs the collector a fence.
 */
@SuppressWarnings("ReferenceEquality")
public final class Call implements Execution, Cell.Reader {
    private final Executor executor;
    private @Nullable Parameters parameters;
    private @Nullable Lexed text;
    private boolean amongRows;

    // Of the running step, if it has only some of the rows that a MySQL INSERT lists.
    private int rowsBefore;
    private int rowsInStep;

    private long timeoutMillis;
    private int fetchSize;
    private long demand;
    private boolean streaming;
    private StatementCache.@Nullable Way lookups;
    private final AtomicInteger cancels = new AtomicInteger();
    private long maxRows;
    private @Nullable KeyRequest keys;
    private Yield wanted = Yield.UNKNOWN;
    private HintSet hints = HintSet.NONE;
    private @Nullable Detour detour;
    private @Nullable Locking locking;
    private @Nullable Tap tap;
    private @Nullable Unit forwarded;

    public Call(Executor executor) {
        this.executor = executor;
    }

    public Executor executor() {
        return executor;
    }

    public Parameters parameters() {
        if (parameters == null) {
            parameters = new Parameters(0);
        }
        return parameters;
    }

    public void parameters(Parameters value) {
        if (parameters != value) {
            parameters = value;
        }
    }

    public Lexed text() {
        return Objects.requireNonNull(text, "the call has no text");
    }

    public void text(Lexed value) {
        if (text != value) {
            text = value;
        }
    }

    /** Runs a step whose INSERTs are parts of a longer write, even those with one row. */
    public <T> T amongRows(Step<T> step) throws SQLException {
        boolean before = amongRows;
        amongRows = true;
        try {
            return step.run();
        } finally {
            amongRows = before;
        }
    }

    /** Runs a step whose writes are of so many of a MySQL INSERT's rows, so that messages give their numbers in that. */
    public <T> T afterRows(int before, int count, Step<T> step) throws SQLException {
        int outer = rowsInStep;
        rowsBefore += before;
        rowsInStep = text().syntax().dialect() == Dialect.MYSQL ? count : 0;
        try {
            return step.run();
        } finally {
            rowsBefore -= before;
            rowsInStep = outer;
        }
    }

    Unit numbered(Unit unit, Effect effect) {
        if (rowsInStep == 0 || effect != Effect.WRITE) {
            return unit;
        }
        Share own = unit.share();
        return unit.as((own == null ? Share.ofRows(rowsInStep) : own).after(rowsBefore));
    }

    public Repeats repeats(boolean rowByRow) {
        return new Repeats(text().sql(), text().syntax(), parameters(), rowByRow);
    }

    boolean isAmongRows() {
        return amongRows;
    }

    /** Begins a run of one of the application's statements. */
    public void start(Lexed statement) {
        text(statement);
        HintSet all = Hints.current().over(statement.hints());
        if (hints != all) {
            hints = all;
        }
        detour = null;
    }

    /** The redirects of this run, if it has any. */
    public @Nullable Detour detour() {
        return detour;
    }

    public void detour(@Nullable Detour value) {
        detour = value;
    }

    /** What this run sends to a remote. */
    public Unit forwarded() {
        return Objects.requireNonNull(forwarded, "the call is not forwarded");
    }

    public void forwarded(Unit unit) {
        forwarded = unit;
    }

    /** The database to which this run sends what is meant for a logical source. Every unit and reading has to pass here. */
    public Source route(Source source) throws SQLException {
        Source target = detour == null ? source : detour.target(source);
        return target.isGroup() ? executor.primary(target) : target;
    }

    @Override
    public HintSet hints() {
        return hints;
    }

    @Override
    public ClientState client() {
        return executor.state();
    }

    /** The statement as the application wrote it, for the log. */
    public String sql() {
        return text == null ? "" : text.sql();
    }

    /** Zero for none. */
    public long timeoutMillis() {
        return timeoutMillis;
    }

    public void timeoutMillis(long value) {
        timeoutMillis = value;
    }

    /** Zero for the driver's default; negative to stream, as with MySQL's driver. */
    public int fetchSize() {
        return fetchSize;
    }

    public void fetchSize(int value) {
        fetchSize = value;
    }

    /**
     * How many more rows the client has asked a cursor for; zero for all. PostgreSQL is not made to compute any further,
     * since a later row may be an error that the client would never meet.
     */
    public void demand(long rows) {
        demand = rows;
    }

    /** A number of rows to fetch, cut to the {@linkplain #demand demand}. */
    int demanded(int rows) {
        return demand > 0 && demand < rows ? (int) demand : rows;
    }

    /** Whether the result of one shard must take constant memory too, as a merged one does. */
    public boolean streaming() {
        return streaming;
    }

    public void streaming(boolean value) {
        streaming = value;
    }

    /** How a lookup by a unique key is prepared, with its literals as parameters. If null, it is sent like any query. */
    public StatementCache.@Nullable Way lookups() {
        return lookups;
    }

    public void lookups(StatementCache.@Nullable Way value) {
        lookups = value;
    }

    public long maxRows() {
        return maxRows;
    }

    public void maxRows(long value) {
        maxRows = value;
    }

    public @Nullable KeyRequest keys() {
        return keys;
    }

    public void keys(@Nullable KeyRequest value) {
        keys = value;
    }

    /** Runs a step whose results are Kerf's own, so that the application's limits and keys do not apply. */
    public <T> T reading(Step<T> step) throws SQLException {
        KeyRequest asked = keys;
        long most = maxRows;
        int size = fetchSize;
        boolean streamed = streaming();
        streaming(false);
        keys = null;
        maxRows = 0;
        fetchSize = 0;
        try {
            return step.run();
        } finally {
            streaming(streamed);
            keys = asked;
            maxRows = most;
            fetchSize = size;
        }
    }

    /** Turns a unit that reads into one that also locks. */
    @FunctionalInterface
    public interface Locking {
        Unit apply(Unit unit) throws SQLException;
    }

    /** Null but while a write reads the rows that it needs. */
    public @Nullable Locking locking() {
        return locking;
    }

    public void locking(@Nullable Locking value) {
        locking = value;
    }

    /** Null but for a client of the proxy. */
    public @Nullable Tap tap() {
        return tap;
    }

    public void tap(@Nullable Tap value) {
        tap = value;
    }

    @Override
    public Cell cell(ResultSet row, int column) throws SQLException {
        if (row instanceof RowsResultSet view) {
            ResultSet driver = view.rows().current();
            return driver == null ? view.rows().cell(column) : cell(driver, column);
        }
        return tap == null ? Unreadable.orValue(row, column) : tap.cell(row, column);
    }

    @Override
    public @Nullable DateStyle dateStyle() {
        return tap == null ? null : tap.dateStyle();
    }

    @Override
    public boolean wantsUnroundedFloats() {
        return tap != null && tap.wantsUnroundedFloats();
    }

    @Override
    public boolean wantsServerText() {
        return tap != null;
    }

    public Yield wanted() {
        return wanted;
    }

    public void wanted(Yield value) {
        if (wanted != value) {
            wanted = value;
        }
    }

    /** Stops this call on every shard, if it is running. Any thread. */
    public void cancel() {
        cancels.incrementAndGet();
        executor.cancel(this);
    }

    /** Rises with each cancel, which also ends the results that are still arriving. */
    int cancels() {
        return cancels.get();
    }

    @Override
    public @Nullable Object parameter(int index) throws SQLException {
        return parameters().value(index);
    }

    @Override
    public Object literal(int slot) {
        return text().literalValue(slot);
    }

    @Override
    public boolean keepsZero() {
        return text().syntax().keepsZero();
    }

    @Override
    public boolean hasOwnTimeSettings() {
        // The proxy takes PostgreSQL's sessions out of the JVM's zone,
        // and only the server knows the history of its own.
        return executor.hasOwnTimeSettings() || (tap != null && text().syntax().dialect() == Dialect.POSTGRESQL);
    }

    @Override
    public boolean inTransaction() {
        return executor.inTransaction();
    }

    @Override
    public <T> T withConnection(String source, Catalog.Work<T> work) throws SQLException {
        return executor.withConnection(route(executor.logical(source)), work);
    }

    /** As above, for work that reads users' tables, whose policies may leave state. */
    public <T> T readingTables(String source, Catalog.Work<T> work) throws SQLException {
        return withConnection(source, connection -> {
            executor.client.borrower.leases().forEach(Lease::needReset);
            return work.apply(connection);
        });
    }

    @Override
    public boolean finds(String source, Catalog.Work<Boolean> search) throws SQLException {
        // The client's own DDL would keep any other connection waiting.
        return withConnection(source, search)
                || (executor.inTransaction()
                        && executor.isolation() >= Connection.TRANSACTION_REPEATABLE_READ
                        && !executor.hasUncommittedDdl()
                        && executor.ownWork()
                                .aside(
                                        "looking for rows beyond the transaction's snapshot",
                                        () -> executor.executors.sources.withConnection(
                                                route(executor.logical(source)), search)));
    }
}
