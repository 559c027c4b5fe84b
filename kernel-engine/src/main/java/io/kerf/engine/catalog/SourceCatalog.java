package io.kerf.engine.catalog;

import io.kerf.api.schema.Catalog;
import io.kerf.engine.source.Sources;
import io.kerf.engine.source.Threads;
import java.sql.SQLException;
import java.util.concurrent.ExecutorService;
import java.util.concurrent.Executors;
import java.util.concurrent.atomic.AtomicReference;
import org.jspecify.annotations.Nullable;

/** The catalog that all sessions share. It reads one table at a time, when first asked, on side connections. */
public final class SourceCatalog extends Lookups.Remembering implements AutoCloseable {
    private final Sources sources;
    private final ExecutorService threads;
    private final AtomicReference<Memory> memory;

    public SourceCatalog(Sources sources) {
        this(sources, Executors.newCachedThreadPool(Threads.factory("catalog")), new AtomicReference<>(new Memory()));
    }

    private SourceCatalog(Sources sources, ExecutorService threads, AtomicReference<Memory> memory) {
        super(sources, sideConnections(sources), threads, memory::get, null);
        this.sources = sources;
        this.threads = threads;
        this.memory = memory;
    }

    /** Forgets all that was read, also what is being read now. */
    public void invalidate() {
        memory.set(new Memory());
    }

    /** The same catalog for a session that has changed its current schema. */
    public Catalog view(@Nullable String currentSchema) {
        return currentSchema == null
                ? this
                : new Remembering(sources, sideConnections(sources), threads, memory::get, currentSchema);
    }

    /** A catalog that remembers nothing and asks on the caller's thread, for a session that has uncommitted DDL. */
    public Catalog through(@Nullable String currentSchema, Lender lender) {
        return new Lookups(sources, lender, Runnable::run, Memory::new, currentSchema);
    }

    @Override
    public <T> T withMember(String source, Work<T> work) throws SQLException {
        return sources.withConnection(sources.get(source), work);
    }

    @Override
    public void close() {
        threads.shutdownNow();
    }

    private static Lender sideConnections(Sources sources) {
        return new Lender() {
            @Override
            public <T> T withConnection(String source, Work<T> work) throws SQLException {
                return sources.withConnection(sources.outermost(source), work);
            }

            @Override
            public <T> T reading(String source, Work<T> work) throws SQLException {
                return sources.withAnyCopy(sources.outermost(source), work);
            }
        };
    }
}
