package io.kerf.proxy.postgres.run;

import io.kerf.api.error.ErrorCode;
import io.kerf.api.error.KerfException;
import io.kerf.api.sql.Statement;
import io.kerf.engine.execute.Call;
import io.kerf.engine.execute.Executor;
import io.kerf.engine.execute.Step;
import io.kerf.engine.lex.Command;
import io.kerf.engine.lex.Lexed;
import io.kerf.engine.lex.Scanner;
import io.kerf.engine.parse.Parser;
import io.kerf.engine.session.Prepared;
import io.kerf.engine.session.Session;
import io.kerf.engine.source.driver.Sql;
import io.kerf.engine.unit.MemoryMetaData;
import io.kerf.engine.unit.Parameters;
import io.kerf.engine.unit.Unit;
import io.kerf.proxy.postgres.client.Answer;
import io.kerf.proxy.postgres.client.Client;
import io.kerf.proxy.postgres.client.CursorKey;
import io.kerf.proxy.postgres.client.Description;
import io.kerf.proxy.postgres.client.Parsed;
import io.kerf.proxy.postgres.client.Portal;
import io.kerf.proxy.postgres.order.DriverParts;
import io.kerf.proxy.postgres.sql.CursorSyntax;
import io.kerf.proxy.postgres.sql.Placeholders;
import io.kerf.proxy.postgres.sql.Request;
import io.kerf.proxy.postgres.type.Argument;
import io.kerf.proxy.postgres.type.Builtin;
import io.kerf.proxy.postgres.type.ObjectNames;
import io.kerf.proxy.postgres.type.Pgjdbc;
import io.kerf.proxy.postgres.wire.Column;
import io.kerf.proxy.postgres.wire.Formats;
import java.sql.SQLException;
import java.util.ArrayList;
import java.util.Collections;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import java.util.Set;
import java.util.function.Predicate;
import java.util.stream.Collectors;
import java.util.stream.IntStream;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;
import org.postgresql.core.Field;

/** Tells a statement's parameters and columns before it runs, by asking one shard. */
public final class Describer {
    private static final String ATTRIBUTES = """
            SELECT attname, to_jsonb(a) ->> 'attgenerated', attidentity, (relkind = 'r' AND relhassubclass)::text,
              format_type(atttypid, atttypmod),
              (SELECT ' COLLATE ' || collnamespace::regnamespace || '.' || quote_ident(collname) FROM pg_catalog.pg_collation
                WHERE oid = attcollation AND collname <> 'default'),
              (SELECT pg_get_expr(adbin, adrelid) FROM pg_catalog.pg_attrdef WHERE adrelid = attrelid AND adnum = attnum),
              (SELECT string_agg(k.oid || ':' || p.attnum, ' ') FROM pg_catalog.pg_constraint k, unnest(conkey, confkey) AS p (own, attnum)
                WHERE conrelid = attrelid AND confrelid = attrelid AND p.own = a.attnum),
              attnum
            FROM pg_catalog.pg_attribute a JOIN pg_catalog.pg_class c ON c.oid = attrelid
            WHERE attrelid = CAST(? AS oid) AND attnum > 0 AND NOT attisdropped""";

    /**
     * The primary key, or else a unique one without NULL, or else the address. The system columns, which go with it, take
     * the right to the whole table.
     */
    private static final String ROW_KEY = """
            SELECT attname, relname FROM pg_catalog.pg_class c JOIN pg_catalog.pg_attribute ON attrelid = c.oid
            WHERE c.oid = CAST(? AS oid) AND c.oid >= 16384 AND relkind IN ('r', 'p')
              AND pg_catalog.has_table_privilege(c.oid, 'SELECT') AND attnum = ANY (coalesce((
                SELECT conkey FROM pg_catalog.pg_constraint WHERE conrelid = c.oid AND contype IN ('p', 'u') AND NOT EXISTS (
                  SELECT FROM pg_catalog.pg_attribute WHERE attrelid = conrelid AND attnum = ANY (conkey) AND NOT attnotnull)
                ORDER BY contype, conkey LIMIT 1), '{-1}'))""";

    /**
     * What COPY needs to know of a table.
     *
     * @param identities the columns that are GENERATED ALWAYS AS IDENTITY
     * @param inherited whether other tables inherit from it
     * @param selfReferences for each foreign key to the table itself, the column that each of its columns refers to
     */
    public record Table(
            List<Column> columns,
            Set<String> generated,
            Set<String> identities,
            boolean inherited,
            Map<String, Definition> definitions,
            List<Map<String, String>> selfReferences) {}

    /**
     * A column's definition, as SQL.
     *
     * @param collation empty for the database's
     * @param initial its default; empty if it has none, and null if that is drawn from an identity
     */
    public record Definition(
            String type, String collation, @Nullable String initial) {}

    private final Client client;

    public Describer(Client client) {
        this.client = client;
    }

    public Description describe(Parsed parsed) throws SQLException {
        Request request = parsed.request;
        Placeholders text = parsed.placeholders;
        if (text != null && request.kind() == Request.Kind.PREVIEW) {
            Scanner tokens = new Scanner(request.sql(), client.syntax());
            Placeholders inner = new Placeholders(request.sql().substring(tokens.end()), client.syntax(), Map.of());
            Request any = request.within("PREVIEW SELECT 1", client.syntax(), 0);
            return new Description(remembered(inner, parsed.declared).parameters(), byRunning(any));
        }
        String filling = text == null ? null : request.filling(client.syntax());
        if (filling != null) {
            Placeholders inner = new Placeholders(filling, client.syntax(), Map.of());
            return new Description(remembered(inner, parsed.declared).parameters(), null);
        }
        Description own = text == null && request.kind() != Request.Kind.SHOW ? null : ofCommand(parsed);
        if (own != null) {
            return own;
        }
        if (text != null) {
            Description query = remembered(text, parsed.declared);
            return request.kind() == Request.Kind.DECLARE ? new Description(query.parameters(), null) : query;
        }
        return new Description(parsed.declared, columnsOfUtility(request));
    }

    /** Null unless it is a statement of administration, whose only parameter is a session's id. */
    private @Nullable Description ofCommand(Parsed parsed) throws SQLException {
        Session session = client.session;
        Command command = session.command(
                session.prepare(parsed.placeholders == null ? parsed.request.sql() : parsed.placeholders.sql()));
        if (command == null) {
            return null;
        }
        MemoryMetaData columns = new MemoryMetaData(session.columns(command));
        return new Description(
                IntStream.of(parsed.declared)
                        .map(type -> type == 0 ? Builtin.INT4.oid() : type)
                        .toArray(),
                Pgjdbc.columns(columns, columns.getColumnCount(), client.types));
    }

    private @Nullable List<Column> columnsOfUtility(Request request) throws SQLException {
        if (request.kind() == Request.Kind.SHOW) {
            return byRunning(request);
        }
        if (request.kind() == Request.Kind.EXECUTE) {
            return describe(new SqlPrepared(client).statement(request)).columns();
        }
        if (request.kind() != Request.Kind.FETCH || !request.tag().startsWith("FETCH")) {
            return null;
        }
        Portal cursor =
                client.portals.find(CursorSyntax.fetch(request, client.syntax()).name());
        if (cursor != null) {
            return cursor.answer != null
                    ? cursor.answer.columns()
                    : describe(Objects.requireNonNull(cursor.parsed)).columns();
        }
        return ask(new Placeholders(request.sql(), client.syntax(), Map.of()), new int[0])
                .columns();
    }

    private @Nullable List<Column> byRunning(Request harmless) throws SQLException {
        Answer answer = new Runner(client).run(new Portal(harmless, null, null, Formats.TEXT));
        answer.close();
        return answer.columns();
    }

    private Description remembered(Placeholders text, int[] declared) throws SQLException {
        return remembered(text.sql(), text.numbers(), declared, () -> ask(text, declared));
    }

    private Description remembered(String question, List<Integer> numbers, int[] declared, Step<Description> ask)
            throws SQLException {
        Executor executor = client.executor();
        if (executor.hasUncommittedDdl() || executor.hasPins()) {
            return ask.run();
        }
        Description.Key key = new Description.Key(
                question,
                numbers,
                IntStream.of(declared).boxed().toList(),
                client.session.engine().generation(),
                client.user.toString(),
                executor.variables().get("search_path"));
        Description known = client.shared().descriptions.getIfPresent(key);
        if (known == null) {
            known = ask.run();
            client.shared().descriptions.put(key, known);
        }
        return known;
    }

    private Description ask(Placeholders text, int[] declared) throws SQLException {
        Description found = askShard(text, declared);
        if (!TypedColumns.mayDiffer(text.sql())) {
            return found;
        }
        Statement statement = Parser.parse(Lexed.of(text.sql(), client.syntax(), true));
        List<Column> columns = found.columns();
        return new Description(
                ObjectNames.parameters(statement, text.numbers(), declared, found.parameters()),
                columns == null ? null : TypedColumns.of(client, statement, text.sql(), columns));
    }

    private Description askShard(Placeholders text, int[] declared) throws SQLException {
        Parameters nulls = text.bind(Collections.nCopies(text.count(), Argument.ofText(null, 0)));
        return onAnyShard(text, nulls, unit -> {
            int[] numbers = IntStream.of(Objects.requireNonNullElse(unit.slots(), new int[0]))
                    .map(slot -> text.numbering().of(slot, nulls))
                    .toArray();
            int[] sent = IntStream.of(numbers)
                    .map(n -> n == 0 ? 0 : Argument.portable(declared[n - 1]))
                    .toArray();
            Pgjdbc.Described found = client.executor()
                    .withConnection(unit.source(), connection -> Pgjdbc.describe(connection, unit, sent));
            int[] types = declared.clone();
            for (int i = 0; i < numbers.length; i++) {
                if (numbers[i] > 0 && types[numbers[i] - 1] == 0) {
                    types[numbers[i] - 1] = client.types.type(found.url(), found.parameters()[i]);
                }
            }
            Field[] fields = found.fields();
            return new Description(
                    types, fields == null ? null : client.types.columns(found.url(), fields, fields.length));
        });
    }

    private interface Question<T> {
        T ask(Unit unit) throws SQLException;
    }

    /** Also where no source has all of its tables, or the first that has them is down. */
    private <T> T onAnyShard(Placeholders text, Parameters parameters, Question<T> question) throws SQLException {
        CursorSyntax.Current current = CursorSyntax.current(text.sql(), client.syntax());
        String sql = current == null ? text.sql() : current.forNoRow();
        try {
            return onAnyShard(OwnState.writeInto(sql, true, client), text, parameters, question);
        } catch (SQLException e) {
            return TypeProbes.instead(
                    client, text.sql(), true, e, other -> onAnyShard(other, text, parameters, question));
        }
    }

    private <T> T onAnyShard(String sql, Placeholders text, Parameters parameters, Question<T> question)
            throws SQLException {
        Prepared prepared = client.session.prepare(sql);

        Call call = client.newCall();
        call.parameters(parameters);
        try {
            return question.ask(text.numbering().share(client.session.representative(prepared, call), parameters));
        } catch (KerfException e) {
            if ((e.code() != ErrorCode.REFUSED && !e.code().isOutage())
                    || client.executor().hasFailed()) {
                throw e;
            }
            for (Unit unit : client.session.standIns(prepared)) {
                try {
                    return question.ask(text.numbering().share(unit, parameters));
                } catch (KerfException also) {
                    e.addSuppressed(also);
                }
            }
            throw e;
        }
    }

    /** The columns of a table, and what a query of the catalog says of the OID that its first one comes from. */
    record Inspection(List<Column> columns, List<List<String>> rows) {}

    Inspection inspect(String hints, String name, String query) throws SQLException {
        Placeholders text = new Placeholders(hints + "SELECT * FROM " + name, client.syntax(), Map.of());
        List<List<String>> rows = new ArrayList<>();
        Pgjdbc.Described found = onAnyShard(
                text, text.bind(List.of()), unit -> client.executor().withConnection(unit.source(), connection -> {
                    Pgjdbc.Described all = Pgjdbc.describe(connection, unit, new int[0]);
                    Field[] fields = all.fields();
                    if (fields != null && fields.length > 0) {
                        rows.addAll(Sql.rows(connection, query, Integer.toUnsignedString(fields[0].getTableOid())));
                    }
                    return all;
                }));
        List<Column> columns = new ArrayList<>();
        for (Field field : Objects.requireNonNullElse(found.fields(), new Field[0])) {
            int type = client.types.type(found.url(), field.getOID());
            columns.add(new Column(field.getColumnLabel(), 0, 0, type, DriverParts.length(field), field.getMod()));
        }
        return new Inspection(columns, rows);
    }

    /**
     * Only {@link CursorKey#ADDRESS} if it has none, and empty for a view or a table of the catalog.
     *
     * @param last the name without schema and quotes
     */
    List<Column> rowKey(String hints, String name, String last) throws SQLException {
        Description key = remembered("KEY OF " + hints + name, List.of(), new int[0], () -> {
            Inspection found = inspect(hints, name, ROW_KEY);
            List<Column> columns = new ArrayList<>();
            for (List<String> row : found.rows()) {
                // The columns of a view that the kernel has written out come from its tables.
                if (client.session.engine().names().table(row.get(1)).equals(last)) {
                    Stream.concat(found.columns().stream(), Stream.of(CursorKey.ADDRESS))
                            .filter(column -> column.name().equals(row.get(0)))
                            .forEach(columns::add);
                }
            }
            return new Description(new int[0], columns.size() == found.rows().size() ? columns : List.of());
        });
        return Objects.requireNonNull(key.columns());
    }

    public Table table(String hints, String name) throws SQLException {
        Inspection found = inspect(hints, name, ATTRIBUTES);
        List<List<String>> attributes = found.rows();
        Map<String, Definition> definitions = new HashMap<>();
        Map<String, String> byNumber =
                attributes.stream().collect(Collectors.toMap(row -> row.get(8), row -> row.get(0)));
        Map<String, Map<String, String>> keys = new HashMap<>();
        for (List<String> row : attributes) {
            definitions.put(
                    row.get(0),
                    new Definition(row.get(4), row.get(5), row.get(2).isEmpty() ? row.get(6) : null));
            for (String reference :
                    row.get(7).isEmpty() ? new String[0] : row.get(7).split(" ", -1)) {
                String[] parts = reference.split(":", -1);
                keys.computeIfAbsent(parts[0], key -> new HashMap<>())
                        .put(row.get(0), Objects.requireNonNull(byNumber.get(parts[1])));
            }
        }
        return new Table(
                found.columns(),
                names(attributes, row -> !row.get(1).isEmpty()),
                names(attributes, row -> row.get(2).equals("a")),
                attributes.stream().anyMatch(row -> row.get(3).equals("true")),
                definitions,
                List.copyOf(keys.values()));
    }

    private static Set<String> names(List<List<String>> attributes, Predicate<List<String>> test) {
        return attributes.stream().filter(test).map(row -> row.get(0)).collect(Collectors.toSet());
    }
}
