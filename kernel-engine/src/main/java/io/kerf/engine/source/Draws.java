package io.kerf.engine.source;

import io.kerf.api.sql.Dialect;
import java.sql.SQLException;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.LinkedHashSet;
import java.util.List;
import java.util.Map;
import java.util.Set;

/**
 * Where one client has drawn from the databases' own sequences. A sequence goes by the question that asks a connection
 * for its last value, such as {@code LASTVAL(s)}. Noting a draw sends nothing.
 */
public final class Draws {
    /** Stands for every question, where Kerf cannot see what a statement draws. */
    public static final String ANY = "*";

    public static final String LAST = "pg_catalog.lastval()";

    /** The answer where it has drawn nothing. */
    public static final String NONE = "";

    public static final String UNKNOWN = "?";

    /** What code would be told by a connection, compared with the client's own value. */
    public enum Sight {
        RIGHT,
        NOTHING,
        OTHER
    }

    private static final int LONGEST = 16;

    private final Borrower client;
    /** The stays that may have the answer to a question, in order. One that it has come back to is there twice. */
    private final Map<String, List<Stay>> trails = new HashMap<>();

    /** Those on which the open transaction has left triggers for its commit. */
    private final Set<Stay> deferred = new LinkedHashSet<>();

    private Stay latest = new Stay(UNKNOWN);

    private volatile boolean any;

    public Draws(Borrower client) {
        this.client = client;
        trails.put(ANY, new ArrayList<>());
    }

    /** Whether it may have drawn at all. */
    public boolean any() {
        return any;
    }

    private List<Stay> trail(String question) {
        List<Stay> trail = trails.get(question);
        if (trail == null) {
            trail = new ArrayList<>(trail(ANY));
            trails.put(question, trail);
        }
        return trail;
    }

    private Set<String> spelledOut(Set<String> questions) {
        if (!questions.contains(ANY)) {
            return questions;
        }
        questions.forEach(this::trail);
        return trails.keySet();
    }

    /** A statement that may change the answers to these questions is about to be sent. */
    public synchronized void mayDraw(Lease lease, Set<String> questions) throws SQLException {
        Link link = lease.link();
        Stay stay = link.stay(lease, client);
        latest = stay;
        any = true;
        stay.named.addAll(questions);
        if (questions.contains(ANY) && link.dialect() == Dialect.POSTGRESQL) {
            trail(LAST);
        }
        visit(stay, questions);
    }

    /** As above, for stored code, which may draw from any sequence. */
    public synchronized void codeMayDraw(Lease lease, boolean atCommit) throws SQLException {
        mayDraw(lease, Set.of(ANY));
        if (atCommit) {
            deferred.add(latest);
        }
    }

    /**
     * Deferred triggers draw after whatever the client has drawn since, and on several sources in no order.
     *
     * @param fired whether they may have run though the transaction goes on
     */
    public synchronized void statementEnded(boolean transactionEnded, boolean fired) {
        if (transactionEnded || fired) {
            deferred.forEach(stay -> visit(stay, Set.of(ANY)));
        }
        if (transactionEnded) {
            deferred.clear();
        }
    }

    private void visit(Stay stay, Set<String> questions) {
        boolean blind = stay.touched.contains(ANY);
        for (String question : spelledOut(questions)) {
            List<Stay> trail = trail(question);
            boolean again = !stay.touched.add(question) || blind;
            if (!trail.isEmpty() && trail.get(trail.size() - 1) == stay) {
                continue;
            }
            if (trail.size() > LONGEST) {
                restart(trail, new Stay(UNKNOWN));
            }
            int last = trail.lastIndexOf(stay);
            if (last < 0 && again) {
                trail.add(0, stay);
            } else if (last > trail.indexOf(stay)) {
                trail.remove(last);
            }
            trail.add(stay);
        }
    }

    /** The latest such statement has changed these for certain. */
    public synchronized void drew(Set<String> questions) {
        for (String question : questions) {
            latest.certain.add(question);
            restart(trail(question), latest);
        }
    }

    /** These have got an answer, or {@link #UNKNOWN}, on none of the client's connections. */
    public synchronized void assume(Set<String> questions, String answer) {
        any = true;
        Stay elsewhere = new Stay(answer);
        spelledOut(questions).forEach(question -> restart(trail(question), elsewhere));
    }

    private static void restart(List<Stay> trail, Stay first) {
        trail.clear();
        trail.add(first);
    }

    /** Whether the latest statement's connection can be asked directly. It then has the answer, or raises an error. */
    public synchronized boolean latestKnows(String question, Dialect dialect) {
        List<Stay> trail = trail(question);
        // MariaDB would answer null.
        return (!latest.inherits || latest.certain.contains(question))
                && trail.indexOf(latest) == trail.size() - 1
                && (dialect != Dialect.MYSQL || trail.size() <= 1);
    }

    /** For a question that stored code is about to ask on this lease. The client's other leases may be busy. */
    public synchronized Sight sight(Lease lease, String question) throws SQLException {
        Stay own = lease.link().stay(lease, client);
        Sight worst = Sight.RIGHT;
        for (String one : List.copyOf(spelledOut(Set.of(question)))) {
            Sight sight = one.equals(LAST) && !question.equals(LAST) ? Sight.RIGHT : sight(lease, own, one);
            worst = sight.compareTo(worst) > 0 ? sight : worst;
        }
        return worst;
    }

    private Sight sight(Lease lease, Stay own, String question) throws SQLException {
        List<Stay> trail = trail(question);
        int rival = trail.size() - 1;
        while (rival >= 0 && (trail.get(rival) == own || !trail.get(rival).mayHaveDrawn(question, lease.source()))) {
            rival--;
        }
        if (rival < 0 && (!own.inherits || own.certain.contains(question))) {
            return Sight.RIGHT;
        }
        int first = trail.indexOf(own);
        if (question.equals(ANY)) {
            return own.inherits || (first >= 0 && first < rival) ? Sight.OTHER : Sight.NOTHING;
        }
        String answer = own.answerOn(lease.link(), question);
        if (answer.equals(NONE)) {
            return rival < 0 ? Sight.RIGHT : Sight.NOTHING;
        }
        return first > rival && !answer.equals(UNKNOWN) ? Sight.RIGHT : Sight.OTHER;
    }

    /** A number, {@link #NONE} or {@link #UNKNOWN}. */
    public synchronized String answer(String question) throws SQLException {
        List<Stay> trail = trail(question);
        for (int at = trail.size() - 1; at >= 0; at--) {
            Stay stay = trail.get(at);
            String answer = stay.answer(question);
            if (!answer.equals(NONE)) {
                // It may have drawn before it went elsewhere, or after it came back.
                for (int between = trail.indexOf(stay) + 1; between < at; between++) {
                    if (!trail.get(between).answer(question).equals(NONE)) {
                        return UNKNOWN;
                    }
                }
                return answer;
            }
        }
        return NONE;
    }
}
