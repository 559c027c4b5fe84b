package io.kerf.engine.unit;

import java.sql.SQLException;
import java.sql.SQLWarning;
import java.util.ArrayList;
import java.util.Comparator;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import java.util.Set;
import org.jspecify.annotations.Nullable;

/** Joins the warnings of shards that have each dealt with other rows. A copy has its original as the cause. */
public final class Warnings {
    /** MySQL's codes for a value that was cut or replaced, a broken constraint, a division by zero and a SIGNAL. */
    private static final Set<Integer> OF_A_ROW =
            Set.of(1048, 1062, 1260, 1263, 1264, 1265, 1365, 1366, 1406, 1451, 1452, 1642, 3819, 4025);

    private static final class Copy extends SQLWarning {
        private static final long serialVersionUID = 1;

        /** Its place among the rows that the statement lists; 0 if it has none. */
        private final int row;

        Copy(SQLWarning original, @Nullable String message, int row) {
            super(message, original.getSQLState(), original.getErrorCode(), original);
            this.row = row;
        }
    }

    private Warnings() {}

    public static @Nullable SQLWarning of(List<Outcome> parts) throws SQLException {
        List<SQLWarning> chains = new ArrayList<>(0);
        for (Outcome part : parts) {
            SQLWarning chain = part.warnings();
            if (chain != null) {
                chains.add(chain);
            }
        }
        return join(chains, parts.size());
    }

    /**
     * What every part says exactly once is about the statement, and counts once, unless its code is one for rows.
     *
     * @param parts also those without warnings
     */
    public static @Nullable SQLWarning join(List<SQLWarning> chains, int parts) {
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
        List<SQLWarning> kept = new ArrayList<>();
        List<SQLWarning> ordered =
                chains.stream().sorted(Comparator.comparingInt(Warnings::row)).toList();
        for (int i = 0; i < ordered.size(); i++) {
            for (SQLWarning warning = ordered.get(i); warning != null; warning = warning.getNextWarning()) {
                if (i == 0
                        || OF_A_ROW.contains(warning.getErrorCode())
                        || Objects.requireNonNull(saidOnceBy.get(warning.toString())) < parts) {
                    kept.add(warning);
                }
            }
        }
        kept.sort(Comparator.comparingInt(Warnings::row));
        SQLWarning head = new SQLWarning();
        SQLWarning last = head;
        for (SQLWarning warning : kept) {
            last = append(last, warning, warning.getMessage(), 0);
        }
        return head.getNextWarning();
    }

    private static int row(SQLWarning warning) {
        return warning instanceof Copy copy ? copy.row : 0;
    }

    /** Gives the new end of the chain. */
    static SQLWarning append(SQLWarning last, SQLWarning original, @Nullable String message, int row) {
        SQLWarning copy = new Copy(original, message, row);
        last.setNextWarning(copy);
        return copy;
    }
}
