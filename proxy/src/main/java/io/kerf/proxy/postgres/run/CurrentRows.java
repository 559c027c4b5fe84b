package io.kerf.proxy.postgres.run;

import io.kerf.api.error.KerfException;
import io.kerf.api.merge.Rows;
import io.kerf.api.sql.Dialect;
import io.kerf.api.sql.Dml;
import io.kerf.api.sql.Expr;
import io.kerf.api.sql.From;
import io.kerf.api.sql.Query;
import io.kerf.api.sql.Select;
import io.kerf.api.sql.Statement;
import io.kerf.engine.lex.Lexed;
import io.kerf.engine.lex.Scanner;
import io.kerf.engine.parse.Parser;
import io.kerf.engine.unit.Outcome;
import io.kerf.proxy.postgres.client.Answer;
import io.kerf.proxy.postgres.client.Client;
import io.kerf.proxy.postgres.client.Parsed;
import io.kerf.proxy.postgres.client.Portal;
import io.kerf.proxy.postgres.sql.CursorSyntax;
import io.kerf.proxy.postgres.sql.Edits;
import io.kerf.proxy.postgres.sql.Placeholders;
import io.kerf.proxy.postgres.wire.Column;
import io.kerf.proxy.postgres.wire.ServerError;
import java.sql.SQLException;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import java.util.StringJoiner;
import java.util.TreeMap;
import org.jspecify.annotations.Nullable;

/** WHERE CURRENT OF. No source has the client's cursors, so their rows are found by the primary key. */
final class CurrentRows {
    private static final String CONSTRUCT = "this WHERE CURRENT OF";
    private static final String BAD_STATE = "24000";

    /** A query of one table, with the hints before it and the table's name as they were typed. */
    private record Scan(Select select, String hints, String table) {}

    private final Client client;

    CurrentRows(Client client) {
        this.client = client;
    }

    /** Runs the query of a cursor that locks its rows, so that these have their key, which the client is not shown. */
    Answer withKey(Portal cursor, String sql, boolean prepared, TypeProbes.Use<Answer> run) throws SQLException {
        Scan scan = scan(sql, prepared);
        List<String> key = scan == null ? List.of() : List.copyOf(describe(scan).primaryKey());
        if (scan == null || key.isEmpty()) {
            return run.of(sql);
        }
        StringBuilder more = new StringBuilder();
        for (int i = 0; i < key.size(); i++) {
            more.append(", %s AS \"key %d\"".formatted(Dialect.POSTGRESQL.quote(key.get(i)), i));
        }
        List<Select.Item> items = scan.select().items();
        Edits edits = new Edits();
        edits.wrap(items.get(items.size() - 1).span(), "", more.toString());
        Answer answer = run.of(edits.applyTo(sql));
        cursor.hiddenKey = key;
        List<Column> columns = Objects.requireNonNull(answer.columns());
        return answer.as(columns.subList(0, columns.size() - key.size()));
    }

    /** Null if its rows are not those of one table. */
    private @Nullable Scan scan(String sql, boolean prepared) throws SQLException {
        return Parser.parse(Lexed.of(sql, client.syntax(), prepared)) instanceof Query query
                        && query.with() == null
                        && query.body() instanceof Select select
                        && !select.distinct()
                        && select.groupBy() == null
                        && !select.items().isEmpty()
                        && !select.items().get(0).span().textIn(sql).equalsIgnoreCase("TABLE")
                        && select.from().size() == 1
                        && select.from().get(0) instanceof From.Table table
                        && (table.alias() == null || table.alias().columns().isEmpty())
                ? new Scan(select, hints(sql), table.name().span().textIn(sql))
                : null;
    }

    private String hints(String sql) throws SQLException {
        return sql.substring(0, new Scanner(sql, client.syntax()).start());
    }

    private Describer.Table describe(Scan scan) throws SQLException {
        return new Describer(client).table(scan.hints(), scan.table());
    }

    /** A write with the key of the row in the place of its CURRENT OF; the same text if it has none. */
    String writeInto(String sql, boolean prepared) throws SQLException {
        CursorSyntax.Current current = CursorSyntax.current(sql, client.syntax());
        if (current == null) {
            return sql;
        }
        String name = "cursor \"" + current.cursor() + "\"";
        Portal cursor = client.portals.find(current.cursor());
        if (cursor == null && client.executor().hasPins()) {
            // A function may have opened it.
            return sql;
        }
        if (cursor == null) {
            throw new ServerError("34000", name + " does not exist");
        }
        if (cursor.hold == Portal.Hold.KEPT) {
            throw new ServerError(BAD_STATE, name + " is held from a previous transaction");
        }
        String write = current.forNoRow();
        Statement statement = Parser.parse(Lexed.of(write, client.syntax(), prepared));
        Scan scan = scan(new Placeholders(cursor.request.sql(), client.syntax(), Map.of()).sql(), true);
        From.Table target = target(statement);
        if (scan == null || target == null || cursor.declaration == null) {
            throw KerfException.refused(
                    CONSTRUCT, "it takes a cursor that is declared for a plain SELECT of one table");
        }
        String written = target.name().span().textIn(write);
        if (!written.equals(scan.table()) && oid(hints(write), written) != oid(scan.hints(), scan.table())) {
            throw new ServerError(
                    BAD_STATE,
                    name + " is not a simply updatable scan of table \""
                            + target.name().last().name() + "\"");
        }
        List<@Nullable String> row = cursor.stored != null
                ? cursor.stored.fetched()
                : Objects.requireNonNull(cursor.answer).fetched();
        if (row.isEmpty()) {
            throw new ServerError(BAD_STATE, name + " is not positioned on a row");
        }
        Map<String, Integer> key = key(cursor, scan, row.size());
        String condition = condition("", key, row);
        requireRow(scan, condition, !condition.equals(cursor.deleted));
        if (statement instanceof Dml.Delete) {
            cursor.deleted = condition;
        }
        return current.with(condition(target.knownAs().span().textIn(write) + ".", key, row));
    }

    private static From.@Nullable Table target(Statement statement) {
        List<From> tables = statement instanceof Dml.Update update
                ? update.tables()
                : statement instanceof Dml.Delete delete ? delete.tables() : List.of();
        return !tables.isEmpty() && tables.get(0) instanceof From.Table table ? table : null;
    }

    private int oid(String hints, String table) throws SQLException {
        Parsed all = new Parsed(client, hints + "SELECT * FROM " + table, new int[0], false);
        List<Column> columns = new Describer(client).describe(all).columns();
        return columns == null || columns.isEmpty() ? 0 : columns.get(0).table();
    }

    /** Where in a row each column of the primary key is. */
    private Map<String, Integer> key(Portal cursor, Scan scan, int width) throws SQLException {
        Map<String, Integer> places = new TreeMap<>();
        for (String column : cursor.hiddenKey) {
            places.put(column, width - cursor.hiddenKey.size() + places.size());
        }
        if (!places.isEmpty()) {
            return places;
        }
        Describer.Table table = describe(scan);
        List<String> shown = new ArrayList<>();
        for (Select.Item item : scan.select().items()) {
            if (item.expr() instanceof Expr.Star) {
                table.columns().forEach(column -> shown.add(column.name()));
            } else if (item.expr().expands()) {
                break;
            } else {
                shown.add(
                        item.expr() instanceof Expr.Column column
                                ? column.name().name()
                                : "");
            }
        }
        table.primaryKey().forEach(column -> places.put(column, shown.indexOf(column)));
        if (places.isEmpty() || places.containsValue(-1)) {
            throw KerfException.refused(
                    CONSTRUCT,
                    "it finds the row by its primary key. The table must have one, and the cursor must select it or be"
                            + " FOR UPDATE");
        }
        return places;
    }

    private String condition(String qualifier, Map<String, Integer> key, List<@Nullable String> row)
            throws SQLException {
        StringJoiner all = new StringJoiner(" AND ");
        for (Map.Entry<String, Integer> column : key.entrySet()) {
            all.add(qualifier + Dialect.POSTGRESQL.quote(column.getKey()) + " = "
                    + client.syntax().literal(Objects.requireNonNull(row.get(column.getValue()))));
        }
        return all.toString();
    }

    /** A server follows a row whose key has changed, which looks like a deleted one here. And shards may share a key. */
    private void requireRow(Scan scan, String condition, boolean exists) throws SQLException {
        String sql = scan.hints() + "SELECT count(*) FROM " + scan.table() + " WHERE " + condition;
        try (Outcome outcome = client.session.execute(sql, client.newCall())) {
            Rows count = Objects.requireNonNull(outcome.rows());
            if (!count.next() || !(exists ? "1" : "0").equals(count.text(1))) {
                throw KerfException.refused(
                        CONSTRUCT, "the primary key that the cursor has read no longer identifies its row");
            }
        }
    }
}
