package io.kerf.plugin.sharding.spi;

import io.kerf.api.config.Setting;
import io.kerf.api.schema.Catalog;
import java.sql.SQLException;

/**
 * Makes keys that are unique over all shards and processes. Provide it as a service. Each entry of {@code keyGenerators}
 * gets an instance of its own, which many threads then share.
 */
public interface KeyGenerator {
    /** What {@code type} says in the configuration, in any case. */
    default String type() {
        return getClass().getName();
    }

    /** Reads the generator's {@code props}, at start-up. The catalog is for later, when keys are asked for. */
    default void init(Setting props, Catalog catalog) throws SQLException {}

    /** A new key for a logical table: a number or a String. */
    Object next(String table) throws SQLException;
}
