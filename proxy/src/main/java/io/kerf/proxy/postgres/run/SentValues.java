package io.kerf.proxy.postgres.run;

import io.kerf.api.error.KerfException;
import io.kerf.api.schema.FunctionTraits;
import io.kerf.api.sql.Expr;
import io.kerf.api.sql.From;
import io.kerf.api.sql.Node;
import io.kerf.api.sql.Query;
import io.kerf.api.sql.Select;
import io.kerf.api.sql.Statement;
import io.kerf.engine.lex.Lexed;
import io.kerf.engine.logical.NamingType;
import io.kerf.engine.parse.Parser;
import io.kerf.engine.session.Engine;
import io.kerf.proxy.postgres.client.Client;
import io.kerf.proxy.postgres.client.Parsed;
import io.kerf.proxy.postgres.client.Portal;
import io.kerf.proxy.postgres.sql.Request;
import io.kerf.proxy.postgres.type.Builtin;
import io.kerf.proxy.postgres.wire.Column;
import io.kerf.proxy.postgres.wire.Formats;
import java.sql.SQLException;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.TreeMap;
import java.util.stream.IntStream;
import org.jspecify.annotations.Nullable;

/**
 * A statement in which the source itself makes the binary form of some columns, because their text does not tell it: an
 * anonymous record's lacks the types of its fields, and a float's may lack digits.
 *
 * @param shown the columns of the client's own statement; null if that runs as it is, but with all digits of floats
 * @param twins the columns that keep their text, and have their binary form at the end of the row
 */
record SentValues(String sql, @Nullable List<Column> shown, List<Integer> twins) {
    /** Null where there is no need, or no way. The values are then refused, as they are met. */
    static @Nullable SentValues of(Client client, Portal portal, String sql, boolean prepared) throws SQLException {
        Parsed parsed = portal.parsed;
        boolean exact = client.settings.hasExactFloats();
        if (portal.bothFormats || (portal.declaration != null && (!exact || makesRows(sql, prepared, client)))) {
            return exact && sql.indexOf('(') < 0 ? null : ofCursor(client, portal, sql, prepared);
        }
        if (parsed == null
                || !portal.formats.anyBinary()
                || (exact && !parsed.nests)
                || parsed.request.kind() != Request.Kind.PLANNED
                || !parsed.request.isCounted()) {
            return null;
        }
        List<Column> columns = parsed.promised;
        if (columns == null) {
            if (!parsed.request.tag().startsWith("SELECT") && !parsed.request.isWriteWithRows(client.syntax())) {
                return null;
            }
            columns = described(client, parsed);
        }
        Map<Integer, String> senders = new HashMap<>();
        for (int i = 0; columns != null && i < columns.size(); i++) {
            String sender = Builtin.sender(columns.get(i).type(), exact);
            if (sender != null) {
                portal.formats.require(columns.size(), "columns");
                if (portal.formats.isBinary(i)) {
                    senders.put(i, "pg_catalog." + sender);
                }
            }
        }
        if (columns == null || senders.isEmpty()) {
            return null;
        }
        // The client is told of these, so they must be those of now.
        columns = described(client, parsed);
        parsed.promise(client, columns);
        if (columns == null) {
            return null;
        }
        Statement statement = Parser.parse(Lexed.of(sql, client.syntax(), prepared));
        if (!exact && statement instanceof Query && showsNoDigits(columns, portal.formats)) {
            return new SentValues(sql, null, List.of());
        }
        String edited =
                exact || staysOnShards(statement, client) ? SentText.replacing(statement, sql, columns, senders) : null;
        return edited == null ? null : new SentValues(edited, columns, List.of());
    }

    private static boolean makesRows(String sql, boolean prepared, Client client) throws SQLException {
        return sql.indexOf('(') >= 0
                && Parser.parse(Lexed.of(sql, client.syntax(), prepared)) instanceof Query query
                && NamingType.items(query).stream().anyMatch(Expr.Row.class::isInstance);
    }

    /** Each FETCH chooses its format anew. */
    private static @Nullable SentValues ofCursor(Client client, Portal cursor, String sql, boolean prepared)
            throws SQLException {
        boolean exact = client.settings.hasExactFloats();
        int[] types = cursor.parsed == null ? new int[0] : cursor.parsed.declared;
        List<Column> columns = described(client, new Parsed(client, cursor.request.sql(), types, false));
        Map<Integer, String> senders = new TreeMap<>();
        for (int i = 0; columns != null && i < columns.size(); i++) {
            String sender = Builtin.sender(columns.get(i).type(), exact);
            if (sender != null) {
                senders.put(i, "pg_catalog." + sender);
            }
        }
        if (columns == null
                || senders.isEmpty()
                || !(Parser.parse(Lexed.of(sql, client.syntax(), prepared)) instanceof Query query)
                || !(exact || staysOnShards(query, client))) {
            return null;
        }
        String edited = SentText.withTwins(query, sql, columns, senders, cursor.bothFormats);
        return edited == null ? null : new SentValues(edited, columns, List.copyOf(senders.keySet()));
    }

    /** Whether no column could tell how many digits the text of a float has. */
    private static boolean showsNoDigits(List<Column> columns, Formats formats) {
        return IntStream.range(0, columns.size()).allMatch(i -> {
            Column column = columns.get(i);
            if (Builtin.sender(column.type(), false) != null) {
                return formats.isBinary(i) && !Builtin.holdsRecords(column.type());
            }
            return (short) column.size() > 0
                    || column.type() == Builtin.NUMERIC.oid()
                    || (column.table() != 0 && Builtin.isFixed(column.type()));
        });
    }

    /** Whether no value has to travel as text before the last step, as those of a join or an aggregate may. */
    private static boolean staysOnShards(Statement statement, Client client) throws SQLException {
        List<Node> nodes = statement.descendants();
        List<String> tables = nodes.stream()
                .filter(From.Table.class::isInstance)
                .map(table -> ((From.Table) table).name().last().name())
                .toList();
        Engine engine = client.session.engine();
        return engine.sources().isDirect()
                || tables.isEmpty()
                || (tables.size() == 1
                        && (!engine.ruleTables().containsKey(tables.get(0)) || !combinesRows(nodes, client)));
    }

    private static boolean combinesRows(List<Node> nodes, Client client) throws SQLException {
        for (Node node : nodes) {
            if (node instanceof Select select && (select.distinct() || select.groupBy() != null)) {
                return true;
            }
            if (node instanceof Expr.Call call) {
                FunctionTraits traits = client.session.function(call.name());
                // A stored function may read other tables.
                if (call.over() != null || traits.aggregate() || traits.stored()) {
                    return true;
                }
            }
        }
        return false;
    }

    private static @Nullable List<Column> described(Client client, Parsed parsed) throws SQLException {
        try {
            return new Describer(client).describe(parsed).columns();
        } catch (KerfException e) {
            if (client.executor().hasFailed()) {
                throw e;
            }
            // Its run says what is wrong, if anything is.
            return null;
        }
    }
}
