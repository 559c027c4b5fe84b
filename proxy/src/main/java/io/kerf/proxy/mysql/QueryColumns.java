package io.kerf.proxy.mysql;

import io.kerf.api.sql.Expr;
import io.kerf.api.sql.From;
import io.kerf.api.sql.Identifier;
import io.kerf.api.sql.Node;
import io.kerf.api.sql.Query;
import io.kerf.api.sql.Select;
import io.kerf.engine.lex.Lexed;
import io.kerf.engine.parse.Parser;
import io.kerf.engine.session.Session;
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

    /** A server sets it only as it runs the query, on a nullable key of its temporary table. */
    private static final int GROUPED = 0x8000;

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

    /** Whether a source may have to be asked. */
    static boolean mayAsk(String sql) {
        return sql.toLowerCase(Locale.ROOT).contains(CATALOG);
    }

    static List<ColumnCache.Defined> correct(List<ColumnCache.Defined> columns, String sql, Client client)
            throws SQLException {
        if (columns.isEmpty()
                || !mayDiffer(sql)
                || !(Parser.parse(Lexed.of(sql, client.syntax(), true)) instanceof Query query)) {
            return columns;
        }
        QueryColumns corrected = new QueryColumns(client, columns);
        if (query.descendants().stream().anyMatch(QueryColumns::isOfCatalog)) {
            corrected.ofCatalog(sql, query);
        }
        if (query.body() instanceof Select select && select.items().size() == columns.size()) {
            for (int i = 0; i < columns.size(); i++) {
                corrected.ofSession(
                        i, select.items().get(i).expr(), select.from().isEmpty());
            }
        }
        return corrected.columns;
    }

    /** Then its description may be wrong: until it runs, a parameter has no type. */
    static boolean selectsParameter(Query query) {
        return query.descendants().stream()
                .anyMatch(node -> node instanceof Select.Item
                        && node.descendants().stream().anyMatch(Expr.Parameter.class::isInstance));
    }

    private static boolean isOfCatalog(Node node) {
        Identifier schema = node instanceof From.Table table ? table.name().qualifier() : null;
        return schema != null && schema.name().equalsIgnoreCase(CATALOG);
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

    /** To run the client's own text would tell more, but on rows that the client may not see. */
    private void ofCatalog(String sql, Query query) throws SQLException {
        Session session = client.session();
        List<ColumnCache.Defined> own = StandIns.describe(() -> session.plainStandIns(session.prepare(sql)), client);
        boolean open = selectsParameter(query);
        for (int i = 0; own.size() == columns.size() && i < own.size(); i++) {
            Column wanted = own.get(i).column();
            Column actual = columns.get(i).column();
            boolean computed = wanted.names().original().isEmpty();
            if (!wanted.isSentLike(actual) || (open && wanted.names().schema().isEmpty())) {
                continue;
            }
            if (!computed) {
                int grouped = (wanted.flags() & NOT_NULL) == 0 ? actual.flags() & GROUPED : 0;
                set(i, wanted.labelled(actual.names().label()).with(grouped));
            } else if (wanted.type() == actual.type()) {
                // The rest depends on whether the values have passed through a temporary table.
                Column sized = actual.in(actual.collation(), wanted.length());
                set(i, (wanted.flags() & NOT_NULL) != 0 ? sized.with(NOT_NULL) : sized);
            }
        }
    }

    private void set(int at, Column column) {
        columns.set(at, ColumnCache.encode(column, client));
    }
}
