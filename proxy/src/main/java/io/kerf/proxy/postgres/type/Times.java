package io.kerf.proxy.postgres.type;

import io.kerf.api.run.DateStyle;
import io.netty.buffer.ByteBuf;
import java.math.BigDecimal;
import java.time.LocalDate;
import java.time.LocalDateTime;

/** The binary forms of dates, times and intervals, from the text that a server gives. */
final class Times {
    static final LocalDateTime EPOCH = LocalDateTime.of(2000, 1, 1, 0, 0);

    private static final long SECOND = 1_000_000;
    private static final long MINUTE = 60 * SECOND;
    private static final long HOUR = 60 * MINUTE;
    private static final long DAY = 24 * HOUR;

    private Times() {}

    static void date(String text, ByteBuf out) {
        out.writeInt(
                switch (text) {
                    case "infinity" -> Integer.MAX_VALUE;
                    case "-infinity" -> Integer.MIN_VALUE;
                    default -> Math.toIntExact(days(text));
                });
    }

    static BinaryForm date(DateStyle style) {
        return (text, out) ->
                out.writeInt((int) Math.max(Integer.MIN_VALUE, Math.min(Integer.MAX_VALUE, style.rank(text))));
    }

    static BinaryForm timestamp(DateStyle style) {
        return (text, out) -> out.writeLong(style.rank(text));
    }

    private static long days(String text) {
        int dash = text.indexOf('-');
        int year = Integer.parseInt(text, 0, dash, 10);
        return LocalDate.of(
                                text.endsWith(" BC") ? 1 - year : year,
                                Integer.parseInt(text, dash + 1, dash + 3, 10),
                                Integer.parseInt(text, dash + 4, dash + 6, 10))
                        .toEpochDay()
                - EPOCH.toLocalDate().toEpochDay();
    }

    /** With or without a zone. */
    static void timestamp(String text, ByteBuf out) {
        if (text.endsWith("infinity")) {
            out.writeLong(text.startsWith("-") ? Long.MIN_VALUE : Long.MAX_VALUE);
            return;
        }
        String time = text.substring(text.indexOf(' ') + 1, text.length() - (text.endsWith(" BC") ? 3 : 0));
        int zone = zoneStart(time);
        out.writeLong(days(text) * DAY + clock(time.substring(0, zone)) - clock(time.substring(zone)));
    }

    /** With or without a zone, which is counted in seconds to the west. */
    static void time(String text, ByteBuf out) {
        int zone = zoneStart(text);
        out.writeLong(clock(text.substring(0, zone)));
        if (zone < text.length()) {
            out.writeInt((int) (-clock(text.substring(zone)) / SECOND));
        }
    }

    private static int zoneStart(String time) {
        int sign = Math.max(time.indexOf('+'), time.indexOf('-'));
        return sign < 0 ? time.length() : sign;
    }

    /** The microseconds of a signed {@code h[:m[:s[.f]]]}; 0 for the empty text. */
    private static long clock(String text) {
        if (text.isEmpty()) {
            return 0;
        }
        String[] parts = text.split(":", -1);
        long micros = Math.abs(Long.parseLong(parts[0])) * HOUR
                + (parts.length > 1 ? Long.parseLong(parts[1]) * MINUTE : 0)
                + (parts.length > 2 ? seconds(parts[2]) : 0);
        return text.startsWith("-") ? -micros : micros;
    }

    private static long seconds(String text) {
        return new BigDecimal(text).movePointRight(6).longValueExact();
    }

    /** In any IntervalStyle. */
    static void interval(String text, ByteBuf out) {
        Interval sum = new Interval();
        if (text.endsWith("infinity")) {
            boolean past = text.startsWith("-");
            sum.micros = past ? Long.MIN_VALUE : Long.MAX_VALUE;
            sum.days = past ? Integer.MIN_VALUE : Integer.MAX_VALUE;
            sum.months = sum.days;
        } else if (text.startsWith("P")) {
            sum.addIso(text);
        } else if (text.chars().anyMatch(Character::isLetter)) {
            sum.addWords(text);
        } else if (!text.startsWith("@")) {
            sum.addStandard(text);
        }
        long sign = text.endsWith(" ago") ? -1 : 1;
        out.writeLong(sign * sum.micros).writeInt((int) (sign * sum.days)).writeInt((int) (sign * sum.months));
    }

    private static final class Interval {
        long months;
        long days;
        long micros;

        void add(String amount, String unit) {
            switch (unit) {
                case "yea", "Y" -> months += 12 * Long.parseLong(amount);
                case "mon", "M" -> months += Long.parseLong(amount);
                case "day", "D" -> days += Long.parseLong(amount);
                case "hou", "TH" -> micros += HOUR * Long.parseLong(amount);
                case "min", "TM" -> micros += MINUTE * Long.parseLong(amount);
                case "sec", "TS" -> micros += seconds(amount);
                default -> throw new IllegalArgumentException(unit);
            }
        }

        /** As in P1Y-2M3DT4H5M6.5S. */
        void addIso(String text) {
            String half = "";
            int start = 1;
            for (int i = 1; i < text.length(); i++) {
                char c = text.charAt(i);
                if (c == 'T') {
                    half = "T";
                } else if (Character.isLetter(c)) {
                    add(text.substring(start, i), half + c);
                }
                start = Character.isLetter(c) ? i + 1 : start;
            }
        }

        /** As in 1 year -2 mons +04:05:06, or @ 3 days 4 hours ago. */
        void addWords(String text) {
            String[] words = text.split(" ", -1);
            for (int i = 0; i < words.length; i++) {
                if (words[i].contains(":")) {
                    micros += clock(words[i]);
                } else if (Character.isLetter(words[i].charAt(0)) && !words[i].equals("ago")) {
                    add(words[i - 1], words[i].substring(0, 3));
                }
            }
        }

        /** As in +1-2 -3 +4:05:06, or -3 4:05:06, whose one sign is for all of it. */
        void addStandard(String text) {
            String sign = "";
            for (String word : text.split(" ", -1)) {
                boolean signed = word.startsWith("-") || word.startsWith("+");
                sign = signed ? word.substring(0, 1) : sign;
                String amount = signed ? word.substring(1) : word;
                int dash = amount.indexOf('-');
                if (amount.contains(":")) {
                    micros += clock(sign + amount);
                } else if (dash < 0) {
                    add(sign + amount, "D");
                } else {
                    add(sign + amount.substring(0, dash), "Y");
                    add(sign + amount.substring(dash + 1), "M");
                }
            }
        }
    }
}
