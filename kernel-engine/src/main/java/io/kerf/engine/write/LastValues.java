package io.kerf.engine.write;

import io.kerf.engine.execute.Call;
import java.util.Map;
import org.jspecify.annotations.Nullable;

/** What PostgreSQL's currval and lastval give for the counters, to each client. */
public final class LastValues {
    private LastValues() {}

    private static Map<Object, Object> of(Call call) {
        return call.client().attributes();
    }

    public static void drew(Counter counter, long value, Call call) {
        of(call).put(counter.identity(), value);
        of(call).put(LastValues.class, value);
    }

    /** The client may have drawn from a sequence of a database. */
    public static void drewElsewhere(Call call) {
        of(call).remove(LastValues.class);
    }

    public static @Nullable Long current(Counter counter, Call call) {
        return (Long) of(call).get(counter.identity());
    }

    public static @Nullable Long last(Call call) {
        return (Long) of(call).get(LastValues.class);
    }
}
