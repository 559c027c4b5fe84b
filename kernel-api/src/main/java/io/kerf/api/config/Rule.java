package io.kerf.api.config;

/**
 * A part of a configuration that is written in Java, for {@code Kerf.builder().rules(...)}. A plugin exports one for its own
 * rule, and reads it through {@link Settings} as it reads YAML.
 */
@FunctionalInterface
public interface Rule {
    /** Its top-level keys, where {@code !NAME} stands for the rule with that tag. The builder asks once, and takes a copy. */
    Tree settings();
}
