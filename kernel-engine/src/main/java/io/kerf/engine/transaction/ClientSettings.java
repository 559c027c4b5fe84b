package io.kerf.engine.transaction;

import io.kerf.engine.lex.Syntax;
import io.kerf.engine.source.Characteristics;
import io.kerf.engine.source.variables.SessionVariables;
import java.util.HashSet;
import java.util.Set;
import java.util.function.UnaryOperator;
import org.jspecify.annotations.Nullable;

/** What one client has SET. In PostgreSQL that is undone with its transaction, or lasts only as long as it. */
public final class ClientSettings {
    /**
     * The settings at one moment.
     *
     * @param syntax null for that of the sources
     * @param schema null unless the client has changed it
     * @param modes the defaults for transactions that the running one has set, on PostgreSQL; else null
     */
    public record State(
            SessionVariables variables,
            @Nullable Syntax syntax,
            @Nullable String schema,
            @Nullable Characteristics modes) {
        static final State NONE = new State(SessionVariables.NONE, null, null, null);

        public State with(String name, @Nullable String value) {
            return new State(variables.with(name, value), syntax, schema, modes);
        }

        public State withSyntax(@Nullable Syntax changed) {
            return new State(variables, changed, schema, modes);
        }

        public State withSchema(@Nullable String changed) {
            return new State(variables, syntax, changed, modes);
        }

        public State withModes(@Nullable Characteristics changed) {
            return new State(variables, syntax, schema, changed);
        }
    }

    /** A point to go back to. */
    record Mark(State current, State lasting) {}

    private State current = State.NONE;
    private State lasting = State.NONE;

    private Set<String> everSet = Set.of();

    /** Also if that has been undone. */
    public boolean hasEverSet(String name) {
        return everSet.contains(name);
    }

    public State current() {
        return current;
    }

    public SessionVariables variables() {
        return current.variables;
    }

    /** A local change ends with the transaction. */
    public void change(UnaryOperator<State> change, boolean local) {
        boolean same = current.equals(lasting);
        current = change.apply(current);
        for (String name : current.variables.names()) {
            // PostgreSQL's custom settings exist from then on.
            if (name.indexOf('.') > 0 && !everSet.contains(name)) {
                everSet = new HashSet<>(everSet);
                everSet.add(name);
            }
        }
        if (!local) {
            lasting = same ? current : change.apply(lasting);
        }
    }

    Mark mark() {
        return new Mark(current, lasting);
    }

    void restore(Mark mark) {
        current = mark.current;
        lasting = mark.lasting;
    }

    void dropLocal() {
        current = lasting;
    }
}
