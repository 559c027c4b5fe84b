package io.kerf.proxy.mysql;

import io.kerf.api.merge.Rows;
import io.kerf.api.sql.Dialect;
import io.kerf.engine.execute.Call;
import io.kerf.engine.unit.Outcome;
import io.kerf.engine.unit.Parameters;
import io.kerf.proxy.mysql.packet.Packets;
import io.kerf.proxy.mysql.packet.Payload;
import io.netty.buffer.ByteBuf;
import java.sql.SQLException;
import java.util.HashMap;
import java.util.Map;
import java.util.Objects;
import java.util.Optional;

/** COM_FIELD_LIST: the columns of a table whose names match a pattern, each with its default. */
final class FieldList {
    private static final int DEFAULT_COLUMN = 5;

    private FieldList() {}

    static void answer(Payload message, Client client, Replies replies) throws SQLException {
        if (!client.hasDatabase()) {
            throw Client.noDatabase();
        }
        String table = Dialect.MYSQL.quote(client.charsets.name(message.terminated()));
        String pattern = client.charsets.name(message.terminated());
        Call call = client.call(new Parameters(0));
        Map<String, Optional<String>> defaults = new HashMap<>();
        String like = pattern.isEmpty() ? "" : " LIKE " + client.syntax().literal(pattern);
        try (Outcome outcome = client.session().execute("SHOW COLUMNS FROM " + table + like, call)) {
            for (Rows rows = Objects.requireNonNull(outcome.rows()); rows.next(); ) {
                defaults.put(String.valueOf(rows.text(1)), Optional.ofNullable(rows.text(DEFAULT_COLUMN)));
            }
        }
        try (Outcome outcome = client.session().execute("SELECT * FROM " + table + " LIMIT 0", call)) {
            Rows rows = Objects.requireNonNull(outcome.rows());
            for (int i = 1; i <= rows.width(); i++) {
                ColumnCache.Defined defined = client.protocol.columns.define(rows.metaData(), i, client);
                Optional<String> value = defaults.get(defined.column().names().label());
                if (value != null) {
                    ByteBuf out = replies.packets.begin().writeBytes(defined.packet());
                    value.ifPresentOrElse(
                            text -> Packets.writeSized(
                                    out, client.charsets.results.sent().encode(text)),
                            () -> out.writeByte(0xFB));
                    replies.packets.end();
                }
            }
        }
        replies.endOfRows(client.status(), 0);
    }
}
