package io.kerf.engine.audit;

import io.kerf.api.observe.DataFindings;
import java.util.ArrayList;
import java.util.List;
import java.util.Optional;
import java.util.function.Supplier;
import java.util.stream.Collectors;

/** Counts the findings of one kind in one table, and words only the first. */
final class Findings {
    private final DataFindings.Kind kind;
    private final List<String> examples = new ArrayList<>();
    private long total;

    Findings(DataFindings.Kind kind) {
        this.kind = kind;
    }

    void add(Supplier<String> sentence) {
        if (total++ < DataFindings.MAX_EXAMPLES) {
            examples.add(sentence.get());
        }
    }

    Optional<DataFindings> of(String table) {
        return total == 0 ? Optional.empty() : Optional.of(new DataFindings(table, kind, total, List.copyOf(examples)));
    }

    /** The first few of a list that may be long. */
    static String some(List<?> items) {
        int shown = Math.min(items.size(), 4);
        return items.subList(0, shown).stream().map(String::valueOf).collect(Collectors.joining(", "))
                + (shown < items.size() ? " and " + (items.size() - shown) + " more" : "");
    }
}
