package io.kerf.engine.source;

import io.kerf.api.sql.Dialect;
import io.kerf.engine.source.driver.Sql;
import java.sql.SQLException;
import java.sql.SQLWarning;
import java.sql.Statement;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.concurrent.ConcurrentHashMap;
import java.util.concurrent.locks.LockSupport;
import org.jspecify.annotations.Nullable;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;

/**
 * One client's time on one connection, during which it may have drawn from sequences. The server remembers the values.
 * They are read when the client asks, or else before the connection goes to another.
 */
final class Stay {
    private static final Logger LOG = LoggerFactory.getLogger(Stay.class);
    private static final long PAUSE_NANOS = 200_000;

    /** An error would end the client's transaction, and fill the server's log. The handler also undoes the setting. */
    private static final String POSTGRESQL = "BEGIN SET LOCAL lock_timeout = 1000; RAISE EXCEPTION '%%', %s;"
            + " EXCEPTION WHEN OTHERS THEN RAISE INFO '%% %%', SQLSTATE, SQLERRM; END;";

    /** The questions whose answers it may have changed, or {@link Draws#ANY}. */
    final Set<String> touched = ConcurrentHashMap.newKeySet();
    /** Those that a statement has spelled, rather than left to stored code. */
    final Set<String> named = ConcurrentHashMap.newKeySet();
    /** Those whose answers it is known to have changed. */
    final Set<String> certain = ConcurrentHashMap.newKeySet();
    /** Whether the connection may still have an earlier client's values. */
    final boolean inherits;

    private final @Nullable Lease lease;
    private final @Nullable Borrower client;
    private final String otherwise;
    private int schemaChanges;
    /** Null until it has ended. */
    private volatile @Nullable Map<String, String> left;

    Stay(Lease lease, Borrower client, boolean inherits) {
        this.lease = lease;
        this.client = client;
        this.inherits = inherits;
        this.otherwise = Draws.UNKNOWN;
    }

    /** One that is over, and has this answer to every question. */
    Stay(String answer) {
        lease = null;
        client = null;
        inherits = false;
        otherwise = answer;
        left = Map.of();
    }

    /** The lease's owner calls this, with null if the connection is lost. */
    void end(@Nullable Link link) {
        Map<String, String> answers = Map.of();
        try {
            List<String> questions = new ArrayList<>(touched);
            questions.remove(Draws.ANY);
            if (link != null && lease != null && client != null && !client.gone && !questions.isEmpty()) {
                schemaChanges = lease.sources.schemaChanges();
                link.autoCommit(true);
                answers = read(link, questions);
            }
        } catch (SQLException e) {
            LOG.debug("The last values of sequences cannot be read", e);
        } finally {
            left = answers;
        }
    }

    /** A number, {@link Draws#NONE} or {@link Draws#UNKNOWN}. Only its client may ask. */
    String answer(String question) throws SQLException {
        return judged(question, find(question));
    }

    /** As above, for the thread that is using this stay's connection. */
    String answerOn(Link link, String question) throws SQLException {
        return judged(question, read(link, List.of(question)).getOrDefault(question, Draws.UNKNOWN));
    }

    /** Whether it may have drawn what code on that source means. Unseen code elsewhere has its own sequences. Sends nothing. */
    boolean mayHaveDrawn(String question, Source source) {
        Map<String, String> answers = left;
        if (answers != null && Draws.NONE.equals(answers.get(question))) {
            return false;
        }
        return lease == null
                || lease.source().name().equals(source.name())
                || source.isMember()
                || question.equals(Draws.LAST)
                || (named.contains(question) && !question.equals(Draws.ANY));
    }

    private String judged(String question, String answer) {
        return (answer.equals(Draws.NONE) ? certain.contains(question) : inherits && !certain.contains(question))
                ? Draws.UNKNOWN
                : answer;
    }

    private String find(String question) throws SQLException {
        while (left == null && lease != null && client != null) {
            boolean held = lease.owner() == client;
            if (held || lease.claim(client)) {
                try {
                    if (left == null) {
                        return read(lease.linkAside(), List.of(question)).getOrDefault(question, Draws.UNKNOWN);
                    }
                } catch (SQLException e) {
                    throw lease.failed(e);
                } finally {
                    if (!held) {
                        lease.release();
                    }
                }
            } else {
                // Its new owner ends this stay before anything else.
                client.checkStop();
                LockSupport.parkNanos(PAUSE_NANOS);
            }
        }
        Map<String, String> answers = left;
        String answer = answers == null ? otherwise : answers.getOrDefault(question, otherwise);
        // The name may be another sequence's by now.
        boolean stale = lease != null && !answer.equals(Draws.NONE) && schemaChanges != lease.sources.schemaChanges();
        return stale ? Draws.UNKNOWN : answer;
    }

    /** Leaves out those that have no clear answer. */
    private static Map<String, String> read(Link link, List<String> questions) throws SQLException {
        Map<String, String> answers = new HashMap<>();
        if (link.dialect() == Dialect.POSTGRESQL) {
            StringBuilder block = new StringBuilder("BEGIN ");
            questions.forEach(question -> block.append(POSTGRESQL.formatted(question)));
            try (Statement statement = link.connection().createStatement()) {
                statement.execute("DO " + link.syntax().literal(block + " END"));
                int at = 0;
                for (SQLWarning notice = statement.getWarnings(); notice != null; notice = notice.getNextWarning()) {
                    String[] said = String.valueOf(notice.getMessage()).split(" ", 2);
                    if (said[0].matches("P0001|55000|42P01|3F000")) {
                        answers.put(questions.get(at), said[0].equals("P0001") ? said[1] : Draws.NONE);
                    }
                    at += said[0].matches("[0-9A-Z]{5}") ? 1 : 0;
                }
            }
            return answers;
        }
        String select = link.dialect() == Dialect.MYSQL ? "SET STATEMENT lock_wait_timeout = 1 FOR SELECT " : "SELECT ";
        for (String question : questions) {
            try {
                answers.put(question, Sql.text(link.connection(), select + question));
            } catch (SQLException e) {
                Failures.rethrowIfLost(e);
                if (String.valueOf(e.getSQLState()).matches("42S02|90036|90148")) {
                    answers.put(question, Draws.NONE);
                }
            }
        }
        return answers;
    }
}
