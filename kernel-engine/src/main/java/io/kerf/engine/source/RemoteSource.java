package io.kerf.engine.source;

import io.kerf.api.route.Remote;
import io.kerf.engine.config.SourceConfig;
import java.sql.SQLException;
import java.util.Objects;
import java.util.concurrent.atomic.AtomicBoolean;
import org.jspecify.annotations.Nullable;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;

/** A remote that a plugin has declared. It has a pool like a data source, but no table lies there. */
public final class RemoteSource implements Remote {
    private static final Logger LOG = LoggerFactory.getLogger(RemoteSource.class);
    private static final int ANSWER_SECONDS = 5;

    private final SourceConfig config;
    private final AtomicBoolean up = new AtomicBoolean(true);
    private final AtomicBoolean asking = new AtomicBoolean();

    /** Set at start-up. */
    @Nullable
    Source source;

    public RemoteSource(SourceConfig config) {
        this.config = config;
    }

    SourceConfig config() {
        return config;
    }

    public Source source() {
        return Objects.requireNonNull(source, "the remote has no pool yet");
    }

    @Override
    public String name() {
        return config.name();
    }

    @Override
    public boolean isUp() {
        return up.get();
    }

    public void lost(SQLException failure) {
        if (up.compareAndSet(true, false)) {
            LOG.warn("No statement is forwarded to {} until it answers again: {}", name(), failure.getMessage());
        }
    }

    /** Returns at once. */
    void askIfDown(Sources sources) {
        if (up.get() || !asking.compareAndSet(false, true)) {
            return;
        }
        sources.threads().run(() -> {
            try {
                if (sources.withConnection(source(), connection -> connection.isValid(ANSWER_SECONDS))) {
                    up.set(true);
                    LOG.info("{} answers again", name());
                }
            } catch (SQLException e) {
                LOG.debug("{} is still down", name(), e);
            } finally {
                asking.set(false);
            }
        });
    }
}
