package io.kerf.api.merge;

import java.util.List;
import java.util.Set;
import org.jspecify.annotations.Nullable;

/**
 * What the users' own functions in a query need, as Kerf has read from their bodies.
 *
 * @param names those of the functions, in lower case
 * @param sources where a {@link FinalQuery} can call them
 * @param obstacle why it cannot, whatever the source; null if it can
 * @param copiesTables whether Kerf then has tables {@link TableCopier copied} for them, so that the query moves to
 *     another connection unless it {@link FinalQuery#canStage can stage}
 */
public record StoredCalls(
        Set<String> names, List<String> sources, @Nullable String obstacle, boolean copiesTables) {}
