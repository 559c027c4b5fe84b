package io.kerf.proxy.postgres.dates;

import io.kerf.api.error.KerfException;
import io.kerf.api.run.DateStyle;
import java.time.DateTimeException;
import java.time.LocalDate;
import java.time.LocalDateTime;
import java.time.LocalTime;
import java.time.ZoneOffset;
import java.time.temporal.ChronoField;
import java.time.temporal.ChronoUnit;
import java.util.List;
import java.util.regex.Matcher;
import java.util.regex.Pattern;
import org.jspecify.annotations.Nullable;

/**
 * Reads the dates and timestamps that a session prints in the style SQL, German or Postgres.
 *
 * @param setting as the server gives it, such as "SQL, DMY"
 */
public record StyledDates(String setting, String zone, Zones zones) implements DateStyle {
    private static final LocalDateTime EPOCH = LocalDateTime.of(2000, 1, 1, 0, 0);
    private static final List<String> MONTHS = List.of("Jan Feb Mar Apr May Jun Jul Aug Sep Oct Nov Dec".split(" "));
    private static final String TIME = "(?<time>\\d\\d:\\d\\d:\\d\\d(?:\\.\\d{1,6})?)";
    private static final String YEAR = "(?<year>\\d{4,7})";
    private static final String ZONE = "(?: (?!BC\\b)(?<zone>[-+\\w]*+))?";

    /** As in 17.12.1997 07:37:16 PST. */
    private static final Pattern NUMBERS =
            Pattern.compile("(?<one>\\d\\d)[-/.](?<two>\\d\\d)[-/.]" + YEAR + "(?: " + TIME + ZONE + ")?(?<bc> BC)?");

    /** As in Wed Dec 17 07:37:16 1997 PST. */
    private static final Pattern WORDS =
            Pattern.compile("(?:Mon|Tue|Wed|Thu|Fri|Sat|Sun) (?<one>\\w{2,3}) (?<two>\\w{2,3}) " + TIME + " " + YEAR
                    + ZONE + "(?<bc> BC)?");

    /** Null for ISO. */
    public static @Nullable StyledDates of(@Nullable String setting, String zone, Zones zones) {
        return setting == null || setting.startsWith("ISO") ? null : new StyledDates(setting, zone, zones);
    }

    private boolean printsDayFirst() {
        return setting.startsWith("German") || setting.endsWith("DMY");
    }

    private boolean readsAsItPrints() {
        return setting.endsWith(printsDayFirst() ? "DMY" : "MDY");
    }

    private static @Nullable Matcher whole(String text) {
        Matcher parts = (text.isEmpty() || Character.isDigit(text.charAt(0)) ? NUMBERS : WORDS).matcher(text);
        return parts.matches() ? parts : null;
    }

    private @Nullable LocalDateTime local(Matcher parts) {
        String one = parts.group("one");
        String two = parts.group("two");
        boolean dayFirst = MONTHS.contains(two) || (!MONTHS.contains(one) && printsDayFirst());
        String month = dayFirst ? two : one;
        int year = Integer.parseInt(parts.group("year"));
        String time = parts.group("time");
        try {
            return LocalDate.of(
                            parts.group("bc") == null ? year : 1 - year,
                            MONTHS.contains(month) ? MONTHS.indexOf(month) + 1 : Integer.parseInt(month),
                            Integer.parseInt(dayFirst ? one : two))
                    .atTime(time == null ? LocalTime.MIDNIGHT : LocalTime.parse(time));
        } catch (DateTimeException | NumberFormatException e) {
            return null;
        }
    }

    @Override
    public @Nullable LocalDateTime wallClock(String text) {
        Matcher parts = whole(text);
        // A word that is no zone's may be PM.
        return parts != null && readsAsItPrints() && (parts.group("zone") == null || meaning(parts) != null)
                ? local(parts)
                : null;
    }

    private Zones.@Nullable Meaning meaning(Matcher parts) {
        return zones.meaning(zone, parts.group("zone"), local(parts));
    }

    /** The server's own number: days since 2000 for a date, and microseconds for a timestamp. */
    @Override
    public long rank(String text) throws KerfException {
        if (text.endsWith("infinity")) {
            return text.startsWith("-") ? Long.MIN_VALUE : Long.MAX_VALUE;
        }
        Matcher parts = whole(text);
        LocalDateTime time = parts == null ? null : local(parts);
        if (parts == null || time == null) {
            throw refusal(text, "the style has changed while the statement ran");
        }
        if (parts.group("time") == null) {
            return ChronoUnit.DAYS.between(EPOCH, time);
        }
        long seconds = time.toEpochSecond(ZoneOffset.UTC) - EPOCH.toEpochSecond(ZoneOffset.UTC);
        if (parts.group("zone") != null) {
            Zones.Meaning meaning = meaning(parts);
            if (meaning == null) {
                throw refusal(text, "it does not tell its offset in " + zone);
            }
            seconds -= meaning.seconds();
        }
        return seconds * 1_000_000 + time.get(ChronoField.MICRO_OF_SECOND);
    }

    /** Null if a source would read all dates within a text as those that it has printed. */
    @Nullable
    KerfException misreading(String text) {
        for (Pattern shape : List.of(NUMBERS, WORDS)) {
            for (Matcher parts = shape.matcher(text); parts.find(); ) {
                boolean zoned = parts.group("zone") != null;
                Zones.Meaning meaning = zoned ? meaning(parts) : null;
                // Any word may follow a time in a column of text.
                boolean foreign = zoned && zones.lacks(zone, parts.group("zone"));
                if (!readsAsItPrints() || (zoned && !foreign && (meaning == null || !meaning.readsBack()))) {
                    return refusal(parts.group(), "it travels between shards as this text, which PostgreSQL misreads");
                }
            }
        }
        return null;
    }

    private KerfException refusal(String value, String reason) {
        return KerfException.refused("'" + value + "' with DateStyle " + setting, reason + ". Use the style ISO");
    }
}
