package io.kerf.plugin.shadow;

import io.kerf.api.Registry;
import io.kerf.api.config.Setting;
import io.kerf.api.error.KerfException;
import io.kerf.api.route.Groups;
import io.kerf.api.route.Topology;
import io.kerf.plugin.shadow.spi.ShadowAlgorithm;
import java.util.ArrayList;
import java.util.Collection;
import java.util.Comparator;
import java.util.HashMap;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.TreeMap;
import java.util.stream.Collectors;

/**
 * What {@code !SHADOW} says.
 *
 * @param shadows for each logical source that has one, its shadow
 * @param tables by name, in any letter case
 * @param hintedByDefault whether the hint also counts on tables that do not list SQL_HINT
 */
record ShadowRule(Map<String, String> shadows, Map<String, Table> tables, boolean hintedByDefault) {

    /** @param shadows those of the groups that it lists */
    record Table(Map<String, String> shadows, boolean hinted, List<Algorithm.ByColumn> columns) {}

    /** {@code production} and {@code shadow} are outermost groups. */
    private record Pair(String production, String shadow, boolean namesReplica) {}

    static void declare(Setting rule, Groups groups) throws KerfException {
        for (Map.Entry<String, Setting> group :
                rule.get("dataSources").entries().entrySet()) {
            Setting production = group.getValue().get("productionDataSourceName");
            Setting shadow = group.getValue().get("shadowDataSourceName");
            groups.alias(group.getKey(), production.text().strip(), production);
            groups.setAside(shadow.text().strip(), shadow);
        }
    }

    static ShadowRule read(Setting rule, List<String> logical, Registry registry) throws KerfException {
        Map<String, Pair> pairs = pairs(rule.get("dataSources"), logical, registry.topology());
        Map<String, Algorithm> algorithms = new LinkedHashMap<>();
        for (Map.Entry<String, Setting> entry :
                rule.get("shadowAlgorithms").entries().entrySet()) {
            algorithms.put(
                    entry.getKey(), Algorithm.read(entry.getValue(), registry.extensions(ShadowAlgorithm.class)));
        }
        Map<String, Table> tables = new TreeMap<>(String.CASE_INSENSITIVE_ORDER);
        for (Map.Entry<String, Setting> entry : rule.get("tables").entries().entrySet()) {
            if (pairs.isEmpty()) {
                throw entry.getValue()
                        .error("the rule has no dataSources to send the test traffic of " + entry.getKey() + " to");
            }
            if (tables.put(entry.getKey(), table(entry.getValue(), pairs, algorithms)) != null) {
                throw entry.getValue().error(entry.getKey() + " is listed twice; names match in any case");
            }
        }
        Setting fallback = rule.get("defaultShadowAlgorithmName");
        boolean hasDefault = fallback.optionalText().isPresent();
        if (hasDefault && !(fallback.entryOf("shadow algorithm", algorithms) instanceof Algorithm.ByHint)) {
            throw fallback.error("the default algorithm must be of type SQL_HINT");
        }
        return new ShadowRule(shadows(pairs.values()), tables, hasDefault);
    }

    private static Map<String, Pair> pairs(Setting all, List<String> logical, Topology topology) throws KerfException {
        Map<String, Pair> pairs = new LinkedHashMap<>();
        Map<String, String> served = new HashMap<>();
        for (Map.Entry<String, Setting> group : all.entries().entrySet()) {
            Setting place = group.getValue();
            String named = place.get("productionDataSourceName").text().strip();
            String production =
                    topology.outermost(named).orElseThrow(() -> place.unknown("data source", named, logical));
            String shadow = topology.outermost(
                            place.get("shadowDataSourceName").text().strip())
                    .orElseThrow();
            if (!logical.contains(production)) {
                throw place.error(production + " cannot hold both production and shadow data");
            }
            String other = served.put(shadow, production);
            if (other != null && !other.equals(production)) {
                throw place.error(shadow + " cannot be the shadow of both " + other + " and " + production
                        + ": their tables would fall together");
            }
            boolean replica = !topology.members(named)
                    .contains(topology.members(production).get(0));
            pairs.put(group.getKey(), new Pair(production, shadow, replica));
        }
        return pairs;
    }

    /** Where the members of a group each have a pair, the primary's counts for all: test traffic has to read its own writes. */
    private static Map<String, String> shadows(Collection<Pair> pairs) {
        return pairs.stream()
                .sorted(Comparator.comparing(Pair::namesReplica))
                .collect(Collectors.toUnmodifiableMap(Pair::production, Pair::shadow, (first, later) -> first));
    }

    private static Table table(Setting entry, Map<String, Pair> pairs, Map<String, Algorithm> algorithms)
            throws KerfException {
        List<Pair> own = new ArrayList<>();
        for (Setting name : entry.get("dataSourceNames").items()) {
            own.add(name.entryOf("shadow group", pairs));
        }
        boolean hinted = false;
        List<Algorithm.ByColumn> columns = new ArrayList<>();
        for (Setting name : entry.get("shadowAlgorithmNames").items()) {
            if (name.entryOf("shadow algorithm", algorithms) instanceof Algorithm.ByColumn column) {
                columns.add(column);
            } else {
                hinted = true;
            }
        }
        return new Table(shadows(own), hinted, List.copyOf(columns));
    }

    boolean takesHintsAnywhere() {
        return hintedByDefault || tables.values().stream().anyMatch(Table::hinted);
    }
}
