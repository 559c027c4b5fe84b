package io.kerf.engine.execute;

import io.kerf.api.bind.Effect;
import io.kerf.api.merge.ShardQuery;
import io.kerf.engine.execute.fetch.ResultSize;
import io.kerf.engine.unit.Unit;
import java.util.List;

/**
 * A query whose results must take constant memory.
 *
 * @param limit the most rows that a unit's own LIMIT lets it return, or {@link ShardQuery#OPEN}
 * @param streamed the units to send in place of these, if the results are streamed
 */
public record Read(List<Unit> units, Effect effect, ResultSize size, long limit, Step<List<Unit>> streamed) {}
