package io.kerf.proxy.postgres.client;

import com.github.benmanes.caffeine.cache.Cache;
import com.github.benmanes.caffeine.cache.Caffeine;
import java.util.Set;
import java.util.concurrent.ConcurrentHashMap;
import org.jspecify.annotations.Nullable;

/** What Parse has found in the texts that come again, since many clients send one anew for each run. Any thread. */
final class ParsedTexts {
    /** As many as the cache can hold, so that texts which take turns get in. */
    private static final int MOST_SEEN = Shared.TEXT_WEIGHT / Shared.ENTRY_WEIGHT;

    private final Cache<String, Parsed.Text> texts = Caffeine.newBuilder()
            .executor(Runnable::run)
            .maximumWeight(Shared.TEXT_WEIGHT)
            .<String, Parsed.Text>weigher((sql, text) -> Shared.ENTRY_WEIGHT + 3 * sql.length())
            .build();

    /** The hashes of those that have come once. Most with literals never come again. */
    private final Set<Integer> seen = ConcurrentHashMap.newKeySet();

    Parsed.@Nullable Text get(String sql) {
        return texts.getIfPresent(sql);
    }

    void offer(String sql, Parsed.Text text) {
        if (seen.remove(sql.hashCode())) {
            texts.put(sql, text);
        } else {
            if (seen.size() >= MOST_SEEN) {
                seen.clear();
            }
            seen.add(sql.hashCode());
        }
    }
}
