package io.kerf.engine.logical;

import java.util.Map;
import java.util.StringJoiner;
import org.jspecify.annotations.Nullable;

/** Writes the JSON in which fetched rows and answers travel within a statement. */
final class Json {
    private Json() {}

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
