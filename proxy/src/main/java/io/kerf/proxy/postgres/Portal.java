package io.kerf.proxy.postgres;

import io.kerf.engine.execute.Parameters;
import io.kerf.proxy.postgres.sql.Request;
import io.kerf.proxy.postgres.wire.Formats;
import org.jspecify.annotations.Nullable;

/** A statement with its arguments and, once it has run, its answer. A cursor is one too. */
final class Portal {
    final Request request;

    /** Null for a simple query. */
    final @Nullable Parsed parsed;

    final @Nullable Parameters parameters;
    Formats formats;

    @Nullable
    Answer answer;

    Portal(Request request, @Nullable Parsed parsed, @Nullable Parameters parameters, Formats formats) {
        this.request = request;
        this.parsed = parsed;
        this.parameters = parameters;
        this.formats = formats;
    }

    void close() {
        if (answer != null) {
            answer.close();
        }
    }
}
