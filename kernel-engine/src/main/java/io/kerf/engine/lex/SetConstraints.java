package io.kerf.engine.lex;

import java.util.ArrayList;
import java.util.List;
import org.jspecify.annotations.Nullable;

/**
 * PostgreSQL's SET CONSTRAINTS with names.
 *
 * @param names each in its parts
 */
public record SetConstraints(List<List<String>> names, boolean deferred) {

    /** Null for ALL, and for any other statement. */
    public static @Nullable SetConstraints read(String sql, Syntax syntax) {
        Scanner tokens = new Scanner(sql, syntax);
        if (!tokens.accept("SET") || !tokens.accept("CONSTRAINTS") || tokens.is("ALL")) {
            return null;
        }
        List<List<String>> names = new ArrayList<>();
        do {
            List<String> parts = new ArrayList<>();
            do {
                parts.add(String.valueOf(tokens.name()));
                tokens.next();
            } while (tokens.accept("."));
            names.add(List.copyOf(parts));
        } while (tokens.accept(","));
        return new SetConstraints(List.copyOf(names), tokens.is("DEFERRED"));
    }

    public String mode() {
        return deferred ? "DEFERRED" : "IMMEDIATE";
    }
}
