package io.kerf.engine.source;

import io.kerf.api.sql.Dialect;
import io.kerf.engine.source.CodeCatalog.Entry;
import io.kerf.engine.source.CodeCatalog.Kind;
import java.sql.SQLException;
import java.util.ArrayDeque;
import java.util.ArrayList;
import java.util.Deque;
import java.util.HashMap;
import java.util.HashSet;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.concurrent.ConcurrentHashMap;
import java.util.regex.Pattern;

/**
 * Tells what a statement does with sequences through a source's routines, triggers, views, defaults, cascades and
 * partitions. It goes by names, and so may find more than runs. Any thread may use it.
 */
public final class SequenceCode {
    private static final int MOST_REMEMBERED = 1024;
    private static final int LONGEST_REMEMBERED = 4096;

    private static final Pattern HANDLER =
            Pattern.compile("(?i)\\b(?:when|or)\\s++(?:others|object_not_in_prerequisite_state|sqlstate\\s++'55000')");

    /**
     * What some code may do.
     *
     * @param sets whether it may call setval
     * @param catches whether it may handle the error of a value that is not defined
     * @param deferred whether some of it may run only at the commit
     */
    public record Use(boolean draws, boolean sets, boolean catches, boolean deferred, Set<SequenceText.Ask> asks) {
        static final Use NONE = new Use(false, false, false, false, Set.of());

        public boolean isEmpty() {
            return !draws && asks.isEmpty();
        }

        Use early() {
            Set<SequenceText.Ask> all = new HashSet<>();
            asks.forEach(ask -> all.add(new SequenceText.Ask(ask.question(), ask.drawsFirst(), true)));
            return new Use(draws, sets, catches, deferred, all);
        }

        Use and(Use other) {
            if (other.equals(NONE)) {
                return this;
            }
            Set<SequenceText.Ask> both = new HashSet<>(asks);
            both.addAll(other.asks);
            return new Use(
                    draws || other.draws,
                    sets || other.sets,
                    catches || other.catches,
                    deferred || other.deferred,
                    both);
        }
    }

    /**
     * @param when the events at which it runs; none for whenever its owner is named
     * @param causes the events that it brings to the tables which it names, besides those that a link passes on
     */
    private record Piece(int when, int causes, boolean link, Set<String> words, Use use) {}

    /** @param fired whether an event has led here, rather than only the statement's own expressions */
    private record Visit(String name, int events, boolean fired) {}

    private final Dialect dialect;
    private final SequenceText text;
    private final Map<String, List<Piece>> pieces = new HashMap<>();
    private final Map<Visit, Use> reached = new ConcurrentHashMap<>();
    private final Map<String, Use> known = new ConcurrentHashMap<>();
    private boolean anyUse;
    private boolean anyAsk;

    SequenceCode(Link link) throws SQLException {
        dialect = link.dialect();
        List<Entry> entries = CodeCatalog.ofSequences(link);
        text = new SequenceText(link.syntax(), entries);
        Map<String, String> defaults = new HashMap<>();
        for (Entry entry : entries) {
            if (entry.kind() == Kind.DEFAULT) {
                defaults.merge(entry.name(), entry.text(), (one, other) -> one + "; " + other);
            } else if (entry.kind() != Kind.SEQUENCE) {
                Set<String> words = Words.of(entry.text());
                int when = Events.of(Words.of(entry.detail()), dialect);
                add(
                        entry.name(),
                        new Piece(
                                when, Events.of(words, dialect), entry.kind() == Kind.LINK, words, use(entry.text())));
            }
        }
        // What a default draws by itself, the statement's plan knows better.
        defaults.forEach((table, sql) -> add(
                table,
                new Piece(
                        Events.INSERT,
                        0,
                        false,
                        Words.of(sql),
                        new Use(false, false, false, false, text.asks(sql, false)))));
    }

    private void add(String owner, Piece piece) {
        pieces.computeIfAbsent(StoredCode.key(owner), first -> new ArrayList<>())
                .add(piece);
        anyUse |= !piece.use.isEmpty();
        anyAsk |= !piece.use.asks.isEmpty();
    }

    private Use use(String code) {
        return new Use(
                StoredCode.mayDraw(code),
                dialect == Dialect.POSTGRESQL && Words.of(code).contains("setval"),
                HANDLER.matcher(code).find(),
                code.endsWith(CodeCatalog.DEFERRED),
                text.asks(code, true));
    }

    /** Whether anything on the source asks for a last value. */
    boolean asks() {
        return anyAsk;
    }

    /** Of a statement that is itself code, such as DO. */
    public Use ofBlock(String sql) {
        // The body of a DO is a text, but code all the same.
        return use(sql.replaceFirst("(?is)^\\s*+DO\\s*+(\\$\\w*+\\$)(.*)\\1", "$2"))
                .and(of(sql, true));
    }

    /** Without what the statement spells itself. */
    public Use of(String sql, boolean writes) {
        if (!anyUse) {
            return Use.NONE;
        }
        // One text is never both a write and a read.
        Use use = known.get(sql);
        if (use == null) {
            Set<String> words = Words.of(sql + " " + CodeCatalog.UNNAMED);
            int events = writes ? Events.of(words, dialect) : 0;
            use = Use.NONE;
            for (String word : words) {
                if (pieces.containsKey(word)) {
                    use = use.and(reached.computeIfAbsent(new Visit(word, events, false), this::reach));
                }
            }
            if (known.size() < MOST_REMEMBERED && sql.length() <= LONGEST_REMEMBERED) {
                known.put(sql, use);
            }
        }
        return use;
    }

    private Use reach(Visit first) {
        Use use = Use.NONE;
        Set<Visit> seen = new HashSet<>(Set.of(first));
        for (Deque<Visit> open = new ArrayDeque<>(seen); !open.isEmpty(); ) {
            Visit visit = open.pop();
            for (Piece piece : pieces.getOrDefault(visit.name, List.of())) {
                if (piece.when == 0 || (piece.when & visit.events) != 0) {
                    boolean fired = visit.fired || piece.when != 0;
                    use = use.and(fired ? piece.use : piece.use.early());
                    int events = piece.link ? visit.events : piece.causes;
                    piece.words.stream()
                            .map(word -> new Visit(word, events, fired))
                            .filter(seen::add)
                            .forEach(open::add);
                }
            }
        }
        return use;
    }
}
