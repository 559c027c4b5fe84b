package io.kerf.engine.catalog;

import io.kerf.api.schema.Catalog;
import io.kerf.api.schema.Routine;
import java.sql.SQLException;
import java.util.List;
import java.util.Locale;
import java.util.Set;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.Executor;
import java.util.stream.Collectors;

/** Notices that another process has made, replaced or dropped a routine with one of some names. */
public final class RoutineWatch extends Watch {
    /**
     * What a plan has gone by.
     *
     * @param names in lower case
     */
    public record Known(Set<String> names, Set<Routine> routines) {
        public static Known of(Set<String> names, List<Routine> all) {
            return new Known(
                    Set.copyOf(names),
                    all.stream()
                            .filter(routine -> names.contains(routine.name().toLowerCase(Locale.ROOT)))
                            .collect(Collectors.toSet()));
        }
    }

    private final Catalog catalog;
    private final Known known;

    RoutineWatch(Catalog catalog, Executor threads, Known known) {
        super(threads);
        this.catalog = catalog;
        this.known = known;
    }

    @Override
    void look(CompletableFuture<Boolean> done) {
        try {
            if (!Known.of(known.names(), catalog.routines()).equals(known)) {
                changed = true;
            }
        } catch (SQLException down) {
            // The statement itself will tell what is wrong with the sources.
        } finally {
            done.complete(true);
        }
    }
}
