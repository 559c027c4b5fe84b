package io.kerf.engine.planner;

import io.kerf.api.sql.Expr;
import io.kerf.engine.admin.QueryStats;
import io.kerf.engine.bind.Bound;
import io.kerf.engine.bind.Scan;
import io.kerf.engine.cache.BoundedCache;
import io.kerf.engine.catalog.Lender;
import io.kerf.engine.catalog.SourceCatalog;
import io.kerf.engine.execute.watch.Tally;
import io.kerf.engine.lex.Lexed;
import io.kerf.engine.lex.Shape;
import io.kerf.engine.plan.control.CommandPlan;
import io.kerf.engine.planner.Planner.Planned;
import io.kerf.engine.route.Routing;
import java.sql.SQLException;
import java.util.BitSet;
import java.util.Objects;
import java.util.concurrent.atomic.AtomicLong;
import org.jspecify.annotations.Nullable;

/** Plans by the shape of their statement, for prepared and literal SQL alike. */
public final class PlanCache {
    /** A rough size in bytes of a small plan, and of what each character of a statement adds. */
    private static final int PLAN_BYTES = 4096;

    private static final int CHARACTER_BYTES = 32;
    private static final int COLUMN_BYTES = 512;
    private static final int SHARD_BYTES = 170;

    /** So many shards are part of a small plan. */
    private static final int FREE_SHARDS = 16;

    /** {@code literals} holds the text of those that the plan depends on, each after its slot. */
    private record Key(
            Shape shape, @Nullable String schema, @Nullable String path, String literals) {
        // The generated ones take milliseconds to link, at start-up.
        @Override
        public boolean equals(@Nullable Object other) {
            return other instanceof Key key
                    && shape.equals(key.shape)
                    && Objects.equals(schema, key.schema)
                    && Objects.equals(path, key.path)
                    && literals.equals(key.literals);
        }

        @Override
        public int hashCode() {
            return (shape.hashCode() * 31 + Objects.hashCode(schema)) * 31 + literals.hashCode();
        }
    }

    /** A plan, and where its runs are counted; nowhere for a statement of administration. */
    public record Counted(Planned planned, @Nullable Tally tally) {}

    /** Either a plan, or the literals whose text tells the plans of this shape apart. */
    private record Entry(@Nullable Counted plan, BitSet tied, long generation) {}

    private final Planner planner;
    private final BoundedCache<Key, Entry> entries;
    private final AtomicLong generation;
    private final QueryStats stats;

    public PlanCache(Planner planner, int size, QueryStats stats, long firstGeneration) {
        this.stats = stats;
        this.generation = new AtomicLong(firstGeneration);
        this.planner = planner;
        this.entries = sized(size);
    }

    /** A cache for about this many small plans, and never for more than a sixteenth of the heap. */
    public static <K, V> BoundedCache<K, V> sized(int size) {
        return new BoundedCache<>(
                Math.min((long) size * PLAN_BYTES, Runtime.getRuntime().maxMemory() / 16));
    }

    public static long weight(int characters) {
        return PLAN_BYTES + (long) CHARACTER_BYTES * characters;
    }

    /** A plan keeps some of the shards that its runs have met, and how the nodes of joined tables pair. One that gathers rows spells out their columns. */
    static long tableBytes(Bound bound) {
        boolean mayGather =
                bound.scans().size() > 1 || !bound.all(Expr.Call.class).isEmpty();
        long columns = 0;
        int shards = FREE_SHARDS;
        long paired = 0;
        for (Scan scan : bound.scans()) {
            columns += mayGather && scan.schema().isPresent()
                    ? scan.schema().get().columns().size()
                    : 0;
            int nodes = scan.placement().nodes().size();
            paired += Math.min(shards, nodes);
            shards = Math.max(shards, nodes);
        }
        return COLUMN_BYTES * columns
                + Integer.BYTES * paired
                + (long) SHARD_BYTES * (Math.min(shards, Routing.KEPT_SHARDS) - FREE_SHARDS);
    }

    /** What a plan weighs beyond its statement's text. A short query on a view is planned as a long one. */
    public static long hiddenWeight(Planned planned) {
        Lexed text = planned.text();
        return planned.tableBytes()
                + (text == null ? 0 : (long) CHARACTER_BYTES * text.sql().length());
    }

    /** Changes whenever the plans so far have become stale. */
    public long generation() {
        return generation.get();
    }

    /** Call this after the metadata has been dropped. */
    public void invalidate() {
        generation.incrementAndGet();
        entries.clear();
    }

    /** For a plan that does not come from here. */
    public Counted counted(Planned planned, Lexed text) {
        return new Counted(planned, planned.plan() instanceof CommandPlan ? null : stats.of(text));
    }

    public Counted plan(
            Lexed text, @Nullable String schema, @Nullable String path, SourceCatalog catalog, Lender session)
            throws SQLException {
        long now = generation.get();
        Key shape = new Key(text.shape(), schema, path, "");
        Entry first = current(shape, now);
        Entry entry =
                first == null || first.plan() != null ? first : current(key(text, schema, path, first.tied()), now);
        if (entry != null && entry.plan() != null) {
            return entry.plan();
        }
        Planned planned = planner.plan(text, new Planner.Context(catalog.view(schema), catalog::invalidate, session));
        Counted counted = counted(planned, text);
        if (planned.reusable()) {
            // Plans for other values may depend on other literals, so the key takes all that any has depended on.
            BitSet tied = (BitSet) planned.tied().clone();
            if (first != null) {
                tied.or(first.tied());
            }
            if (!tied.isEmpty()) {
                keep(shape, new Entry(null, tied, now));
            }
            keep(key(text, schema, path, tied), new Entry(counted, tied, now));
        }
        return counted;
    }

    private void keep(Key key, Entry entry) {
        long hidden = entry.plan() == null ? 0 : hiddenWeight(entry.plan().planned());
        entries.put(key, entry, weight(key.shape().weight()) + hidden);
    }

    private @Nullable Entry current(Key key, long now) {
        Entry entry = entries.get(key);
        return entry != null && entry.generation() == now ? entry : null;
    }

    private static Key key(Lexed text, @Nullable String schema, @Nullable String path, BitSet tied) {
        StringBuilder literals = new StringBuilder();
        for (int slot = tied.nextSetBit(0); slot >= 0; slot = tied.nextSetBit(slot + 1)) {
            int start = text.literalStart(slot);
            int end = text.literalEnd(slot);
            literals.append(slot).append(':').append(end - start).append(':').append(text.sql(), start, end);
        }
        return new Key(text.shape(), schema, path, literals.toString());
    }
}
