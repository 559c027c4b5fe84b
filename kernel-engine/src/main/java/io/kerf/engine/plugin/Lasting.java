package io.kerf.engine.plugin;

import io.kerf.api.observe.Monitor;
import io.kerf.api.observe.PoolStatus;
import io.kerf.api.observe.QueryStatistics;
import io.kerf.api.observe.SourceHealth;
import java.util.List;
import java.util.Map;
import java.util.concurrent.ConcurrentHashMap;
import java.util.function.Supplier;

/** What the plugins of a logical database are given anew at each RELOAD, and is the same each time. */
public final class Lasting {
    private final Monitor monitor;
    private final Map<String, Object> kept = new ConcurrentHashMap<>();

    private final Commons commons;

    /** What is the same for all the logical databases of a proxy. */
    public static final class Commons {
        private final Map<String, Object> shared = new ConcurrentHashMap<>();
        private final boolean service;

        public Commons(boolean service) {
            this.service = service;
        }
    }

    public Lasting(Monitor monitor, Commons commons) {
        this.commons = commons;
        this.monitor = monitor;
    }

    /** For plugins that are installed without a database. */
    static Lasting none() {
        return new Lasting(new Idle(List.of(), List.of(), List.of(), 0, false), new Commons(false));
    }

    private record Idle(
            List<QueryStatistics> statements,
            List<PoolStatus> pools,
            List<SourceHealth> health,
            int sessions,
            boolean isLocked)
            implements Monitor {}

    Monitor monitor() {
        return monitor;
    }

    <T> T kept(String plugin, String key, Class<T> type, Supplier<? extends T> initial) {
        return find(kept, plugin + " " + key, type, initial);
    }

    <T> T shared(String plugin, String key, Class<T> type, Supplier<? extends T> initial) {
        return find(commons.shared, plugin + " " + key, type, initial);
    }

    boolean isService() {
        return commons.service;
    }

    private static <T> T find(Map<String, Object> values, String key, Class<T> type, Supplier<? extends T> initial) {
        return type.cast(values.computeIfAbsent(key, absent -> {
            T value = initial.get();
            if (value.getClass().getClassLoader() != null) {
                throw new IllegalArgumentException("Only an object of java.base can be kept across a RELOAD, not a "
                        + value.getClass().getName());
            }
            return value;
        }));
    }
}
