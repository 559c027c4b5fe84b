package io.kerf.proxy.postgres.run;

import io.kerf.api.error.ErrorCode;
import io.kerf.api.error.KerfException;
import io.kerf.api.sql.Dialect;
import io.kerf.api.sql.Expr;
import io.kerf.api.sql.From;
import io.kerf.api.sql.Identifier;
import io.kerf.api.sql.Limit;
import io.kerf.api.sql.Name;
import io.kerf.api.sql.Query;
import io.kerf.api.sql.Select;
import io.kerf.api.sql.SortKey;
import io.kerf.api.sql.With;
import io.kerf.engine.lex.Lexed;
import io.kerf.engine.lex.Scanner;
import io.kerf.engine.logical.RowVersions;
import io.kerf.engine.parse.Parser;
import io.kerf.engine.unit.Parameters;
import io.kerf.proxy.postgres.client.Answer;
import io.kerf.proxy.postgres.client.Client;
import io.kerf.proxy.postgres.client.CursorKey;
import io.kerf.proxy.postgres.client.Portal;
import io.kerf.proxy.postgres.sql.Edits;
import io.kerf.proxy.postgres.type.Builtin;
import io.kerf.proxy.postgres.wire.Column;
import io.kerf.proxy.postgres.wire.ServerError;
import java.sql.SQLException;
import java.util.ArrayDeque;
import java.util.ArrayList;
import java.util.Deque;
import java.util.List;
import java.util.Objects;
import java.util.regex.Pattern;
import org.jspecify.annotations.Nullable;

/** Runs the query of a cursor so that its rows have their {@link CursorKey}, or one for each table that it locks. */
final class CursorKeys {
    private static final Pattern WEAK_LOCK = Pattern.compile("(?i)\\bKEY\\s+SHARE\\b");

    private CursorKeys() {}

    static Answer run(
            Client client, Portal cursor, String sql, @Nullable Parameters parameters, TypeProbes.Use<Answer> run)
            throws SQLException {
        if (!client.executor().inTransaction()
                || !(Parser.parse(Lexed.of(sql, client.syntax(), parameters != null)) instanceof Query query)) {
            return run.of(sql);
        }
        List<CursorKey> keys = List.of();
        Answer answer = null;
        try {
            if (query.body() instanceof Select select && isRowByRow(select, sql, cursor.locks)) {
                boolean alone = select.from().size() == 1 && select.from().get(0) instanceof From.Table;
                List<From.Table> tables = alone || cursor.locks ? lockedTables(query, select) : List.of();
                List<List<Column>> columns = keyColumns(client, tables, sql);
                List<CursorKey> found = keys(client, tables, columns, sql);
                if (!found.isEmpty() && (cursor.locks || !found.get(0).isAddress())) {
                    answer = withoutKeys(
                            run.of(withKeys(client, select, sql, tables, alone, columns)), found, query, sql);
                    keys = found;
                    cursor.key = alone && !found.get(0).isAddress() ? found.get(0) : null;
                }
            }
        } catch (KerfException e) {
            // A federated query has no versions.
            if (e.code() != ErrorCode.REFUSED || client.executor().hasFailed()) {
                throw e;
            }
        }
        answer = answer != null ? answer : run.of(sql);
        if (!cursor.locks || answer.columns() == null) {
            return answer;
        }
        // Others may change such rows too, and those are not skipped.
        boolean weak = query.locks().stream()
                .anyMatch(lock -> WEAK_LOCK.matcher(lock.span().textIn(sql)).find());
        try {
            return answer.through(
                    new LockedRows(client, answer.rows(), weak ? List.of() : keys, limit(query, sql, parameters)));
        } catch (SQLException e) {
            answer.close();
            throw e;
        }
    }

    /** The count that {@link LockedRows} takes. */
    private static long limit(Query query, String sql, @Nullable Parameters parameters) throws SQLException {
        Limit limit = query.limit();
        if (limit == null) {
            return Long.MAX_VALUE;
        }
        Expr count = limit.offset() == null ? limit.count() : null;
        String value = count instanceof Expr.Parameter parameter && parameters != null
                ? String.valueOf(parameters.value(parameter.index()))
                : count == null ? "" : count.span().textIn(sql);
        return value.matches("[0-9]{1,18}") ? Long.parseLong(value) : 0;
    }

    /** All that the query locks, or without a lock all that it reads; none if any is not a plain table. */
    private static List<From.Table> lockedTables(Query query, Select select) {
        List<From.Table> tables = new ArrayList<>();
        Deque<From> items = new ArrayDeque<>(select.from());
        while (!items.isEmpty()) {
            From item = items.pop();
            From.Alias alias = item.alias();
            if (item instanceof From.Join join && alias == null) {
                items.addAll(List.of(join.left(), join.right()));
            } else if (item instanceof From.Table table) {
                if (isLocked(query, table.knownAs()) && !isOfWith(query, table)) {
                    if (alias != null && !alias.columns().isEmpty()) {
                        return List.of();
                    }
                    tables.add(table);
                }
            } else if (!(item instanceof From.Function)
                    && (alias == null || item instanceof From.Join || isLocked(query, alias.name()))) {
                return List.of();
            }
        }
        return tables;
    }

    private static boolean isLocked(Query query, Identifier item) {
        return query.locks().isEmpty()
                || query.locks().stream()
                        .anyMatch(lock -> lock.tables().isEmpty()
                                || lock.tables().stream()
                                        .anyMatch(name -> name.last().name().equals(item.name())));
    }

    /** A lock does not reach into a query of WITH. */
    private static boolean isOfWith(Query query, From.Table table) {
        With with = query.with();
        return with != null
                && table.name().span().equals(table.name().last().span())
                && with.tables().stream()
                        .anyMatch(cte ->
                                cte.name().name().equals(table.name().last().name()));
    }

    /** None unless each table has a key whose text finds its row again. */
    private static List<List<Column>> keyColumns(Client client, List<From.Table> tables, String sql)
            throws SQLException {
        boolean exact = client.settings.hasExactFloats();
        boolean styled = client.settings.dates() != null;
        List<List<Column>> keys = new ArrayList<>();
        for (From.Table table : tables) {
            List<Column> key = new Describer(client)
                    .rowKey(
                            hints(client, sql),
                            table.name().span().textIn(sql),
                            table.name().last().name());
            if (key.isEmpty()
                    || key.stream()
                            .anyMatch(column -> Builtin.sender(column.type(), exact) != null
                                    || (styled && Builtin.of(column.type()) == null))) {
                return List.of();
            }
            keys.add(key);
        }
        return keys;
    }

    private static List<CursorKey> keys(Client client, List<From.Table> tables, List<List<Column>> columns, String sql)
            throws SQLException {
        List<CursorKey> keys = new ArrayList<>();
        for (int t = 0; t < columns.size(); t++) {
            Name name = tables.get(t).name();
            List<String> names = columns.get(t).stream().map(Column::name).toList();
            keys.add(new CursorKey(
                    hints(client, sql), name.span().textIn(sql), name.last().name(), names, null));
        }
        return keys;
    }

    private static Answer withoutKeys(Answer answer, List<CursorKey> keys, Query query, String sql) throws ServerError {
        List<Column> columns = Objects.requireNonNull(answer.columns());
        int shown = columns.size() - CursorKey.width(keys);
        refuseHiddenOrder(query, sql, shown, answer);
        return answer.as(columns.subList(0, shown));
    }

    private static void refuseHiddenOrder(Query query, String sql, int shown, Answer answer) throws ServerError {
        for (SortKey key : query.orderBy()) {
            String place = key.expr().span().textIn(sql);
            if (place.matches("[0-9]{1,9}") && Integer.parseInt(place) > shown) {
                answer.close();
                throw new ServerError("42P10", "ORDER BY position " + place + " is not in select list");
            }
        }
    }

    static String hints(Client client, String sql) throws SQLException {
        return sql.substring(0, new Scanner(sql, client.syntax()).start());
    }

    /** Neither a lock nor a plain column can stand beside an aggregate. */
    private static boolean isRowByRow(Select select, String sql, boolean locks) {
        return !select.distinct()
                && select.groupBy() == null
                && !select.items().isEmpty()
                && !select.items().get(0).span().textIn(sql).equalsIgnoreCase("TABLE")
                && (locks
                        || select.items().stream()
                                .anyMatch(item ->
                                        item.expr() instanceof Expr.Star || item.expr() instanceof Expr.Column));
    }

    /** @param alone whether the query reads nothing but its one table */
    private static String withKeys(
            Client client, Select select, String sql, List<From.Table> tables, boolean alone, List<List<Column>> keys) {
        StringBuilder more = new StringBuilder();
        for (int t = 0; t < keys.size(); t++) {
            String table = tables.get(t).knownAs().span().textIn(sql);
            String qualifier = alone ? "" : table + ".";
            for (int i = 0; i < keys.get(t).size(); i++) {
                Column column = keys.get(t).get(i);
                String value = column.equals(CursorKey.ADDRESS)
                        ? CursorKey.digest(table)
                        : qualifier + Dialect.POSTGRESQL.quote(column.name());
                // Only the ISO form, which JSON has in any DateStyle, is sure to be read back as the same time.
                if (client.settings.dates() != null && Builtin.holdsTimes(column.type())) {
                    value = "to_json(" + value + ") #>> '{}'";
                }
                more.append(", %s AS \"key %d %d\"".formatted(value, t, i));
            }
            more.append(", %s AS \"row version %d\"".formatted(RowVersions.of(qualifier), t));
        }
        Edits edits = new Edits();
        edits.wrap(select.items().get(select.items().size() - 1).span(), "", more.toString());
        return edits.applyTo(sql);
    }
}
