package io.kerf.engine.execute.state;

import java.util.regex.Pattern;

/** The databases' functions for locks on a name or number. Kerf keeps all such locks on the default source. */
public final class AdvisoryLocks {
    private static final Pattern FUNCTIONS =
            Pattern.compile("PG_(TRY_)?ADVISORY_\\w+|(GET|RELEASE|IS_FREE|IS_USED)_LOCK|RELEASE_ALL_LOCKS");
    private static final Pattern LASTING = Pattern.compile("PG_(TRY_)?ADVISORY_LOCK(_SHARED)?|GET_LOCK");

    private AdvisoryLocks() {}

    /** Whether a function, named in upper case, takes, frees or asks for one. */
    public static boolean areUsedBy(String function) {
        return FUNCTIONS.matcher(function).matches();
    }

    /** Whether it takes one that outlives the transaction. */
    public static boolean areKeptBy(String function) {
        return LASTING.matcher(function).matches();
    }
}
