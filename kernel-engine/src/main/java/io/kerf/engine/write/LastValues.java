package io.kerf.engine.write;

import io.kerf.engine.execute.Call;
import java.util.Map;
import org.jspecify.annotations.Nullable;

/** What PostgreSQL's currval and lastval give for the counters, to each client. */
public final class LastValues {
    /** Keys are texts, which a RELOAD keeps. */
    private static final String LAST = "lastval";

    private static final String CURRENT = "currval of ";

    private LastValues() {}

    private static String key(Counter counter) {
        return CURRENT + counter.identity();
    }

    private static Map<Object, Object> of(Call call) {
        return call.client().attributes();
    }

    public static void drew(Counter counter, long value, Call call) {
        of(call).put(key(counter), value);
        of(call).put(LAST, value);
    }

    /** The client may have drawn from a sequence of a database. */
    public static void drewElsewhere(Call call) {
        of(call).remove(LAST);
    }

    /** A remote may have drawn from any counter for the client. */
    public static void forget(Call call) {
        of(call).keySet()
                .removeIf(key -> key instanceof String name && (name.equals(LAST) || name.startsWith(CURRENT)));
    }

    public static @Nullable Long current(Counter counter, Call call) {
        return (Long) of(call).get(key(counter));
    }

    public static @Nullable Long last(Call call) {
        return (Long) of(call).get(LAST);
    }
}
