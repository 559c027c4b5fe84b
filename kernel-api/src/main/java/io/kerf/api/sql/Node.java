package io.kerf.api.sql;

import java.util.ArrayDeque;
import java.util.ArrayList;
import java.util.Deque;
import java.util.List;

/** A part of a statement. Two nodes at different places are never equal. */
public interface Node {
    /** Where it stands in the statement's text. */
    Span span();

    /** The nodes directly below this one. Identifiers and names are not listed. */
    default List<Node> children() {
        return List.of();
    }

    /** The {@linkplain Expr.Call#function function} of a call, or the operator of an {@link Expr.Operation}; else empty. */
    default String operationName() {
        return this instanceof Expr.Call call
                ? call.function()
                : this instanceof Expr.Operation operation ? operation.operator() : "";
    }

    /** This node and every node below it, parents first. */
    default List<Node> descendants() {
        List<Node> found = new ArrayList<>();
        Deque<Node> pending = new ArrayDeque<>();
        pending.push(this);
        while (!pending.isEmpty()) {
            Node node = pending.pop();
            found.add(node);
            List<Node> children = node.children();
            for (int i = children.size() - 1; i >= 0; i--) {
                pending.push(children.get(i));
            }
        }
        return found;
    }
}
