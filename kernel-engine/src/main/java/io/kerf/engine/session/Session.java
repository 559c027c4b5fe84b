package io.kerf.engine.session;

import io.kerf.api.error.KerfException;
import io.kerf.api.merge.ResultMerger;
import io.kerf.api.schema.FunctionTraits;
import io.kerf.api.schema.Routine;
import io.kerf.api.sql.Name;
import io.kerf.engine.execute.Call;
import io.kerf.engine.execute.watch.Tally;
import io.kerf.engine.lex.Command;
import io.kerf.engine.lex.Commands;
import io.kerf.engine.lex.Lexed;
import io.kerf.engine.lex.Mentions;
import io.kerf.engine.lex.Viewer;
import io.kerf.engine.logical.LogicalFailures;
import io.kerf.engine.plan.Freshness;
import io.kerf.engine.plan.Plan;
import io.kerf.engine.plan.Run;
import io.kerf.engine.plan.Statements;
import io.kerf.engine.planner.Planner;
import io.kerf.engine.source.Failures;
import io.kerf.engine.unit.MemoryMetaData;
import io.kerf.engine.unit.Outcome;
import io.kerf.engine.unit.Parameters;
import io.kerf.engine.unit.Unit;
import io.kerf.engine.write.Stock;
import java.sql.SQLException;
import java.util.List;
import java.util.Set;
import java.util.function.Function;
import java.util.regex.Pattern;
import org.jspecify.annotations.Nullable;

/** One logical connection, which runs each statement's plan. For one thread at a time. */
public final class Session extends ListedSession implements Statements {
    private static final int BAD_JSON_PATH = 4042;

    /** What each dialect says of a table or a column that does not exist, and of a stored view that is read as it is. */
    private static final Set<String> NOT_FOUND =
            Set.of("42S02", "42S03", "42S04", "42S22", "42P01", "42703", "21000", "90053");

    private static final Pattern WRITE =
            Pattern.compile("(?is)(?:\\s|/\\*.*?\\*/|--[^\\n]*+)*+(?:INSERT|UPDATE|DELETE|WITH)\\b");

    static {
        HotPath.load();
    }

    private final Compiler compiler;

    /** Null for the application that embeds Kerf, which is trusted. */
    private final @Nullable Admission admission;

    Session(Host host, Engine first, Caller caller) {
        super(host, first, caller);
        this.admission = caller.isEmbedded() ? null : new Admission(caller);
        this.compiler = new Compiler(this, admission);
    }

    /** For one statement object of the client, to be used for each of its runs. */
    public Call newCall() {
        return new Call(executor);
    }

    public Prepared prepare(String sql) throws SQLException {
        return engine().prepare(sql, compiler.syntaxFor(sql));
    }

    /** Null unless it is a statement of administration, which no shard can describe: see {@link #columns}. */
    public @Nullable Command command(Prepared prepared) throws SQLException {
        return Commands.read(prepared.text());
    }

    /** Empty if it gives no rows. */
    public List<MemoryMetaData.Column> columns(Command command) {
        return new Console(this).columns(command);
    }

    @Override
    public Outcome administer(Command command, Call call) throws SQLException {
        return new Console(this).run(command, call);
    }

    @Override
    public void requireAllowed(Lexed text) throws SQLException {
        compiler.admitted(text, null);
    }

    /** The hot path. */
    public Outcome execute(Prepared prepared, Call call) throws SQLException {
        begin(prepared.sql(), call);
        Outcome outcome = null;
        try {
            Forwarding forwarding = forwarding(call);
            outcome = forwarding == null ? null : forwarding.run(compiler.current(prepared));
            if (outcome != null) {
                return outcome;
            }
            Prepared.Compiled compiled = compiler.compile(prepared, call);
            count(compiled.tally());
            try {
                outcome = run(compiled, call);
            } catch (SQLException e) {
                heal(compiled, e);
                outcome = run(compiler.compile(prepared, call), call);
            }
            return outcome;
        } catch (SQLException e) {
            throw failed(e);
        } finally {
            end(call, outcome == null);
        }
    }

    public Outcome execute(String sql, Call call) throws SQLException {
        begin(sql, call);
        Outcome outcome = null;
        try {
            Lexed text = compiler.admitted(Lexed.of(sql, compiler.syntaxFor(sql), false), call);
            Forwarding forwarding = forwarding(call);
            outcome = forwarding == null ? null : forwarding.run(text);
            if (outcome != null) {
                return outcome;
            }
            Prepared.Compiled compiled = compiler.compile(text);
            count(compiled.tally());
            outcome = runHealing(compiled, text, call);
            return outcome;
        } catch (SQLException e) {
            throw failed(e);
        } finally {
            end(call, outcome == null);
        }
    }

    /** One outcome for each entry, in their order. */
    public List<Outcome> executeBatch(Prepared prepared, List<Parameters> entries, Call call) throws SQLException {
        return runBatch(call, entries.size(), List.of(prepared.sql()), (i, forwarding) -> {
            call.parameters(entries.get(i));
            Prepared.Compiled sent = forwarding == null ? null : forwarding.compile(compiler.current(prepared));
            return sent != null ? sent : compiler.compile(prepared, call);
        });
    }

    /** One outcome for each statement, in their order. */
    public List<Outcome> executeBatch(List<String> statements, Call call) throws SQLException {
        return runBatch(call, statements.size(), statements, (i, forwarding) -> {
            call.parameters(new Parameters(0));
            Lexed text = compiler.admitted(Lexed.of(statements.get(i), executor.syntax(), false), call);
            Prepared.Compiled sent = forwarding == null ? null : forwarding.compile(text);
            return sent != null ? sent : compiler.compile(text);
        });
    }

    /** The proxy fails the transaction itself, for the errors that it reports. */
    private SQLException failed(SQLException e) throws SQLException {
        return admission == null ? executor.statementFailed(e) : e;
    }

    /** Null where nothing is forwarded. A proxy forwards nothing, so that it can read its applications' own file. */
    private @Nullable Forwarding forwarding(Call call) {
        Forwards forwards = engine.forwards();
        return forwards == null || admission != null ? null : new Forwarding(this, forwards, call);
    }

    private interface Entries {
        Prepared.Compiled select(int index, @Nullable Forwarding forwarding) throws SQLException;
    }

    private List<Outcome> runBatch(Call call, int size, List<String> texts, Entries entries) throws SQLException {
        begin(texts.size() == 1 ? texts.get(0) : String.join(";\n", texts), call);
        @Nullable Tally[] tallies = new Tally[size];
        long start = System.nanoTime();
        List<Outcome> outcomes = null;
        try {
            Forwarding forwarding = forwarding(call);
            outcomes = runEntries(call, size, texts, i -> {
                Prepared.Compiled compiled = entries.select(i, forwarding);
                if (executor.holdsTableLocks()) {
                    executor.tableLocks().admit(compiled.text(), call);
                }
                tallies[i] = compiled.tally();
                return compiled;
            });
            return outcomes;
        } catch (SQLException e) {
            throw failed(e);
        } finally {
            countBatch(tallies, System.nanoTime() - start, outcomes == null);
            end(call, outcomes == null);
        }
    }

    private List<Outcome> runEntries(Call call, int size, List<String> texts, Batch.Entries entries)
            throws SQLException {
        Batch batch = new Batch(this, call, size, texts.size() == 1, entries);
        return engine.sources().hasAside() && MixedBatch.isMixed(this, call, size, entries)
                ? MixedBatch.run(batch, call, size)
                : batch.run(
                        () -> texts.stream().allMatch(sql -> WRITE.matcher(sql).lookingAt()));
    }

    @Override
    public Part part(Lexed text, boolean keep) throws SQLException {
        Prepared.Compiled compiled = compiler.compile(text, keep);
        return new Part(compiled.text(), compiled.plan(), compiled.freshness());
    }

    @Override
    public Part part(Lexed text, List<ResultMerger> mergers) throws SQLException {
        Planner.Planned planned = engine.planner().with(mergers).plan(text, compiler.uncached());
        return new Part(
                planned.text() == null ? text : text.rewritten(planned.text().sql()),
                planned.plan(),
                planned.freshness());
    }

    @Override
    public Outcome run(Lexed text, Call call) throws SQLException {
        return runHealing(compiler.compile(text), text, call);
    }

    private Outcome runHealing(Prepared.Compiled compiled, Lexed text, Call call) throws SQLException {
        try {
            return run(compiled, call);
        } catch (SQLException e) {
            heal(compiled, e);
            return run(compiler.compile(text), call);
        }
    }

    /** For where there is no {@link #representative}, or its source is down: other units with the same metadata. */
    public List<Unit> standIns(Prepared prepared) throws SQLException {
        return engine.planner().standIns(compiler.compile(prepared, null).text(), compiler.uncached());
    }

    /** The same with the sources' own catalog relations, in place of what Kerf makes of them. */
    public List<Unit> plainStandIns(Prepared prepared) throws SQLException {
        return engine.planner().standIns(prepared.text(), compiler.uncached());
    }

    @Override
    public List<Routine> routines() throws SQLException {
        return engine().catalog().view(executor.schema()).routines();
    }

    public FunctionTraits function(Name name) throws SQLException {
        return engine().catalog().view(executor.schema()).function(name);
    }

    /** The statement on some shard, for its metadata. */
    public Unit representative(Prepared prepared, Call call) throws SQLException {
        return onOneEngine(() -> {
            try {
                // Only there can the tables of a forwarded transaction be seen.
                Forwarding forwarding = executor.remote() == null ? null : forwarding(call);
                Prepared.Compiled sent = forwarding == null ? null : forwarding.compile(compiler.current(prepared));
                Prepared.Compiled compiled = sent != null ? sent : compiler.compile(prepared, null);
                return compiled.plan().representative(start(compiled, call, Stock.NONE));
            } catch (RuntimeException | LinkageError | AssertionError | StackOverflowError e) {
                throw unexpected(e);
            } finally {
                call.detour(null);
            }
        });
    }

    Run start(Prepared.Compiled compiled, Call call, Stock stock) {
        call.start(compiled.text());
        return new Run(call, compiled.rendered(), this, stock).watching(compiled.freshness());
    }

    private Outcome run(Prepared.Compiled compiled, Call call) throws SQLException {
        return run(compiled, call, Stock.NONE);
    }

    Outcome run(Prepared.Compiled compiled, Call call, Stock stock) throws SQLException {
        compiled.yields().require(call);
        if (executor.holdsTableLocks()) {
            executor.tableLocks().admit(compiled.text(), call);
        }
        Plan plan = compiled.plan();
        if (plan.changesSchema()) {
            executor.activity().admitWrite();
            // DDL is planned now, and must go by what exists, whoever made it.
            engine.catalog().invalidate();
        }
        long count = -1;
        try {
            Outcome outcome = plan.run(start(compiled, call, stock));
            count = outcome.lastCount();
            return outcome;
        } catch (SQLException e) {
            throw logical(e, call);
        } catch (RuntimeException | LinkageError | AssertionError | StackOverflowError e) {
            throw unexpected(e);
        } finally {
            executor.ended(count);
            // Also after a failure, which may have left a part of the change.
            if (plan.changesSchema()) {
                if (executor.hasUncommittedDdl()) {
                    engine.schemaChanged();
                    executor.onTransactionEnd(this::changedSchema);
                } else {
                    changedSchema();
                }
            }
        }
    }

    private void changedSchema() {
        Engine own = engine;
        if (own.isRetired()) {
            host.engine().schemaChanged();
        }
        own.changedSchema();
    }

    /** Another process may have changed the schema. Returns if the statement can be tried again with a new plan. */
    private void heal(Prepared.Compiled compiled, SQLException failure) throws SQLException {
        if (failure instanceof Freshness.Stale) {
            engine.foundStale();
            executor.retrying();
            return;
        }
        if (compiled.generation() < 0
                || failure instanceof KerfException
                || !NOT_FOUND.contains(Failures.state(failure))) {
            throw failure;
        }
        engine.schemaChanged();
        // A procedure or a script may have done part of its work, and a transaction may have failed with the statement.
        if (executor.inTransaction() || !compiled.plan().repeatable()) {
            throw failure;
        }
        executor.retrying();
    }

    SQLException logical(SQLException thrown, Call call) {
        SQLException failure = engine.blame().named(thrown);
        if (failure.getErrorCode() == BAD_JSON_PATH
                && executor.hasWideCharset()
                && !Mentions.has(call.sql(), "json_")) {
            // A view would keep the path, which cannot be padded for good.
            return KerfException.refused(
                    "this statement under a collation_connection of UCS-2, UTF-16 or UTF-32",
                    "it needs JSON_TABLE, which MariaDB cannot read then. Set a collation of utf8mb4");
        }
        try {
            return engine.ruleTables().isEmpty()
                    ? failure
                    : new LogicalFailures(engine.names(), engine.databaseName(), call.sql()).of(failure);
        } catch (SQLException whileRenaming) {
            return failure;
        }
    }

    KerfException unexpected(Throwable thrown) {
        return engine.blame().failure(thrown);
    }

    @Override
    public Function<Throwable, KerfException> blame() {
        return engine.blame()::failure;
    }

    /** Null unless it is a proxy's client. */
    public @Nullable Viewer viewer() {
        return admission == null ? null : admission.viewer();
    }
}
