package io.kerf.plugin.sharding;

import io.kerf.api.config.Tree;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import java.util.Optional;
import org.jspecify.annotations.Nullable;

/** What decides one step in placing a row of a {@link Sharding} rule. Immutable. */
public final class Strategy {
    private final String kind;
    private final Map<String, String> columns;
    private final @Nullable Algorithm algorithm;

    private Strategy(String kind, Map<String, String> columns, @Nullable Algorithm algorithm) {
        this.kind = kind;
        this.columns = columns;
        this.algorithm = algorithm;
    }

    /** One column. */
    public static Strategy standard(String column, Algorithm algorithm) {
        return new Strategy(
                "standard", Map.of("shardingColumn", column), Objects.requireNonNull(algorithm, "algorithm"));
    }

    /** Several columns. */
    public static Strategy complex(List<String> columns, Algorithm algorithm) {
        return new Strategy(
                "complex",
                Map.of("shardingColumns", String.join(",", List.copyOf(columns))),
                Objects.requireNonNull(algorithm, "algorithm"));
    }

    /** The statement's hints. */
    public static Strategy hint(Algorithm algorithm) {
        return new Strategy("hint", Map.of(), Objects.requireNonNull(algorithm, "algorithm"));
    }

    /** Nothing, also where the rule has a default. */
    public static Strategy none() {
        return new Strategy("none", Map.of(), null);
    }

    Optional<Algorithm> algorithm() {
        return Optional.ofNullable(algorithm);
    }

    Tree settings(String algorithmName) {
        Tree body = new Tree();
        columns.forEach(body::put);
        return new Tree().put(kind, algorithm == null ? body : body.put("shardingAlgorithmName", algorithmName));
    }
}
