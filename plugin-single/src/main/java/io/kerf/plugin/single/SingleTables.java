package io.kerf.plugin.single;

import io.kerf.api.config.Rule;
import io.kerf.api.config.Tree;
import java.util.List;

/** The rule {@code !SINGLE}, in Java. It is checked when Kerf is built. */
public final class SingleTables implements Rule {
    private final Tree rule = new Tree();

    private SingleTables() {}

    /** One that says nothing yet. */
    public static SingleTables rule() {
        return new SingleTables();
    }

    /** Says where tables lie. Each name may have a schema before it, and either may be a star. */
    public SingleTables on(String source, String... tables) {
        List.of(tables).forEach(table -> rule.add("tables", source + "." + table));
        return this;
    }

    /** Where new tables go, and statements that name none. */
    public SingleTables defaultSource(String source) {
        rule.put("defaultDataSource", source);
        return this;
    }

    @Override
    public Tree settings() {
        return new Tree().put("!SINGLE", rule);
    }
}
