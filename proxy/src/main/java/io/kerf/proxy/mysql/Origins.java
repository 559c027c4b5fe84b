package io.kerf.proxy.mysql;

import io.kerf.api.sql.From;
import io.kerf.api.sql.Node;
import io.kerf.engine.parse.Lexed;
import io.kerf.engine.parse.Parser;
import io.kerf.proxy.mysql.packet.Column;
import java.sql.SQLException;
import java.util.HashMap;
import java.util.Map;

/** Gives the columns of a federated query their own tables, in place of those that held the gathered rows. */
final class Origins {
    private final Map<String, String> byAlias = new HashMap<>();
    private final String database;

    Origins(String sql, Client client) throws SQLException {
        database = client.database();
        for (Node node : Parser.parse(Lexed.of(sql, client.syntax(), true)).descendants()) {
            if (node instanceof From.Table table) {
                String name = table.name().last().name();
                From.Alias alias = table.alias();
                byAlias.putIfAbsent(alias == null ? name : alias.name().name(), name);
            }
        }
    }

    static boolean isGathered(Column column) {
        String table = column.names().originalTable();
        return table.equals("json_table") || table.startsWith("kerf_");
    }

    Column restore(Column column) {
        Column.Names names = column.names();
        String table = byAlias.get(names.table());
        return table == null
                ? column
                : column.named(new Column.Names(database, names.table(), table, names.label(), names.original()));
    }
}
