package io.kerf.engine.bind;

import io.kerf.api.sql.Expr;
import io.kerf.api.sql.From;
import io.kerf.api.sql.Node;
import io.kerf.api.sql.Span;
import java.util.ArrayList;
import java.util.Comparator;
import java.util.HashMap;
import java.util.IdentityHashMap;
import java.util.List;
import java.util.Locale;
import java.util.Map;
import java.util.regex.Pattern;

/** Tells whether two expressions are surely the same: alike node by node, and in the text between their nodes. */
final class Sameness {
    private static final Pattern SPACE = Pattern.compile("\\s+");

    private final Bound bound;
    private final IdentityHashMap<Node, Integer> outlines = new IdentityHashMap<>(2);
    private final IdentityHashMap<Node, Integer> numbers = new IdentityHashMap<>(2);
    private final Map<List<Object>, Integer> forms = new HashMap<>();
    private final Map<Integer, Node> firstByOutline = new HashMap<>();
    private final Map<Integer, Node> firstByNumber = new HashMap<>();

    /** Two mentions of one CTE have equal fields, yet other rows. */
    private final IdentityHashMap<Field, Object> fields = new IdentityHashMap<>(2);

    Sameness(Bound bound) {
        this.bound = bound;
    }

    /** Each node is read once, however many others it is compared with. */
    synchronized boolean test(Node one, Node other) {
        // The outline comes first, because to read the text ties the plan to its literals.
        return outline(one) == outline(other) && number(one) == number(other);
    }

    /** One node for all that are the same. As in a test, a text is read only once another node has its outline. */
    synchronized Node representative(Node node) {
        Node first = firstByOutline.computeIfAbsent(outline(node), absent -> node);
        if (first == node) {
            return node;
        }
        firstByNumber.putIfAbsent(number(first), first);
        return firstByNumber.computeIfAbsent(number(node), absent -> node);
    }

    /** A hash of the kinds of nodes, and of the columns. */
    private int outline(Node node) {
        Integer known = outlines.get(node);
        if (known == null) {
            int hash = node instanceof Expr.Column column
                    ? System.identityHashCode(bound.fields().get(column))
                    : node.getClass().hashCode();
            for (Node child : inOrder(node)) {
                hash = 31 * hash + outline(child);
            }
            known = hash;
            outlines.put(node, known);
        }
        return known;
    }

    /** Equal for the nodes that are the same. */
    private int number(Node node) {
        Integer known = numbers.get(node);
        if (known == null) {
            known = forms.computeIfAbsent(form(node), absent -> forms.size());
            numbers.put(node, known);
        }
        return known;
    }

    private List<Object> form(Node node) {
        if (node instanceof Expr.Column column) {
            Field field = bound.fields().get(column);
            return List.of(
                    Expr.Column.class,
                    field == null ? bound.text(column.span()) : fields.computeIfAbsent(field, absent -> new Object()));
        }
        if (node instanceof Expr.Parameter parameter) {
            return List.of(Expr.Parameter.class, parameter.index());
        }
        List<Node> children = inOrder(node);
        List<Object> form = new ArrayList<>(List.of(node.getClass(), glue(node, children)));
        for (Node child : children) {
            form.add(number(child));
        }
        return form;
    }

    private static List<Node> inOrder(Node node) {
        return node.children().stream()
                .sorted(Comparator.comparingInt(child -> child.span().start()))
                .toList();
    }

    /** The text around a node's children: its operators, names and keywords. */
    private List<String> glue(Node node, List<Node> children) {
        List<String> pieces = new ArrayList<>();
        int from = node.span().start();
        for (Node child : children) {
            pieces.add(normal(node, from, child.span().start()));
            from = child.span().end();
        }
        pieces.add(normal(node, from, node.span().end()));
        return pieces;
    }

    private String normal(Node node, int start, int end) {
        String text = bound.text(new Span(start, Math.max(start, end)));
        boolean caseCounts = node instanceof From || text.chars().anyMatch(c -> "'\"`$".indexOf(c) >= 0);
        return caseCounts ? text : SPACE.matcher(text).replaceAll("").toUpperCase(Locale.ROOT);
    }
}
