package io.kerf.proxy.config;

import java.util.List;
import org.jspecify.annotations.Nullable;

/**
 * An entry of {@code authority.users}.
 *
 * @param host where it may connect from, as written; {@code %} is anywhere
 * @param password empty if it needs none
 * @param authenticationMethod one of the constants here, or null for the protocol's default
 * @param databases the logical databases that it may use
 */
public record User(
        String name,
        String host,
        String password,
        boolean admin,
        @Nullable String authenticationMethod,
        List<String> databases) {
    public static final String NATIVE_PASSWORD = "mysql_native_password";
    public static final String CACHING_SHA2_PASSWORD = "caching_sha2_password";

    public User {
        databases = List.copyOf(databases);
    }

    @Override
    public String toString() {
        return name + "@" + host;
    }
}
