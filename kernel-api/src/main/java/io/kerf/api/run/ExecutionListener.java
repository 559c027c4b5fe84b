package io.kerf.api.run;

import java.sql.SQLException;
import org.jspecify.annotations.Nullable;

/** Sees each statement that goes to a database. It is called on the thread that sends it, so on several at once. */
public interface ExecutionListener {
    /** Called before the statement is sent. If it throws, the statement fails. */
    default void started(String source, String sql) {}

    /** Called when the database has answered, or with the failure. If it throws, that is only logged. */
    default void finished(String source, String sql, long nanos, @Nullable SQLException failure) {}
}
