package io.kerf.engine.source;

import java.util.List;
import java.util.Locale;
import java.util.regex.Pattern;

/** The databases' functions for locks on a name or number. Kerf keeps all such locks on the default source. */
public final class AdvisoryLocks {
    private static final Pattern FUNCTIONS =
            Pattern.compile("PG_(TRY_)?ADVISORY_\\w+|(GET|RELEASE|IS_FREE|IS_USED)_LOCK|RELEASE_ALL_LOCKS");
    private static final Pattern LASTING = Pattern.compile("PG_(TRY_)?ADVISORY_LOCK(_SHARED)?|GET_LOCK");
    private static final Pattern CALL = Pattern.compile("(?i)\\b(" + FUNCTIONS + ")\\s*+\\(");

    private AdvisoryLocks() {}

    /** Whether a function, named in upper case, takes, frees or asks for one. */
    public static boolean areUsedBy(String function) {
        return FUNCTIONS.matcher(function).matches();
    }

    /** Whether it takes one that outlives the transaction. */
    public static boolean areKeptBy(String function) {
        return LASTING.matcher(function).matches();
    }

    static boolean areFreedBy(String function) {
        return function.startsWith("RELEASE") || function.contains("UNLOCK");
    }

    /** Those of them that some code calls, in upper case. */
    static List<String> calledIn(String code) {
        return CALL.matcher(code)
                .results()
                .map(call -> call.group(1).toUpperCase(Locale.ROOT))
                .toList();
    }
}
