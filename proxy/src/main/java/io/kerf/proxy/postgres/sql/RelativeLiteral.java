package io.kerf.proxy.postgres.sql;

import io.kerf.api.sql.Span;
import io.kerf.engine.lex.Mentions;
import io.kerf.engine.lex.Scanner;
import io.kerf.engine.lex.Syntax;
import java.time.LocalDate;
import java.time.ZoneId;
import java.time.format.DateTimeFormatter;
import java.util.ArrayList;
import java.util.List;
import java.util.Locale;
import java.util.Set;
import java.util.regex.Pattern;
import java.util.stream.Collectors;
import org.jspecify.annotations.Nullable;

/**
 * A string such as 'now' or 'tomorrow 10:00', which depends on the clock if it is read as a time.
 *
 * @param before the word before it, in capitals, which may name its type
 */
public record RelativeLiteral(Span span, String value, String before) {
    private static final Pattern WORD = Pattern.compile("(?i)(?<![a-z])(now|today|tomorrow|yesterday)(?![a-z])");
    /** The other words of a time: an era, a half of the day, or a zone by its abbreviation or its name. */
    private static final Pattern BESIDE_DAY = Pattern.compile(
            "(?i)(?<![a-z])(bc|ad|am|pm|allballs|z|zulu|utc|msk|[a-z]{0,4}t|[a-z]++(/[\\w+-]++)++|[a-z]{3}\\d[a-z]{3})(?![a-z])");

    private static final Pattern ERA = Pattern.compile("(?i)\\b(bc|ad)\\b");
    private static final Set<String> TYPES = Set.of("DATE", "TIME", "TIMETZ", "TIMESTAMP", "TIMESTAMPTZ", "ZONE");
    private static final Set<String> ZONES = ZoneId.getAvailableZoneIds().stream()
            .map(zone -> zone.toLowerCase(Locale.ROOT))
            .collect(Collectors.toUnmodifiableSet());
    private static final int MAX_LENGTH = 100;

    /** The start of a composite, or of an array of them. */
    private static final Pattern FIELDS =
            Pattern.compile("(?i)\\s*+(?:(?:\\[[-\\d:\\[\\]]++=)?\\{(?:[{\\s\",]|null)*+)?\\(");

    public static List<RelativeLiteral> in(String sql, Syntax syntax) {
        if (!mayBeIn(sql)) {
            return List.of();
        }
        List<RelativeLiteral> found = new ArrayList<>();
        String before = "";
        for (Scanner tokens = new Scanner(sql, syntax); !tokens.atEnd(); tokens.next()) {
            String value = tokens.isLiteral() ? tokens.value() : null;
            if (value != null && fits(value) && WORD.matcher(value).find()) {
                found.add(new RelativeLiteral(new Span(tokens.start(), tokens.end()), value, before));
            }
            before = tokens.word();
        }
        return found;
    }

    /** Null unless a parameter's value is such a string, and may be a time. */
    public static @Nullable RelativeLiteral ofValue(String value) {
        if (!fits(value) || !mayBeIn(value)) {
            return null;
        }
        RelativeLiteral literal = new RelativeLiteral(new Span(0, value.length()), value, "");
        return WORD.matcher(value).find() && literal.mayBeTime() ? literal : null;
    }

    private static boolean fits(String value) {
        return value.length() <= MAX_LENGTH || FIELDS.matcher(value).lookingAt();
    }

    /** Whether the name of a date's or time's type stands before it, where no parameter can. */
    public boolean typed() {
        return TYPES.contains(before);
    }

    /** Or have one among its fields. */
    public boolean mayBeTime() {
        return isPlain() || FIELDS.matcher(value).lookingAt();
    }

    private static boolean mayBeIn(String text) {
        return Mentions.has(text, "now") || Mentions.has(text, "day") || Mentions.has(text, "tomorrow");
    }

    public boolean isNow() {
        return Mentions.has(value, "now");
    }

    /** Whether it has only the words of a time, unlike a sentence. PostgreSQL takes no zone beside 'now'. */
    private boolean isPlain() {
        String rest = (isNow() ? ERA : BESIDE_DAY)
                .matcher(WORD.matcher(value).replaceAll(" "))
                .replaceAll("");
        return rest.chars().noneMatch(Character::isLetter)
                || (!isNow() && ZONES.contains(rest.replaceAll("[^a-zA-Z]", "").toLowerCase(Locale.ROOT)));
    }

    /** What it means at a time such as 2024-01-31 23:59:59.5+01:00, which any type of date or time can read. */
    public String at(String now) {
        LocalDate today = LocalDate.parse(now.substring(0, now.indexOf(' ')));
        return WORD.matcher(value).replaceAll(word -> {
            String name = word.group().toLowerCase(Locale.ROOT);
            LocalDate day = today.plusDays(name.equals("tomorrow") ? 1 : name.equals("yesterday") ? -1 : 0);
            // After a time of day, dashes would be read as a zone.
            boolean follows = value.lastIndexOf(':', word.start()) >= 0;
            return name.equals("now") ? now : (follows ? DateTimeFormatter.BASIC_ISO_DATE.format(day) : day) + " ";
        });
    }
}
