package io.kerf.engine.execute.state;

import java.util.List;
import java.util.Locale;
import java.util.Objects;
import java.util.regex.Pattern;

/** Finds the user variables that a statement may have assigned. Each name has its at sign. */
public final class UserVariables {
    /** It also matches within strings, at the cost of reading a variable that is not set. */
    private static final Pattern NAME =
            Pattern.compile("(?<!@)@(?:([\\p{L}\\w$.]{1,64})|[`'\"]([^`'\"\\\\]{1,64})[`'\"])");

    private UserVariables() {}

    public static List<String> namedIn(String sql) {
        return NAME.matcher(sql)
                .results()
                .map(found -> name(Objects.requireNonNullElse(found.group(1), found.group(2))))
                .toList();
    }

    private static String name(String bare) {
        return "@" + bare.toLowerCase(Locale.ROOT);
    }
}
