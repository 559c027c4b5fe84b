package io.kerf.engine.session;

import java.util.HashSet;
import java.util.Set;
import java.util.regex.Matcher;
import java.util.regex.Pattern;
import java.util.stream.Collectors;
import org.jspecify.annotations.Nullable;

/** The tables whose rule a RELOAD has changed for want of rows, and that so must get none by the old rule. */
final class MovedTables {
    static final MovedTables NONE = new MovedTables(Set.of());

    private final Set<String> tables;
    private final Pattern names;

    private MovedTables(Set<String> tables) {
        this.tables = tables;
        this.names = Pattern.compile(
                tables.stream().map(Pattern::quote).collect(Collectors.joining("|", "(?iu)(?<!\\w)(?:", ")(?!\\w)")));
    }

    MovedTables and(Set<String> more) {
        Set<String> all = new HashSet<>(tables);
        all.addAll(more);
        return new MovedTables(all);
    }

    /** One that the text seems to name. */
    @Nullable
    String namedIn(String sql) {
        Matcher name = names.matcher(sql);
        return !tables.isEmpty() && name.find() ? name.group() : null;
    }
}
