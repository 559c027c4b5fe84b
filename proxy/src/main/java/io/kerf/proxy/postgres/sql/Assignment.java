package io.kerf.proxy.postgres.sql;

import io.kerf.engine.lex.Scanner;
import io.kerf.engine.lex.Syntax;
import java.util.Locale;
import java.util.StringJoiner;
import org.jspecify.annotations.Nullable;

/**
 * A SET, RESET or SHOW of one variable.
 *
 * @param value null for the default, and for SHOW
 */
public record Assignment(String name, @Nullable String value, boolean local) {
    /** Null for any other form, such as SET TRANSACTION. */
    public static @Nullable Assignment parse(String sql, Syntax syntax) {
        Scanner tokens = new Scanner(sql, syntax);
        boolean sets = tokens.is("SET");
        tokens.next();
        boolean local = tokens.is("LOCAL");
        if (local || tokens.is("SESSION")) {
            tokens.next();
        }
        boolean names = tokens.is("NAMES");
        boolean zone = tokens.accept("TIME");
        String name = names
                ? "client_encoding"
                : zone ? "timezone" : tokens.is("AUTHORIZATION") ? "session_authorization" : tokens.name();
        tokens.next();
        if (name == null || (sets && !names && !zone && !tokens.accept("=") && !tokens.accept("TO"))) {
            return null;
        }
        StringJoiner values = new StringJoiner(", ");
        boolean valued = sets && !tokens.atEnd() && !tokens.accept("DEFAULT") && !(zone && tokens.accept("LOCAL"));
        for (boolean more = valued; more; more = tokens.accept(",")) {
            String value = tokens.value();
            if (value == null) {
                return null;
            }
            values.add(value);
            tokens.next();
        }
        return tokens.atEnd()
                ? new Assignment(name.toLowerCase(Locale.ROOT), valued ? values.toString() : null, local)
                : null;
    }
}
