package io.kerf.proxy.access;

import io.kerf.api.sql.Dialect;
import io.kerf.engine.jdbc.Database;
import io.kerf.engine.source.Source;
import io.kerf.engine.source.Sources;
import io.kerf.engine.source.driver.Sql;
import java.sql.SQLException;
import java.util.ArrayList;
import java.util.Collection;
import java.util.List;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.ExecutionException;
import java.util.concurrent.TimeUnit;
import java.util.concurrent.TimeoutException;
import org.jspecify.annotations.Nullable;

/** The version of the first source that tells it. All are asked at once, so that one that hangs delays nobody. */
final class ServerVersion {
    private static final long PATIENCE_MILLIS = 3000;

    private final Collection<Database> databases;
    private final Dialect dialect;
    private final CompletableFuture<String> known = new CompletableFuture<>();
    private @Nullable CompletableFuture<?> round;

    ServerVersion(Collection<Database> databases, Dialect dialect) {
        this.databases = databases;
        this.dialect = dialect;
    }

    /** Until a source has answered, a version that every driver accepts. */
    String get() {
        if (!known.isDone()) {
            // Not completeOnTimeout: it starts a thread of the JDK's that would outlive the proxy.
            try {
                CompletableFuture.anyOf(known, ask()).get(PATIENCE_MILLIS, TimeUnit.MILLISECONDS);
            } catch (TimeoutException | ExecutionException unanswered) {
                // The next client asks again.
            } catch (InterruptedException e) {
                Thread.currentThread().interrupt();
            }
        }
        return known.getNow(dialect == Dialect.MYSQL ? "5.7.44" : "15.0");
    }

    /** Done when every source has answered or failed. */
    private synchronized CompletableFuture<?> ask() {
        if (round == null || round.isDone()) {
            List<CompletableFuture<?>> questions = new ArrayList<>();
            for (Database database : databases) {
                Sources sources = database.engine().sources();
                for (Source source : sources.all()) {
                    questions.add(CompletableFuture.runAsync(() -> ask(sources, source), ServerVersion::inBackground));
                }
            }
            round = CompletableFuture.allOf(questions.toArray(CompletableFuture<?>[]::new))
                    .exceptionally(failure -> null);
        }
        return round;
    }

    private void ask(Sources sources, Source source) {
        String question = dialect == Dialect.MYSQL ? "SELECT @@version" : "SHOW server_version";
        try {
            known.complete(sources.withConnection(source, connection -> Sql.text(connection, question)));
        } catch (SQLException down) {
            // Another source answers, or this one in a later round. Statements that need it report the cause.
        }
    }

    private static void inBackground(Runnable work) {
        Thread thread = new Thread(work, "kerf-server-version");
        thread.setDaemon(true);
        thread.start();
    }
}
