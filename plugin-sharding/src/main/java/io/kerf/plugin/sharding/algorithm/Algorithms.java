package io.kerf.plugin.sharding.algorithm;

import io.kerf.api.Registry;
import io.kerf.api.config.Setting;
import io.kerf.plugin.sharding.spi.ShardingAlgorithm;
import java.sql.SQLException;
import java.util.ArrayList;
import java.util.EnumSet;
import java.util.List;
import java.util.Locale;

/** Reads the entries of {@code shardingAlgorithms}. */
public final class Algorithms {
    private static final List<String> TYPES = List.of(
            "INLINE",
            "COMPLEX_INLINE",
            "HINT_INLINE",
            "MOD",
            "HASH_MOD",
            "VOLUME_RANGE",
            "BOUNDARY_RANGE",
            "AUTO_INTERVAL",
            "INTERVAL",
            "CLASS_BASED");

    private Algorithms() {}

    public static Algorithm read(Setting entry, Registry registry) throws SQLException {
        Setting type = entry.get("type");
        Setting props = entry.get("props");
        ShardingAlgorithm own = type.instance(ShardingAlgorithm.class).orElse(null);
        if (own != null) {
            return new CustomAlgorithm(own, EnumSet.allOf(Algorithm.Strategy.class), 0);
        }
        return switch (type.text().strip().toUpperCase(Locale.ROOT)) {
            case "INLINE" -> InlineAlgorithm.read(props, Algorithm.Strategy.STANDARD);
            case "COMPLEX_INLINE" -> InlineAlgorithm.read(props, Algorithm.Strategy.COMPLEX);
            case "HINT_INLINE" -> InlineAlgorithm.read(props, Algorithm.Strategy.HINT);
            case "MOD" -> Modulo.read(props);
            case "HASH_MOD" -> HashModulo.read(props);
            case "VOLUME_RANGE" -> Boundaries.readVolume(props);
            case "BOUNDARY_RANGE" -> Boundaries.readList(props);
            case "AUTO_INTERVAL" -> AutoInterval.read(props);
            case "INTERVAL" -> new IntervalAlgorithm(props);
            case "CLASS_BASED" -> CustomAlgorithm.ofClass(props, registry);
            default -> provided(type, props, registry);
        };
    }

    private static Algorithm provided(Setting type, Setting props, Registry registry) throws SQLException {
        List<String> types = new ArrayList<>(TYPES);
        for (ShardingAlgorithm provider : registry.extensions(ShardingAlgorithm.class)) {
            if (provider.type().equalsIgnoreCase(type.text().strip())) {
                return CustomAlgorithm.of(provider, EnumSet.allOf(Algorithm.Strategy.class), props);
            }
            types.add(provider.type());
        }
        throw type.unknown("sharding algorithm type", type.text(), types);
    }
}
