package io.kerf.proxy.postgres;

import io.kerf.api.error.KerfException;
import io.kerf.api.sql.Dialect;
import io.kerf.engine.session.Engine;
import io.kerf.engine.source.driver.Sql;
import io.kerf.proxy.postgres.client.Answer;
import io.kerf.proxy.postgres.client.Client;
import io.kerf.proxy.postgres.client.Parsed;
import io.kerf.proxy.postgres.client.Portal;
import io.kerf.proxy.postgres.client.Shared.Function;
import io.kerf.proxy.postgres.run.Runner;
import io.kerf.proxy.postgres.sql.Request;
import io.kerf.proxy.postgres.type.Argument;
import io.kerf.proxy.postgres.type.Builtin;
import io.kerf.proxy.postgres.type.RowCells;
import io.kerf.proxy.postgres.wire.Encoding;
import io.kerf.proxy.postgres.wire.Formats;
import io.kerf.proxy.postgres.wire.Message;
import io.kerf.proxy.postgres.wire.ServerError;
import java.sql.SQLException;
import java.util.ArrayList;
import java.util.List;
import java.util.Objects;
import java.util.StringJoiner;
import java.util.stream.Stream;

/** The function call message, which clients use for large objects. It runs as a query, and so under the same rights. */
final class FunctionCalls {
    private static final String LOOK_UP = "SELECT proname, proargtypes::text FROM pg_catalog.pg_proc"
            + " WHERE oid = CAST(? AS oid) AND prokind = 'f' AND NOT proretset";

    private final Client client;

    FunctionCalls(Client client) {
        this.client = client;
    }

    void call(Message message) throws SQLException {
        client.blocks.checkUsable(Request.Kind.PLANNED);
        Function function = function(message.int32());
        Formats formats = Formats.read(message);
        int count = message.int16();
        formats.require(count, "arguments");
        if (count != function.types().size()) {
            throw new ServerError(
                    "08P01",
                    "function call message contains %d arguments but function requires %d"
                            .formatted(count, function.types().size()));
        }
        Encoding encoding = client.replies.encoding();
        List<Argument> arguments = new ArrayList<>();
        StringJoiner sql =
                new StringJoiner(", ", "SELECT pg_catalog." + Dialect.POSTGRESQL.quote(function.name()) + "(", ")");
        for (int i = 0; i < count; i++) {
            byte[] value = message.value();
            int type = function.types().get(i);
            arguments.add(
                    formats.isBinary(i)
                            ? Argument.ofBinary(value, type, encoding, client.types, client.settings::zone)
                            : Argument.ofText(value == null ? null : encoding.decode(value), type));
            sql.add("$" + (i + 1));
        }
        Formats result = message.int16() == 0 ? Formats.TEXT : Formats.BINARY;
        message.end();
        Parsed parsed = new Parsed(
                client,
                sql.toString(),
                function.types().stream().mapToInt(type -> type).toArray(),
                true);
        Answer answer = new Runner(client)
                .run(new Portal(
                        parsed.request,
                        parsed,
                        Objects.requireNonNull(parsed.placeholders).bind(arguments),
                        Formats.TEXT));
        try {
            RowCells cells = answer.cells(result, encoding);
            byte[] value = cells.of(Objects.requireNonNull(answer.next()))[0];
            answer.next();
            client.replies.functionResult(value);
        } finally {
            answer.close();
        }
    }

    private Function function(int oid) throws SQLException {
        if (!Builtin.isFixed(oid)) {
            throw KerfException.refused(
                    "the function call message for this function", "it is not built in. Call it with SELECT");
        }
        Function known = client.shared().functions.get(oid);
        if (known == null) {
            Engine engine = client.session.engine();
            List<List<String>> rows = engine.sources()
                    .withAnyCopy(
                            engine.defaultSource(), connection -> Sql.rows(connection, LOOK_UP, String.valueOf(oid)));
            if (rows.isEmpty()) {
                throw new ServerError("42883", "function with OID " + oid + " does not exist");
            }
            known = new Function(
                    rows.get(0).get(0),
                    Stream.of(rows.get(0).get(1).split(" "))
                            .filter(type -> !type.isEmpty())
                            .map(Integer::valueOf)
                            .toList());
            client.shared().functions.put(oid, known);
        }
        return known;
    }
}
