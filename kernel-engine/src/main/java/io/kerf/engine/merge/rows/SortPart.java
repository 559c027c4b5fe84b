package io.kerf.engine.merge.rows;

/**
 * One key of an order.
 *
 * @param asked whether the statement asks for this order; otherwise it only brings equal values together
 */
public record SortPart(KeyColumn key, boolean descending, boolean nullsFirst, boolean asked) {}
