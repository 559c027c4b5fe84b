package io.kerf.plugin.sharding.inline;

import java.sql.Timestamp;
import java.time.LocalDate;
import java.time.LocalDateTime;
import java.time.Month;
import java.time.format.DateTimeFormatter;
import java.time.temporal.ChronoField;
import java.time.temporal.TemporalAccessor;
import java.util.ArrayList;
import java.util.List;
import java.util.Locale;
import java.util.Map;
import java.util.Set;
import java.util.stream.IntStream;
import java.util.stream.Stream;

/** The methods that an expression may call on numbers, texts, lists and dates. */
final class Methods {
    private static final int MAX_PADDING = 256;
    private static final Map<String, ChronoField> FIELDS = Map.of(
            "getYear", ChronoField.YEAR,
            "getMonthValue", ChronoField.MONTH_OF_YEAR,
            "getDayOfMonth", ChronoField.DAY_OF_MONTH,
            "getDayOfYear", ChronoField.DAY_OF_YEAR,
            "getHour", ChronoField.HOUR_OF_DAY);

    /** By the number of arguments. */
    private static final List<Set<String>> NAMES = Stream.of(
                    "abs hashCode toString toInteger toLong toBigInteger intValue longValue length size trim toLowerCase"
                            + " toUpperCase reverse flatten toList toLocalDate toLocalDateTime getYear getMonth getMonthValue"
                            + " getDayOfMonth getDayOfYear getHour getTime",
                    "intdiv mod substring charAt take takeRight drop padLeft padRight indexOf lastIndexOf startsWith"
                            + " endsWith contains equals step format",
                    "substring padLeft padRight replace")
            .map(names -> Set.of(names.split(" ")))
            .toList();

    private Methods() {}

    static boolean isName(String name) {
        return NAMES.stream().anyMatch(names -> names.contains(name));
    }

    static boolean exists(String name, int arguments) {
        return arguments < NAMES.size() && NAMES.get(arguments).contains(name);
    }

    static Object call(String name, Object self, List<Object> arguments) throws InlineException {
        if (self instanceof List<?> list) {
            return ofList(name, list, arguments);
        }
        if (name.equals("hashCode")) {
            return self.hashCode();
        } else if (name.equals("toString")) {
            return self.toString();
        } else if (name.equals("equals")) {
            return self.equals(arguments.get(0));
        } else if (self instanceof String text) {
            return ofText(name, text, arguments);
        } else if (self instanceof Number || self instanceof Character) {
            return ofNumber(name, Arithmetic.number(self), arguments);
        } else if (self instanceof java.util.Date date) {
            return ofOldDate(name, date, arguments);
        } else if (self instanceof TemporalAccessor time) {
            return ofTime(name, time, arguments);
        }
        throw missing(name, self);
    }

    private static Object ofNumber(String name, Number self, List<Object> arguments) throws InlineException {
        return switch (name) {
            case "abs" -> Arithmetic.abs(self);
            case "toInteger", "intValue" -> self.intValue();
            case "toLong", "longValue" -> self.longValue();
            case "toBigInteger" -> Arithmetic.big(self);
            case "intdiv" -> Arithmetic.apply("intdiv", self, Arithmetic.number(arguments.get(0)));
            case "mod" -> Arithmetic.apply("%", self, Arithmetic.number(arguments.get(0)));
            default -> throw missing(name, self);
        };
    }

    private static Object ofText(String name, String self, List<Object> arguments) throws InlineException {
        int length = self.length();
        Object first = arguments.isEmpty() ? "" : arguments.get(0);
        return switch (name) {
            case "toInteger" -> Integer.valueOf(self.trim());
            case "toLong" -> Long.valueOf(self.trim());
            case "toBigInteger" -> Arithmetic.parse(self.trim());
            // A cast takes a single character for its code.
            case "intValue" -> (int) only(self);
            case "longValue" -> (long) only(self);
            case "length", "size" -> length;
            case "trim" -> self.trim();
            case "toLowerCase" -> self.toLowerCase(Locale.ROOT);
            case "toUpperCase" -> self.toUpperCase(Locale.ROOT);
            case "reverse" -> new StringBuilder(self).reverse().toString();
            case "substring" ->
                self.substring(integer(first), arguments.size() > 1 ? integer(arguments.get(1)) : length);
            case "charAt" -> self.charAt(integer(first));
            case "take" -> self.substring(0, clamp(first, length));
            case "takeRight" -> self.substring(length - clamp(first, length));
            case "drop" -> self.substring(clamp(first, length));
            case "padLeft" -> padding(self, arguments) + self;
            case "padRight" -> self + padding(self, arguments);
            case "indexOf" -> self.indexOf(text(first));
            case "lastIndexOf" -> self.lastIndexOf(text(first));
            case "startsWith" -> self.startsWith(text(first));
            case "endsWith" -> self.endsWith(text(first));
            case "contains" -> self.contains(text(first));
            case "replace" -> replace(self, text(first), text(arguments.get(1)));
            default -> throw missing(name, self);
        };
    }

    private static char only(String text) throws InlineException {
        if (text.length() != 1) {
            throw new InlineException("a text is not a number; convert it with toLong()");
        }
        return text.charAt(0);
    }

    private static int clamp(Object count, int length) throws InlineException {
        return Math.max(0, Math.min(length, integer(count)));
    }

    private static String padding(String text, List<Object> arguments) throws InlineException {
        int width = integer(arguments.get(0));
        String fill = arguments.size() > 1 ? text(arguments.get(1)) : " ";
        if (width > MAX_PADDING || fill.isEmpty()) {
            throw new InlineException("padding takes a width of up to " + MAX_PADDING + " and a text to fill it");
        }
        int missing = width <= text.length() ? 0 : width - text.length();
        return fill.repeat(missing / fill.length() + 1).substring(0, missing);
    }

    private static String replace(String text, String old, String replacement) throws InlineException {
        if ((text.length() + 1L) * replacement.length() > Evaluator.MAX_WORK) {
            throw Evaluator.tooMuchWork();
        }
        return text.replace(old, replacement);
    }

    private static Object ofList(String name, List<?> self, List<Object> arguments) throws InlineException {
        return switch (name) {
            case "size" -> self.size();
            case "toList" -> self;
            case "contains" -> self.contains(arguments.get(0));
            case "reverse" ->
                IntStream.range(0, self.size())
                        .mapToObj(i -> self.get(self.size() - 1 - i))
                        .toList();
            case "flatten" -> {
                List<Object> flat = new ArrayList<>();
                flatten(self, flat);
                yield flat;
            }
            case "step" -> {
                int step = integer(arguments.get(0));
                if (step <= 0) {
                    throw new InlineException("step takes a positive number");
                }
                yield IntStream.range(0, self.size())
                        .filter(i -> i % step == 0)
                        .mapToObj(self::get)
                        .toList();
            }
            default -> throw new InlineException("a list has no method " + name);
        };
    }

    /** The evaluator has already counted each nested item as work. */
    private static void flatten(List<?> list, List<Object> flat) {
        for (Object item : list) {
            if (item instanceof List<?> inner) {
                flatten(inner, flat);
            } else {
                flat.add(item);
            }
        }
    }

    @SuppressWarnings("JavaUtilDate") // getTime is the one method that all its subclasses keep.
    private static Object ofOldDate(String name, java.util.Date self, List<Object> arguments) throws InlineException {
        LocalDateTime time =
                (self instanceof Timestamp exact ? exact : new Timestamp(self.getTime())).toLocalDateTime();
        return switch (name) {
            case "getTime" -> self.getTime();
            case "getYear" -> time.getYear() - 1900;
            case "getMonth" -> time.getMonthValue() - 1;
            case "toLocalDateTime" -> time;
            case "toLocalDate", "format" -> ofTime(name, time, arguments);
            default -> throw missing(name, self);
        };
    }

    private static Object ofTime(String name, TemporalAccessor self, List<Object> arguments) throws InlineException {
        ChronoField field = FIELDS.get(name);
        if (field != null) {
            return self.get(field);
        }
        return switch (name) {
            case "getMonth" -> Month.from(self).name();
            case "toLocalDate" -> LocalDate.from(self);
            case "toLocalDateTime" -> LocalDateTime.from(self);
            case "format" ->
                DateTimeFormatter.ofPattern(text(arguments.get(0)), Locale.US).format(self);
            default -> throw missing(name, self);
        };
    }

    static String text(Object value) throws InlineException {
        if (!(value instanceof String || value instanceof Character)) {
            throw new InlineException("expected a text, but found " + print(value));
        }
        return value.toString();
    }

    static int integer(Object value) throws InlineException {
        if (!(value instanceof Integer || value instanceof Long)) {
            throw new InlineException("expected a whole number, but found " + print(value));
        }
        return Math.toIntExact(((Number) value).longValue());
    }

    /** A value as part of a name. */
    static String print(Object value) throws InlineException {
        if (value instanceof List) {
            throw new InlineException("expected one value, but found a list; flatten() undoes lists in lists");
        }
        return value.toString();
    }

    private static InlineException missing(String name, Object self) {
        return new InlineException("a " + self.getClass().getSimpleName() + " has no method " + name);
    }
}
