package io.kerf.api.config;

import java.util.List;

/**
 * The configuration of one logical database. Read it during {@code install}: afterwards each rule and key that no plugin
 * has asked for is reported as a mistake, with the nearest key that was asked for.
 */
public interface Settings {
    /** The name under which clients know the logical database. */
    String databaseName();

    /** The logical sources, in the order of the file: a group stands in the place of its members. */
    List<String> dataSources();

    /** The rule with a tag such as {@code SHARDING}. Asking claims the tag for the plugin. */
    Setting rule(String tag);

    /** The top-level {@code props}. */
    Setting props();

    /** Another top-level key, such as {@code sqlFederation}. */
    Setting global(String key);
}
