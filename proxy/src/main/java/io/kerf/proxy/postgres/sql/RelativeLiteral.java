package io.kerf.proxy.postgres.sql;

import io.kerf.api.sql.Span;
import io.kerf.engine.lex.Mentions;
import io.kerf.engine.lex.Scanner;
import io.kerf.engine.lex.Syntax;
import java.time.LocalDate;
import java.time.format.DateTimeFormatter;
import java.util.ArrayList;
import java.util.List;
import java.util.Locale;
import java.util.Set;
import java.util.regex.Pattern;

/**
 * A string such as 'now' or 'tomorrow 10:00', which depends on the clock if it is read as a time.
 *
 * @param typed whether the name of a date's or time's type stands before it, where no parameter can
 */
public record RelativeLiteral(Span span, String value, boolean typed) {
    private static final Pattern WORD = Pattern.compile("(?i)(?<![a-z])(now|today|tomorrow|yesterday)(?![a-z])");
    private static final Set<String> TYPES = Set.of("DATE", "TIME", "TIMETZ", "TIMESTAMP", "TIMESTAMPTZ", "ZONE");
    private static final int MAX_LENGTH = 100;

    public static List<RelativeLiteral> in(String sql, Syntax syntax) {
        if (!Mentions.has(sql, "now") && !Mentions.has(sql, "day") && !Mentions.has(sql, "tomorrow")) {
            return List.of();
        }
        List<RelativeLiteral> found = new ArrayList<>();
        String before = "";
        for (Scanner tokens = new Scanner(sql, syntax); !tokens.atEnd(); tokens.next()) {
            String value = tokens.isLiteral() && tokens.end() - tokens.start() <= MAX_LENGTH ? tokens.value() : null;
            if (value != null && WORD.matcher(value).find()) {
                found.add(new RelativeLiteral(new Span(tokens.start(), tokens.end()), value, TYPES.contains(before)));
            }
            before = tokens.word();
        }
        return found;
    }

    public boolean isNow() {
        return Mentions.has(value, "now");
    }

    /** Whether it has no other words, as a sentence would. */
    public boolean isPlain() {
        return WORD.matcher(value).replaceAll("").chars().noneMatch(Character::isLetter);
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
