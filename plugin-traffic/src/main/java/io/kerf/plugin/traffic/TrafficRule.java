package io.kerf.plugin.traffic;

import io.kerf.api.Registry;
import io.kerf.api.config.Setting;
import io.kerf.api.error.KerfException;
import io.kerf.api.route.Remote;
import java.util.ArrayList;
import java.util.Comparator;
import java.util.LinkedHashMap;
import java.util.LinkedHashSet;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.concurrent.ThreadLocalRandom;
import java.util.concurrent.atomic.AtomicLong;
import java.util.function.IntUnaryOperator;

/** Reads the rule, and declares its proxies. */
final class TrafficRule {
    private enum Balancer {
        ROUND_ROBIN,
        RANDOM;

        IntUnaryOperator create() {
            AtomicLong turn = new AtomicLong();
            return this == RANDOM
                    ? count -> ThreadLocalRandom.current().nextInt(count)
                    : count -> Math.floorMod(turn.getAndIncrement(), count);
        }
    }

    private enum Fallback {
        LOCAL,
        FAIL
    }

    private final Setting rule;
    private final Map<String, List<Remote>> byLabel = new LinkedHashMap<>();
    private final Map<String, Algorithm> algorithms = new LinkedHashMap<>();
    private final Map<String, Balancer> balancers = new LinkedHashMap<>();

    TrafficRule(Setting rule, Registry registry) throws KerfException {
        this.rule = rule;
        for (Map.Entry<String, Setting> entry : rule.get("proxies").entries().entrySet()) {
            Setting labels = entry.getValue().get("labels");
            Remote proxy = registry.addRemote(entry.getKey(), entry.getValue());
            if (labels.texts().isEmpty()) {
                throw labels.error("a proxy needs at least one label, by which strategies choose it");
            }
            for (String label : labels.texts()) {
                byLabel.computeIfAbsent(label.strip(), absent -> new ArrayList<>())
                        .add(proxy);
            }
        }
        for (Map.Entry<String, Setting> entry :
                rule.get("trafficAlgorithms").entries().entrySet()) {
            algorithms.put(entry.getKey(), Algorithm.read(entry.getValue()));
        }
        for (Map.Entry<String, Setting> entry :
                rule.get("loadBalancers").entries().entrySet()) {
            entry.getValue().get("props");
            balancers.put(
                    entry.getKey(), entry.getValue().get("type").constantOf("load balancer type", Balancer.class));
        }
    }

    /** The one for transactions first, and then in the order of the file. */
    List<Strategy> strategies() throws KerfException {
        List<Strategy> strategies = new ArrayList<>();
        Strategy ofTransactions = null;
        for (Map.Entry<String, Setting> entry :
                rule.get("trafficStrategies").entries().entrySet()) {
            Strategy strategy = strategy(entry.getKey(), entry.getValue());
            if (strategy.algorithm().type().isForTransactions()) {
                if (ofTransactions != null) {
                    throw entry.getValue()
                            .error(ofTransactions.name() + " already says where transactions run; keep one of the two");
                }
                ofTransactions = strategy;
            }
            strategies.add(strategy);
        }
        strategies.sort(Comparator.comparing(each -> !each.algorithm().type().isForTransactions()));
        return List.copyOf(strategies);
    }

    private Strategy strategy(String name, Setting entry) throws KerfException {
        Setting labels = entry.get("labels");
        Setting balancer = entry.get("loadBalancerName");
        Setting fallback = entry.get("whenNoneIsUp");
        Algorithm algorithm = entry.get("algorithmName").entryOf("traffic algorithm", algorithms);
        Set<Remote> proxies = new LinkedHashSet<>();
        if (algorithm.type().needsProxies()) {
            if (byLabel.isEmpty()) {
                throw entry.error("there is no proxy to send its statements to. Kerf has no registry: list them under"
                        + " traffic.proxies, each with url, username, password and labels");
            }
            for (Setting label : labels.oneOrMore()) {
                proxies.addAll(label.entryOf("proxy label", byLabel));
            }
            if (proxies.isEmpty()) {
                throw labels.error("name at least one of the proxies' labels: " + byLabel.keySet());
            }
        } else {
            labels.texts();
        }
        return new Strategy(
                name,
                algorithm,
                List.copyOf(proxies),
                (balancer.optionalText().isEmpty()
                                ? Balancer.ROUND_ROBIN
                                : balancer.entryOf("load balancer", balancers))
                        .create(),
                fallback.optionalText().isEmpty() || fallback.constantOf("value", Fallback.class) == Fallback.LOCAL);
    }
}
