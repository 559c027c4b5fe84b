package io.kerf.proxy.postgres.run;

import io.kerf.api.error.KerfException;
import io.kerf.api.schema.FunctionTraits;
import io.kerf.api.sql.Dml;
import io.kerf.api.sql.Expr;
import io.kerf.api.sql.From;
import io.kerf.api.sql.Node;
import io.kerf.api.sql.Query;
import io.kerf.api.sql.Select;
import io.kerf.api.sql.Statement;
import io.kerf.engine.lex.Lexed;
import io.kerf.engine.lex.Syntax;
import io.kerf.engine.parse.Parser;
import io.kerf.engine.session.Engine;
import io.kerf.engine.unit.Numbering;
import io.kerf.engine.unit.Parameters;
import io.kerf.proxy.postgres.client.Client;
import io.kerf.proxy.postgres.client.Parsed;
import io.kerf.proxy.postgres.client.Portal;
import io.kerf.proxy.postgres.sql.Placeholders;
import io.kerf.proxy.postgres.sql.Request;
import io.kerf.proxy.postgres.type.Builtin;
import io.kerf.proxy.postgres.wire.Column;
import io.kerf.proxy.postgres.wire.Formats;
import java.sql.SQLException;
import java.util.ArrayList;
import java.util.Collections;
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
record SentValues(SentText.Edited text, @Nullable List<Column> shown, List<Integer> twins) {
    /** Null where there is no need, or no way. The values are then refused, as they are met. */
    static @Nullable SentValues of(Client client, Portal portal, String sql, boolean prepared) throws SQLException {
        Parsed parsed = portal.parsed;
        boolean exact = client.settings.hasExactFloats();
        if (portal.declaration != null) {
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
            return new SentValues(new SentText.Edited(sql, null), null, List.of());
        }
        SentText.Edited edited =
                exact || staysOnShards(statement, client) ? SentText.replacing(statement, sql, columns, senders) : null;
        return edited == null ? null : new SentValues(edited, columns, List.of());
    }

    /** Those of the client, for each question mark that the text has now. */
    @Nullable
    Parameters parameters(Portal portal, @Nullable Parameters given, Syntax syntax) {
        int[] slots = text.slots();
        Placeholders marks = portal.parsed == null ? null : portal.parsed.placeholders;
        if (slots == null || given == null || marks == null) {
            return given;
        }
        Parameters parameters = given.select(slots);
        parameters.numbering(
                new Numbering(IntStream.of(slots).map(marks.numbers()::get).toArray(), syntax));
        return parameters;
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
        List<Node> varying = new ArrayList<>();
        for (Node node : query.descendants()) {
            FunctionTraits traits = node instanceof Expr.Call call ? client.session.function(call.name()) : null;
            if (node instanceof Query
                    || (traits != null
                            && (traits.stored()
                                    || traits.returnsRows()
                                    || traits.dependence() != FunctionTraits.Dependence.NONE))) {
                varying.add(node);
            }
        }
        // WHERE CURRENT OF could not name a query of a query.
        boolean nests = cursor.bothFormats || (exact && !cursor.locks);
        SentText.Edited edited = SentText.withTwins(
                query, sql, columns, senders, nests, value -> Collections.disjoint(value.descendants(), varying));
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

    /** Whether it is a query of one table, from which Kerf sends no value back to a source, unless it is a federated one. */
    static boolean onlyShows(String sql, boolean prepared, Request request, Client client) throws SQLException {
        if (request.kind() != Request.Kind.PLANNED || !request.tag().startsWith("SELECT")) {
            return false;
        }
        List<Node> nodes =
                Parser.parse(Lexed.of(sql, client.syntax(), prepared)).descendants();
        for (Node node : nodes) {
            if (node instanceof Dml
                    || (node instanceof Select select && select.into() != null)
                    || (node instanceof Expr.Call call
                            && client.session.function(call.name()).stored())) {
                return false;
            }
        }
        return nodes.stream().filter(From.Table.class::isInstance).count() <= 1;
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
