package io.kerf.it.transaction;

import io.kerf.it.support.Queries;
import java.sql.Connection;
import java.sql.SQLException;
import java.util.List;
import java.util.Optional;
import java.util.regex.Matcher;
import java.util.regex.Pattern;
import java.util.stream.Stream;

/**
 * A moment in the commit of one transfer over three sources. The statement for the source to be cut carries a comment
 * that names it, so one process can hold a transfer at every moment at once.
 *
 * @param answered whether the database has done the step, and only its answer is held back
 */
record Cut(Step step, boolean answered) {
    private static final Pattern TAG = Pattern.compile("/\\* cut (\\d+) \\*/");

    static final List<Cut> ALL = Stream.of(Step.values())
            .flatMap(step -> Stream.of(new Cut(step, false), new Cut(step, true)))
            .toList();

    enum Step {
        RECORD(0, "INSERT INTO \\S*kerf_decision"),
        PREPARE(1, "XA PREPARE|PREPARE TRANSACTION|PREPARE COMMIT"),
        DECIDE(0, "COMMIT"),
        FINISH(2, "XA COMMIT|COMMIT PREPARED|COMMIT TRANSACTION");

        private final int source;
        private final Pattern request;

        Step(int source, String request) {
            this.source = source;
            this.request = Pattern.compile(request);
        }
    }

    static Optional<Cut> namedIn(String request) {
        Matcher tag = TAG.matcher(request);
        return tag.find() ? Optional.of(ALL.get(Integer.parseInt(tag.group(1)))) : Optional.empty();
    }

    boolean isAt(String request) {
        return step.request.matcher(request).find();
    }

    boolean commits() {
        return step == Step.FINISH || (step == Step.DECIDE && answered);
    }

    /** Its own account on each source. */
    int account(int source) {
        return ALL.indexOf(this) * 3 + source;
    }

    /** Takes 2 on the first source, and gives 1 on each of the others. */
    void transfer(Connection connection) throws SQLException {
        connection.setAutoCommit(false);
        for (int source = 0; source < 3; source++) {
            String tag = source == step.source ? " /* cut " + ALL.indexOf(this) + " */" : "";
            Queries.run(
                    connection,
                    "UPDATE account SET balance = balance + " + (source == 0 ? -2 : 1) + tag + " WHERE id = "
                            + account(source));
        }
        connection.commit();
    }
}
