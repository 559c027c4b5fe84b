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
import java.util.List;
import java.util.Objects;

/** Runs the query of a cursor so that its rows have their {@link CursorKey}, if they are those of one table. */
final class CursorKeys {
    private CursorKeys() {}

    static Answer run(Client client, Portal cursor, String sql, boolean prepared, TypeProbes.Use<Answer> run)
            throws SQLException {
        if (!client.executor().inTransaction()
                || !(Parser.parse(Lexed.of(sql, client.syntax(), prepared)) instanceof Query query)
                || query.with() != null
                || !(query.body() instanceof Select select)
                || !isRowByRow(select, sql, cursor.locks)
                || select.from().size() != 1
                || !(select.from().get(0) instanceof From.Table table)
                || (table.alias() != null && !table.alias().columns().isEmpty())) {
            return run.of(sql);
        }
        String hints = hints(client, sql);
        String name = table.name().span().textIn(sql);
        try {
            List<Column> key = new Describer(client)
                    .primaryKey(hints, name, table.name().last().name());
            // The text of a rounded float may be the key of another row.
            boolean exact = client.settings.hasExactFloats();
            if (!key.isEmpty() && key.stream().allMatch(column -> Builtin.sender(column.type(), exact) == null)) {
                Answer answer = run.of(withKey(select, sql, key));
                cursor.key = new CursorKey(
                        hints, name, key.stream().map(Column::name).toList(), null);
                List<Column> columns = Objects.requireNonNull(answer.columns());
                int shown = columns.size() - key.size() - 1;
                refuseHiddenOrder(query, sql, shown, answer);
                return answer.as(columns.subList(0, shown));
            }
        } catch (KerfException e) {
            // A federated query has no versions.
            if (e.code() != ErrorCode.REFUSED || client.executor().hasFailed()) {
                throw e;
            }
        }
        return run.of(sql);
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

    private static String withKey(Select select, String sql, List<Column> key) {
        StringBuilder more = new StringBuilder();
        for (int i = 0; i < key.size(); i++) {
            more.append(", %s AS \"key %d\""
                    .formatted(Dialect.POSTGRESQL.quote(key.get(i).name()), i));
        }
        Edits edits = new Edits();
        edits.wrap(
                select.items().get(select.items().size() - 1).span(),
                "",
                more + ", " + RowVersions.ITEM + " AS \"row version\"");
        return edits.applyTo(sql);
    }
}
