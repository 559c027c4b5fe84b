package io.kerf.engine.config;

import java.util.List;
import java.util.Map;
import java.util.Objects;
import org.jspecify.annotations.Nullable;

/** A YAML value with its aliases, merge keys and placeholders resolved. Lines count from 1. */
sealed interface Yaml {
    int line();

    /** A local tag such as {@code SHARDING}, without its exclamation mark. */
    @Nullable
    String tag();

    /** The text is null where the file gives no value. Only the builder gives an instance. */
    record Scalar(
            int line,
            @Nullable String tag,
            @Nullable String text,
            @Nullable Object instance) implements Yaml {
        Scalar(int line, @Nullable String tag, @Nullable String text) {
            this(line, tag, text, null);
        }
    }

    record Sequence(int line, @Nullable String tag, List<Yaml> items) implements Yaml {}

    record Mapping(int line, @Nullable String tag, Map<String, Member> members) implements Yaml {}

    /** A mapping's value, with the line of its key. It names its file if that is not the mapping's. */
    record Member(int line, Yaml value, @Nullable String file) {
        Member(int line, Yaml value) {
            this(line, value, null);
        }

        String fileOr(String ofMapping) {
            return file == null ? ofMapping : file;
        }
    }

    /** The same for the same content, on whichever lines. */
    default int fingerprint() {
        if (this instanceof Sequence list) {
            return list.items().stream().map(Yaml::fingerprint).toList().hashCode();
        }
        if (this instanceof Mapping mapping) {
            return mapping.members().entrySet().stream()
                    .mapToInt(member ->
                            (member.getKey() + ":" + member.getValue().value().fingerprint()).hashCode()
                                    * (member.getKey().hashCode() | 1))
                    .sum();
        }
        return Objects.hashCode(((Scalar) this).text());
    }

    default boolean isEmpty() {
        return this instanceof Scalar scalar && scalar.text() == null;
    }
}
