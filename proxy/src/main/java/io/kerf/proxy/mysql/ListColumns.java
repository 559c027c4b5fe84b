package io.kerf.proxy.mysql;

import io.kerf.proxy.mysql.driver.SourceDriver;
import io.kerf.proxy.mysql.packet.Column;
import java.sql.Connection;
import java.sql.ResultSet;
import java.sql.SQLException;
import java.sql.Statement;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import java.util.concurrent.ConcurrentHashMap;
import org.jspecify.annotations.Nullable;

/** The columns that a server gives the lists of SHOW and of its catalog, which Kerf answers by a query. Any thread. */
final class ListColumns {
    /** The table that Kerf's query selects from. */
    private static final String DERIVED = "shown";

    private final Map<String, List<Column>> known = new ConcurrentHashMap<>();

    /** The server's columns in place of the query's. Those of any other SHOW stay. */
    List<ColumnCache.Defined> correct(List<ColumnCache.Defined> columns, Client client) throws SQLException {
        String list = columns.isEmpty() ? null : list(columns);
        if (list == null) {
            return columns;
        }
        List<Column> own = of("SHOW " + list + " WHERE 0", client);
        List<ColumnCache.Defined> corrected = new ArrayList<>(columns);
        for (int i = 0; i < Math.min(own.size(), columns.size()); i++) {
            Column actual = columns.get(i).column();
            Column wanted = own.get(i);
            if (wanted.isSentLike(actual)) {
                Column labelled = wanted.labelled(actual.names().label());
                corrected.set(i, ColumnCache.ofSystem(labelled, client));
            }
        }
        return corrected;
    }

    private List<Column> of(String query, Client client) throws SQLException {
        List<Column> own = known.get(query);
        if (own == null) {
            own = ServerDefaults.ofAny(client.session().engine().sources(), connection -> read(query, connection));
            known.put(query, own);
        }
        return own;
    }

    private static @Nullable String list(List<ColumnCache.Defined> columns) {
        Column.Names first = columns.get(0).column().names();
        if (!first.table().equals(DERIVED)) {
            return null;
        }
        return switch (first.label()) {
            case "Name" -> "TABLE STATUS FROM information_schema";
            case "Table" -> "INDEX FROM information_schema.TABLES";
            case "Trigger" -> "TRIGGERS";
            case "Db" -> columns.get(2).column().names().label().equals("Type") ? "PROCEDURE STATUS" : "EVENTS";
            default -> first.label().startsWith("Database") ? "DATABASES" : "FULL TABLES";
        };
    }

    private static List<Column> read(String query, Connection connection) throws SQLException {
        try (Statement statement = connection.createStatement();
                ResultSet none = statement.executeQuery(query)) {
            return SourceDriver.columns(none.getMetaData());
        }
    }
}
