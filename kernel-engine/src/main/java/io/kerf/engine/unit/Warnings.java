package io.kerf.engine.unit;

import io.kerf.api.sql.Dialect;
import java.sql.SQLException;
import java.sql.SQLWarning;
import java.util.ArrayList;
import java.util.Comparator;
import java.util.HashMap;
import java.util.HashSet;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import java.util.Set;
import java.util.function.ToLongFunction;
import java.util.regex.Matcher;
import java.util.regex.Pattern;
import java.util.stream.Collectors;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;

/** Joins the warnings of shards that have each dealt with other rows. A copy has its original as the cause. */
public final class Warnings {
    /** The codes of SIGNAL, whose text is the user's. */
    private static final int FIRST_SIGNAL = 1642;

    private static final int LAST_SIGNAL = 1644;
    private static final Pattern ROW = Pattern.compile("(?<= at row )[1-9][0-9]{0,8}$");

    /**
     * What one shard has said.
     *
     * @param rows how many it has written, if that is known
     */
    public record Said(@Nullable SQLWarning first, long rows) {
        private List<SQLWarning> all() {
            return Warnings.all(first);
        }
    }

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

    public static List<SQLWarning> all(@Nullable SQLWarning first) {
        return Stream.iterate(first, Objects::nonNull, SQLWarning::getNextWarning)
                .toList();
    }

    /** A new chain, of copies. */
    public static @Nullable SQLWarning chain(List<SQLWarning> warnings) {
        SQLWarning head = new SQLWarning();
        SQLWarning last = head;
        for (SQLWarning warning : warnings) {
            last = append(last, warning, warning.getMessage(), row(warning));
        }
        return head.getNextWarning();
    }

    public static @Nullable SQLWarning of(List<Outcome> parts, Repeats repeats) throws SQLException {
        List<Said> said = new ArrayList<>(parts.size());
        for (Outcome part : parts) {
            said.add(new Said(part.warnings(), part.count()));
        }
        return join(said, repeats);
    }

    /**
     * Rows that the statement lists keep its order. Others come and count as if one server had scanned the shards in turn.
     *
     * @param parts also those without warnings
     */
    public static @Nullable SQLWarning join(List<Said> parts, Repeats repeats) throws SQLException {
        if (parts.stream().allMatch(part -> part.first() == null)) {
            return null;
        }
        if (parts.size() == 1) {
            return parts.get(0).first();
        }
        Set<String> repeated = repeated(parts, repeats);
        Map<String, Integer> told = new HashMap<>();
        List<SQLWarning> kept = new ArrayList<>();
        long scanned = 0;
        int latest = 0;
        for (Said part : parts) {
            Map<String, Integer> times = new HashMap<>();
            long rows = Math.max(0, part.rows());
            for (SQLWarning warning : part.all()) {
                String text = warning.toString();
                if (row(warning) > 0) {
                    latest = row(warning);
                    kept.add(warning);
                } else if (!repeated.contains(text)) {
                    int own = named(warning);
                    rows = Math.max(rows, own);
                    kept.add(new Copy(
                            warning, own == 0 ? warning.getMessage() : naming(warning, scanned + own), latest));
                } else if (times.merge(text, 1, Integer::sum) > told.getOrDefault(text, 0)) {
                    told.merge(text, 1, Integer::sum);
                    kept.add(warning);
                }
            }
            scanned += rows;
        }
        kept.sort(Comparator.comparingInt(Warnings::row));
        return chain(kept);
    }

    /** Those that are about the statement. Other servers than MySQL do not tell, so there each part must say it once. */
    private static Set<String> repeated(List<Said> parts, Repeats repeats) throws SQLException {
        boolean mysql = repeats.syntax().dialect() == Dialect.MYSQL;
        ToLongFunction<SQLWarning> limits = mysql ? repeats.limits() : warning -> 1;
        Map<String, Integer> saidBy = new HashMap<>();
        Set<String> ofRows = new HashSet<>();
        for (Said part : parts) {
            part.all().stream()
                    .collect(Collectors.groupingBy(SQLWarning::toString))
                    .forEach((text, alike) -> {
                        saidBy.merge(text, 1, Integer::sum);
                        if (alike.size() > limits.applyAsLong(alike.get(0))) {
                            ofRows.add(text);
                        }
                    });
        }
        saidBy.entrySet().removeIf(by -> ofRows.contains(by.getKey()) || (!mysql && by.getValue() < parts.size()));
        return saidBy.keySet();
    }

    /** The row whose number is in the message; 0 if none is. */
    static int named(SQLException said) {
        Matcher number = ROW.matcher(String.valueOf(said.getMessage()));
        boolean signalled = said.getErrorCode() >= FIRST_SIGNAL && said.getErrorCode() <= LAST_SIGNAL;
        return !signalled && number.find() ? Integer.parseInt(number.group()) : 0;
    }

    /** Its message, with another row's number. */
    static String naming(SQLException said, long row) {
        return ROW.matcher(String.valueOf(said.getMessage())).replaceFirst(Long.toString(row));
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
