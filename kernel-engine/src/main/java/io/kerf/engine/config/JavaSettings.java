package io.kerf.engine.config;

import io.kerf.api.config.Tree;
import io.kerf.api.error.ErrorCode;
import io.kerf.api.error.KerfException;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.Collection;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;

/** The settings that an application has given to the builder, to be joined with those of a file. Immutable. */
public final class JavaSettings {
    public static final JavaSettings NONE = new JavaSettings(List.of());

    /** The line of whatever comes from no file. */
    static final int NO_LINE = 0;

    static final String ORIGIN = "Kerf.builder()";
    private static final int MAX_DEPTH = 50;

    private final List<Yaml.Mapping> parts;

    private JavaSettings(List<Yaml.Mapping> parts) {
        this.parts = parts;
    }

    /** These, and a copy of the tree as it is now. */
    public JavaSettings and(Tree tree) {
        Map<String, Yaml.Member> top = new LinkedHashMap<>();
        List<Yaml> rules = new ArrayList<>();
        tree.values().forEach((key, value) -> {
            if (key.startsWith("!")) {
                rules.add(convert(value, key.substring(1), key, 0));
            } else {
                top.put(key, new Yaml.Member(NO_LINE, convert(value, null, key, 0)));
            }
        });
        if (!rules.isEmpty()) {
            top.put("rules", new Yaml.Member(NO_LINE, new Yaml.Sequence(NO_LINE, null, rules)));
        }
        return new JavaSettings(Stream.concat(parts.stream(), Stream.of(new Yaml.Mapping(NO_LINE, null, top)))
                .toList());
    }

    private static Yaml convert(@Nullable Object value, @Nullable String tag, String path, int depth) {
        if (value == null || depth > MAX_DEPTH) {
            throw new IllegalArgumentException(
                    value == null ? path + " is null" : "A setting is nested more than " + MAX_DEPTH + " deep");
        }
        if ((value instanceof Tree tree ? tree.values() : value) instanceof Map<?, ?> map) {
            Map<String, Yaml.Member> members = new LinkedHashMap<>();
            map.forEach((key, inner) -> members.put(
                    String.valueOf(key), new Yaml.Member(NO_LINE, convert(inner, null, path + "." + key, depth + 1))));
            return new Yaml.Mapping(NO_LINE, tag, members);
        }
        if (value instanceof Collection<?> items) {
            return new Yaml.Sequence(
                    NO_LINE,
                    tag,
                    items.stream()
                            .map(item -> convert(item, null, "an item of " + path, depth + 1))
                            .toList());
        }
        boolean plain = value instanceof CharSequence
                || value instanceof Number
                || value instanceof Boolean
                || value instanceof Path;
        String text = value instanceof Enum<?> constant
                ? constant.name()
                : plain ? value.toString() : value.getClass().getName();
        return new Yaml.Scalar(NO_LINE, tag, text, plain ? null : value);
    }

    /** A file's root with these settings. Mappings and lists are joined, and so are rules of one tag; a value may be given once. */
    Yaml joinedWith(Yaml file) throws KerfException {
        Yaml all = file;
        for (Yaml part : parts) {
            all = join(all, part, "");
        }
        return all;
    }

    private static Yaml join(Yaml first, Yaml second, String path) throws KerfException {
        if (first.isEmpty()) {
            return second;
        }
        if (first instanceof Yaml.Mapping one && second instanceof Yaml.Mapping other) {
            Map<String, Yaml.Member> members = new LinkedHashMap<>(one.members());
            for (Map.Entry<String, Yaml.Member> entry : other.members().entrySet()) {
                Yaml.Member earlier = members.putIfAbsent(entry.getKey(), entry.getValue());
                if (earlier != null) {
                    Yaml joined = join(
                            earlier.value(),
                            entry.getValue().value(),
                            (path.isEmpty() ? "" : path + ".") + entry.getKey());
                    members.put(
                            entry.getKey(),
                            new Yaml.Member(
                                    earlier.value().isEmpty() ? NO_LINE : earlier.line(), joined, earlier.file()));
                }
            }
            return new Yaml.Mapping(one.line(), one.tag(), members);
        }
        if (first instanceof Yaml.Sequence one && second instanceof Yaml.Sequence other) {
            List<Yaml> items = new ArrayList<>(one.items());
            for (Yaml item : other.items()) {
                int same = item.tag() == null
                        ? -1
                        : items.stream().map(Yaml::tag).toList().indexOf(item.tag());
                if (same < 0) {
                    items.add(item);
                } else {
                    items.set(same, join(items.get(same), item, "!" + item.tag()));
                }
            }
            return new Yaml.Sequence(one.line(), one.tag(), items);
        }
        throw new KerfException(
                ErrorCode.BAD_CONFIGURATION,
                ORIGIN + ": " + path + ": is given twice"
                        + (first.line() == NO_LINE ? "" : ", also on line " + first.line() + " of the YAML")
                        + "; keep one");
    }
}
