package io.kerf.engine.execute;

import io.kerf.api.error.KerfException;
import io.kerf.api.sql.Dialect;
import io.kerf.engine.execute.state.Drawing;
import io.kerf.engine.source.Draws;
import io.kerf.engine.source.Failures;
import io.kerf.engine.source.Lease;
import io.kerf.engine.source.SequenceCode;
import io.kerf.engine.source.SequenceText;
import java.sql.SQLException;
import java.util.Set;
import java.util.concurrent.atomic.AtomicInteger;
import java.util.regex.Pattern;
import org.jspecify.annotations.Nullable;

/** Follows a client's draws from the databases' own sequences, so that it can be told their last values. */
public final class SequenceUse {
    private static final Pattern CONSTRAINTS = Pattern.compile("(?i)\\bSET\\s++CONSTRAINTS\\b");

    private final Client client;
    private final Draws draws;

    /** Of the running statement. */
    private @Nullable Drawing running;

    private int sent;
    /** Whether the running statement's code may ask a connection that lacks the client's value. */
    private volatile boolean lacking;

    /** How many units of the running statement have reached code that draws. */
    private final AtomicInteger drawingUnits = new AtomicInteger();

    SequenceUse(Client client) {
        this.client = client;
        this.draws = new Draws(client.borrower);
    }

    public Draws draws() {
        return draws;
    }

    /** With {@code always}, a statement that sends no write has drawn where Kerf does not see it. */
    public <T> T run(Drawing drawing, boolean always, Step<T> statement) throws SQLException {
        Drawing outer = running;
        int before = sent;
        running = drawing;
        try {
            T result = statement.run();
            if (sent == before + 1) {
                draws.drew(drawing.certain());
            } else if (sent == before && always) {
                draws.assume(drawing.possible(), Draws.UNKNOWN);
            }
            return result;
        } finally {
            running = outer;
        }
    }

    /** For an entry of a batch, which is sent later. */
    public void queue(Drawing drawing) {
        Drawing other = running;
        running = other == null || other.possible().equals(drawing.possible())
                ? drawing
                : new Drawing(Set.of(Draws.ANY), Set.of(), Set.of());
    }

    void statementEnded() {
        running = null;
        lacking = false;
        if (drawingUnits.getAndSet(0) > 1) {
            // One database would have met the rows in another order.
            draws.assume(Set.of(Draws.LAST), Draws.UNKNOWN);
        }
        draws.statementEnded(
                client.begun() == null,
                CONSTRAINTS.matcher(String.valueOf(client.statement())).find());
    }

    /** The running statement is about to write on this lease. */
    void writes(Lease lease) throws SQLException {
        Drawing drawing = running;
        if (drawing != null) {
            sent++;
            draws.mayDraw(lease, drawing.possible());
            for (String question : drawing.asked()) {
                draws.mayDraw(lease, Set.of(question));
                if (!draws.latestKnows(question, client.dialect())) {
                    throw drawsAndAsks();
                }
            }
        }
    }

    /** The running statement is about to reach this code. Its units may call this side by side. */
    void reaches(Lease lease, SequenceCode.Use code) throws SQLException {
        Drawing drawing = running;
        for (SequenceText.Ask ask : code.asks()) {
            if (ask.drawsFirst()
                    || (!ask.early() && drawing != null && drawing.certain().contains(ask.question()))) {
                continue;
            }
            Draws.Sight sight = draws.sight(lease, ask.question());
            // It may yet draw before it asks. If not, there is an error, but for MariaDB's null and for a handler.
            if (sight == Draws.Sight.NOTHING && client.dialect() != Dialect.MYSQL && !code.catches()) {
                lacking = true;
            } else if (sight != Draws.Sight.RIGHT) {
                throw askedByCode();
            }
        }
        if (code.sets()) {
            // PostgreSQL's lastval follows setval, if that is about the same sequence.
            draws.assume(Set.of(Draws.LAST), Draws.UNKNOWN);
        }
        if (code.draws()) {
            draws.codeMayDraw(lease, code.deferred());
            drawingUnits.incrementAndGet();
        }
    }

    /** The error to report for a database's. */
    SQLException explain(SQLException e) {
        if (!lacking || !Failures.state(e).matches("55000|90148")) {
            return e;
        }
        KerfException refusal = askedByCode();
        refusal.addSuppressed(e);
        return refusal;
    }

    private static KerfException askedByCode() {
        return KerfException.refused(
                "currval or lastval within a trigger, view, default or routine here",
                "that code asks its own connection, and this client may have drawn the value on another."
                        + " Draw it in the same transaction and on the same data source, or pass it in");
    }

    public static KerfException drawsAndAsks() {
        return KerfException.refused(
                "currval or lastval in a statement that may draw a value",
                "Kerf would read it first. Use two statements");
    }

    /** Null if the client has drawn none. */
    public @Nullable Long last(String question, Call call) throws SQLException {
        String answer = call.executor().together(call, () -> draws.answer(question));
        if (answer.equals(Draws.UNKNOWN)) {
            throw KerfException.refused(
                    "the last value of a sequence here",
                    "it is kept by a connection, which clients share, and Kerf has lost track of this client's."
                            + " Use the generated keys, RETURNING, or the result of nextval");
        }
        return answer.equals(Draws.NONE) ? null : Long.valueOf(answer);
    }
}
