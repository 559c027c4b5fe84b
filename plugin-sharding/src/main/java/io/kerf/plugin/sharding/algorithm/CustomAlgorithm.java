package io.kerf.plugin.sharding.algorithm;

import io.kerf.api.Registry;
import io.kerf.api.config.Setting;
import io.kerf.api.error.KerfException;
import io.kerf.plugin.sharding.spi.ShardingAlgorithm;
import io.kerf.plugin.sharding.spi.ShardingKey;
import java.lang.reflect.InvocationTargetException;
import java.sql.SQLException;
import java.util.BitSet;
import java.util.Collection;
import java.util.Collections;
import java.util.EnumSet;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Locale;
import java.util.Map;
import java.util.Optional;
import java.util.Set;
import org.jspecify.annotations.Nullable;

/** Someone else's {@link ShardingAlgorithm}, with the {@link Setting#fingerprint} of its props. */
record CustomAlgorithm(ShardingAlgorithm algorithm, Set<Strategy> strategies, int propsHash) implements Algorithm {
    private static final String REMEDY = "implement " + ShardingAlgorithm.class.getName()
            + ", whose shard(targets, key) takes the place of doSharding, and give it a public constructor without parameters";

    static CustomAlgorithm ofClass(Setting props, Registry registry) throws SQLException {
        Strategy strategy = props.get("strategy").constantOf("strategy", Strategy.class);
        Setting name = props.get("algorithmClassName");

        // The other props pass through, whether the class reads them or not.
        for (String key : props.entries().keySet()) {
            props.get(key);
        }
        return of(instantiate(name, registry), EnumSet.of(strategy), props);
    }

    static CustomAlgorithm of(ShardingAlgorithm algorithm, Set<Strategy> strategies, Setting props)
            throws SQLException {
        try {
            algorithm.init(props);
        } catch (RuntimeException failure) {
            throw props.error(algorithm.getClass().getName() + " failed to start: " + failure);
        }
        return new CustomAlgorithm(algorithm, strategies, props.fingerprint());
    }

    private static ShardingAlgorithm instantiate(Setting setting, Registry registry) throws KerfException {
        String name = setting.text().strip();
        try {
            Class<?> type = registry.findClass(name)
                    .orElseThrow(() -> setting.error("cannot load the class " + name
                            + ". Put it on the class path or in a plugin. A class written for ShardingSphere must "
                            + REMEDY));
            if (!ShardingAlgorithm.class.isAssignableFrom(type)) {
                throw setting.error(name
                        + " is no algorithm of Kerf's, and those of ShardingSphere do not run here. It must " + REMEDY);
            }
            return type.asSubclass(ShardingAlgorithm.class).getConstructor().newInstance();
        } catch (InvocationTargetException failure) {
            throw setting.error(name + " failed to start: " + failure.getCause());
        } catch (ReflectiveOperationException | LinkageError failure) {
            throw setting.error("cannot use " + name + " (" + failure + "). It must " + REMEDY);
        }
    }

    @Override
    public boolean suits(Strategy strategy) {
        return strategies.contains(strategy);
    }

    @Override
    public Mapping map(Targets targets, List<String> columns, String group, Setting place) {
        // Nothing is known of the code, so only a declared binding says that it treats two tables alike.
        String scheme = algorithm.getClass().getName() + " for " + group + (targets.areTables() ? "" : ", sources");
        return new CustomMapping(algorithm, targets, List.copyOf(columns), scheme, propsHash);
    }

    private record CustomMapping(
            ShardingAlgorithm algorithm, Targets targets, List<String> columns, String scheme, int propsHash)
            implements Mapping {
        /** The props may hold secrets, so only their hash is shown. */
        @Override
        public String share(int target) {
            return "where %s puts it among %d targets #%x, with the props #%x"
                    .formatted(
                            algorithm.getClass().getName(),
                            targets.size(),
                            targets.names().hashCode(),
                            propsHash);
        }

        @Override
        public boolean isTransparent() {
            return false;
        }

        @Override
        public int target(Object[] values, int source) throws UnusableKey {
            BitSet found = new BitSet();
            add(values, source, found);
            if (found.cardinality() > 1) {
                throw new UnusableKey(
                        "the algorithm chooses a table on several sources, and no strategy chooses the source");
            }
            return found.isEmpty() ? NONE : found.nextSetBit(0);
        }

        @Override
        public void addTargets(Object[] values, BitSet found) throws UnusableKey {
            add(values, ANY, found);
        }

        private void add(Object[] values, int source, BitSet found) throws UnusableKey {
            Map<String, Object> named = new LinkedHashMap<>();
            for (int i = 0; i < values.length; i++) {
                named.put(columns.get(i), values[i]);
            }
            ShardingKey key = new ShardingKey(targets.table(), Collections.unmodifiableMap(named));
            try {
                for (List<String> offered : targets.offered(source)) {
                    mark(algorithm.shard(offered, key), found);
                }
            } catch (RuntimeException failure) {
                throw new UnusableKey(failure);
            }
        }

        private void mark(@Nullable String name, BitSet found) {
            int target = name == null ? NONE : targets.find(name);
            if (target != NONE) {
                found.set(target);
            }
        }

        @Override
        public boolean addRange(@Nullable Object low, @Nullable Object high, BitSet found) throws UnusableKey {
            try {
                for (List<String> offered : targets.offered(ANY)) {
                    Optional<Collection<String>> names = algorithm.shardRange(offered, targets.table(), low, high);
                    if (names.isEmpty()) {
                        return false;
                    }
                    names.get().forEach(name -> mark(name, found));
                }
                return true;
            } catch (RuntimeException failure) {
                throw new UnusableKey(failure);
            }
        }

        @Override
        public String explain(Object[] values) {
            return "nothing that " + algorithm.getClass().getName() + " finds";
        }

        @Override
        public String bucket(int target) {
            return targets.tail(targets.names().get(target)).toLowerCase(Locale.ROOT);
        }

        @Override
        public Dependence dependence() {
            return Dependence.VALUE;
        }
    }
}
