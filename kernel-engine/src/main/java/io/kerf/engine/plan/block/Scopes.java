package io.kerf.engine.plan.block;

import java.util.ArrayDeque;
import java.util.Deque;
import java.util.HashMap;
import java.util.List;
import java.util.Locale;
import java.util.Map;
import org.jspecify.annotations.Nullable;

/** The blocks and loops around a place in stored code, and what they declare. */
final class Scopes {
    /** The first has the parameters, and the routine's name as its label. */
    private record Scope(int number, String label, boolean loop, Map<String, List<Variable>> declared) {}

    private final Deque<Scope> open = new ArrayDeque<>();
    private final boolean anyCase;
    private int numbered = Block.ROUTINE;

    Scopes(String routine, boolean anyCase) {
        this.anyCase = anyCase;
        open(anyCase ? "" : routine, false);
    }

    private String key(String name) {
        return anyCase ? name.toLowerCase(Locale.ROOT) : name;
    }

    /** Gives its number. */
    int open(String label, boolean loop) {
        open.push(new Scope(numbered, key(label), loop, new HashMap<>()));
        return numbered++;
    }

    void close() {
        open.pop();
    }

    int depth() {
        return open.size();
    }

    /** One that the code cannot name. */
    Variable hidden(String name, String type) {
        return new Variable(numbered++, name, type);
    }

    /** A name stands for one variable, or for those of a row's columns. */
    void declare(String name, List<Variable> variables) {
        open.element().declared().put(key(name), variables);
    }

    /** Empty if there is none. With a label, only in what has that label. */
    List<Variable> find(@Nullable String label, String name) {
        for (Scope scope : open) {
            List<Variable> found = scope.declared().get(key(name));
            if (found != null && (label == null || scope.label().equals(label))) {
                return found;
            }
        }
        return List.of();
    }

    /** The number of what has the label; if that is empty, of the innermost loop. */
    int labelled(String label) throws Obstacle {
        for (Scope scope : open) {
            if (label.isEmpty() ? scope.loop() : scope.label().equals(key(label)) && scope.number() != Block.ROUTINE) {
                return scope.number();
            }
        }
        throw new Obstacle("a jump to " + label);
    }
}
