package io.kerf.plugin.sharding.config;

import io.kerf.api.config.Setting;
import io.kerf.api.error.KerfException;
import io.kerf.plugin.sharding.algorithm.Algorithm;
import io.kerf.plugin.sharding.algorithm.Targets;
import io.kerf.plugin.sharding.route.Step;
import java.util.ArrayList;
import java.util.List;
import java.util.Locale;
import java.util.Map;
import java.util.Optional;

/** A standard, complex or hint strategy. */
record Strategy(Algorithm algorithm, List<String> columns, boolean hinted, Setting place) {
    /** Reads a strategy that is present; empty for {@code none}. */
    static Optional<Strategy> read(Setting setting, Map<String, Algorithm> algorithms, Setting defaultColumn)
            throws KerfException {
        List<String> kinds = List.of("standard", "complex", "hint", "none");
        List<String> given = new ArrayList<>();
        for (String kind : kinds) {
            if (setting.get(kind).isPresent()) {
                given.add(kind);
            }
        }
        if (given.size() != 1) {
            for (Map.Entry<String, Setting> entry : setting.entries().entrySet()) {
                if (!kinds.contains(entry.getKey())) {
                    throw entry.getValue().unknown("strategy", entry.getKey(), kinds);
                }
            }
            throw setting.error("a strategy needs exactly one of " + String.join(", ", kinds));
        }
        String kind = given.get(0);
        if (kind.equals("none")) {
            return Optional.empty();
        }
        Setting body = setting.get(kind);
        Setting name = body.get("shardingAlgorithmName");
        List<String> columns =
                switch (kind) {
                    case "standard" -> List.of(column(body.get("shardingColumn"), defaultColumn));
                    case "complex" -> Lists.split(body.get("shardingColumns"));
                    default -> List.of("value");
                };
        Algorithm algorithm = name.entryOf("sharding algorithm", algorithms);
        if (!algorithm.suits(Algorithm.Strategy.valueOf(kind.toUpperCase(Locale.ROOT)))) {
            throw name.error("the algorithm " + name.text() + " is not of a type for a " + kind + " strategy");
        }
        return Optional.of(new Strategy(algorithm, columns, kind.equals("hint"), name));
    }

    private static String column(Setting own, Setting fallback) throws KerfException {
        Setting setting =
                own.optionalText().isEmpty() && fallback.optionalText().isPresent() ? fallback : own;
        List<String> columns = Lists.split(setting);
        if (columns.size() > 1) {
            throw setting.error("a standard strategy has one column; use a complex strategy for several");
        }
        return columns.get(0);
    }

    Step apply(Targets targets, String group) throws KerfException {
        return new Step(algorithm.map(targets, columns, group, place), hinted);
    }
}
