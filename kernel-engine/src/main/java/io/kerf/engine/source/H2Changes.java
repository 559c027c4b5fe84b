package io.kerf.engine.source;

import java.util.HashMap;
import java.util.HashSet;
import java.util.Locale;
import java.util.Map;
import java.util.Objects;
import java.util.Set;

/**
 * How an H2 session differs from a new one, but for its user variables.
 *
 * @param originals the value that a new one has, for each setting that can follow a client
 * @param changed those of them that have another
 */
public record H2Changes(Map<String, String> originals, Set<String> changed, boolean hasTables) {
    /** Both have the commands that give a session its state, by their keys. */
    static H2Changes between(Map<String, String> own, Map<String, String> now) {
        Map<String, String> originals = new HashMap<>();
        Set<String> changed = new HashSet<>();
        Map.of("SCHEMA", "\"PUBLIC\"", "TIME ZONE", "LOCAL", "LOCK_TIMEOUT", "").forEach((key, unlisted) -> {
            String name = key.replace(" ", "").toLowerCase(Locale.ROOT);
            String command = own.get(key);
            originals.put(name, command == null ? unlisted : command.substring(("SET " + key + " ").length()));
            if (!Objects.equals(command, now.get(key))) {
                changed.add(name);
            }
        });
        return new H2Changes(
                originals,
                changed,
                now.keySet().stream().anyMatch(key -> key.startsWith("TABLE ") && !own.containsKey(key)));
    }
}
