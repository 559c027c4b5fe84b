package io.kerf.api.schema;

/**
 * A function or procedure that a user has made.
 *
 * @param name without its schema
 * @param text its code; blank if the database does not show it to Kerf's account
 * @param version changes when it is altered
 */
public record Routine(String source, String schema, String name, boolean procedure, String text, String version) {}
