package io.kerf.engine.execute;

import io.kerf.api.bind.Effect;
import io.kerf.engine.lex.Lexed;
import io.kerf.engine.lex.Scanner;
import io.kerf.engine.source.Source;
import io.kerf.engine.unit.Unit;
import java.sql.SQLException;
import java.util.LinkedHashSet;
import java.util.List;
import java.util.Set;
import org.jspecify.annotations.Nullable;

/**
 * What a client holds by MySQL's LOCK TABLES. A connection that has locked tables cannot take part in a commit on several
 * sources, so only tables that lie on one are locked on the client's own.
 */
public final class TableLocks {

    private static final Set<String> TELLING = Set.of("FROM", "KEYS", "UPDATE");

    private final Executor owner;
    private final Executors executors;
    private List<Source> own = List.of();
    private @Nullable Executor keeper;
    private List<Source> kept = List.of();
    private @Nullable SQLException lost;
    private @Nullable RowLocks rows;

    TableLocks(Executor owner, Executors executors) {
        this.owner = owner;
        this.executors = executors;
    }

    /** Locks whole tables on the client's own connections. There is one unit for each source. */
    public void lock(List<Unit> units, Call call) throws SQLException {
        unlock(call);
        own = units.stream().map(Unit::source).toList();
        take(owner, units, call, call);
    }

    /** Keeps every writer from the tables, by connections apart, so that the client's queries run as ever. */
    public void lockForReading(List<Unit> units, Call call) throws SQLException {
        unlock(call);
        owner.commit();
        keeper = new Executor(executors);
        kept = units.stream().map(Unit::source).toList();
        Call apart = new Call(keeper);
        apart.timeoutMillis(call.timeoutMillis());
        take(keeper, units, apart, call);
    }

    /** Locks all rows of some tables, and the gaps between them, within the client's transaction. */
    @FunctionalInterface
    public interface Taker {
        void take(Call call) throws SQLException;
    }

    /** Keeps every other writer from the tables, for one transaction. */
    public void lockRows(Taker taker, Call call) throws SQLException {
        unlock(call);
        owner.commit();
        RowLocks taken = new RowLocks(owner, taker);
        taken.take(call);
        rows = taken;
    }

    private void take(Executor holder, List<Unit> units, Call through, Call call) throws SQLException {
        try {
            for (Unit unit : units) {
                holder.pin(unit);
                holder.activity()
                        .writingNothing(() -> holder.one(unit, Effect.DDL, through))
                        .close();
                if (holder != owner) {
                    new SecondConnection(holder.client).require(unit.source(), "locking tables for reading");
                }
            }
        } catch (SQLException e) {
            try {
                unlock(call);
            } catch (SQLException second) {
                e.addSuppressed(second);
            }
            throw e;
        }
    }

    /** Commits, if there were locks. */
    public void unlock(Call call) throws SQLException {
        List<Source> locked = own;
        own = List.of();
        try {
            if (rows != null || keeper != null) {
                owner.commit();
            }
            for (Source source : locked) {
                Unit unit = new Unit(source, "UNLOCK TABLES", null);
                owner.activity()
                        .writingNothing(() -> owner.one(unit, Effect.DDL, call))
                        .close();
            }
        } finally {
            close();
        }
    }

    boolean areHeld() {
        return rows != null || keeper != null || !own.isEmpty();
    }

    /** Call this before each statement while they {@link #areHeld}. */
    public void admit(Lexed text, Call call) throws SQLException {
        List<String> words = words(text);
        String verb = words.isEmpty() ? "" : words.get(0);
        if (verb.matches("BEGIN|START")) {
            unlock(call);
        } else if (rows != null) {
            rows.admit(words, call);
        } else if (words.isEmpty() || verb.matches("LOCK|UNLOCK|COMMIT|ROLLBACK|SHOW|DESC(RIBE)?|USE|PREVIEW")) {
            return;
        } else if (keeper != null && (!verb.matches("SELECT|WITH|SET|EXPLAIN|") || words.contains("UPDATE"))) {
            throw new SQLException("The tables were locked with a READ lock and can't be updated", "HY000", 1099);

        } else if (keeper != null) {
            requireKept(keeper);
        }
    }

    /** The client's own connections would not notice that a server has ended the one with the locks. */
    private void requireKept(Executor holder) throws SQLException {
        for (int i = 0; i < kept.size() && lost == null; i++) {
            Unit ping = new Unit(kept.get(i), "DO 0", null);
            try {
                holder.activity()
                        .writingNothing(() -> holder.one(ping, Effect.DDL, new Call(holder)))
                        .close();
            } catch (SQLException e) {
                lost = e;
            }
        }
        if (lost != null) {
            throw new SQLException(
                    "The table locks are lost, with their connection. Send UNLOCK TABLES", "HY000", 1100, lost);
        }
    }

    /** The first word, and then those that tell. */
    private static List<String> words(Lexed text) {
        Set<String> found = new LinkedHashSet<>();
        for (Scanner tokens = new Scanner(text.sql(), text.syntax()); !tokens.atEnd(); tokens.next()) {
            if (found.isEmpty() || TELLING.contains(tokens.word())) {
                found.add(tokens.word());
            }
        }
        return List.copyOf(found);
    }

    void close() {
        if (rows != null) {
            rows.close();
            rows = null;
        }
        lost = null;
        if (keeper != null) {
            keeper.close();
            keeper = null;
        }
    }
}
