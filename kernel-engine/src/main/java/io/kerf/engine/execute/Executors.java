package io.kerf.engine.execute;

import io.kerf.api.error.KerfException;
import io.kerf.api.route.MemberListener;
import io.kerf.api.run.ExecutionListener;
import io.kerf.engine.config.KernelOptions;
import io.kerf.engine.execute.watch.Trace;
import io.kerf.engine.source.Characteristics;
import io.kerf.engine.source.Source;
import io.kerf.engine.source.Sources;
import io.kerf.engine.transaction.Coordinator;
import java.sql.Connection;
import java.sql.SQLException;
import java.util.ArrayList;
import java.util.List;
import java.util.Objects;
import java.util.function.Function;

/** What the executors of one Kerf share: threads, recovery, and the search for deadlocks. */
public final class Executors implements AutoCloseable {
    final Sources sources;
    final Source defaultSource;
    final KernelOptions options;
    final Coordinator coordinator;
    final Trace trace;
    final Sender sender;
    final Workers workers;
    final List<MemberListener> memberListeners;

    private volatile int defaultIsolation = Characteristics.SOURCE_DEFAULT;

    public Executors(
            Sources sources,
            KernelOptions options,
            List<ExecutionListener> listeners,
            List<MemberListener> memberListeners,
            String defaultSource,
            Function<Throwable, KerfException> blame)
            throws SQLException {
        this.memberListeners = memberListeners;
        this.sources = sources;
        this.defaultSource = sources.get(defaultSource);
        this.options = options;
        this.trace = new Trace(options, listeners, blame);
        this.sender = new Sender(trace);
        this.workers = new Workers(options.executorSize());
        this.coordinator = new Coordinator(sources, options.localTransactions());
    }

    /** A logical connection. It holds nothing until it is used. */
    public Executor open() {
        return new Executor(this);
    }

    /** What would keep transactions from being atomic, for {@code kerf check}. */
    public List<String> inspect() {
        return coordinator.inspect();
    }

    int defaultIsolation() throws SQLException {
        if (defaultIsolation == Characteristics.SOURCE_DEFAULT) {
            defaultIsolation = onAnySource(
                    defaultSource, source -> sources.withAnyCopy(source, Connection::getTransactionIsolation));
        }
        return defaultIsolation;
    }

    int isolation(Characteristics modes) throws SQLException {
        return modes.isolation() == Characteristics.SOURCE_DEFAULT ? defaultIsolation() : modes.isolation();
    }

    /** Something to do on a source. */
    interface Visit<T> {
        T on(Source source) throws SQLException;
    }

    /** For what any source can do, so that a dead one does not stop it. */
    <T> T onAnySource(Source preferred, Visit<T> visit) throws SQLException {
        List<Source> order = new ArrayList<>(sources.logical());
        order.remove(preferred);
        order.add(0, preferred);
        KerfException first = null;
        for (Source source : order) {
            try {
                return visit.on(source);
            } catch (KerfException e) {
                if (!e.code().isOutage()) {
                    throw e;
                }
                first = first == null ? e : first;
            }
        }
        throw Objects.requireNonNull(first);
    }

    /** Leaves the sources open. */
    @Override
    public void close() {
        coordinator.close();
        workers.close();
    }
}
