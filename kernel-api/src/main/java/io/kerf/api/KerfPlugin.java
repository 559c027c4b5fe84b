package io.kerf.api;

import io.kerf.api.config.Settings;
import io.kerf.api.route.Groups;
import java.sql.SQLException;

/** A plugin, found by {@link java.util.ServiceLoader} or handed to the builder. */
public interface KerfPlugin {
    /** The same as its jar's {@code Plugin-Id}. */
    String name();

    /**
     * Declares groups of data sources. It is called for every plugin before any is installed, and here {@link
     * Settings#dataSources()} are those of the file.
     */
    default void declare(Settings settings, Groups groups) throws SQLException {}

    /** Reads its settings and registers its extensions. Called for each logical database, at start-up and at each RELOAD, on the thread that does that. An instance that was handed to the builder serves every time, so keep the state in the extensions. */
    void install(Settings settings, Registry registry) throws SQLException;
}
