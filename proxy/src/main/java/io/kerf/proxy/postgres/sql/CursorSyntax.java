package io.kerf.proxy.postgres.sql;

import io.kerf.engine.parse.Scanner;
import io.kerf.engine.parse.Syntax;
import io.kerf.proxy.postgres.wire.ServerError;
import java.util.Set;
import org.jspecify.annotations.Nullable;

/** DECLARE, FETCH and MOVE. */
public final class CursorSyntax {
    private static final Set<String> RANDOM = Set.of("PRIOR", "FIRST", "LAST", "ABSOLUTE", "RELATIVE", "BACKWARD");

    /** A cursor that reads forward, within its transaction. */
    public record Declaration(String name, boolean binary, Request query) {}

    /**
     * A FETCH or a MOVE.
     *
     * @param count how many rows forward; -1 for any other movement
     */
    public record Fetch(String name, long count) {}

    private CursorSyntax() {}

    /** Null if it asks for SCROLL or HOLD, which only a source can give. */
    public static @Nullable Declaration declaration(Request request, Syntax syntax) throws ServerError {
        Scanner tokens = new Scanner(request.sql(), syntax);
        String hints = request.sql().substring(0, tokens.start());
        tokens.next();
        String name = Tokens.name(tokens);
        boolean binary = false;
        while (!tokens.accept("CURSOR")) {
            if (tokens.is("SCROLL")) {
                return null;
            } else if (tokens.accept("NO")) {
                Tokens.expect(tokens, "SCROLL");
            } else if (tokens.accept("BINARY")) {
                binary = true;
            } else if (!tokens.accept("INSENSITIVE")) {
                Tokens.expect(tokens, "ASENSITIVE");
            }
        }
        if (tokens.is("WITH")) {
            return null;
        }
        if (tokens.accept("WITHOUT")) {
            Tokens.expect(tokens, "HOLD");
        }
        Tokens.expect(tokens, "FOR");
        Request query = request.within(
                hints + request.sql().substring(tokens.start()), syntax, tokens.start() - hints.length());
        if (query.kind() != Request.Kind.PLANNED || !query.tag().startsWith("SELECT")) {
            throw Tokens.unexpected(tokens);
        }
        return new Declaration(name, binary, query);
    }

    public static Fetch fetch(Request request, Syntax syntax) throws ServerError {
        Scanner tokens = new Scanner(request.sql(), syntax);
        tokens.next();
        boolean forward = !RANDOM.contains(tokens.word());
        if (!forward || tokens.is("NEXT") || tokens.is("FORWARD")) {
            tokens.next();
        }
        forward &= !tokens.accept("-");
        long count = 1;
        if (tokens.accept("ALL")) {
            count = Long.MAX_VALUE;
        } else if (tokens.text().matches("[0-9]{1,18}")) {
            count = Long.parseLong(Tokens.value(tokens));
        }
        if (tokens.is("FROM") || tokens.is("IN")) {
            tokens.next();
        }
        String name = Tokens.name(tokens);
        Tokens.expectEnd(tokens);
        return new Fetch(name, forward && count > 0 ? count : -1);
    }
}
