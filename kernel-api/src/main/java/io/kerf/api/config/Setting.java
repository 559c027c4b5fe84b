package io.kerf.api.config;

import io.kerf.api.error.KerfException;
import java.util.ArrayList;
import java.util.Collection;
import java.util.EnumSet;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Locale;
import java.util.Map;
import java.util.Optional;

/** A place in the configuration, which may be absent. Errors name its file and line. */
public interface Setting {
    /** Whether the key is there, even with no value. */
    boolean isPresent();

    /** A key of this mapping; absent if this is. Asking makes the key a valid one. */
    Setting get(String key) throws KerfException;

    /** The entries of a mapping whose keys the user chooses, in order; none if absent. */
    Map<String, Setting> entries() throws KerfException;

    /** The items of a list; none if absent. */
    List<Setting> items() throws KerfException;

    /** The items of a list, or a scalar as the only one; none if absent. */
    default List<Setting> oneOrMore() throws KerfException {
        return items();
    }

    /** The scalar as written. It is an error if there is none. */
    String text() throws KerfException;

    /** The scalar, which must be one of these names; {@code what} says what they name, for the error. */
    default String oneOf(String what, Collection<String> valid) throws KerfException {
        String name = text().strip();
        if (!valid.contains(name)) {
            throw unknown(what, name, valid);
        }
        return name;
    }

    /** The entry whose name the scalar is; {@code what} is as for {@link #oneOf}. */
    default <T> T entryOf(String what, Map<String, T> entries) throws KerfException {
        T entry = entries.get(text().strip());
        if (entry == null) {
            throw unknown(what, text(), entries.keySet());
        }
        return entry;
    }

    /** The constant whose name the scalar is, in any letter case; {@code what} is as for {@link #oneOf}. */
    default <E extends Enum<E>> E constantOf(String what, Class<E> type) throws KerfException {
        Map<String, E> constants = new LinkedHashMap<>();
        EnumSet.allOf(type).forEach(constant -> constants.put(constant.name(), constant));
        E constant = constants.get(text().strip().toUpperCase(Locale.ROOT));
        if (constant == null) {
            throw unknown(what, text(), constants.keySet());
        }
        return constant;
    }

    /** The scalars of a list, or a scalar as the only one; none if absent. */
    default List<String> texts() throws KerfException {
        List<String> texts = new ArrayList<>();
        for (Setting item : oneOrMore()) {
            texts.add(item.text());
        }
        return texts;
    }

    /** The scalar as written, if there is one. */
    Optional<String> optionalText() throws KerfException;

    /** A whole number within inclusive bounds. It is an error if there is none. */
    long number(long min, long max) throws KerfException;

    /** A whole number within inclusive bounds, or the fallback if there is none. */
    default long number(long min, long max, long fallback) throws KerfException {
        return optionalText().isPresent() ? number(min, max) : fallback;
    }

    /** True or false, in any of YAML's spellings; the fallback if there is no value. */
    boolean flag(boolean fallback) throws KerfException;

    /** The object that a {@link Rule} has put here, if it is of this type. YAML has none. */
    default <T> Optional<T> instance(Class<T> type) {
        return Optional.empty();
    }

    /** A hash of all that is here, whatever the layout and the order of keys. It makes no key a valid one. */
    int fingerprint();

    /** An error about this place, to throw. */
    KerfException error(String message);

    /** An error for a name that is not among the valid ones, which suggests the nearest. */
    KerfException unknown(String what, String name, Collection<String> valid);
}
