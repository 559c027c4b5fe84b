package io.kerf.engine.transaction;

import io.kerf.engine.source.Source;
import java.time.OffsetDateTime;
import org.jspecify.annotations.Nullable;

/** Each branch begins at a time of its own. That of one source counts as the start of the whole transaction. */
public final class TransactionClock {
    private final Source source;
    private @Nullable OffsetDateTime start;

    TransactionClock(Source source) {
        this.source = source;
    }

    public Source source() {
        return source;
    }

    /** Null until another source has needed it. */
    public @Nullable OffsetDateTime start() {
        return start;
    }

    public void start(OffsetDateTime read) {
        start = read;
    }
}
