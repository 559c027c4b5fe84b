package io.kerf.engine.admin;

import io.kerf.api.observe.QueryStatistics;
import io.kerf.engine.execute.Activity;
import io.kerf.engine.execute.watch.Tally;
import io.kerf.engine.lex.Lexed;
import io.kerf.engine.lex.Outline;
import java.nio.charset.StandardCharsets;
import java.util.Comparator;
import java.util.List;
import java.util.Map;
import java.util.concurrent.ConcurrentHashMap;
import java.util.stream.Stream;
import java.util.zip.CRC32;

/** The tallies of one logical database, by the shape of their statements. Safe for many threads. */
public final class QueryStats {
    private static final int MAX_SHAPES = 1000;
    private static final int MAX_LENGTH = 1000;

    private final Map<String, Tally> tallies = new ConcurrentHashMap<>();
    private final Tally others = new Tally(QueryStatistics.OTHERS);

    /** For a plan to keep. */
    public Tally of(Lexed text) {
        String outline = Outline.of(text);
        String shape = Activity.printable(outline.substring(0, Math.min(outline.length(), MAX_LENGTH)));
        if (outline.length() > MAX_LENGTH) {
            // Long statements often differ only at their end.
            CRC32 sum = new CRC32();
            sum.update(outline.getBytes(StandardCharsets.UTF_8));
            shape = "%.1000s ... #%08x".formatted(shape, sum.getValue());
        }
        return of(shape);
    }

    /** The tally in which to count a run of a plan that has kept this one. */
    public Tally current(Tally kept) {
        return kept.isDropped() ? of(kept.shape()) : kept;
    }

    private Tally of(String shape) {
        Tally known = tallies.get(shape);
        return known != null ? known : add(shape);
    }

    private synchronized Tally add(String shape) {
        if (tallies.size() >= MAX_SHAPES) {
            tallies.values().stream()
                    .map(tally -> Map.entry(tally, tally.read().calls()))
                    .sorted(Map.Entry.comparingByValue())
                    .limit(MAX_SHAPES / 10)
                    .map(Map.Entry::getKey)
                    .forEach(rare -> {
                        tallies.remove(rare.shape());
                        rare.dropInto(others);
                    });
        }
        return tallies.computeIfAbsent(shape, Tally::new);
    }

    /** The costliest first. */
    public synchronized List<QueryStatistics> read() {
        return Stream.concat(tallies.values().stream(), Stream.of(others))
                .map(Tally::read)
                .filter(counts -> counts.calls() > 0)
                .sorted(Comparator.comparingLong(QueryStatistics::totalNanos).reversed())
                .toList();
    }

    public synchronized void reset() {
        tallies.values().forEach(Tally::reset);
        others.reset();
    }
}
