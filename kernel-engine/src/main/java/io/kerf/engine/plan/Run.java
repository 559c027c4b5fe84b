package io.kerf.engine.plan;

import io.kerf.api.error.ErrorCode;
import io.kerf.api.error.KerfException;
import io.kerf.api.merge.Cell;
import io.kerf.api.merge.FinalQuery;
import io.kerf.api.run.ClientState;
import io.kerf.api.run.DateStyle;
import io.kerf.api.run.Execution;
import io.kerf.api.run.HintSet;
import io.kerf.api.schema.Catalog;
import io.kerf.api.sql.Dialect;
import io.kerf.engine.execute.Call;
import io.kerf.engine.execute.Executor;
import io.kerf.engine.execute.Step;
import io.kerf.engine.lex.Lexed;
import io.kerf.engine.lex.Syntax;
import io.kerf.engine.route.Selection;
import io.kerf.engine.unit.Outcome;
import io.kerf.engine.unit.Parameters;
import io.kerf.engine.unit.Tap;
import io.kerf.engine.unit.Warnings;
import io.kerf.engine.write.LockingReads;
import io.kerf.engine.write.Stock;
import java.sql.Connection;
import java.sql.ResultSet;
import java.sql.SQLException;
import java.sql.SQLWarning;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import java.util.Set;
import org.jspecify.annotations.Nullable;

/** One run of a plan, on one thread. */
public final class Run implements Execution, Cell.Reader {
    private static final int MAX_DEPTH = 16;

    private final Call call;
    private final Statements statements;
    private final Stock stock;
    private final @Nullable RenderedUnits rendered;
    private List<Selection.Shard> shards = List.of();
    private @Nullable List<Outcome> opened;
    private @Nullable List<SQLWarning> warned;
    private @Nullable Now now;
    private Freshness freshness = Freshness.NONE;
    private @Nullable Map<Object, Object> notes;
    private boolean derived;
    private int depth;

    /** {@code rendered} belongs to the exact text and the plan, if the text is a prepared one. */
    public Run(Call call, @Nullable RenderedUnits rendered, Statements statements, Stock stock) {
        this.statements = statements;
        this.stock = stock;
        this.call = call;
        this.rendered = rendered;
    }

    @Override
    public @Nullable Object parameter(int index) throws SQLException {
        return call.parameters().value(index);
    }

    @Override
    public Object literal(int slot) {
        return call.text().literalValue(slot);
    }

    @Override
    public boolean inTransaction() {
        return call.executor().inTransaction();
    }

    @Override
    public Cell cell(ResultSet row, int column) throws SQLException {
        return call.cell(row, column);
    }

    @Override
    public @Nullable DateStyle dateStyle() {
        return call.dateStyle();
    }

    @Override
    public boolean wantsUnroundedFloats() {
        return call.wantsUnroundedFloats();
    }

    @Override
    public boolean wantsServerText() {
        return call.wantsServerText();
    }

    @Override
    public boolean locksReads() {
        return call.locking() != null;
    }

    @Override
    public boolean keepsZero() {
        return call.keepsZero();
    }

    @Override
    public boolean roundsFloats() {
        return executor().roundsFloats();
    }

    @Override
    public boolean hasWideCharset() {
        return executor().hasWideCharset();
    }

    @Override
    public boolean hasOwnTimeSettings() {
        return call.hasOwnTimeSettings();
    }

    @Override
    public <T> T withConnection(String source, Catalog.Work<T> work) throws SQLException {
        return call.withConnection(source, work);
    }

    @Override
    public boolean finds(String source, Catalog.Work<Boolean> search) throws SQLException {
        return call.finds(source, search);
    }

    @Override
    public HintSet hints() {
        return call.hints();
    }

    @Override
    public ClientState client() {
        return call.client();
    }

    @Override
    public Map<Object, Object> notes() {
        if (notes == null) {
            notes = Objects.requireNonNullElseGet(stock.notes(), HashMap::new);
        }
        return notes;
    }

    /** Has a merge make sure of the tables first. */
    public Run watching(Freshness tables) {
        freshness = tables;
        return this;
    }

    public Freshness freshness() {
        return freshness;
    }

    public Call call() {

        return call;
    }

    public Executor executor() {
        return call.executor();
    }

    public @Nullable RenderedUnits rendered() {
        return rendered;
    }

    /** The shards that a merge plan's queries go to. */
    public List<Selection.Shard> shards() {
        return shards;
    }

    public void shards(List<Selection.Shard> selected) {
        shards = selected;
    }

    /** What a merge plan has opened so far. */
    public List<Outcome> opened() {
        if (opened == null) {
            opened = new ArrayList<>();
        }
        return opened;
    }

    /** What the queries of a write in steps have warned of so far. */
    public List<SQLWarning> warned() {
        if (warned == null) {
            warned = new ArrayList<>();
        }
        return warned;
    }

    /** The outcome of such a write, with those warnings before its own. */
    public Outcome withWarned(Outcome write) throws SQLException {
        List<SQLWarning> all = warned;
        warned = null;
        if (all == null || all.isEmpty()) {
            return write;
        }
        Tap tap = call.tap();
        if (tap != null) {
            tap.warnedByQuery(Warnings.chain(all));
        }
        try {
            all.addAll(Warnings.all(write.warnings()));
            Outcome said = new SuccessiveOutcomes(List.of(), 0, Warnings.chain(all));
            return new CombinedOutcome(write.rows(), write.count(), write.keys(), List.of(said, write));
        } catch (SQLException | RuntimeException | Error e) {
            CombinedOutcome.closeAfter(e, List.of(write));
            throw e;
        }
    }

    Now now() {
        if (now == null) {
            now = new Now(stock);
        }
        return now;
    }

    public Statements statements() {
        return statements;
    }

    public Stock stock() {
        return stock;
    }

    /** A new run for the same call. */
    public Run fresh(@Nullable RenderedUnits kept) {
        return next(kept, stock);
    }

    /** A run of a statement that takes the place of this one. */
    public Run restated() {
        return next(null, Stock.NONE);
    }

    private Run next(@Nullable RenderedUnits kept, Stock own) {
        Run next = new Run(call, kept, statements, own);
        next.now = now();
        return next;
    }

    /** A run of a statement that this one has put together. */
    public Run derived() {
        Run inner = restated();
        inner.derived = true;
        return inner;
    }

    public boolean isDerived() {
        return derived;
    }

    /** As {@link Call#reading}. */
    public <T> T reading(Step<T> step) throws SQLException {
        return call.reading(step);
    }

    /** As {@link #reading}, for values that no client gets, and so as JDBC gives them. */
    public <T> T consulting(Step<T> step) throws SQLException {
        return untapped(() -> reading(step));
    }

    /** Runs a step whose results reach a client of the proxy by way of JDBC, and not as the source's packets. */
    public <T> T untapped(Step<T> step) throws SQLException {
        Tap tap = call.tap();
        call.tap(null);
        try {
            return step.run();
        } finally {
            call.tap(tap);
        }
    }

    /** Plans and reads a query on the logical tables that has no parameters, as one step of this run. */
    public <T> T query(String sql, FinalQuery.Reader<T> reader) throws SQLException {
        Lexed text = call.text();
        Parameters parameters = call.parameters();
        if (depth == MAX_DEPTH) {
            throw new KerfException(
                    ErrorCode.TOO_LARGE,
                    "Views and functions over shards nest more than " + MAX_DEPTH + " deep, or one contains itself");
        }
        Statements.Part part = statements.part(text.unprepared(sql), false);
        Run inner = derived().watching(part.freshness());
        inner.depth = depth + 1;
        call.text(part.text());
        call.parameters(new Parameters(0));
        try {
            return executor()
                    .aside(() -> consulting(() -> {
                        try (Outcome outcome = part.plan().run(inner)) {
                            return reader.read(Objects.requireNonNull(outcome.rows()));
                        }
                    }));
        } finally {
            call.text(text);
            call.parameters(parameters);
        }
    }

    /** Runs the queries of a write to these actual tables. In MySQL they lock, as those within a write do. */
    public <T> T locking(Set<String> written, Step<T> step) throws SQLException {
        Syntax syntax = call.text().syntax();
        if (syntax.dialect() != Dialect.MYSQL) {
            return step.run();
        }
        // Two statements that each held a shared lock could not both go on to write.
        boolean shares = executor().isolation() >= Connection.TRANSACTION_REPEATABLE_READ;
        return locking(new LockingReads(syntax, written, "FOR UPDATE", shares), step);
    }

    public <T> T locking(LockingReads reads, Step<T> step) throws SQLException {
        call.locking(reads);
        try {
            return step.run();
        } finally {
            call.locking(null);
        }
    }
}
