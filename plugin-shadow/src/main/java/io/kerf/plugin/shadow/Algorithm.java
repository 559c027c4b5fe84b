package io.kerf.plugin.shadow;

import io.kerf.api.config.Setting;
import io.kerf.api.error.KerfException;
import io.kerf.plugin.shadow.spi.ShadowAlgorithm;
import java.math.BigDecimal;
import java.util.List;
import java.util.Locale;
import java.util.function.Predicate;
import java.util.regex.Pattern;
import java.util.regex.PatternSyntaxException;
import java.util.stream.Stream;

/** An entry of {@code shadowAlgorithms}. */
sealed interface Algorithm {

    /** SQL_HINT. */
    record ByHint() implements Algorithm {}

    /** It goes by a value, in one operation: {@code insert}, {@code update}, {@code delete} or {@code select}. */
    record ByColumn(String column, String operation, Predicate<Object> marks) implements Algorithm {
        ByColumn on(String other) {
            return new ByColumn(other, operation, marks);
        }
    }

    static Algorithm read(Setting entry, List<ShadowAlgorithm> provided) throws KerfException {
        Setting name = entry.get("type");
        Setting props = entry.get("props");
        String type = name.text().strip();
        for (ShadowAlgorithm algorithm : provided) {
            if (algorithm.type().equalsIgnoreCase(type)) {
                return byColumn(props, algorithm.create(props));
            }
        }
        return switch (type.toUpperCase(Locale.ROOT)) {
            case "SQL_HINT" -> {
                // ShardingSphere ignores them too, and many files have kept those of SIMPLE_HINT.
                for (Setting ignored : props.entries().values()) {
                    ignored.optionalText();
                }
                yield new ByHint();
            }
            case "SIMPLE_HINT" ->
                throw name.error("Kerf does not read the comments of SIMPLE_HINT. Use the type SQL_HINT, and mark"
                        + " test traffic with /* kerf: SHADOW=true */");
            case "VALUE_MATCH" -> byColumn(props, equalTo(props.get("value").text()));
            case "REGEX_MATCH" -> byColumn(props, matching(props.get("regex")));
            default ->
                throw name.unknown(
                        "shadow algorithm type",
                        type,
                        Stream.concat(
                                        Stream.of("VALUE_MATCH", "REGEX_MATCH", "SQL_HINT"),
                                        provided.stream().map(ShadowAlgorithm::type))
                                .toList());
        };
    }

    private static Algorithm byColumn(Setting props, Predicate<Object> marks) throws KerfException {
        Setting setting = props.get("operation");
        String operation = setting.text().strip().toLowerCase(Locale.ROOT);
        List<String> valid = List.of("insert", "update", "delete", "select");
        if (!valid.contains(operation)) {
            throw setting.unknown("operation", setting.text(), valid);
        }
        return new ByColumn(props.get("column").text().strip(), operation, marks);
    }

    private static Predicate<Object> equalTo(String marker) {
        BigDecimal number = Marker.number(marker);
        return value -> {
            if (value instanceof BigDecimal decimal && number != null) {
                return decimal.compareTo(number) == 0;
            }
            return value instanceof Boolean ? marker.equalsIgnoreCase(value.toString()) : marker.equals(text(value));
        };
    }

    private static Predicate<Object> matching(Setting regex) throws KerfException {
        try {
            Pattern pattern = Pattern.compile(regex.text());
            return value -> pattern.matcher(text(value)).matches();
        } catch (PatternSyntaxException e) {
            throw regex.error("is not a regular expression: " + e.getDescription());
        }
    }

    /** Without an exponent, unless that would take more digits than any column holds. */
    private static String text(Object value) {
        return value instanceof BigDecimal decimal && Math.abs((long) decimal.scale()) < Marker.MAX_DIGITS
                ? decimal.toPlainString()
                : value.toString();
    }
}
