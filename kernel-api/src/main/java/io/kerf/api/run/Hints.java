package io.kerf.api.run;

import java.util.ArrayList;
import java.util.HashMap;
import java.util.HashSet;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import java.util.Set;
import org.jspecify.annotations.Nullable;

/**
 * Hints for the statements that one thread runs, until closed. They come before those of a comment.
 *
 * <pre>{@code
 * try (Hints hints = Hints.open().writeRouteOnly(true)) {
 *     statement.executeQuery("SELECT * FROM t_order");
 * }
 * }</pre>
 */
public final class Hints implements AutoCloseable {
    private static final ThreadLocal<@Nullable Hints> CURRENT = new ThreadLocal<>();

    /** Spares the look-up where no hint is ever used. A thread that opens a scope sees its own write. */
    private static boolean everOpened;

    private final @Nullable Hints outer;
    private final Map<String, List<Object>> databaseValues = new HashMap<>();
    private final Map<String, List<Object>> tableValues = new HashMap<>();
    private final Set<String> disabledAudits = new HashSet<>();
    private @Nullable String dataSource;
    private @Nullable Boolean writeRouteOnly;
    private @Nullable Boolean shadow;
    private @Nullable Boolean skipRewrite;
    private @Nullable Boolean useTraffic;
    private @Nullable HintSet values = HintSet.NONE;
    private volatile boolean closed;

    private Hints(@Nullable Hints outer) {
        this.outer = outer;
    }

    /** Starts a scope on this thread. The hints of a scope that is open hold on, wherever the new one says nothing. */
    public static Hints open() {
        everOpened = true;
        Hints hints = new Hints(innermost());
        CURRENT.set(hints);
        return hints;
    }

    /** The hints of this thread's open scopes. A plugin should ask its {@link Execution}, which adds the comment's. */
    public static HintSet current() {
        Hints hints = everOpened ? innermost() : null;
        return hints == null ? HintSet.NONE : hints.values();
    }

    /** Closing a scope, on whichever thread, also ends those that were opened within it. */
    private static @Nullable Hints innermost() {
        Hints latest = CURRENT.get();
        Hints open = latest;
        for (Hints scope = latest; scope != null; scope = scope.outer) {
            if (scope.closed) {
                open = scope.outer;
            }
        }
        if (open != latest) {
            CURRENT.set(open);
        }
        return open;
    }

    private HintSet values() {
        if (values == null) {
            values = new HintSet(
                    dataSource,
                    writeRouteOnly,
                    shadow,
                    skipRewrite,
                    useTraffic,
                    disabledAudits,
                    databaseValues,
                    tableValues);
        }
        return outer == null ? values : values.over(outer.values());
    }

    /** Sends statements as they are to this data source, or to the primary of this group. No router is asked. */
    public Hints dataSource(String name) {
        dataSource = Objects.requireNonNull(name);
        return changed();
    }

    /** With true, reads go to the primary. */
    public Hints writeRouteOnly(boolean value) {
        writeRouteOnly = value;
        return changed();
    }

    /** Says whether statements are test traffic. */
    public Hints shadow(boolean value) {
        shadow = value;
        return changed();
    }

    /** With true, no plugin edits a statement's text. */
    public Hints skipRewrite(boolean value) {
        skipRewrite = value;
        return changed();
    }

    /** With true, statements go to the proxies of a traffic strategy that takes hints. */
    public Hints useTraffic(boolean value) {
        useTraffic = value;
        return changed();
    }

    /** Turns an auditor off, where its rule allows that. */
    public Hints disableAudit(String auditor) {
        disabledAudits.add(Objects.requireNonNull(auditor));
        return changed();
    }

    /** Adds a value for the hint strategy that chooses the table's data source. */
    public Hints databaseValue(String table, Object value) {
        return add(databaseValues, table, value);
    }

    /** Adds such a value for every table that has none of its own. */
    public Hints databaseValue(Object value) {
        return add(databaseValues, HintSet.ANY_TABLE, value);
    }

    /** Adds a value for the hint strategy that chooses the actual table. */
    public Hints tableValue(String table, Object value) {
        return add(tableValues, table, value);
    }

    /** Forgets this scope's values for hint strategies. */
    public Hints clearShardingValues() {
        databaseValues.clear();
        tableValues.clear();
        return changed();
    }

    private Hints add(Map<String, List<Object>> byTable, String table, Object value) {
        Objects.requireNonNull(value, "a hint's value");
        byTable.computeIfAbsent(Objects.requireNonNull(table), key -> new ArrayList<>())
                .add(value);
        return changed();
    }

    private Hints changed() {
        if (closed) {
            throw new IllegalStateException("These hints are closed, so a new one would have no effect");
        }
        values = null;
        return this;
    }

    /** Ends this scope, and any that was opened within it and left open. */
    @Override
    public void close() {
        closed = true;
        if (innermost() == null) {
            CURRENT.remove();
        }
    }
}
