package io.kerf.proxy.postgres.run;

import io.kerf.api.error.KerfException;
import io.kerf.api.merge.Rows;
import io.kerf.engine.execute.Step;
import io.kerf.engine.lex.Scanner;
import io.kerf.proxy.postgres.client.Answer;
import io.kerf.proxy.postgres.client.Client;
import io.kerf.proxy.postgres.client.Parsed;
import io.kerf.proxy.postgres.client.Portal;
import io.kerf.proxy.postgres.sql.Request;
import io.kerf.proxy.postgres.sql.Tokens;
import io.kerf.proxy.postgres.type.Argument;
import io.kerf.proxy.postgres.type.Builtin;
import io.kerf.proxy.postgres.wire.Column;
import io.kerf.proxy.postgres.wire.Formats;
import io.kerf.proxy.postgres.wire.ServerError;
import java.sql.SQLException;
import java.util.ArrayList;
import java.util.List;
import java.util.Objects;
import java.util.Set;
import java.util.StringJoiner;
import java.util.stream.IntStream;
import org.jspecify.annotations.Nullable;

/** PREPARE and EXECUTE as SQL. They share their names with the protocol's statements, as in PostgreSQL. */
final class SqlPrepared {
    private static final Set<Integer> TAKE_DIGITS = Set.of(
            Builtin.INT2.oid(), Builtin.INT4.oid(), Builtin.INT8.oid(), Builtin.NUMERIC.oid(), Builtin.TEXT.oid());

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
        RelativeTimes.note(client, parsed);
        parsed.preparation = Objects.requireNonNullElse(client.query, sql);
        client.statements.put(name, parsed, parsed.size());
    }

    /** A source reads the names of the types. */
    private int[] types(String sql, Scanner tokens) throws SQLException {
        // A column would give a domain's base type, but a parameter gives the domain.
        StringJoiner casts = new StringJoiner(", ", "SELECT ", "");
        List<String> names = list(sql, tokens);
        for (int i = 0; i < names.size(); i++) {
            casts.add("CAST($" + (i + 1) + " AS " + names.get(i) + ")");
        }
        return new Describer(client)
                .describe(new Parsed(client, casts.toString(), new int[0], true))
                .parameters();
    }

    /** The statement that an EXECUTE names. */
    Parsed statement(Request request) throws SQLException {
        Scanner tokens = new Scanner(request.sql(), client.syntax());
        tokens.next();
        return client.statements.get(Tokens.name(tokens));
    }

    /** What an EXECUTE runs. */
    Portal bind(Request request) throws SQLException {
        Scanner tokens = new Scanner(request.sql(), client.syntax());
        tokens.next();
        String name = Tokens.name(tokens);
        Parsed parsed = client.statements.get(name);
        List<String> typed = tokens.accept("(") ? list(request.sql(), tokens) : List.of();
        Tokens.expectEnd(tokens);
        if (typed.size() != parsed.types.length) {
            throw new ServerError("42601", "wrong number of parameters for prepared statement \"" + name + "\"");
        }
        if (parsed.placeholders == null || parsed.request.kind() != Request.Kind.PLANNED) {
            throw KerfException.refused("EXECUTE " + name, "it is neither a query nor a write");
        }
        if (IntStream.of(parsed.types).anyMatch(type -> type == 0)) {
            parsed.types = new Describer(client).describe(parsed).parameters();
        }
        List<Argument> arguments = new ArrayList<>();
        for (int i = 0; i < typed.size(); i++) {
            String value = value(request, typed.get(i), i + 1, parsed.types[i]);
            checkDomain(request, value, parsed.types[i]);
            arguments.add(Argument.ofText(value, parsed.types[i]));
        }
        parsed.runs++;
        return new Portal(parsed.request, parsed, parsed.placeholders.bind(arguments), Formats.TEXT);
    }

    /** What an EXPLAIN runs, which is itself unless it is of an EXECUTE. */
    Portal explained(Portal explain) throws SQLException {
        String sql = explain.request.sql();
        Scanner tokens = new Scanner(sql, client.syntax());
        tokens.next();
        for (int depth = 0;
                !tokens.atEnd()
                        && (depth > 0
                                || tokens.is("(")
                                || List.of("ANALYZE", "ANALYSE", "VERBOSE").contains(tokens.word()));
                tokens.next()) {
            depth += tokens.nesting();
        }
        if (!tokens.is("EXECUTE")) {
            return explain;
        }
        Portal run = bind(explain.request.within(sql.substring(tokens.start()), client.syntax(), 0));
        Parsed parsed = new Parsed(
                client,
                sql.substring(0, tokens.start()) + run.request.sql(),
                Objects.requireNonNull(run.parsed).declared,
                true);
        return new Portal(parsed.request, parsed, run.parameters, Formats.TEXT);
    }

    /** A source evaluates what is no plain constant, once. */
    private @Nullable String value(Request request, String typed, int number, int type) throws SQLException {
        Scanner tokens = new Scanner(typed, client.syntax());
        boolean missing = tokens.is("NULL");
        String plain = TAKE_DIGITS.contains(type) ? "(?s)'.*|0|[1-9][0-9]*" : "(?s)'.*";
        String constant = tokens.name() == null && tokens.text().matches(plain) ? tokens.value() : null;
        tokens.next();
        if (tokens.atEnd() && (missing || constant != null)) {
            return constant;
        }
        Tokens.refuseSubquery(typed, client.syntax(), "EXECUTE parameter");
        checkType(typed, number, type);
        return evaluate(request, "SELECT CAST((" + typed + ") AS " + client.types.name(client.types.base(type)) + ")");
    }

    /** As an array's element, since a cast would cut a text that is too long. */
    private void checkDomain(Request request, @Nullable String value, int type) throws SQLException {
        if (client.types.base(type) != type) {
            String element = value == null ? "NULL" : '"' + value.replaceAll("[\\\\\"]", "\\\\$0") + '"';
            evaluate(
                    request,
                    "SELECT CAST(" + client.syntax().literal("{" + element + "}") + " AS " + client.types.name(type)
                            + "[]) IS NULL");
        }
    }

    private @Nullable String evaluate(Request request, String sql) throws SQLException {
        Step<Answer> query = () ->
                new Runner(client).run(new Portal(request.within(sql, client.syntax(), 0), null, null, Formats.TEXT));
        Answer answer = client.settings.hasExactFloats() ? query.run() : client.settings.withExactFloats(query);
        try {
            Rows row = answer.next();
            String value = row == null ? null : row.text(1);
            if (row == null || answer.next() != null) {
                throw new ServerError("0A000", "set-returning functions are not allowed in EXECUTE parameters");
            }
            return value;
        } finally {
            answer.close();
        }
    }

    private void checkType(String typed, int number, int type) throws SQLException {
        Scanner tokens = new Scanner(typed, client.syntax());
        while (tokens.is("(")
                || tokens.is(")")
                || tokens.is("NULL")
                || tokens.string() != null
                || tokens.text().matches("(?s)\\$\\D.*")) {
            tokens.next();
        }
        if (tokens.atEnd()) {
            // It has no type of its own.
            return;
        }
        List<Column> columns = new Describer(client)
                .describe(new Parsed(client, "SELECT (" + typed + ")", new int[0], false))
                .columns();
        int given = Objects.requireNonNull(columns).get(0).type();
        if (!client.types.assigns(given, type)) {
            throw new ServerError(
                            "42804",
                            "parameter $%d of type %s cannot be coerced to the expected type %s"
                                    .formatted(number, client.types.name(given), client.types.name(type))
                                    .replace("pg_catalog.", ""))
                    .with(ServerError.HINT, "You will need to rewrite or cast the expression.");
        }
    }

    /** The items up to the closing parenthesis. */
    private static List<String> list(String sql, Scanner tokens) throws ServerError {
        List<String> items = new ArrayList<>();
        do {
            int start = tokens.start();
            for (int depth = 0; !tokens.atEnd() && (depth > 0 || !(tokens.is(",") || tokens.is(")"))); tokens.next()) {
                depth += tokens.is("[") ? 1 : tokens.is("]") ? -1 : tokens.nesting();
            }
            items.add(sql.substring(start, tokens.start()));
        } while (tokens.accept(","));
        Tokens.expect(tokens, ")");
        return items;
    }
}
