package io.kerf.plugin.sharding.rule;

import java.util.Collection;
import java.util.Collections;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.TreeMap;

/** The sharded and broadcast tables of one logical database. Names match without regard to case. */
public final class ShardingRules {
    private final Map<String, ShardedTable> sharded = new TreeMap<>(String.CASE_INSENSITIVE_ORDER);
    private final Map<String, BroadcastTable> broadcast = new TreeMap<>(String.CASE_INSENSITIVE_ORDER);
    private final DeclaredKeys applicationUniqueKeys;
    private final DeclaredKeys exactTextKeys;

    public ShardingRules(
            List<ShardedTable> sharded,
            List<BroadcastTable> broadcast,
            DeclaredKeys applicationUniqueKeys,
            DeclaredKeys exactTextKeys) {
        sharded.forEach(table -> this.sharded.put(table.name(), table));
        broadcast.forEach(table -> this.broadcast.put(table.name(), table));
        this.applicationUniqueKeys = applicationUniqueKeys;
        this.exactTextKeys = exactTextKeys;
    }

    public Optional<ShardedTable> sharded(String name) {
        return Optional.ofNullable(sharded.get(name));
    }

    public Optional<BroadcastTable> broadcast(String name) {
        return Optional.ofNullable(broadcast.get(name));
    }

    public Collection<BroadcastTable> broadcastTables() {
        return Collections.unmodifiableCollection(broadcast.values());
    }

    /** The keys that the application keeps unique over all shards. */
    public DeclaredKeys applicationUniqueKeys() {
        return applicationUniqueKeys;
    }

    /** The text columns whose equal values are always spelled alike. */
    public DeclaredKeys exactTextKeys() {
        return exactTextKeys;
    }
}
