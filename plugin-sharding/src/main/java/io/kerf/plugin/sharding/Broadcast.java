package io.kerf.plugin.sharding;

import io.kerf.api.config.Rule;
import io.kerf.api.config.Tree;
import java.util.List;
import java.util.Map;

/** The rule {@code !BROADCAST}, in Java. */
public final class Broadcast {
    private Broadcast() {}

    /** Each source holds a whole copy of these. */
    public static Rule tables(String... names) {
        List<String> tables = List.of(names);
        return () -> new Tree().put("!BROADCAST", Map.of("tables", tables));
    }
}
