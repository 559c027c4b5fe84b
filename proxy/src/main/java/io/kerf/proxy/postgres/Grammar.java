package io.kerf.proxy.postgres;

import io.kerf.api.error.KerfException;
import io.kerf.engine.lex.Commands;
import io.kerf.engine.lex.Lexed;
import io.kerf.engine.lex.Scanner;
import io.kerf.engine.lex.Shape;
import io.kerf.engine.lex.Syntax;
import io.kerf.engine.session.Engine;
import io.kerf.engine.source.Failures;
import io.kerf.engine.source.Source;
import io.kerf.engine.source.driver.Sql;
import io.kerf.proxy.postgres.client.Client;
import io.kerf.proxy.postgres.client.Shared;
import io.kerf.proxy.postgres.sql.Request;
import io.kerf.proxy.postgres.sql.Script;
import io.kerf.proxy.postgres.wire.ServerError;
import java.sql.SQLException;
import java.util.UUID;
import java.util.regex.Pattern;
import org.jspecify.annotations.Nullable;

/** Has a source parse a text without running it. Kerf's own grammar takes some texts that the server's does not, and the reverse. */
final class Grammar {
    /** The server parses all of a text before it runs the first statement, which then fails. */
    private static final String FIRST = "SELECT 1 OPERATOR(pg_catalog./) 0;";

    private static final String BLOCK = """
            DO %1$s BEGIN
              PERFORM pg_catalog.set_config('standard_conforming_strings', '%3$s', true);
              EXECUTE %2$s%4$s%2$s;
            EXCEPTION WHEN division_by_zero THEN NULL; END %1$s""";

    /** But not that the account may not use PL/pgSQL, or that the database lacks it. */
    private static final Pattern OF_PARSING = Pattern.compile("(?!42501|42704)(42|0A|22)...");

    private static final char INNER_POSITION = 'p';

    private final Client client;

    Grammar(Client client) {
        this.client = client;
    }

    /** Throws if any of a query's statements has a syntax error. It costs a round trip for each new shape of text. */
    void check(String sql) throws SQLException {
        Shape shape = Lexed.of(sql, client.syntax(), false).shape();
        if (client.shared().wellFormed.getIfPresent(shape) == null) {
            ServerError error = fault(sql, 0);
            if (error != null) {
                throw error;
            }
            client.shared().wellFormed.put(shape, true);
        }
    }

    /** Null if there is none, or no source answers. The position counts from an offset. */
    @Nullable
    ServerError fault(String sql, int offset) throws SQLException {
        Syntax syntax = client.syntax();
        // Nobody can know these quotes beforehand.
        String tag = "$k" + UUID.randomUUID().toString().replace("-", "");
        String block = BLOCK.formatted(
                tag + "$", tag + "_$", syntax.backslashEscapes() ? "off" : "on", FIRST + forServer(sql, syntax));
        Engine engine = client.session.engine();
        for (Source source : Shared.defaultFirst(engine)) {
            try {
                engine.sources().withAnyCopy(source, connection -> {
                    Sql.run(connection, block);
                    return true;
                });
                return null;
            } catch (SQLException e) {
                ServerError error = ServerError.of(e);
                if (!(e instanceof KerfException)
                        && OF_PARSING.matcher(Failures.state(e)).matches()) {
                    String inner = error.field(INNER_POSITION);
                    return error.with(
                                    ServerError.POSITION,
                                    inner == null
                                            ? null
                                            : String.valueOf(Integer.parseInt(inner) - FIRST.length() + offset))
                            .with(INNER_POSITION, null)
                            .with('q', null)
                            .with(ServerError.CONTEXT, null);
                }
            }
        }
        return null;
    }

    /** With spaces for what only Kerf knows. */
    private static String forServer(String sql, Syntax syntax) throws SQLException {
        StringBuilder text = new StringBuilder();
        int copied = 0;
        for (Script script = new Script(sql, syntax); script.hasNext(); ) {
            int start = script.position();
            Request request = script.next();
            int own = Commands.isOne(Lexed.of(request.sql(), syntax, false))
                    ? request.sql().length()
                    : request.kind() == Request.Kind.PREVIEW ? new Scanner(request.sql(), syntax).end() : 0;
            text.append(sql, copied, start).append(" ".repeat(sql.codePointCount(start, start + own)));
            copied = start + own;
        }
        return text.append(sql, copied, sql.length()).toString();
    }
}
