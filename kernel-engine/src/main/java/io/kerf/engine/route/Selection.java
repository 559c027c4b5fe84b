package io.kerf.engine.route;

import io.kerf.api.error.KerfException;
import io.kerf.engine.source.Source;
import java.util.Arrays;
import java.util.List;
import org.jspecify.annotations.Nullable;

/** Where one run of a statement has to go. */
public sealed interface Selection {

    /** The one shard of a selection, for a statement that cannot be divided. */
    static Shard oneShard(Selection selection, String subject) throws KerfException {
        if (selection instanceof Shard shard) {
            return shard;
        }
        throw KerfException.refused(
                subject, selection instanceof Apart apart ? apart.reason() : "it needs several shards");
    }

    /** One source, with one node of each table. */
    final class Shard implements Selection {
        private final Source source;
        private final int[] nodes;
        private final int id;

        Shard(Source source, int[] nodes, int id) {
            this.source = source;
            this.nodes = nodes;
            this.id = id;
        }

        public Source source() {
            return source;
        }

        /** The position of each table's node, by the table's index. Do not change it. */
        public int[] nodes() {
            return nodes;
        }

        /** The same each time within a plan, so that its SQL can be kept in an array; -1 if it has none. */
        public int id() {
            return id;
        }

        @Override
        public boolean equals(@Nullable Object other) {
            return other instanceof Shard shard && source.equals(shard.source) && Arrays.equals(nodes, shard.nodes);
        }

        @Override
        public int hashCode() {
            return source.index() * 31 + Arrays.hashCode(nodes);
        }
    }

    /**
     * Several shards, on which each joined row arises exactly once.
     *
     * @param home the shard that most likely has the only row that matters
     */
    record Scatter(List<Shard> shards, @Nullable Shard home) implements Selection {}

    /** Rows from different places would have to meet. */
    record Apart(String reason) implements Selection {}
}
