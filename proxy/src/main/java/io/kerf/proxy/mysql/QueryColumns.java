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
import java.util.Iterator;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Locale;
import java.util.Map;
import java.util.regex.Pattern;

/** The columns that a server gives a query in which Kerf has put its own values: the catalog's, or the session's. */
final class QueryColumns {
    private static final String CATALOG = "information_schema";
    private static final Pattern MENTION = Pattern.compile("(?i)information_schema|connection_id|autocommit");
    private static final int NOT_NULL = 1;
    private static final int BINARY = 0x80;

    /** Those of a key and its parts, and AUTO_INCREMENT. */
    private static final int KEY_FLAGS = 0x420E;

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
        List<ColumnCache.Defined> own = describe(sql);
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
            } else if (wanted.decimals() == actual.decimals()) {
                // Kerf has the longest VARCHARs as TEXT.
                set(i, wanted.named(actual.names()));
            }
        }
        if (own.size() == columns.size()
                && query.body() instanceof Select select
                && select.groupBy() != null
                && select.items().size() == columns.size()) {
            ofExtremes(sql, select, own);
        }
    }

    /** In a temporary table, MIN or MAX of a column gets a copy of its definition. */
    private void ofExtremes(String sql, Select select, List<ColumnCache.Defined> described) throws SQLException {
        Map<Integer, String> arguments = new LinkedHashMap<>();
        for (int i = 0; i < columns.size(); i++) {
            if (select.items().get(i).expr() instanceof Expr.Call call
                    && (call.function().equals("MIN") || call.function().equals("MAX"))
                    && call.over() == null
                    && call.arguments().get(0) instanceof Expr.Column argument) {
                Column actual = columns.get(i).column();
                Column computed = described.get(i).column();
                // There a text loses its decimals, and a number its flag BINARY.
                if (actual.isText()
                        ? actual.decimals() == computed.decimals()
                        : actual.type() == FieldType.LONGLONG && (actual.flags() & BINARY) != 0) {
                    return;
                }
                arguments.put(i, argument.span().textIn(sql));
            }
        }
        if (arguments.isEmpty() || select.from().isEmpty()) {
            return;
        }
        int from = select.items().get(columns.size() - 1).span().end();
        int end = select.from().get(select.from().size() - 1).span().end();
        String plain = sql.substring(0, select.span().start()) + "SELECT " + String.join(", ", arguments.values()) + " "
                + sql.substring(from, end);
        Iterator<ColumnCache.Defined> origins = describe(plain).iterator();
        for (int at : arguments.keySet()) {
            Column actual = columns.get(at).column();
            Column origin = origins.hasNext() ? origins.next().column() : actual;
            if (origin.isSentLike(actual)) {
                set(at, origin.named(actual.names()).without(NOT_NULL | KEY_FLAGS));
            }
        }
    }

    private List<ColumnCache.Defined> describe(String sql) throws SQLException {
        Session session = client.session();
        return StandIns.describe(() -> session.plainStandIns(session.prepare(sql)), client);
    }

    private void set(int at, Column column) {
        columns.set(at, ColumnCache.encode(column, client));
    }
}
