package io.kerf.proxy.mysql;

import io.kerf.api.error.KerfException;
import io.kerf.engine.session.Engine;
import io.kerf.engine.source.Source;
import io.kerf.engine.source.driver.Sql;
import io.kerf.proxy.mysql.packet.Column;
import io.kerf.proxy.mysql.text.ClientCharset;
import java.sql.SQLException;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import org.jspecify.annotations.Nullable;

/**
 * The columns that do not store UTF-8. A client that asks for binary results, as some tools for dumps do, expects the
 * stored bytes, which the sources have converted by then.
 */
record StoredCharsets(String database, long serial, Map<List<String>, String> byColumn) {
    private static final String QUERY = "SELECT table_name, column_name, character_set_name"
            + " FROM information_schema.columns WHERE table_schema = DATABASE() AND character_set_name NOT LIKE 'utf8%'";

    static StoredCharsets read(Engine engine) throws SQLException {
        Map<List<String>, String> found = new HashMap<>();
        for (Source source : engine.sources().logical()) {
            for (List<String> row : engine.sources().withAnyCopy(source, connection -> Sql.rows(connection, QUERY))) {
                found.put(List.of(engine.names().table(row.get(0)), row.get(1)), row.get(2));
            }
        }
        return new StoredCharsets(engine.databaseName(), engine.serial(), found);
    }

    /** It keeps no engine, which a RELOAD must be able to free. */
    boolean isOf(Engine engine) {
        return serial == engine.serial() && database.equals(engine.databaseName());
    }

    /** Null if its values need no conversion. */
    @Nullable
    ClientCharset of(Column.Names column, Client client) throws SQLException {
        String name = byColumn.get(List.of(column.originalTable(), column.original()));
        ClientCharset charset = name == null
                ? null
                : client.protocol.charset(name, client.session().engine());
        if (name != null && charset == null) {
            throw KerfException.refused(
                    "binary results for column " + column.original(),
                    "the proxy cannot give back its bytes in " + name + ". Use SET NAMES utf8mb4");
        }
        return charset;
    }
}
