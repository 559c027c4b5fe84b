package io.kerf.api.schema;

/**
 * A function or procedure that a user has made.
 *
 * @param name without its schema
 * @param text its code; blank if the database does not show it to Kerf's account
 */
public record Routine(String source, String name, String text) {}
