package io.kerf.plugin.federation.plan;

import io.kerf.api.sql.Node;
import io.kerf.api.sql.Query;
import java.util.List;

/** Questions that the syntax tree alone answers. */
final class Nodes {
    private Nodes() {}

    static <T> List<T> within(Node node, Class<T> kind) {
        return node.descendants().stream()
                .filter(kind::isInstance)
                .map(kind::cast)
                .toList();
    }

    static boolean holds(Node outer, Node inner) {
        return outer.span().contains(inner.span());
    }

    static boolean hasSubquery(Node node) {
        return !within(node, Query.class).isEmpty();
    }
}
