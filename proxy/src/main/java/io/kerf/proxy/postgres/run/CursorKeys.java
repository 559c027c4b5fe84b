package io.kerf.proxy.postgres.run;

import io.kerf.api.error.ErrorCode;
import io.kerf.api.error.KerfException;
import io.kerf.api.sql.Dialect;
import io.kerf.api.sql.Expr;
import io.kerf.api.sql.From;
import io.kerf.api.sql.Query;
import io.kerf.api.sql.Select;
import io.kerf.api.sql.SortKey;
import io.kerf.engine.lex.Lexed;
import io.kerf.engine.lex.Scanner;
import io.kerf.engine.logical.RowVersions;
import io.kerf.engine.parse.Parser;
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

/** Runs the query of a cursor so that its rows have their {@link CursorKey}, or one for each table that it locks. */
final class CursorKeys {
    private static final Pattern WEAK_LOCK = Pattern.compile("(?i)\\bKEY\\s+SHARE\\b");

    private CursorKeys() {}

    static Answer run(Client client, Portal cursor, String sql, boolean prepared, TypeProbes.Use<Answer> run)
            throws SQLException {
        if (!client.executor().inTransaction()
                || !(Parser.parse(Lexed.of(sql, client.syntax(), prepared)) instanceof Query query)) {
            return run.of(sql);
        }
        List<CursorKey> keys = List.of();
        Answer answer = null;
        try {
            if (query.with() == null
                    && query.body() instanceof Select select
                    && isRowByRow(select, sql, cursor.locks)) {
                boolean alone = select.from().size() == 1 && select.from().get(0) instanceof From.Table;
                List<From.Table> tables = alone || cursor.locks ? lockedTables(query, select) : List.of();
                List<CursorKey> found = keys(client, tables, sql);
                if (!found.isEmpty()) {
                    answer = withoutKeys(
                            run.of(withKeys(select, sql, alone ? List.of() : tables, found)), found, query, sql);
                    keys = found;
                    cursor.key = alone ? found.get(0) : null;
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
                    new LockedRows(client, answer.rows(), weak ? List.of() : keys, query.limit() != null));
        } catch (SQLException e) {
            answer.close();
            throw e;
        }
    }

    /** All that the query locks, or without a lock all that it reads; none if any is not a plain table. */
    private static List<From.Table> lockedTables(Query query, Select select) {
        List<From.Table> tables = new ArrayList<>();
        Deque<From> items = new ArrayDeque<>(select.from());
        while (!items.isEmpty()) {
            From item = items.pop();
            if (item instanceof From.Join join && join.alias() == null) {
                items.addAll(List.of(join.left(), join.right()));
            } else if (item instanceof From.Table table
                    && (table.alias() == null || table.alias().columns().isEmpty())) {
                tables.add(table);
            } else {
                return List.of();
            }
        }
        if (query.locks().stream().anyMatch(lock -> lock.tables().isEmpty())
                || query.locks().isEmpty()) {
            return tables;
        }
        return tables.stream()
                .filter(table -> query.locks().stream()
                        .flatMap(lock -> lock.tables().stream())
                        .anyMatch(name ->
                                name.last().name().equals(table.knownAs().name())))
                .toList();
    }

    /** None unless each table has one. */
    private static List<CursorKey> keys(Client client, List<From.Table> tables, String sql) throws SQLException {
        String hints = hints(client, sql);
        // The text of a rounded float may be the key of another row.
        boolean exact = client.settings.hasExactFloats();
        List<CursorKey> keys = new ArrayList<>();
        for (From.Table table : tables) {
            String name = table.name().span().textIn(sql);
            List<Column> key = new Describer(client)
                    .primaryKey(hints, name, table.name().last().name());
            if (key.isEmpty() || key.stream().anyMatch(column -> Builtin.sender(column.type(), exact) != null)) {
                return List.of();
            }
            keys.add(new CursorKey(
                    hints,
                    name,
                    table.name().last().name(),
                    key.stream().map(Column::name).toList(),
                    null));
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

    /** @param joined the table of each key; none where there is no other */
    private static String withKeys(Select select, String sql, List<From.Table> joined, List<CursorKey> keys) {
        StringBuilder more = new StringBuilder();
        for (int t = 0; t < keys.size(); t++) {
            String qualifier =
                    joined.isEmpty() ? "" : joined.get(t).knownAs().span().textIn(sql) + ".";
            List<String> columns = keys.get(t).columns();
            for (int i = 0; i < columns.size(); i++) {
                more.append(
                        ", %s%s AS \"key %d %d\"".formatted(qualifier, Dialect.POSTGRESQL.quote(columns.get(i)), t, i));
            }
            more.append(", %s AS \"row version %d\"".formatted(RowVersions.of(qualifier), t));
        }
        Edits edits = new Edits();
        edits.wrap(select.items().get(select.items().size() - 1).span(), "", more.toString());
        return edits.applyTo(sql);
    }
}
