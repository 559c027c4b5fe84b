package io.kerf.proxy.mysql;

import io.kerf.api.error.ErrorCode;
import io.kerf.api.error.KerfException;
import io.kerf.proxy.mysql.packet.Capability;
import io.kerf.proxy.mysql.packet.Packets;
import io.kerf.proxy.mysql.text.ClientCharset;
import io.netty.buffer.ByteBuf;
import java.nio.charset.StandardCharsets;
import java.sql.DataTruncation;
import java.sql.SQLException;
import java.util.Map;
import java.util.regex.Pattern;
import org.jspecify.annotations.Nullable;

/** The packets that end an answer: OK, EOF and ERR. */
final class Replies {
    /** What the drivers put before the server's message. */
    private static final Pattern PREFIX = Pattern.compile("^(?:\\(conn=-?\\d+\\) |Data truncation: )");

    private static final Pattern STATE = Pattern.compile("[0-9A-Z]{5}");
    private static final int UNKNOWN_ERROR = 1105;
    private static final int INTERRUPTED = 1317;
    private static final int MAX_MESSAGE = 4096;

    /** Clients go by these numbers: SQLAlchemy learns from 1146 that it has to create a table. */
    private static final Map<ErrorCode, Integer> SERVERS_CODES = Map.of(
            ErrorCode.CANCELLED, INTERRUPTED,
            ErrorCode.CLOSED, 1927,
            ErrorCode.CANNOT_PARSE, 1064,
            ErrorCode.UNKNOWN_TABLE, 1146,
            ErrorCode.TABLE_EXISTS, 1050,
            ErrorCode.NO_SUCH_COLUMN, 1054);

    /** MySQL's driver gives 22001 for every state of class 22. */
    private static final Map<Integer, String> DATA_STATES = Map.of(
            1138, "22004", 1263, "22004", 1264, "22003", 1292, "22007", 1365, "22012", 1366, "22007", 1367, "22007",
            1416, "22003", 1441, "22008", 1690, "22003");

    final Packets packets;
    private @Nullable Client client;

    Replies(Packets packets) {
        this.packets = packets;
    }

    /** From here on, packets are as this client wants them. */
    void address(Client admitted) {
        client = admitted;
    }

    private boolean wantsEof() {
        return client == null || !client.can(Capability.DEPRECATE_EOF);
    }

    private byte[] encode(String text) {
        return (client == null ? ClientCharset.UTF8MB4 : client.charsets.results.sent()).encode(text);
    }

    void ok(int status) {
        ok(0, 0, status, 0, "");
    }

    void ok(long affected, long insertId, int status, int warnings, String info) {
        ByteBuf out = packets.begin().writeByte(0);
        Packets.writeLength(out, affected);
        Packets.writeLength(out, insertId);
        out.writeShortLE(status).writeShortLE(Math.min(warnings, 0xFFFF));
        if (client != null && client.takesBareInfo()) {
            out.writeBytes(encode(info));
        } else if (!info.isEmpty()) {
            Packets.writeSized(out, encode(info));
        }
        packets.end();
    }

    void endOfColumns(int status) {
        if (wantsEof()) {
            endOfRows(status, 0);
        }
    }

    void endOfRows(int status, int warnings) {
        long count = Math.min(warnings, 0xFFFF);
        if (wantsEof()) {
            packets.send(0xFE | count << 8 | (long) status << 24, 5);
        } else {
            packets.send(0xFE | (long) status << 24 | count << 40, 7);
        }
    }

    void error(SQLException e) {
        ByteBuf out = packets.begin().writeByte(0xFF).writeShortLE(code(e)).writeByte('#');
        out.writeCharSequence(state(e), StandardCharsets.US_ASCII);
        out.writeBytes(encode(message(e)));
        packets.end();
    }

    static String state(SQLException e) {
        String state = code(e) == INTERRUPTED ? "70100" : String.valueOf(e.getSQLState());
        if (e instanceof DataTruncation) {
            state = DATA_STATES.getOrDefault(code(e), state);
        }
        return STATE.matcher(state).matches() ? state : "HY000";
    }

    /** A driver's own errors have no number, and 0xFFFF would announce a progress report. */
    static int code(SQLException e) {
        if (e instanceof KerfException own) {
            return SERVERS_CODES.getOrDefault(own.code(), own.getErrorCode());
        }
        return e.getErrorCode() > 0 && e.getErrorCode() < 0xFFFF ? e.getErrorCode() : UNKNOWN_ERROR;
    }

    static String message(SQLException e) {
        String message = PREFIX.matcher(String.valueOf(e.getMessage())).replaceFirst("");
        return message.length() > MAX_MESSAGE ? message.substring(0, MAX_MESSAGE) : message;
    }
}
