package io.kerf.proxy.postgres.client;

import io.kerf.engine.unit.Parameters;
import io.kerf.proxy.postgres.sql.Request;
import io.kerf.proxy.postgres.wire.Formats;
import org.jspecify.annotations.Nullable;

/** A statement with its arguments and, once it has run, its answer. A cursor is one too. */
public final class Portal {
    /** Whether it outlives its transaction. */
    public enum Hold {
        NONE,
        /** If that commits. */
        PENDING,
        KEPT
    }

    public final Request request;

    /** Null for a simple query. */
    public final @Nullable Parsed parsed;

    public final @Nullable Parameters parameters;
    public Formats formats;

    public @Nullable Answer answer;

    /** The rows of a cursor with SCROLL or WITH HOLD, which its answer reads. */
    public @Nullable StoredRows stored;

    public Hold hold = Hold.NONE;

    /** For a cursor, the client's text that has the DECLARE. */
    public @Nullable String declaration;

    /** Whether its rows may be asked for in either format, as those of a cursor of a client that likes the binary one. */
    public boolean bothFormats;

    /** Whether it has FOR UPDATE or the like, and is read in parts. */
    public boolean locks;

    /** How many rows are asked for when it starts; 0 for all. */
    public int demand;

    /** How many rows can ever be asked for; 0 for all. */
    public int maxRows;

    /** Null unless it is a cursor that WHERE CURRENT OF can name. */
    public @Nullable CursorKey key;

    /** Roughly, of its arguments. */
    public long bytes;

    /** Whether it has been given to the {@link Pipeline}. */
    public boolean postponed;

    public Portal(Request request, @Nullable Parsed parsed, @Nullable Parameters parameters, Formats formats) {
        this.request = request;
        this.parsed = parsed;
        this.parameters = parameters;
        this.formats = formats;
    }

    /** Call this when a transaction has ended. */
    boolean outlives(boolean commit) {
        if (hold == Hold.PENDING && commit) {
            hold = Hold.KEPT;
        }
        return hold == Hold.KEPT;
    }

    /** Call this after a ROLLBACK TO that it has outlived. */
    void rolledBack() {
        key = key == null ? null : key.rolledBack();
    }

    /** Whether a source may still hold rows of it. */
    public boolean isReading() {
        return stored == null && answer != null && answer.isOpen();
    }

    public void close() {
        if (stored != null) {
            stored.close();
        }
        if (answer != null) {
            answer.close();
        }
    }
}
