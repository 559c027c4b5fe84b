package io.kerf.api.run;

import java.sql.SQLException;
import java.time.LocalDateTime;
import org.jspecify.annotations.Nullable;

/** Reads the dates and timestamps of a PostgreSQL session whose DateStyle is not ISO, which its driver cannot. */
public interface DateStyle {
    /** The date and time that the server would take a text for; null unless it is one such as the session prints. */
    @Nullable
    LocalDateTime wallClock(String text);

    /** Orders the values of one type that the session has printed. */
    long rank(String text) throws SQLException;
}
