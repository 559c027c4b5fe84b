package io.kerf.engine.write;

import io.kerf.engine.execute.Call;
import io.kerf.engine.source.Draws;
import java.sql.SQLException;
import java.util.Map;
import java.util.Set;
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
        if (call.executor().usesSequences()) {
            call.executor().sequences().draws().assume(Set.of(Draws.LAST), Long.toString(value));
        }
    }

    /** The client has discarded them, or a remote may have drawn from any counter for it. */
    public static void forget(Call call) {
        of(call).keySet()
                .removeIf(key -> key instanceof String name && (name.equals(LAST) || name.startsWith(CURRENT)));
    }

    public static @Nullable Long current(Counter counter, Call call) {
        return (Long) of(call).get(key(counter));
    }

    /** Of a counter or of a database's own sequence, whichever came last. */
    public static @Nullable Long last(Call call) throws SQLException {
        Long later =
                call.executor().usesSequences() ? call.executor().sequences().last(Draws.LAST, call) : null;
        return later != null ? later : (Long) of(call).get(LAST);
    }
}
