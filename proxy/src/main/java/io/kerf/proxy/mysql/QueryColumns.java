package io.kerf.proxy.mysql;

import io.kerf.api.sql.Expr;
import io.kerf.api.sql.From;
import io.kerf.api.sql.Identifier;
import io.kerf.api.sql.Node;
import io.kerf.api.sql.Query;
import io.kerf.api.sql.Select;
import io.kerf.engine.lex.Lexed;
import io.kerf.engine.parse.Parser;
import io.kerf.proxy.mysql.packet.Column;
import io.kerf.proxy.mysql.packet.FieldType;
import java.sql.SQLException;
import java.util.ArrayList;
import java.util.List;
import java.util.Locale;
import java.util.regex.Pattern;

/** The columns that a server gives a query in which Kerf has put its own values: the catalog's, or the session's. */
final class QueryColumns {
    private static final String CATALOG = "information_schema";
    private static final Pattern MENTION = Pattern.compile("(?i)information_schema|connection_id|autocommit");
    private static final int NOT_NULL = 1;

    /** NOT NULL, UNSIGNED and BINARY. */
    private static final int ID_FLAGS = 0xA1;

    private final Client client;
    private final List<ColumnCache.Defined> columns;

    private QueryColumns(Client client, List<ColumnCache.Defined> columns) {
        this.client = client;
        this.columns = new ArrayList<>(columns);
    }

    static boolean mayDiffer(String sql) {
        return MENTION.matcher(sql).find();
    }

    static List<ColumnCache.Defined> correct(List<ColumnCache.Defined> columns, String sql, Client client)
            throws SQLException {
        if (columns.isEmpty()
                || !mayDiffer(sql)
                || !(Parser.parse(Lexed.of(sql, client.syntax(), true)) instanceof Query query)
                || !(query.body() instanceof Select select)) {
            return columns;
        }
        QueryColumns corrected = new QueryColumns(client, columns);
        if (select.items().size() == columns.size()) {
            for (int i = 0; i < columns.size(); i++) {
                corrected.ofSession(
                        i, select.items().get(i).expr(), select.from().isEmpty());
            }
        }
        boolean padded = select.groupBy() != null && !select.groupBy().plain();
        for (Node node : select.descendants()) {
            padded |= node instanceof From.Join join && join.kind() != From.Join.Kind.INNER;
        }
        for (From from : select.from()) {
            corrected.ofCatalog(from, padded);
        }
        return corrected.columns;
    }

    private void ofSession(int at, Expr item, boolean noTables) throws SQLException {
        Column column = columns.get(at).column();
        if (item instanceof Expr.Variable variable
                && variable.system()
                && variable.name().matches("(?i)(.*\\W)?autocommit")) {
            set(at, column.in(column.collation(), 1));
        } else if (noTables
                && item instanceof Expr.Call call
                && call.function().equals("CONNECTION_ID")
                && column.type() == FieldType.LONGLONG
                && client.syntax().mariaDb()) {
            set(at, Column.number(column.names().label(), 10, FieldType.LONG, ID_FLAGS));
        }
    }

    /** @param padded whether the query may add nulls to a column that has none */
    private void ofCatalog(From from, boolean padded) throws SQLException {
        if (from instanceof From.Join join) {
            ofCatalog(join.left(), padded);
            ofCatalog(join.right(), padded);
        }
        if (!(from instanceof From.Table table)) {
            return;
        }
        Identifier schema = table.name().qualifier();
        if (schema == null || !schema.name().equalsIgnoreCase(CATALOG)) {
            return;
        }
        String relation = table.name().last().name();
        String alias = table.alias() == null ? relation : table.alias().name().name();
        for (Column own : client.protocol.lists.ofCatalog(relation.toUpperCase(Locale.ROOT), client)) {
            Column.Names names = own.names();
            for (int i = 0; i < columns.size(); i++) {
                Column actual = columns.get(i).column();
                if (actual.names().table().equals(alias)
                        && actual.names().original().equalsIgnoreCase(names.original())
                        && !actual.names().originalTable().equals(names.originalTable())
                        && own.isSentLike(actual)) {
                    Column named = own.named(new Column.Names(
                            names.schema(),
                            alias,
                            names.originalTable(),
                            actual.names().label(),
                            names.original()));
                    set(i, ColumnCache.converted(padded ? named.without(NOT_NULL) : named, client.charsets.results));
                }
            }
        }
    }

    private void set(int at, Column column) {
        columns.set(at, ColumnCache.encode(column, client));
    }
}
