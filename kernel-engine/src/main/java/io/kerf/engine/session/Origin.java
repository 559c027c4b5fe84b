package io.kerf.engine.session;

import io.kerf.engine.config.Configuration;
import io.kerf.engine.plugin.Plugins;
import java.sql.SQLException;
import java.util.Map;
import javax.sql.DataSource;

/**
 * What a logical database is made from. The loaders run at the start and at each RELOAD, and must read anew each time.
 *
 * @param supplied the sources that the application pools itself
 * @param reloaded runs when a RELOAD has succeeded, before another can start
 */
public record Origin(
        Loader<Configuration> configuration,
        Loader<Plugins> plugins,
        Map<String, DataSource> supplied,
        Runnable reloaded) {
    public Origin(Loader<Configuration> configuration, Loader<Plugins> plugins, Map<String, DataSource> supplied) {
        this(configuration, plugins, supplied, () -> {});
    }

    /** Reads one of the parts. */
    @FunctionalInterface
    public interface Loader<T> {
        T load() throws SQLException;
    }
}
