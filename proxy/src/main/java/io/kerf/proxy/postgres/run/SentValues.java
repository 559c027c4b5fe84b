package io.kerf.proxy.postgres.run;

import io.kerf.api.error.KerfException;
import io.kerf.api.sql.Dialect;
import io.kerf.api.sql.Dml;
import io.kerf.api.sql.Expr;
import io.kerf.api.sql.From;
import io.kerf.api.sql.Node;
import io.kerf.api.sql.Query;
import io.kerf.api.sql.Select;
import io.kerf.api.sql.Statement;
import io.kerf.engine.lex.Lexed;
import io.kerf.engine.parse.Parser;
import io.kerf.engine.session.Engine;
import io.kerf.proxy.postgres.client.Client;
import io.kerf.proxy.postgres.client.Parsed;
import io.kerf.proxy.postgres.client.Portal;
import io.kerf.proxy.postgres.sql.Edits;
import io.kerf.proxy.postgres.sql.Request;
import io.kerf.proxy.postgres.type.Builtin;
import io.kerf.proxy.postgres.wire.Column;
import io.kerf.proxy.postgres.wire.Formats;
import java.sql.SQLException;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.HashSet;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.StringJoiner;
import java.util.stream.IntStream;
import org.jspecify.annotations.Nullable;

/**
 * A statement in which the source itself makes the binary form of some columns, because their text does not tell it: an
 * anonymous record's lacks the types of its fields, and a float's may lack digits.
 *
 * @param shown the columns of the client's own statement; null if that runs as it is, but with all digits of floats
 */
record SentValues(String sql, @Nullable List<Column> shown) {
    /** Null where there is no need, or no way. The values are then refused, as they are met. */
    static @Nullable SentValues of(Client client, Portal portal, String sql, boolean prepared) throws SQLException {
        Parsed parsed = portal.parsed;
        boolean exact = client.settings.hasExactFloats();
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
            return new SentValues(sql, null);
        }
        String edited = exact || staysOnShards(statement, client) ? edited(statement, sql, columns, senders) : null;
        return edited == null ? null : new SentValues(edited, columns);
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
    private static boolean staysOnShards(Statement statement, Client client) {
        List<Node> nodes = statement.descendants();
        List<String> tables = nodes.stream()
                .filter(From.Table.class::isInstance)
                .map(table -> ((From.Table) table).name().last().name())
                .toList();
        Engine engine = client.session.engine();
        return engine.sources().isDirect()
                || tables.isEmpty()
                || (tables.size() == 1
                        && (!engine.ruleTables().containsKey(tables.get(0))
                                || nodes.stream()
                                        .noneMatch(node -> node instanceof Expr.Call
                                                || (node instanceof Select select
                                                        && (select.distinct() || select.groupBy() != null)))));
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

    private static @Nullable String edited(
            Statement statement, String sql, List<Column> columns, Map<Integer, String> senders) {
        if (statement instanceof Dml write) {
            return inPlace(write.returning(), List.of(), sql, columns, senders);
        }
        if (!(statement instanceof Query query)) {
            return null;
        }
        if (query.body() instanceof Select select
                && (!select.distinct() || !select.distinctOn().isEmpty())) {
            List<Expr> keys = new ArrayList<>(select.distinctOn());
            query.orderBy().forEach(key -> keys.add(key.expr()));
            keys.addAll(select.groupBy() == null ? List.of() : select.groupBy().keys());
            String edited = inPlace(select.items(), keys, sql, columns, senders);
            if (edited != null) {
                return edited;
            }
        }
        if (!query.orderBy().isEmpty()) {
            return null;
        }
        StringJoiner items = new StringJoiner(", ");
        StringJoiner names = new StringJoiner(", ");
        for (int i = 0; i < columns.size(); i++) {
            names.add("c" + i);
            items.add(senders.containsKey(i) ? senders.get(i) + "(c" + i + ")" : "c" + i);
        }
        Edits edits = new Edits();
        edits.wrap(query.span(), "SELECT " + items + " FROM (", ") AS q (" + names + ")");
        return edits.applyTo(sql);
    }

    /** @param keys what may refer to an item, by its number or name */
    private static @Nullable String inPlace(
            List<Select.Item> items, List<Expr> keys, String sql, List<Column> columns, Map<Integer, String> senders) {
        long stars =
                items.stream().filter(item -> item.expr() instanceof Expr.Star).count();
        if (stars > 1 || (stars == 0 && items.size() != columns.size())) {
            return null;
        }
        Edits edits = new Edits();
        int at = 0;
        for (Select.Item item : items) {
            boolean star = item.expr() instanceof Expr.Star;
            String typed = text(item.expr(), sql);
            StringJoiner list = new StringJoiner(", ");
            Set<String> names = new HashSet<>();
            for (int end = at + (star ? columns.size() - items.size() + 1 : 1); at < end; at++) {
                String name = columns.get(at).name();
                String value =
                        star ? typed.substring(0, typed.lastIndexOf('*')) + Dialect.POSTGRESQL.quote(name) : typed;
                if (!names.add(name)) {
                    return null;
                }
                if (!senders.containsKey(at)) {
                    list.add(star ? value : text(item, sql));
                    continue;
                }
                list.add(senders.get(at) + "(" + value + ") AS \"sent " + at + "\"");
                for (Expr key : keys) {
                    if (text(key, sql).equals(String.valueOf(at + 1))
                            || (key instanceof Expr.Column column
                                    && column.table() == null
                                    && column.name().name().equals(name))) {
                        if (value.contains("?")) {
                            return null;
                        }
                        edits.replace(key.span(), "(" + value + ")");
                    }
                }
            }
            edits.replace(item.span(), list.toString());
        }
        return edits.applyTo(sql);
    }

    private static String text(Node node, String sql) {
        return node.span().textIn(sql);
    }
}
