package io.kerf.engine.logical;

import java.util.Map;
import java.util.StringJoiner;
import org.jspecify.annotations.Nullable;

/** Writes the JSON in which fetched rows and answers travel within a statement. */
public final class Json {
    /** Tells how a connection spells a path's character. */
    public static final String SAMPLE = "SELECT IF(@@version LIKE '%MariaDB%', HEX('$'), '24')";

    private Json() {}

    /**
     * A path for JSON_TABLE, as a literal. MariaDB takes its bytes for the connection's character set without converting
     * them, so in UTF-16 and the like they are padded as the {@link #SAMPLE} is.
     */
    public static String path(String path, @Nullable String sample) {
        return "'"
                + (sample == null
                        ? path
                        : path.replaceAll("(.)", sample.replace("00", "\0").replace("24", "$0")))
                + "'";
    }

    /** A JSON object in ASCII, without the values that are null. */
    static String object(Map<String, ? extends @Nullable Object> members) {
        StringJoiner object = new StringJoiner(",", "{", "}");
        members.forEach((key, value) -> {
            if (value != null) {
                object.add(string(key) + ":" + string(value.toString()));
            }
        });
        return object.toString();
    }

    private static String string(String text) {
        StringBuilder quoted = new StringBuilder("\"");
        for (int i = 0; i < text.length(); i++) {
            char c = text.charAt(i);
            if (c < ' ' || c > '~' || c == '"' || c == '\\') {
                quoted.append("\\u%04x".formatted((int) c));
            } else {
                quoted.append(c);
            }
        }
        return quoted.append('"').toString();
    }
}
