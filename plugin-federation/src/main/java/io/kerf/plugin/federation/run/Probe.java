package io.kerf.plugin.federation.run;

import io.kerf.api.merge.FinalQuery;
import java.util.List;

/**
 * A query that the finishing source answers ahead of the final one, for a run to decide what to gather.
 *
 * @param inputs those whose rows it reads
 */
public record Probe(FinalQuery query, List<Integer> inputs) {
    /** A longer list of keys is not sent. */
    public static final int MOST_KEYS = 50_000;
}
