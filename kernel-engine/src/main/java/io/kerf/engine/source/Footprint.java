package io.kerf.engine.source;

import io.kerf.api.bind.Effect;
import java.util.ArrayList;
import java.util.EnumMap;
import java.util.HashSet;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.regex.Matcher;
import java.util.regex.Pattern;
import org.jspecify.annotations.Nullable;

/**
 * What a MySQL connection's statements have named, and so hold or await metadata locks on. The server tells nobody
 * without a plugin. Its client writes this, and any thread may read it.
 */
public final class Footprint {
    /** Tables are named early in a statement. */
    private static final int PREFIX = 4096;

    private static final int MOST_STATEMENTS = 32;
    private static final int MOST_WORDS = 10_000;
    private static final Pattern LOCK =
            Pattern.compile("(?is)\\W*+(?:\\d++\\s*+)?LOCK\\s++TABLES?\\b(.*\\bWRITE\\b)?.*");
    private static final Pattern UNLOCK = Pattern.compile("(?i)\\W*+(?:\\d++\\s*+)?UNLOCK\\s");

    /** How a table is locked. */
    public enum Mode {
        READ,
        WRITE,
        /** LOCK TABLES ... READ. */
        NO_WRITES,
        EXCLUSIVE;

        public boolean conflictsWith(Mode other) {
            return this == EXCLUSIVE
                    || other == EXCLUSIVE
                    || (this == WRITE && other == NO_WRITES)
                    || (this == NO_WRITES && other == WRITE);
        }

        public boolean isOfWholeTables() {
            return this == NO_WRITES || this == EXCLUSIVE;
        }
    }

    /** Words, some of which name tables. */
    public record Claim(Mode mode, Set<String> words) {}

    private record Sent(String sql, Mode mode) {
        Claim claim() {
            return new Claim(mode, Words.of(sql, PREFIX));
        }
    }

    private final List<Sent> earlier = new ArrayList<>();
    private final Map<Mode, Set<String>> earliest = new EnumMap<>(Mode.class);
    private @Nullable Sent latest;
    private boolean latestLasts;
    private @Nullable Sent tables;
    private List<String> userLocks = List.of();

    /** Stands for {@link #latest} while that is an auto-committed read. The lease's start of its statement publishes it. */
    private @Nullable String reading;

    void sending(String sql, Effect effect, boolean inTransaction) {
        if (effect == Effect.READ && !inTransaction && latest == null) {
            reading = sql;
        } else {
            note(sql, effect, inTransaction);
        }
    }

    private @Nullable Sent latest() {
        String read = reading;
        return read == null ? latest : new Sent(read, Mode.READ);
    }

    private synchronized void note(String sql, Effect effect, boolean inTransaction) {
        if (latest != null && latestLasts) {
            remember(latest);
        }
        reading = effect == Effect.READ && !inTransaction ? sql : null;
        String start = sql.length() > PREFIX ? sql.substring(0, PREFIX) : sql;
        Mode mode = effect == Effect.READ ? Mode.READ : effect == Effect.DDL ? Mode.EXCLUSIVE : Mode.WRITE;
        if (effect.writes()) {
            Matcher lock = effect == Effect.DDL ? LOCK.matcher(start) : null;
            if (lock != null && lock.matches()) {
                mode = lock.group(1) == null ? Mode.NO_WRITES : Mode.EXCLUSIVE;
                tables = new Sent(start, mode);
            } else if (tables != null && UNLOCK.matcher(start).lookingAt()) {
                tables = null;
            }
        }
        latest = reading == null ? new Sent(start, mode) : null;
        latestLasts = inTransaction && effect != Effect.DDL;
    }

    private void remember(Sent sent) {
        if (!earlier.contains(sent)) {
            earlier.add(sent);
        }
        if (earlier.size() > MOST_STATEMENTS) {
            for (Sent old : earlier) {
                Set<String> words = earliest.computeIfAbsent(old.mode(), absent -> new HashSet<>());
                if (words.size() < MOST_WORDS) {
                    words.addAll(old.claim().words());
                }
            }
            earlier.clear();
        }
    }

    synchronized void transactionEnded() {
        earlier.clear();
        earliest.clear();
        latestLasts = false;
    }

    /** The names that the next statement gives to GET_LOCK; none if they are computed. */
    public synchronized void wantsUserLocks(List<String> names) {
        userLocks = names;
    }

    public synchronized List<String> wantedUserLocks() {
        return userLocks;
    }

    /** That of the latest statement. */
    public synchronized Claim wanted() {
        Sent last = latest();
        return last == null ? new Claim(Mode.READ, Set.of()) : last.claim();
    }

    /** With {@code running}, the latest statement is still going on, and has its locks. */
    public synchronized List<Claim> held(boolean running) {
        List<Claim> claims = new ArrayList<>();
        earlier.forEach(sent -> claims.add(sent.claim()));
        earliest.forEach((mode, words) -> claims.add(new Claim(mode, Set.copyOf(words))));
        if (tables != null && (running || !tables.equals(latest))) {
            claims.add(tables.claim());
        }
        Sent last = latest();
        if (last != null && running) {
            claims.add(last.claim());
        }
        return claims;
    }

    /** Whether the latest statement's locks outlast it. */
    public synchronized boolean latestLasts() {
        return latestLasts || (tables != null && tables.equals(latest));
    }
}
