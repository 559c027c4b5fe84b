package io.kerf.api.observe;

/**
 * The connections of one data source that clients use.
 *
 * @param waiting the clients that wait for one
 */
public record PoolStatus(String source, int inUse, int size, int waiting) {}
