package io.kerf.proxy.postgres.client;

import io.kerf.proxy.postgres.wire.Column;
import java.util.List;
import org.jspecify.annotations.Nullable;

/**
 * What Describe says.
 *
 * @param parameters 0 where a type is not known
 * @param columns null if it gives no rows
 */
@SuppressWarnings("ArrayRecordComponent") // never compared or changed
public record Description(int[] parameters, @Nullable List<Column> columns) {
    /** All that a description depends on. The user is there because describing checks their rights. */
    public record Key(
            String sql,
            List<Integer> numbers,
            List<Integer> declared,
            long generation,
            String user,
            @Nullable String searchPath) {}

    int weight() {
        return 200 + 20 * parameters.length + (columns == null ? 0 : 100 * columns.size());
    }
}
