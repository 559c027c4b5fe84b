package io.kerf.engine.execute;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import io.kerf.api.bind.Effect;
import io.kerf.api.error.ErrorCode;
import io.kerf.api.error.KerfException;
import io.kerf.api.run.ExecutionListener;
import io.kerf.engine.config.KernelOptions;
import io.kerf.engine.config.SourceConfig;
import io.kerf.engine.execute.fetch.ResultSize;
import io.kerf.engine.source.Lease;
import io.kerf.engine.source.Source;
import io.kerf.engine.source.Sources;
import io.kerf.engine.unit.Outcome;
import io.kerf.engine.unit.Unit;
import java.sql.SQLException;
import java.sql.SQLIntegrityConstraintViolationException;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.UUID;
import java.util.concurrent.BrokenBarrierException;
import java.util.concurrent.ConcurrentHashMap;
import java.util.concurrent.CopyOnWriteArrayList;
import java.util.concurrent.CyclicBarrier;
import java.util.concurrent.TimeUnit;
import java.util.concurrent.TimeoutException;
import java.util.stream.IntStream;
import java.util.stream.Stream;
import org.junit.jupiter.api.AfterEach;
import org.junit.jupiter.api.Test;

class ExecutorTest {
    private final List<String> events = new CopyOnWriteArrayList<>();
    private final Set<Thread> threads = ConcurrentHashMap.newKeySet();
    private CyclicBarrier together = new CyclicBarrier(1);
    private Sources sources;
    private Executors executors;
    private Executor executor;
    private Call call;

    private final ExecutionListener listener = new ExecutionListener() {
        @Override
        public void started(String source, String sql) {
            threads.add(Thread.currentThread());
            try {
                together.await(1, TimeUnit.MINUTES);
            } catch (InterruptedException | BrokenBarrierException | TimeoutException e) {
                throw new AssertionError("the units did not run in parallel", e);
            }
        }

        @Override
        public void finished(String source, String sql, long nanos, SQLException failure) {
            events.add(source + (failure == null ? "" : " " + failure.getSQLState()));
        }
    };

    private void open(int workers, int perQuery) throws SQLException {
        sources = Sources.open(
                Stream.of("a", "b")
                        .map(name -> SourceConfig.of(name, "jdbc:h2:mem:" + UUID.randomUUID(), null, null))
                        .toList(),
                Map.of());
        executors = new Executors(
                sources,
                new KernelOptions(false, false, false, workers, perQuery, false, 10, false, false),
                List.of(listener),
                List.of(),
                "a",
                thrown -> new KerfException(ErrorCode.PLUGIN_FAILED, thrown.toString()));
        executor = executors.open();
        call = new Call(executor);
        executor.all(on("CREATE TABLE t (n INT PRIMARY KEY)", 0, 1), Effect.DDL, call);
        events.clear();
        threads.clear();
    }

    @AfterEach
    void close() {
        executor.close();
        for (Source source : sources.all()) {
            assertThat(sources.pool(source).leases()).noneMatch(Lease::isBound);
        }
        executors.close();
        sources.close();
    }

    private List<Unit> on(String sql, int... indexes) {
        return IntStream.of(indexes)
                .mapToObj(i -> new Unit(sources.all().get(i), sql, new int[0]))
                .toList();
    }

    private static List<String> read(List<Outcome> outcomes) throws SQLException {
        List<String> values = new ArrayList<>();
        for (Outcome outcome : outcomes) {
            try (outcome) {
                while (outcome.rows().next()) {
                    values.add(outcome.rows().current().getString(1));
                }
            }
        }
        return values;
    }

    private List<Outcome> readQuickly(List<Unit> units) throws SQLException {
        ResultSize size = ResultSize.unknown();
        while (!size.pace().isQuick()) {
            size.pace().ranTogether(0);
        }
        return executor.read(new Read(units, Effect.READ, size, 1, () -> units), false, call);
    }

    @Test
    void aQuickPlanThatFallsBehindGivesEveryResult() throws SQLException {
        open(0, 2);
        List<Unit> units = new ArrayList<>(on("SELECT MAX(X + 0) FROM SYSTEM_RANGE(1, 50000)", 0));
        units.addAll(on("SELECT 2", 1, 0, 1));
        assertThat(read(readQuickly(units))).containsExactly("50000", "2", "2", "2");
    }

    @Test
    void aQuickPlanSendsNothingAfterAFailure() throws SQLException {
        open(0, 1);
        assertThatThrownBy(() -> readQuickly(on("SELECT 1 / X FROM SYSTEM_RANGE(0, 0)", 0, 1)))
                .isInstanceOf(SQLException.class);
        assertThat(events).containsExactly("a 22012");
    }

    @Test
    void groupsRunInParallelOnNoMoreConnectionsThanAllowed() throws SQLException {
        open(0, 2);
        together = new CyclicBarrier(4);
        List<String> sessions =
                read(executor.all(on("SELECT DATABASE() || SESSION_ID()", 1, 0, 1, 0, 1, 0, 1, 0), Effect.READ, call));
        assertThat(Set.copyOf(sessions)).hasSize(4);
        assertThat(sessions.subList(0, 4)).isEqualTo(sessions.subList(4, 8));
        assertThat(threads).hasSize(4).contains(Thread.currentThread());
    }

    @Test
    void theWorkersAreBoundedAndATransactionHasOneConnectionOnEachSource() throws SQLException {
        open(1, 8);
        List<Unit> units = on("SELECT DATABASE() || SESSION_ID()", 0, 0, 0, 1, 1, 1);
        assertThat(Set.copyOf(read(executor.all(units, Effect.READ, call)))).hasSize(6);
        assertThat(threads).hasSizeLessThanOrEqualTo(2);
        executor.autoCommit(false);
        assertThat(Set.copyOf(read(executor.all(units, Effect.READ, call)))).hasSize(2);
    }

    @Test
    void aCachedStatementKeepsNoLimitAndIsNotSharedWithAnOpenResult() throws SQLException {
        open(0, 1);
        Unit unit = on("SELECT X FROM SYSTEM_RANGE(1, 3)", 0).get(0);
        call.maxRows(1);
        call.fetchSize(10);
        assertThat(read(List.of(executor.one(unit, Effect.READ, call)))).containsExactly("1");
        call.maxRows(0);
        Outcome first = executor.one(unit, Effect.READ, call);
        Outcome second = executor.one(unit, Effect.READ, call);
        assertThat(read(List.of(first, second))).containsExactly("1", "2", "3", "1", "2", "3");
    }

    @Test
    void severalStepsAreOneStatementAndErrorsKeepTheirClass() throws SQLException {
        open(0, 1);
        executor.one(on("INSERT INTO t VALUES (1)", 1).get(0), Effect.WRITE, call);
        for (boolean autoCommit : new boolean[] {true, false}) {
            executor.autoCommit(autoCommit);
            events.clear();
            assertThatThrownBy(() -> executor.atomically(call, () -> {
                        executor.one(on("INSERT INTO t VALUES (2)", 1).get(0), Effect.WRITE, call);
                        return executor.all(on("INSERT INTO t VALUES (1)", 0, 1), Effect.WRITE, call);
                    }))
                    .isInstanceOf(SQLIntegrityConstraintViolationException.class);
            assertThat(events).containsExactly("b", "a", "b 23505");
            executor.commit();
            assertThat(read(executor.all(on("SELECT n FROM t", 0, 1), Effect.READ, call)))
                    .containsExactly("1");
        }
    }
}
