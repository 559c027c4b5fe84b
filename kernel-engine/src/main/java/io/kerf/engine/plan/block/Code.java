package io.kerf.engine.plan.block;

import java.util.ArrayList;
import java.util.List;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;

/** SQL with the places of its variables: one between each two texts. */
record Code(List<String> texts, List<Use> uses) {
    /**
     * One place.
     *
     * @param field that of a record; empty for its first
     * @param plain null, or the collation under which a bare literal means the same here; empty for any
     */
    record Use(Variable variable, String field, @Nullable String plain) {
        /** In the place of a collation: a client gets the value as a column, and so sees the variable's very type. */
        static final String SHOWN = "shown";
    }

    static Code of(String sql) {
        return new Code(List.of(sql), List.of());
    }

    static Code of(String before, Variable variable, String after) {
        return new Code(List.of(before, after), List.of(new Use(variable, "", null)));
    }

    /** The variables in turn, after a word. */
    static Code of(String verb, List<Variable> variables) {
        Code code = of(verb);
        for (Variable variable : variables) {
            code = code.then(of(code.uses.isEmpty() ? " " : ", ", variable, ""));
        }
        return code;
    }

    /** Whether its first variable has the SQL, and the others the values of that. */
    boolean isComputed() {
        return texts.get(0).equals("EXECUTE ");
    }

    Code then(Code next) {
        List<String> joined = new ArrayList<>(texts);
        joined.set(uses.size(), texts.get(uses.size()) + next.texts.get(0));
        joined.addAll(next.texts.subList(1, next.texts.size()));
        return new Code(joined, Stream.concat(uses.stream(), next.uses.stream()).toList());
    }

    /** Of a query: the same with other words in the place of its SELECT. */
    Code after(String words) {
        List<String> changed = new ArrayList<>(texts);
        changed.set(0, words + texts.get(0).substring("SELECT".length()));
        return new Code(changed, uses);
    }

    /** With stand-ins for the values. */
    String sample() {
        StringBuilder sql = new StringBuilder(texts.get(0));
        for (int i = 0; i < uses.size(); i++) {
            sql.append(Use.SHOWN.equals(uses.get(i).plain()) ? " (SELECT 1 AS c0) " : " 1 ")
                    .append(texts.get(i + 1));
        }
        return sql.toString();
    }

    /** Whether it selects one variable, which needs no server. */
    boolean isVariable() {
        return texts.equals(List.of("SELECT ", ""));
    }
}
