package io.kerf.engine.plan.restate;

import io.kerf.api.error.KerfException;
import io.kerf.engine.plan.Run;
import java.sql.SQLDataException;
import java.sql.SQLException;
import java.sql.SQLWarning;
import java.util.Set;
import org.jspecify.annotations.Nullable;

/** In MySQL's strict modes, an INSERT or UPDATE fails on what the query for its values only warns of. */
public enum Strictness {
    /** Another database, a read, a DELETE, or IGNORE. */
    NONE,
    /** The query computes only what the write would. */
    EXACT,
    /** It has a LIMIT, so that a shard may warn of a row which is never written. */
    DOUBTFUL;

    private static final int DIVISION_BY_ZERO = 1365;
    /** About a value that was cut, out of range or not understood. */
    private static final Set<Integer> OF_VALUES = Set.of(
            DIVISION_BY_ZERO, 1260, 1264, 1292, 1300, 1301, 1366, 1411, 1441, 1916, 1917, 1918, 1977, 4037, 4038);

    void check(@Nullable SQLWarning first, String subject, Run run) throws SQLException {
        SQLWarning warning = first;
        while (warning != null && !OF_VALUES.contains(warning.getErrorCode())) {
            warning = warning.getNextWarning();
        }
        if (warning == null || !isStrict(run)) {
            return;
        }
        if (this == EXACT && warning.getErrorCode() == DIVISION_BY_ZERO) {
            throw new SQLDataException(warning.getMessage(), "22012", DIVISION_BY_ZERO);
        }
        // The driver does not tell a warning from a note.
        throw KerfException.refused(
                subject, "its values give a warning that strict mode may make an error: " + warning.getMessage());
    }

    private static boolean isStrict(Run run) throws SQLException {
        return String.valueOf(new Phrase(run)
                        .add("SELECT @@sql_mode")
                        .rows()
                        .get(0)
                        .get(0)
                        .text())
                .contains("STRICT_");
    }
}
