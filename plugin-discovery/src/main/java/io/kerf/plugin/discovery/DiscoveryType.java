package io.kerf.plugin.discovery;

import io.kerf.api.config.Setting;
import io.kerf.api.error.KerfException;
import io.kerf.plugin.discovery.spi.DiscoveryProbe;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.TreeMap;
import java.util.stream.Stream;

/**
 * An entry of {@code discoveryTypes}.
 *
 * @param maxLagMillis 0 for no limit
 * @param minReplicas how many replicas stay in use however they lag
 */
record DiscoveryType(DiscoveryProbe.Examination examination, long maxLagMillis, int minReplicas) {

    static Map<String, DiscoveryType> read(Setting all, List<DiscoveryProbe> provided) throws KerfException {
        Map<String, DiscoveryProbe> probes = new TreeMap<>(String.CASE_INSENSITIVE_ORDER);
        Stream.concat(Probes.builtIn().stream(), provided.stream()).forEach(probe -> probes.put(probe.type(), probe));
        Map<String, DiscoveryType> types = new LinkedHashMap<>();
        for (Map.Entry<String, Setting> entry : all.entries().entrySet()) {

            Setting props = entry.getValue().get("props");
            DiscoveryProbe probe = entry.getValue().get("type").entryOf("discovery type", probes);
            types.put(
                    entry.getKey(),
                    new DiscoveryType(
                            probe.create(props),
                            props.get("delay-milliseconds-threshold").number(0, Long.MAX_VALUE, 0),
                            (int) props.get("min-enabled-replicas").number(0, Integer.MAX_VALUE, 0)));
        }
        return types;
    }

    boolean tolerates(long lagMillis) {
        return maxLagMillis == 0 || lagMillis <= maxLagMillis;
    }
}
