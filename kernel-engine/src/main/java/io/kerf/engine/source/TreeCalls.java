package io.kerf.engine.source;

import java.util.ArrayList;
import java.util.List;
import java.util.regex.MatchResult;
import java.util.regex.Matcher;
import java.util.regex.Pattern;
import java.util.stream.Collectors;
import java.util.stream.Stream;

/** Writes out the calls in one of PostgreSQL's expression trees that concern the session. */
final class TreeCalls {
    /** The ids of set_config, and of the functions for advisory locks. */
    static final String CHANGING = "2078|288[0-9]|289[0-2]|3089|309[0-6]";
    /** Those, and the ids of current_setting. */
    static final String ALL = CHANGING + "|2077|3294";

    private static final Pattern CALL = Pattern.compile("funcid (" + ALL + ") [^{]*+");
    /** The bytes of a constant. The first four of a text are its length. */
    private static final Pattern CONSTANT = Pattern.compile("\\{CONST [^\\[}]*+\\[((?: -?\\d++){4})((?: \\d++)++) ]");

    private TreeCalls() {}

    /** With {@code x} for each argument that is computed or does not matter. */
    static String of(String tree) {
        return CALL.matcher(tree).results().map(call -> "; " + text(call, tree)).collect(Collectors.joining());
    }

    private static String text(MatchResult call, String tree) {
        List<String> arguments = arguments(tree, call.end());
        return switch (call.group(1)) {
            case "2078" -> "set_config(" + name(arguments.get(0)) + ", x, " + truth(arguments.get(2)) + ")";
            case "2077", "3294" -> "current_setting(" + name(arguments.get(0)) + ")";
            case "2884", "2885", "2890", "2891", "2892" -> "pg_advisory_unlock(x)";
            default -> call.group(1).startsWith("3") ? "pg_advisory_xact_lock(x)" : "pg_advisory_lock(x)";
        };
    }

    private static List<String> arguments(String tree, int from) {
        List<String> arguments = new ArrayList<>();
        for (int at = from, start = from, depth = 0; depth >= 0 && at < tree.length(); at++) {
            char c = tree.charAt(at);
            if (c == '\\') {
                at++;
            } else if (c == '{' && depth++ == 0) {
                start = at;
            } else if (c == '}' && --depth == 0) {
                arguments.add(tree.substring(start, at));
            }
        }
        return arguments;
    }

    private static String name(String argument) {
        Matcher constant = CONSTANT.matcher(argument);
        return constant.lookingAt()
                ? Stream.of(constant.group(2).trim().split(" "))
                        .map(code -> Character.toString(Integer.parseInt(code)))
                        .collect(Collectors.joining("", "'", "'"))
                : "x";
    }

    private static String truth(String argument) {
        Matcher constant = CONSTANT.matcher(argument);
        // Code that may give a setting for good says false somewhere.
        return constant.lookingAt()
                ? String.valueOf((constant.group(1) + constant.group(2)).contains("1"))
                : "x OR false";
    }
}
