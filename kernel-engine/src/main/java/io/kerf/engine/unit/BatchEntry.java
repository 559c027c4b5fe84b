package io.kerf.engine.unit;

import java.util.List;

/**
 * One statement of a batch.
 *
 * @param copies whether the units write the same rows, which then count once
 */
public record BatchEntry(List<Unit> units, Parameters parameters, boolean copies) {}
