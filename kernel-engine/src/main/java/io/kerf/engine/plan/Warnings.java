package io.kerf.engine.plan;

import io.kerf.engine.unit.Outcome;
import java.sql.SQLException;
import java.sql.SQLWarning;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import org.jspecify.annotations.Nullable;

/** Joins the warnings of shards that have each dealt with other rows. */
final class Warnings {
    private Warnings() {}

    /** What every part says exactly once is about the statement, and counts once. A copy has its original as the cause. */
    static @Nullable SQLWarning of(List<Outcome> parts) throws SQLException {
        List<SQLWarning> chains = new ArrayList<>(0);
        for (Outcome part : parts) {
            SQLWarning chain = part.warnings();
            if (chain != null) {
                chains.add(chain);
            }
        }
        if (chains.size() < 2) {
            return chains.isEmpty() ? null : chains.get(0);
        }
        Map<String, Integer> saidOnceBy = new HashMap<>();
        for (SQLWarning chain : chains) {
            Map<String, Integer> times = new HashMap<>();
            for (SQLWarning warning = chain; warning != null; warning = warning.getNextWarning()) {
                times.merge(warning.toString(), 1, Integer::sum);
            }
            times.forEach((text, count) -> saidOnceBy.merge(text, count == 1 ? 1 : 0, Integer::sum));
        }
        SQLWarning head = new SQLWarning();
        SQLWarning last = head;
        for (int i = 0; i < chains.size(); i++) {
            for (SQLWarning warning = chains.get(i); warning != null; warning = warning.getNextWarning()) {
                if (i == 0 || saidOnceBy.getOrDefault(warning.toString(), 0) < parts.size()) {
                    SQLWarning copy = new SQLWarning(
                            warning.getMessage(), warning.getSQLState(), warning.getErrorCode(), warning);
                    last.setNextWarning(copy);
                    last = copy;
                }
            }
        }
        return head.getNextWarning();
    }
}
