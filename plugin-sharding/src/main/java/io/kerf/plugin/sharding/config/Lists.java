package io.kerf.plugin.sharding.config;

import io.kerf.api.config.Setting;
import io.kerf.api.error.KerfException;
import io.kerf.plugin.sharding.inline.InlineException;
import io.kerf.plugin.sharding.inline.Names;
import java.util.List;
import java.util.stream.Stream;

/** The lists of names in a configuration. */
final class Lists {
    private Lists() {}

    /** Those of an inline expression. */
    static List<String> expand(Setting setting) throws KerfException {
        try {
            List<String> names = Names.expand(setting.text());
            if (names.isEmpty()) {
                throw setting.error("the expression stands for no name");
            }
            return names;
        } catch (InlineException mistake) {
            throw setting.error("bad inline expression: " + mistake.getMessage());
        }
    }

    /** Those between commas. */
    static List<String> split(Setting setting) throws KerfException {
        List<String> names = Stream.of(setting.text().split(","))
                .map(String::strip)
                .filter(name -> !name.isEmpty())
                .toList();
        if (names.isEmpty()) {
            throw setting.error("expected a name");
        }
        return names;
    }
}
