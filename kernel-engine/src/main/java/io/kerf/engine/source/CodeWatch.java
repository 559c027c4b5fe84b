package io.kerf.engine.source;

import io.kerf.engine.parse.Syntax;
import java.sql.Connection;
import java.sql.SQLException;
import java.util.Set;
import java.util.concurrent.TimeUnit;

/** Keeps up with one source's stored code, also that which is made outside Kerf. Any thread may use it. */
final class CodeWatch {
    private static final long OLDEST_NANOS = TimeUnit.SECONDS.toNanos(30);
    /** Readings at a change of client may take one part in this many of the time. */
    private static final int SHARE = 50;
    /** So that it reads at every change while there are few. */
    private static final long CREDIT_NANOS = TimeUnit.SECONDS.toNanos(10);

    private volatile StoredCode code = StoredCode.NONE;
    private volatile Set<String> harmless = Set.of();
    private volatile int changes = -1;
    private volatile long read;
    private volatile long affordable = System.nanoTime() - CREDIT_NANOS;

    /** All that has been read so far: code that is dropped may have left its state. */
    StoredCode code() {
        return code;
    }

    /** The procedures that leave nothing but what can be asked about. */
    Set<String> harmless() {
        return harmless;
    }

    /** @param ran whether the connection may have run some code */
    boolean isDue(int schemaChanges, boolean ran) {
        long now = System.nanoTime();
        return changes != schemaChanges || now - read > OLDEST_NANOS || (ran && now - affordable > 0);
    }

    void read(Connection connection, Syntax syntax, int schemaChanges) throws SQLException {
        long start = System.nanoTime();
        CodeReader reader = new CodeReader(connection, syntax);
        StoredCode found = reader.read();
        synchronized (this) {
            code = code.and(found);
            harmless = reader.harmless();
            read = System.nanoTime();
            if (changes == schemaChanges) {
                long from = read - affordable > CREDIT_NANOS ? read - CREDIT_NANOS : affordable;
                // A reading that was held up must not blind it for long.
                affordable = from + Math.min(SHARE * (read - start), CREDIT_NANOS / 10);
            }
            changes = schemaChanges;
        }
    }
}
