package io.kerf.api.config;

import io.kerf.api.error.KerfException;
import java.util.ArrayList;
import java.util.List;
import java.util.Objects;
import java.util.regex.Matcher;
import java.util.regex.Pattern;
import java.util.stream.IntStream;
import java.util.stream.Stream;

/** Expands names with ranges and lists in them, such as {@code read_${0..1}_${['a', 'b']}, spare}. */
public final class NameLists {
    private static final int MAX_NAMES = 10_000;
    private static final int MAX_LENGTH = 65_536;
    private static final Pattern PREFIX = Pattern.compile("(?i)^<(?:GROOVY|ESPRESSO|LITERAL)>");
    private static final Pattern PIECE = Pattern.compile("\\$(?:->)?\\{([^{}]*+)}|[^$,{}]++|,");
    private static final Pattern RANGE = Pattern.compile("(\\d{1,9})\\s*\\.\\.(<?)\\s*(\\d{1,9})");
    private static final Pattern ITEM = Pattern.compile("(\\d+)|'([^']*)'|\"([^\"]*)\"");

    private NameLists() {}

    /** The names, of which the last hole varies fastest. A mistake is an error about the place. */
    public static List<String> expand(String expression, Setting place) throws KerfException {
        if (expression.length() > MAX_LENGTH) {
            throw place.error("a list of names is longer than " + MAX_LENGTH + " characters");
        }
        String text = PREFIX.matcher(expression.strip()).replaceFirst("") + ",";
        List<String> names = new ArrayList<>();
        List<String> current = List.of("");
        Matcher piece = PIECE.matcher(text);
        for (int at = 0; at < text.length(); at = piece.end()) {
            if (!piece.region(at, text.length()).lookingAt()) {
                throw unreadable(expression, place);
            }
            if (piece.group().equals(",")) {
                current.stream()
                        .map(String::strip)
                        .filter(name -> !name.isEmpty())
                        .forEach(names::add);
                current = List.of("");
                continue;
            }
            List<String> choices = piece.group(1) == null
                    ? List.of(piece.group())
                    : hole(piece.group(1).strip(), place);
            if (names.size() + (long) current.size() * choices.size() > MAX_NAMES) {
                throw place.error("the expression stands for more than " + MAX_NAMES + " names");
            }
            current = current.stream()
                    .flatMap(start -> choices.stream().map(start::concat))
                    .toList();
        }
        if (names.isEmpty()) {
            throw place.error("a name is missing");
        }
        return names;
    }

    private static List<String> hole(String code, Setting place) throws KerfException {
        Matcher range = RANGE.matcher(code);
        if (range.matches()) {
            int end = Integer.parseInt(range.group(3)) + (range.group(2).isEmpty() ? 1 : 0);
            return IntStream.range(Integer.parseInt(range.group(1)), end)
                    .limit(MAX_NAMES + 1L)
                    .mapToObj(String::valueOf)
                    .toList();
        }
        List<String> items = new ArrayList<>();
        for (String text : code.replaceFirst("(?s)^\\[(.*)]$", "$1").split(",", -1)) {
            Matcher item = ITEM.matcher(text.strip());
            if (!item.matches()) {
                throw unreadable(code, place);
            }
            items.add(Stream.of(item.group(1), item.group(2), item.group(3))
                    .filter(Objects::nonNull)
                    .findFirst()
                    .orElseThrow());
        }
        return items;
    }

    private static KerfException unreadable(String text, Setting place) {
        return place.error(
                "cannot expand '%.80s': here a name may hold ranges as in ${0..3}, and lists as in ${['a', 'b']}"
                        .formatted(text));
    }
}
