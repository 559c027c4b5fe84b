package io.kerf.proxy.postgres;

import io.kerf.api.error.KerfException;
import io.kerf.engine.parse.Scanner;
import io.kerf.proxy.postgres.sql.Request;
import io.kerf.proxy.postgres.sql.Tokens;
import io.kerf.proxy.postgres.type.Argument;
import io.kerf.proxy.postgres.wire.Column;
import io.kerf.proxy.postgres.wire.Formats;
import io.kerf.proxy.postgres.wire.ServerError;
import java.sql.SQLException;
import java.util.ArrayList;
import java.util.List;
import java.util.Objects;
import java.util.StringJoiner;
import org.jspecify.annotations.Nullable;

/** PREPARE and EXECUTE as SQL. They share their names with the protocol's statements, as in PostgreSQL. */
final class SqlPrepared {
    private final Client client;

    SqlPrepared(Client client) {
        this.client = client;
    }

    void prepare(Request request) throws SQLException {
        String sql = request.sql();
        Scanner tokens = new Scanner(sql, client.syntax());
        String hints = sql.substring(0, tokens.start());
        tokens.next();
        String name = Tokens.name(tokens);
        int[] types = tokens.accept("(") ? types(sql, tokens) : new int[0];
        Tokens.expect(tokens, "AS");
        Parsed parsed = new Parsed(client, hints + sql.substring(tokens.start()), types, true);
        if (parsed.request.kind() != Request.Kind.PLANNED || !parsed.request.isCounted()) {
            throw Tokens.unexpected(tokens);
        }
        parsed.types = new Describer(client).describe(parsed).parameters();
        client.statements.put(name, parsed, parsed.size());
    }

    /** A source reads the names of the types. */
    private int[] types(String sql, Scanner tokens) throws SQLException {
        StringJoiner nulls = new StringJoiner(", ", "SELECT ", "");
        do {
            int start = tokens.start();
            for (int depth = 0; !tokens.atEnd() && (depth > 0 || !(tokens.is(",") || tokens.is(")"))); tokens.next()) {
                depth += Tokens.nesting(tokens);
            }
            nulls.add("CAST(NULL AS " + sql.substring(start, tokens.start()) + ")");
        } while (tokens.accept(","));
        Tokens.expect(tokens, ")");
        List<Column> columns = new Describer(client)
                .describe(new Parsed(client, nulls.toString(), new int[0], false))
                .columns();
        return Objects.requireNonNull(columns).stream().mapToInt(Column::type).toArray();
    }

    /** What an EXECUTE runs. */
    Portal bind(Request request) throws SQLException {
        Scanner tokens = new Scanner(request.sql(), client.syntax());
        tokens.next();
        String name = Tokens.name(tokens);
        Parsed parsed = client.statements.get(name);
        List<Argument> arguments = new ArrayList<>();
        if (tokens.accept("(")) {
            do {
                int index = arguments.size();
                arguments.add(Argument.ofText(constant(tokens), index < parsed.types.length ? parsed.types[index] : 0));
            } while (tokens.accept(","));
            Tokens.expect(tokens, ")");
        }
        Tokens.expectEnd(tokens);
        if (arguments.size() != parsed.types.length) {
            throw new ServerError("42601", "wrong number of parameters for prepared statement \"" + name + "\"");
        }
        if (parsed.placeholders == null || parsed.request.kind() != Request.Kind.PLANNED) {
            throw KerfException.refused("EXECUTE " + name, "it is neither a query nor a write");
        }
        return new Portal(parsed.request, parsed, parsed.placeholders.bind(arguments), Formats.TEXT);
    }

    private static @Nullable String constant(Scanner tokens) throws KerfException {
        boolean negative = tokens.accept("-");
        String value = tokens.value();
        boolean missing = tokens.is("NULL");
        boolean plain = value != null
                && (negative
                        ? tokens.text().matches("[0-9.]+")
                        : tokens.name() == null || missing || tokens.is("TRUE") || tokens.is("FALSE"));
        tokens.next();
        if (!plain || !(tokens.is(",") || tokens.is(")"))) {
            throw KerfException.refused("this EXECUTE", "its arguments must be plain constants");
        }
        return missing ? null : negative ? "-" + value : value;
    }
}
