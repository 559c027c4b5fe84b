package io.kerf.proxy.postgres.wire;

/**
 * A column of a result.
 *
 * @param table the OID of its table, or 0
 * @param position its number in that table, or 0
 * @param type the OID of its type
 */
public record Column(String name, int table, int position, int type, int size, int modifier) {}
