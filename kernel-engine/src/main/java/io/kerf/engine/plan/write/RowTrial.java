package io.kerf.engine.plan.write;

import io.kerf.api.error.KerfException;
import io.kerf.api.sql.Dialect;
import io.kerf.engine.plan.CombinedOutcome;
import io.kerf.engine.plan.Plan;
import io.kerf.engine.plan.Run;
import io.kerf.engine.plan.SuccessiveOutcomes;
import io.kerf.engine.plan.restate.Phrase;
import io.kerf.engine.plan.write.NewRows.NewValue;
import io.kerf.engine.unit.Outcome;
import io.kerf.engine.unit.Tap;
import io.kerf.engine.unit.Warnings;
import java.sql.SQLException;
import java.sql.SQLWarning;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.regex.Pattern;
import java.util.stream.Collectors;
import org.jspecify.annotations.Nullable;

/**
 * Has the database check the values of an upsert's row that has met another, as it does before it looks for one. The row is
 * inserted in a form that the conflict stops, so that no trigger for an update fires.
 *
 * @param with what comes before the verb
 * @param row what follows it, from INTO to the values
 * @param uses the new values that the update has, as it spells them
 */
record RowTrial(Phrase with, Phrase row, Map<NewValue, Phrase> uses, Run run) {
    /** @param skipped whether IGNORE keeps the row out, so that it updates nothing */
    record Verdict(boolean skipped, List<SQLWarning> warnings) {
        static final Verdict GOOD = new Verdict(false, List.of());

        /** Puts its warnings before those of the row's update. */
        Outcome before(Outcome update, Run run) throws SQLException {
            if (warnings.isEmpty()) {
                return update;
            }
            Outcome said = new SuccessiveOutcomes(List.of(), 0, Warnings.chain(warnings));
            return new CombinedOutcome(update.rows(), update.count(), update.keys(), List.of(said, update))
                    .ofOtherRows(run.call());
        }
    }

    /** MySQL's warning of a text that is cut, or a number or time that is rounded. */
    private static final int TRUNCATED = 1265;

    /** MariaDB's and MySQL's warning that IGNORE has skipped a row for a CHECK. */
    private static final Set<Integer> SKIPPED = Set.of(4025, 3819);

    private static final Set<Integer> DUPLICATE = Set.of(1062, 1586);

    /** MySQL looks for a parent only as it writes the row. */
    private static final Set<Integer> NO_PARENT = Set.of(1216, 1452);

    Verdict check(List<NewValue> key, boolean ignores) throws SQLException {
        List<SQLWarning> all = new ArrayList<>();
        Tap.Sending<List<SQLWarning>> work = () -> {
            all.addAll(run.reading(() -> insert(key, ignores)));
            return skips(all) ? List.of() : unrepeated(all);
        };
        Tap tap = run.executor().tap();
        List<SQLWarning> kept = tap == null ? work.run() : tap.trying(work);
        return new Verdict(skips(all), kept);
    }

    private static boolean skips(List<SQLWarning> warnings) {
        return warnings.stream().anyMatch(warning -> SKIPPED.contains(warning.getErrorCode()));
    }

    /** Leaves out those that the update will give, as it assigns the same value. */
    private List<SQLWarning> unrepeated(List<SQLWarning> warnings) throws SQLException {
        List<SQLWarning> kept = new ArrayList<>(warnings);
        for (SQLWarning warning : warnings) {
            for (Map.Entry<NewValue, Phrase> use : uses.entrySet()) {
                String column =
                        "(?is).*['`]" + Pattern.quote(use.getKey().column().name()) + "['`] (at row|cannot|doesn).*";
                if (!String.valueOf(warning.getMessage()).matches(column)) {
                    continue;
                }
                if (use.getKey().isBare()) {
                    kept.remove(warning);
                } else if (warning.getErrorCode() != TRUNCATED || isNull(use.getValue())) {
                    // No cast gives what MySQL stores for a value that is out of range, no date, or a forbidden NULL.
                    throw refused("it computes with a new value that the database replaces: " + warning.getMessage());
                }
            }
        }
        return kept;
    }

    private boolean isNull(Phrase value) throws SQLException {
        return !new Phrase(run)
                .add("SELECT 1 FROM DUAL WHERE ")
                .add(value)
                .add(" IS NULL")
                .rows()
                .isEmpty();
    }

    private static KerfException refused(String reason) {
        return KerfException.refused("this upsert across shards", reason);
    }

    /** Gives MySQL's warnings about the values. */
    private List<SQLWarning> insert(List<NewValue> key, boolean ignores) throws SQLException {
        Dialect dialect = run.call().text().syntax().dialect();
        if (dialect == Dialect.POSTGRESQL) {
            String columns = key.stream()
                    .map(value -> dialect.quote(value.column().name()))
                    .collect(Collectors.joining(", "));
            stopped(insertion("").add("ON CONFLICT (" + columns + ") DO NOTHING"));
            return List.of();
        }
        List<SQLWarning> all = Warnings.all(stopped(insertion("IGNORE ")));
        List<SQLWarning> ofValues = all.stream()
                .filter(warning -> !DUPLICATE.contains(warning.getErrorCode()))
                .toList();
        // Without the duplicate's warning, the session may be keeping none.
        if (dialect == Dialect.MYSQL && !ignores && (all.isEmpty() || !ofValues.isEmpty())) {
            checkWithoutIgnore();
        }
        return ofValues;
    }

    private Phrase insertion(String ignore) {
        return new Phrase(run).add(with).add("INSERT " + ignore).add(row);
    }

    private @Nullable SQLWarning stopped(Phrase insertion) throws SQLException {
        try (Outcome outcome = insertion.restated(Plan::run)) {
            if (outcome.count() != 0) {
                throw refused("the database stores the key of a row otherwise than Kerf expects");
            }
            return outcome.warnings();
        }
    }

    /** Only the server knows which of its warnings are errors. The row may get into another shard, and is then taken out. */
    private void checkWithoutIgnore() throws SQLException {
        run.executor()
                .attempt(
                        () -> {
                            insertion("").restated(Plan::run).close();
                            throw new SQLException("The row has met another", "23000", 1062);
                        },
                        e -> DUPLICATE.contains(e.getErrorCode()) || NO_PARENT.contains(e.getErrorCode()));
    }
}
