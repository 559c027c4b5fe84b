package io.kerf.engine.bind;

import io.kerf.api.bind.BoundColumn;
import io.kerf.api.place.Condition;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.LinkedHashSet;
import java.util.List;
import java.util.Map;
import java.util.Set;
import org.jspecify.annotations.Nullable;

/** The facts that hold at one place in a statement: its own, and those of the places around it. */
public final class Facts {
    static final Facts NONE = new Facts(null, List.of());

    private final @Nullable Facts outer;
    private final List<Fact> own;
    private volatile @Nullable Map<BoundColumn, Set<BoundColumn>> equal;

    private Facts(@Nullable Facts outer, List<Fact> own) {
        this.outer = outer;
        this.own = own;
    }

    Facts and(List<Fact> more) {
        return more.isEmpty() ? this : new Facts(this, more);
    }

    private List<Fact> conjuncts() {
        List<Fact> all = new ArrayList<>();
        for (Facts level = this; level != null; level = level.outer) {
            flatten(level.own, all);
        }
        return all;
    }

    private static void flatten(List<Fact> facts, List<Fact> into) {
        for (Fact fact : facts) {
            if (fact instanceof Fact.All all) {
                flatten(all.parts(), into);
            } else {
                into.add(fact);
            }
        }
    }

    /** For each column that is equated with another, all the columns that it equals, with itself. */
    public Map<BoundColumn, Set<BoundColumn>> equalColumns() {
        Map<BoundColumn, Set<BoundColumn>> known = equal;
        if (known == null) {
            known = classes();
            equal = known;
        }
        return known;
    }

    @SuppressWarnings("ReferenceEquality")
    private Map<BoundColumn, Set<BoundColumn>> classes() {
        Map<BoundColumn, Set<BoundColumn>> classes = new HashMap<>();
        for (Fact fact : conjuncts()) {
            if (fact instanceof Fact.Equal pair) {
                Set<BoundColumn> one = classes.computeIfAbsent(pair.left(), Facts::alone);
                Set<BoundColumn> other = classes.computeIfAbsent(pair.right(), Facts::alone);
                if (one != other) {
                    Set<BoundColumn> larger = one.size() >= other.size() ? one : other;
                    for (BoundColumn column : larger == one ? other : one) {
                        larger.add(column);
                        classes.put(column, larger);
                    }
                }
            }
        }
        return classes;
    }

    private static Set<BoundColumn> alone(BoundColumn column) {
        return new LinkedHashSet<>(List.of(column));
    }

    Condition conditionOn(Scan scan) {
        return project(new Fact.All(conjuncts()), scan, equalColumns());
    }

    private static Condition project(Fact fact, Scan scan, Map<BoundColumn, Set<BoundColumn>> classes) {
        List<Condition> parts = new ArrayList<>();
        if (fact instanceof Fact.Any any) {
            for (Fact branch : any.parts()) {
                Condition part = project(branch, scan, classes);
                if (part.equals(Condition.ALWAYS)) {
                    return part;
                }
                parts.add(part);
            }
            return parts.size() == 1 ? parts.get(0) : new Condition.Any(parts);
        }
        if (fact instanceof Fact.Test test) {
            for (BoundColumn column : classes.getOrDefault(test.column(), Set.of(test.column()))) {
                if (column.table() == scan) {
                    parts.add(test.on().apply(column.column().name()));
                }
            }
        } else if (fact instanceof Fact.All all) {
            for (Fact conjunct : all.parts()) {
                Condition part = project(conjunct, scan, classes);
                parts.addAll(part instanceof Condition.All nested ? nested.parts() : List.of(part));
            }
        }
        return parts.size() == 1 ? parts.get(0) : new Condition.All(parts);
    }
}
