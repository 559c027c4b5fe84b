package io.kerf.plugin.sharding;

import io.kerf.api.config.Tree;
import io.kerf.plugin.sharding.spi.ShardingAlgorithm;
import java.time.Duration;
import java.time.LocalDateTime;
import java.time.format.DateTimeFormatter;
import java.time.temporal.ChronoUnit;
import java.util.Collections;
import java.util.Locale;
import java.util.Map;
import java.util.Objects;
import java.util.TreeMap;
import java.util.stream.Collectors;
import java.util.stream.LongStream;

/** An algorithm of a {@link Sharding} rule. Each places rows as the type of the same name does in YAML. Immutable. */
public final class Algorithm {
    private static final String PATTERN = "yyyy-MM-dd HH:mm:ss";
    private static final DateTimeFormatter SECONDS = DateTimeFormatter.ofPattern(PATTERN, Locale.ROOT);

    private final Object type;
    private final Map<String, Object> props;

    private Algorithm(Object type, Map<String, Object> props) {
        this.type = Objects.requireNonNull(type);
        this.props = Collections.unmodifiableMap(new TreeMap<>(props));
    }

    /** The application's own, which may be a lambda. It is used as it is, also after a reload: {@code init} is not called. */
    public static Algorithm of(ShardingAlgorithm own) {
        return new Algorithm(own, Map.of());
    }

    /** Any type, also one that a plugin provides. Give it its props through {@link #with}. */
    public static Algorithm ofType(String type) {
        return new Algorithm(type, Map.of());
    }

    /** For a standard strategy, such as {@code ds_${user_id % 2}}. */
    public static Algorithm inline(String expression) {
        return ofType("INLINE").with("algorithm-expression", expression);
    }

    /** For a complex strategy. */
    public static Algorithm complexInline(String expression) {
        return ofType("COMPLEX_INLINE").with("algorithm-expression", expression);
    }

    /** For a hint strategy, where the hint is {@code value}. */
    public static Algorithm hintInline(String expression) {
        return ofType("HINT_INLINE").with("algorithm-expression", expression);
    }

    /** The key modulo the count. */
    public static Algorithm mod(int count) {
        return ofType("MOD").with("sharding-count", count);
    }

    /** The key's hash code modulo the count. */
    public static Algorithm hashMod(int count) {
        return ofType("HASH_MOD").with("sharding-count", count);
    }

    /** One target below the lower bound, one for each {@code volume} keys, and one from the upper bound. */
    public static Algorithm volumeRange(long lower, long upper, long volume) {
        return ofType("VOLUME_RANGE")
                .with("range-lower", lower)
                .with("range-upper", upper)
                .with("sharding-volume", volume);
    }

    /** The number of bounds that the key has reached. */
    public static Algorithm boundaryRange(long... bounds) {
        return ofType("BOUNDARY_RANGE")
                .with(
                        "sharding-ranges",
                        LongStream.of(bounds).mapToObj(Long::toString).collect(Collectors.joining(",")));
    }

    /** Numbered steps of time. All three are whole seconds. */
    public static Algorithm autoInterval(LocalDateTime lower, LocalDateTime upper, Duration step) {
        if (!step.equals(step.truncatedTo(ChronoUnit.SECONDS))) {
            throw new IllegalArgumentException("A step is whole seconds, not " + step);
        }
        return ofType("AUTO_INTERVAL").between(lower, upper).with("sharding-seconds", step.toSeconds());
    }

    /** Steps of the calendar, whose targets end in a pattern such as {@code yyyyMM}. */
    public static Algorithm interval(
            LocalDateTime lower, LocalDateTime upper, int amount, ChronoUnit unit, String suffixPattern) {
        return ofType("INTERVAL")
                .between(lower, upper)
                .with("datetime-pattern", PATTERN)
                .with("datetime-interval-amount", amount)
                .with("datetime-interval-unit", unit)
                .with("sharding-suffix-pattern", suffixPattern);
    }

    private Algorithm between(LocalDateTime lower, LocalDateTime upper) {
        if (!lower.equals(lower.withNano(0)) || !upper.equals(upper.withNano(0))) {
            throw new IllegalArgumentException("Bounds are whole seconds, not " + lower + " and " + upper);
        }
        return with("datetime-lower", SECONDS.format(lower)).with("datetime-upper", SECONDS.format(upper));
    }

    /** The same with one more prop, such as {@code zero-padding}. */
    public Algorithm with(String prop, Object value) {
        Map<String, Object> all = new TreeMap<>(props);
        all.put(prop, Objects.requireNonNull(value, prop));
        return new Algorithm(type, all);
    }

    Tree settings() {
        return new Tree().put("type", type).put("props", props);
    }
}
