package io.kerf.engine.plan.restate;

import io.kerf.api.error.KerfException;
import io.kerf.engine.execute.Step;
import io.kerf.engine.plan.Plan;
import io.kerf.engine.plan.Run;
import io.kerf.engine.unit.Repeats;
import java.sql.SQLDataException;
import java.sql.SQLException;
import java.sql.SQLWarning;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.regex.Pattern;
import org.jspecify.annotations.Nullable;

/** In MySQL's strict modes, an INSERT or UPDATE fails on what the query for its values only warns of. */
public enum Strictness {
    /** Another database, a read, a DELETE, or IGNORE. */
    NONE,
    /** The query computes only what the write would. */
    EXACT,
    /** With a LIMIT a shard may warn of a row which is never written, and stored code has a mode of its own. */
    DOUBTFUL;

    /** The codes of a SELECT INTO without a row and of SIGNAL, which stay warnings in every mode. */
    private static final Set<Integer> NEVER_FAIL = Set.of(1329, 1642);

    private static final Pattern CUT_TEXT = Pattern.compile("DOUBLE|DECIMAL|CHAR\\(|BINARY\\(");

    /** The states other than HY000, which a warning does not come with. */
    private static final Map<Integer, String> STATES = Map.of(
            1264, "22003", 1265, "01000", 1292, "22007", 1365, "22012", 1366, "22007", 1441, "22008", 1916, "22003");

    /** {@code again} gives the warnings of another run of the query; null if it must not run twice. */
    void check(List<SQLWarning> warnings, @Nullable Step<List<SQLWarning>> again, String subject, Run run)
            throws SQLException {
        if (this == NONE || warnings.isEmpty() || !isStrict(run)) {
            return;
        }
        // The driver does not tell a warning from a note, and notes may have taken all the room that the server has.
        List<SQLWarning> serious = again == null
                ? warnings
                : run.executor().restoringSettings(() -> {
                    new Phrase(run).add("SET sql_notes = 0").restated(Plan::run).close();
                    return again.run();
                });
        for (SQLWarning warning : serious) {
            int code = warning.getErrorCode();
            if (NEVER_FAIL.contains(code) || Repeats.isOfStatement(warning)) {
                continue;
            }
            // Where in an INSERT … SELECT a text is cut decides whether MariaDB minds.
            if (this == DOUBTFUL
                    || (code == 1292
                            && CUT_TEXT.matcher(String.valueOf(warning.getMessage()))
                                    .find())) {
                throw KerfException.refused(
                        subject,
                        "its values give a warning that strict mode may make an error: " + warning.getMessage());
            }
            String state = STATES.getOrDefault(code, "HY000");
            throw state.startsWith("22")
                    ? new SQLDataException(warning.getMessage(), state, code)
                    : new SQLException(warning.getMessage(), state, code);
        }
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
