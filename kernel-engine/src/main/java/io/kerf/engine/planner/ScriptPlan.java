package io.kerf.engine.planner;

import io.kerf.api.error.ErrorCode;
import io.kerf.api.error.KerfException;
import io.kerf.api.schema.Catalog;
import io.kerf.api.sql.Dialect;
import io.kerf.engine.execute.Call;
import io.kerf.engine.execute.Executor;
import io.kerf.engine.execute.Yield;
import io.kerf.engine.lex.Commands;
import io.kerf.engine.lex.Lexed;
import io.kerf.engine.lex.PlainText;
import io.kerf.engine.lex.Scripts;
import io.kerf.engine.plan.CombinedOutcome;
import io.kerf.engine.plan.Freshness;
import io.kerf.engine.plan.OpaquePlan;
import io.kerf.engine.plan.Plan;
import io.kerf.engine.plan.Run;
import io.kerf.engine.plan.SuccessiveOutcomes;
import io.kerf.engine.source.Source;
import io.kerf.engine.source.Sources;
import io.kerf.engine.source.driver.Sql;
import io.kerf.engine.unit.Outcome;
import io.kerf.engine.unit.Parameters;
import java.io.IOException;
import java.io.StringReader;
import java.io.UncheckedIOException;
import java.sql.SQLException;
import java.util.ArrayList;
import java.util.List;
import java.util.regex.Pattern;
import java.util.stream.IntStream;
import org.jspecify.annotations.Nullable;

/** Several statements in one call. Each is planned in its turn, and their results follow each other. */
final class ScriptPlan implements OpaquePlan {
    /** In MySQL and H2 such a piece shows that the semicolons are those of a body of code. */
    private static final Pattern ENDS_BLOCK = Pattern.compile("(?i)(END|UNTIL)\\b");

    private final List<Lexed> statements;
    private final Sources sources;
    private final Source source;
    private final boolean controls;
    private volatile boolean allowed;

    private ScriptPlan(List<Lexed> statements, Sources sources, Source source) {
        this.statements = statements;
        this.sources = sources;
        this.source = source;
        this.controls = statements.stream().anyMatch(ImplicitBlock::isControl);
    }

    /** Null if the text is one statement, or can pass to the only source as it is. */
    static @Nullable Plan of(Lexed text, Sources sources, Source source, boolean passThrough) throws SQLException {
        if (text.sql().indexOf(';') < 0) {
            return null;
        }
        List<Lexed> statements = new ArrayList<>();
        if (text.viewer() != null) {
            new PlainText(text).statements().forEach(span -> statements.add(text.excerpt(List.of(span))));
            return statements.size() > 1 ? new ScriptPlan(List.copyOf(statements), sources, source) : null;
        }
        Scripts script = new Scripts(new StringReader(text.sql()), text.syntax());
        try {
            for (Scripts.Entry entry = script.next(); entry != null; entry = script.next()) {
                if (text.syntax().dialect() != Dialect.POSTGRESQL
                        && ENDS_BLOCK.matcher(entry.sql()).lookingAt()) {
                    return null;
                }
                statements.add(Lexed.of(entry.sql(), text.syntax(), text.prepared()));
            }
        } catch (IOException e) {
            throw new UncheckedIOException(e);
        }
        ScriptPlan plan = new ScriptPlan(List.copyOf(statements), sources, source);
        boolean whole = script.delimiter().equals(";")
                && statements.stream().mapToInt(Lexed::parameterCount).sum() == text.parameterCount();
        return statements.size() > 1
                        && whole
                        && (plan.controls || !passThrough || statements.stream().anyMatch(Commands::isOne))
                ? plan
                : null;
    }

    /** MySQL's drivers take one statement a call unless told otherwise, and applications rely on that against injection. */
    private void requireAllowed(Executor executor) throws SQLException {
        Catalog.Work<Boolean> trial = connection -> {
            Sql.run(connection, "DO 1; DO 1");
            return true;
        };
        try {
            allowed = allowed
                    || executor.ownWork()
                            .asideOr(
                                    () -> sources.withConnection(source, trial),
                                    () -> executor.withConnection(source, trial));
        } catch (SQLException e) {
            throw "42000".equals(e.getSQLState())
                    ? new KerfException(
                            ErrorCode.CANNOT_PARSE,
                            "The text has " + statements.size() + " statements, and " + source
                                    + " takes one a call. Add allowMultiQueries=true to the URLs of the data sources",
                            e)
                    : e;
        }
    }

    @Override
    public Outcome run(Run run) throws SQLException {
        Dialect dialect = statements.get(0).syntax().dialect();
        if (dialect == Dialect.MYSQL) {
            requireAllowed(run.executor());
        }
        // PostgreSQL makes one transaction of them; in the others each stands by itself.
        return dialect == Dialect.POSTGRESQL && !controls && !run.inTransaction()
                ? run.executor().atomically(run.call(), () -> runAll(run))
                : runAll(run);
    }

    private Outcome runAll(Run run) throws SQLException {
        Call call = run.call();
        Lexed text = call.text();
        Parameters parameters = call.parameters();
        int fetchSize = call.fetchSize();
        boolean streaming = call.streaming();
        Yield wanted = call.wanted();
        List<Outcome> outcomes = new ArrayList<>();
        try (ImplicitBlock block = new ImplicitBlock(run)) {
            // A stream would keep the next statement from its connection.
            call.fetchSize(0);
            call.streaming(false);
            call.wanted(Yield.UNKNOWN);
            int first = 0;
            for (Lexed statement : statements) {
                call.parameters(parameters.select(IntStream.range(first, first + statement.parameterCount())
                        .toArray()));
                // A hint holds for the whole call.
                boolean last = outcomes.size() == statements.size() - 1;
                outcomes.add(block.run(text.rewritten(statement.sql()), last));
                first += statement.parameterCount();
            }
            block.commit();
            // H2 shows only the first.
            return new SuccessiveOutcomes(outcomes, text.syntax().dialect() == Dialect.H2 ? 1 : outcomes.size(), null);
        } catch (Freshness.Stale e) {
            // As it is, it would have the statements before it run a second time.
            CombinedOutcome.closeAfter(e, outcomes);
            throw new KerfException(ErrorCode.CONTENDED, String.valueOf(e.getMessage()), e);
        } catch (SQLException | RuntimeException | Error e) {
            CombinedOutcome.closeAfter(e, outcomes);
            throw e;
        } finally {
            call.text(text);
            call.parameters(parameters);
            call.fetchSize(fetchSize);
            call.streaming(streaming);
            call.wanted(wanted);
        }
    }
}
