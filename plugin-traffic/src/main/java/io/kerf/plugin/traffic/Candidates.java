package io.kerf.plugin.traffic;

import io.kerf.api.error.KerfException;
import io.kerf.api.route.Forwarder;
import io.kerf.api.route.Remote;
import io.kerf.api.run.Execution;
import java.util.List;
import java.util.Optional;
import org.jspecify.annotations.Nullable;

/** The strategies that one statement's text leaves, in the order in which they count. */
record Candidates(List<Strategy> strategies) implements Forwarder.Choice {
    static Optional<Forwarder.Choice> of(List<Strategy> all, String sql) {
        List<Strategy> left =
                all.stream().filter(each -> each.algorithm().takes(sql)).toList();
        return left.isEmpty() ? Optional.empty() : Optional.of(new Candidates(left));
    }

    @Override
    public boolean wants(Execution execution) {
        return first(execution) != null;
    }

    @Override
    public @Nullable Remote remote(Execution execution) throws KerfException {
        Strategy strategy = first(execution);
        return strategy == null ? null : strategy.proxy();
    }

    /** Null for the application's own JVM. */
    private @Nullable Strategy first(Execution execution) {
        Boolean hint = execution.hints().useTraffic();
        if (Boolean.FALSE.equals(hint)) {
            return null;
        }
        for (Strategy strategy : strategies) {
            Algorithm.Type type = strategy.algorithm().type();
            boolean applies =
                    switch (type) {
                        case JDBC, PROXY -> execution.inTransaction();
                        case SQL_HINT -> hint != null;
                        case SQL_MATCH, SQL_REGEX -> true;
                        case FIRST_SQL -> false;
                    };
            if (applies) {
                return type == Algorithm.Type.JDBC ? null : strategy;
            }
        }
        return null;
    }
}
