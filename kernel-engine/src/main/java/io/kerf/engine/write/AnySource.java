package io.kerf.engine.write;

import io.kerf.api.schema.Catalog;
import io.kerf.engine.source.Failures;
import java.sql.SQLException;
import java.util.Optional;

/** Looks for an object on one source after another. One that is down matters only if no other has it. */
final class AnySource {
    interface Lookup<T> {
        Optional<T> on(String source) throws SQLException;
    }

    private AnySource() {}

    static <T> Optional<T> find(Catalog catalog, Lookup<T> lookup) throws SQLException {
        SQLException down = null;
        for (String source : catalog.sources()) {
            try {
                Optional<T> found = lookup.on(source);
                if (found.isPresent()) {
                    return found;
                }
            } catch (SQLException e) {
                if (!Failures.isUnreachable(e)) {
                    throw e;
                }
                down = e;
            }
        }
        if (down != null) {
            throw down;
        }
        return Optional.empty();
    }
}
