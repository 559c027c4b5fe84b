package io.kerf.plugin.federation.run;

import io.kerf.api.merge.FinalQuery;
import io.kerf.api.schema.ColumnSchema;
import java.util.List;
import java.util.Set;

/**
 * One way to answer a query: its inputs, and the rest of it.
 *
 * @param source where it is finished
 * @param keepsTables whether it reads tables there in place, so that it needs the client's own connection
 * @param nullTested the NOT NULL dates on which the final query uses IS NULL, by which MySQL may mean a zero date
 * @param repeats whether the final query repeats folded rows
 */
public record Layout(
        List<Input> inputs,
        FinalQuery finish,
        String source,
        boolean keepsTables,
        Set<ColumnSchema> nullTested,
        boolean repeats) {

    public boolean computes() {
        return repeats
                || inputs.stream()
                        .flatMap(input -> input.columns().stream())
                        .anyMatch(column -> column.schema() == null);
    }
}
