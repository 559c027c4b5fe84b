package io.kerf.plugin.sharding.keygen;

import io.kerf.api.Registry;
import io.kerf.api.config.Setting;
import io.kerf.api.error.ErrorCode;
import io.kerf.api.error.KerfException;
import io.kerf.api.place.GeneratedColumn;
import io.kerf.api.schema.DataNode;
import io.kerf.plugin.sharding.spi.KeyGenerator;
import java.sql.SQLException;
import java.util.ArrayList;
import java.util.Comparator;
import java.util.HashMap;
import java.util.List;
import java.util.Locale;
import java.util.Map;
import java.util.UUID;
import java.util.concurrent.atomic.AtomicLong;
import java.util.concurrent.locks.ReentrantLock;

/** Reads the entries of {@code keyGenerators}. Nothing here touches a database before the first key is asked for. */
public final class KeyGenerators {
    private final Registry registry;

    /** By the source of its leases, or by its explicit worker id: all entries that share one must share its state. */
    private final Map<Object, Snowflake> snowflakes = new HashMap<>();

    /** An entry, which several tables may use. */
    @FunctionalInterface
    public interface Entry {
        GeneratedColumn.Generator forTable(String table, List<DataNode> nodes);
    }

    public KeyGenerators(Registry registry) {
        this.registry = registry;
    }

    /** SNOWFLAKE with a leased worker id. */
    public Entry standard() {
        return (table, nodes) -> {
            // By name, so that processes agree even if their files list the sources in different orders.
            String source = nodes.stream()
                    .map(DataNode::source)
                    .min(Comparator.naturalOrder())
                    .orElseThrow();
            return snowflake(source, new LeaseTable(registry.catalog(), source));
        };
    }

    private GeneratedColumn.Generator snowflake(Object identity, Lease.Grantor grantor) {
        String name = identity instanceof Integer ? "worker " + identity : "source " + identity;
        return snowflakes
                .computeIfAbsent(
                        identity,
                        key -> new Snowflake(
                                grantor,
                                System::currentTimeMillis,
                                registry.kept("lock of " + name, ReentrantLock.class, ReentrantLock::new),
                                registry.kept("last key of " + name, AtomicLong.class, AtomicLong::new)))
                .forTable();
    }

    public Entry read(Setting entry) throws SQLException {
        Setting type = entry.get("type");
        Setting props = entry.get("props");
        KeyGenerator own = type.instance(KeyGenerator.class).orElse(null);
        if (own != null) {
            return (table, nodes) -> () -> next(own, table);
        }
        return switch (type.text().strip().toUpperCase(Locale.ROOT)) {
            case "SNOWFLAKE" -> readSnowflake(props);
            case "UUID" -> (table, nodes) -> () -> UUID.randomUUID().toString().replace("-", "");
            default -> provided(type, props);
        };
    }

    private Entry readSnowflake(Setting props) throws KerfException {
        // Valid but needless: keys always spread evenly, and no step back of the clock repeats one.
        props.get("max-vibration-offset").number(0, 4095, 1);
        props.get("max-tolerate-time-difference-milliseconds").number(0, Integer.MAX_VALUE, 10);
        int worker = (int) props.get("worker-id").number(0, Snowflake.WORKERS - 1, -1);
        return worker < 0
                ? standard()
                : (table, nodes) -> snowflake(worker, (last, time) -> new Lease(worker, time, Long.MAX_VALUE));
    }

    private Entry provided(Setting type, Setting props) throws SQLException {
        List<String> types = new ArrayList<>(List.of("SNOWFLAKE", "UUID"));
        for (KeyGenerator provider : registry.extensions(KeyGenerator.class)) {
            if (provider.type().equalsIgnoreCase(type.text().strip())) {
                provider.init(props, registry.catalog());
                return (table, nodes) -> () -> next(provider, table);
            }
            types.add(provider.type());
        }
        throw type.unknown("key generator type", type.text(), types);
    }

    private static Object next(KeyGenerator provider, String table) throws SQLException {
        Object key;
        try {
            key = provider.next(table);
        } catch (RuntimeException failure) {
            throw new KerfException(
                    ErrorCode.KEY_GENERATION_FAILED,
                    "The key generator " + provider.type() + " failed: " + failure,
                    failure);
        }
        if (!(key instanceof Number || key instanceof String)) {
            throw new KerfException(
                    ErrorCode.KEY_GENERATION_FAILED,
                    "The key generator " + provider.type() + " gave neither a number nor a String");
        }
        return key;
    }
}
