package io.kerf.plugin.federation.outline;

import io.kerf.api.sql.Node;
import io.kerf.api.sql.Query;
import java.util.Collection;
import java.util.Collections;
import java.util.IdentityHashMap;
import java.util.List;
import java.util.Set;

/** Questions that the syntax tree alone answers. */
public final class Nodes {
    private Nodes() {}

    public static <T> List<T> within(Node node, Class<T> kind) {
        return node.descendants().stream()
                .filter(kind::isInstance)
                .map(kind::cast)
                .toList();
    }

    /** By identity, which spares comparing whole trees. */
    public static <T extends Node> Set<T> setOf(Collection<? extends T> nodes) {
        Set<T> set = Collections.newSetFromMap(new IdentityHashMap<>());
        set.addAll(nodes);
        return set;
    }

    public static boolean holds(Node outer, Node inner) {
        return outer.span().contains(inner.span());
    }

    public static boolean hasSubquery(Node node) {
        return !within(node, Query.class).isEmpty();
    }
}
