package io.kerf.plugin.readwrite;

import io.kerf.api.Registry;
import io.kerf.api.config.Setting;
import io.kerf.api.error.KerfException;
import io.kerf.api.route.Topology;
import io.kerf.plugin.readwrite.spi.LoadBalancer;
import java.math.BigDecimal;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import java.util.TreeMap;
import java.util.concurrent.ThreadLocalRandom;
import java.util.concurrent.atomic.AtomicLong;

/** The entries of {@code loadBalancers}. */
final class Balancers {
    @FunctionalInterface
    private interface Type {
        LoadBalancer.Choice create(Setting props, List<String> replicas) throws KerfException;
    }

    private final Map<String, Type> types = new TreeMap<>(String.CASE_INSENSITIVE_ORDER);
    private final Map<String, Setting> entries;
    private final Topology topology;

    Balancers(Setting all, Registry registry) throws KerfException {
        topology = registry.topology();
        entries = all.entries();
        types.put("ROUND_ROBIN", (props, replicas) -> roundRobin());
        types.put(
                "RANDOM",
                (props, replicas) -> fit -> fit.get(ThreadLocalRandom.current().nextInt(fit.size())));
        types.put("WEIGHT", this::weighted);
        registry.extensions(LoadBalancer.class).forEach(provided -> types.put(provided.type(), provided::create));
        for (Setting entry : entries.values()) {
            make(entry, List.of());
        }
    }

    /** A balancer of its own for one group. */
    LoadBalancer.Choice create(Setting name, List<String> replicas) throws KerfException {
        return name.optionalText().orElse("").isBlank()
                ? roundRobin()
                : make(name.entryOf("load balancer", entries), replicas);
    }

    private LoadBalancer.Choice make(Setting entry, List<String> replicas) throws KerfException {
        return entry.get("type").entryOf("load balancer type", types).create(entry.get("props"), replicas);
    }

    private static LoadBalancer.Choice roundRobin() {
        AtomicLong turn = new AtomicLong();
        return fit -> fit.get(Math.floorMod(turn.getAndIncrement(), fit.size()));
    }

    private LoadBalancer.Choice weighted(Setting props, List<String> replicas) throws KerfException {
        Map<String, Double> weights = new HashMap<>();
        for (Map.Entry<String, Setting> entry : props.entries().entrySet()) {
            List<String> named = topology.members(entry.getKey());
            if (named.size() != 1) {
                throw entry.getValue().error(entry.getKey() + " has a weight, but is not a data source");
            }
            weights.put(named.get(0), weight(entry.getValue()));
        }
        for (String replica : replicas) {
            if (!weights.containsKey(replica)) {
                throw props.error("WEIGHT needs a weight for each replica, and " + replica + " has none");
            }
        }
        return fit -> draw(fit, weights);
    }

    private static double weight(Setting setting) throws KerfException {
        double weight;
        try {
            weight = new BigDecimal(setting.text().strip()).doubleValue();
        } catch (NumberFormatException e) {
            weight = 0;
        }
        if (weight <= 0 || weight > 1e15) {
            throw setting.error("a weight is a number above 0 and at most 1e15, not " + setting.text());
        }
        return weight;
    }

    private static String draw(List<String> fit, Map<String, Double> weights) {
        double total = 0;
        for (int i = 0; i < fit.size(); i++) {
            total += Objects.requireNonNull(weights.get(fit.get(i)));
        }
        double point = ThreadLocalRandom.current().nextDouble() * total;
        int chosen = 0;
        while (chosen < fit.size() - 1 && (point -= Objects.requireNonNull(weights.get(fit.get(chosen)))) >= 0) {
            chosen++;
        }
        return fit.get(chosen);
    }
}
