package io.kerf.engine.admin;

import io.kerf.api.error.KerfException;
import io.kerf.api.observe.SourceHealth;
import io.kerf.engine.source.Source;
import io.kerf.engine.source.Sources;
import io.kerf.engine.source.Threads;
import io.kerf.engine.source.driver.Sql;
import java.sql.Connection;
import java.sql.SQLException;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.ConcurrentHashMap;
import java.util.concurrent.TimeUnit;

/** Asks data sources whether they answer. Safe for many threads. */
public final class Health {
    public static final long QUICK_MILLIS = 2_500;

    private final Sources sources;

    /** One question at a time for each, so that a source that hangs gathers no threads. */
    private final Map<Source, CompletableFuture<SourceHealth>> asked = new ConcurrentHashMap<>();

    public Health(Sources sources) {
        this.sources = sources;
    }

    public List<SourceHealth> ofAll() {
        return of(sources.all(), QUICK_MILLIS);
    }

    /** Asks all of them at once, and waits no longer than this. */
    public List<SourceHealth> of(List<Source> wanted, long millis) {
        long deadline = System.nanoTime() + TimeUnit.MILLISECONDS.toNanos(millis);
        List<CompletableFuture<SourceHealth>> questions =
                wanted.stream().map(this::question).toList();
        Threads.awaitAtMost(
                CompletableFuture.allOf(questions.toArray(CompletableFuture<?>[]::new)),
                deadline - System.nanoTime(),
                TimeUnit.NANOSECONDS);
        List<SourceHealth> answers = new ArrayList<>();
        for (Source source : wanted) {
            String silence = "Data source " + source + " has not answered within " + millis + " ms";
            answers.add(questions
                    .get(answers.size())
                    .getNow(new SourceHealth(source.name(), TimeUnit.MILLISECONDS.toNanos(millis), silence)));
        }
        return answers;
    }

    private CompletableFuture<SourceHealth> question(Source source) {
        return asked.compute(
                source,
                (key, running) -> running != null && !running.isDone()
                        ? running
                        : CompletableFuture.supplyAsync(() -> ask(source), sources.threads()::run));
    }

    private SourceHealth ask(Source source) {
        // A pooled connection may have outlived a restart of its server.
        for (int attempt = 1; ; attempt++) {
            long start = System.nanoTime();
            try {
                sources.withConnection(source, Health::ping);
                return new SourceHealth(source.name(), System.nanoTime() - start, null);
            } catch (SQLException | RuntimeException e) {
                if (attempt == 3 || e instanceof KerfException) {
                    return new SourceHealth(source.name(), System.nanoTime() - start, String.valueOf(e.getMessage()));
                }
            }
        }
    }

    private static String ping(Connection connection) throws SQLException {
        return Sql.timed(connection, (int) QUICK_MILLIS * 2, timed -> Sql.text(timed, "SELECT 1"));
    }
}
