package io.kerf.engine.write;

import io.kerf.engine.execute.Call;
import java.util.Map;
import org.jspecify.annotations.Nullable;

/** What PostgreSQL's currval and lastval give for the counters, to each client. */
public final class LastValues {
    /** Keys are texts, which a RELOAD keeps. */
    private static final String LAST = "lastval";

    private LastValues() {}

    private static String key(Counter counter) {
        return "currval of " + counter.identity();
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

    public static @Nullable Long current(Counter counter, Call call) {
        return (Long) of(call).get(key(counter));
    }

    public static @Nullable Long last(Call call) {
        return (Long) of(call).get(LAST);
    }
}
