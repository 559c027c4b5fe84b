package io.kerf.it.proxy.mysql;

import java.io.BufferedInputStream;
import java.io.ByteArrayOutputStream;
import java.io.DataInputStream;
import java.io.EOFException;
import java.io.IOException;
import java.net.InetAddress;
import java.net.Socket;
import java.nio.ByteBuffer;
import java.nio.ByteOrder;
import java.nio.charset.StandardCharsets;
import java.security.MessageDigest;
import java.security.NoSuchAlgorithmException;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.List;
import java.util.stream.Stream;

/** A client that gives each packet of an answer as a line, so that the proxy's can be compared with a server's. */
final class RawClient implements AutoCloseable {
    static final int FOUND_ROWS = 1 << 1;
    static final int COMPRESS = 1 << 5;
    static final int MULTI_STATEMENTS = 1 << 16;
    static final int DEPRECATE_EOF = 1 << 24;

    /** Stands for MariaDB's capability of extended metadata, and is not sent itself. */
    static final int EXTENDED = 1 << 30;

    static final int LATIN1 = 8;
    static final int UTF8MB3 = 33;
    static final int UTF8MB4 = 45;

    private static final int USUAL = 1 << 2 | 1 << 3 | 1 << 9 | 1 << 13 | 1 << 15 | 1 << 17 | 1 << 18 | 1 << 19;
    private static final int FULL = 0xFFFFFF;
    private static final int MORE_RESULTS = 8;

    /** The flags that do not depend on how a server has found the rows. */
    private static final int STATUS = 0xB2CB;

    final Socket socket;
    final int id;
    final boolean isOfferedExtended;

    /** Whether a column's line has its tables and flags, which a computed result need not share with the oracle's. */
    boolean origins = true;

    private final DataInputStream in;
    private final byte[] nonce = new byte[20];
    private int capabilities;
    private String database = "";
    private int sequence;
    private int statement;

    /** Reads the greeting. */
    RawClient(int port) throws IOException {
        socket = new Socket(InetAddress.getLoopbackAddress(), port);
        socket.setSoTimeout(120_000);
        socket.setTcpNoDelay(true);
        in = new DataInputStream(new BufferedInputStream(socket.getInputStream()));
        ByteBuffer greeting = read();
        byte next = greeting.get();
        while (next != 0) {
            next = greeting.get();
        }
        id = greeting.getInt();
        isOfferedExtended = (greeting.get(greeting.position() + 23) & 8) != 0;
        greeting.get(nonce, 0, 8).position(greeting.position() + 19).get(nonce, 8, 12);
    }

    static byte[] latin1(String bytes) {
        return bytes.getBytes(StandardCharsets.ISO_8859_1);
    }

    static byte[] utf8(String text) {
        return text.getBytes(StandardCharsets.UTF_8);
    }

    static byte[] join(byte[]... parts) {
        ByteArrayOutputStream all = new ByteArrayOutputStream();
        Stream.of(parts).forEach(all::writeBytes);
        return all.toByteArray();
    }

    static byte[] integer(long value, int size) {
        return Arrays.copyOf(
                ByteBuffer.allocate(8)
                        .order(ByteOrder.LITTLE_ENDIAN)
                        .putLong(value)
                        .array(),
                size);
    }

    static byte[] packet(int number, byte[] payload) {
        return join(integer(payload.length, 3), integer(number, 1), payload);
    }

    byte[] response(String user, String password, String named, int extra, int collation) {
        capabilities = USUAL | extra;
        database = named;
        byte[] answer = scramble(password);
        return join(
                integer(capabilities & ~EXTENDED, 4),
                integer(1 << 30, 4),
                integer(collation, 1),
                new byte[19],
                integer(can(EXTENDED) ? 8 : 0, 4),
                utf8(user + "\0"),
                integer(answer.length, 1),
                answer,
                utf8(named + "\0mysql_native_password\0"));
    }

    private byte[] scramble(String password) {
        byte[] answer = sha1(utf8(password));
        byte[] mask = sha1(join(nonce, sha1(answer)));
        for (int i = 0; i < answer.length; i++) {
            answer[i] ^= mask[i];
        }
        return answer;
    }

    private static byte[] sha1(byte[] bytes) {
        try {
            return MessageDigest.getInstance("SHA-1").digest(bytes);
        } catch (NoSuchAlgorithmException e) {
            throw new IllegalStateException(e);
        }
    }

    String login(String user, String password, String named, int extra, int collation) throws IOException {
        write(response(user, password, named, extra, collation));
        return results().get(0);
    }

    /** The payload of COM_CHANGE_USER. With another method than the native one, the server has to ask again. */
    byte[] change(String user, String password, String named, int collation, String method) {
        byte[] answer = scramble(password);
        return join(
                utf8("\21" + user + "\0"),
                integer(answer.length, 1),
                answer,
                utf8(named + "\0"),
                integer(collation, 2),
                utf8(method + "\0"));
    }

    String changeUser(String user, String password, String named, int collation, String method) throws IOException {
        sequence = 0;
        write(change(user, password, named, collation, method));
        in.mark(5);
        boolean asks = in.readNBytes(5)[4] == (byte) 0xFE;
        in.reset();
        if (asks) {
            ByteBuffer request = read();
            request.position(request.limit() - nonce.length - 1).get(nonce);
            write(scramble(password));
        }
        return results().get(0);
    }

    private boolean can(int capability) {
        return (capabilities & capability) != 0;
    }

    private void write(byte[] message) throws IOException {
        for (int at = 0; at <= message.length; at += FULL) {
            byte[] part = Arrays.copyOfRange(message, at, Math.min(message.length, at + FULL));
            socket.getOutputStream().write(packet(sequence++, part));
        }
    }

    private ByteBuffer read() throws IOException {
        ByteArrayOutputStream message = new ByteArrayOutputStream();
        for (int length = FULL; length == FULL; ) {
            int header = Integer.reverseBytes(in.readInt());
            length = header & FULL;
            if (header >>> 24 != (sequence++ & 0xFF)) {
                throw new IOException("packet " + (header >>> 24) + " is out of order");
            }
            message.writeBytes(in.readNBytes(length));
        }
        return ByteBuffer.wrap(message.toByteArray()).order(ByteOrder.LITTLE_ENDIAN);
    }

    /** All that comes until the other side closes, a character for each byte. */
    String rest() throws IOException {
        return new String(in.readAllBytes(), StandardCharsets.ISO_8859_1);
    }

    void send(int command, byte[]... arguments) throws IOException {
        sequence = 0;
        write(join(integer(command, 1), join(arguments)));
    }

    List<String> command(int command, byte[]... arguments) throws IOException {
        send(command, arguments);
        return results();
    }

    List<String> query(String sql) throws IOException {
        return command(3, utf8(sql));
    }

    /** The first row of a query that gives one short value. */
    String value(String sql) throws IOException {
        List<String> answer = query(sql);
        return answer.stream()
                .filter(line -> line.startsWith("row "))
                .map(line -> line.substring(5))
                .findFirst()
                .orElse(answer.toString());
    }

    List<String> prepare(String sql) throws IOException {
        send(0x16, utf8(sql));
        ByteBuffer first = read();
        if (first.get(0) != 0) {
            return List.of(error(first));
        }
        statement = first.getInt(1);
        List<String> lines = new ArrayList<>();
        columns(first.getChar(7), lines);
        columns(first.getChar(5), lines);
        return lines;
    }

    /** The number of the statement that was prepared last. */
    byte[] statement() {
        return integer(statement, 4);
    }

    /** Each parameter is its two bytes of type, and then its value. */
    List<String> execute(byte[]... parameters) throws IOException {
        ByteArrayOutputStream values = new ByteArrayOutputStream();
        if (parameters.length > 0) {
            values.writeBytes(new byte[(parameters.length + 7) / 8]);
            values.write(1);
        }
        Stream.of(parameters).forEach(parameter -> values.write(parameter, 0, 2));
        Stream.of(parameters).forEach(parameter -> values.write(parameter, 2, parameter.length - 2));
        return command(0x17, statement(), new byte[1], integer(1, 4), values.toByteArray());
    }

    /** Executes a query without parameters, and asks for a cursor. */
    List<String> open(byte[] id) throws IOException {
        send(0x17, id, integer(1, 1), integer(1, 4));
        List<String> lines = new ArrayList<>();
        for (long left = length(read()); left > 0; left--) {
            lines.add(column(read()));
        }
        end(read(), lines);
        return lines;
    }

    List<String> fetch(byte[] id, int most) throws IOException {
        send(0x1C, id, integer(most, 4));
        List<String> lines = new ArrayList<>();
        ByteBuffer packet = read();
        for (; !isEnd(packet); packet = read()) {
            lines.add("row " + text(packet, packet.remaining()));
        }
        end(packet, lines);
        // The number of a statement is each server's own.
        return lines.stream()
                .map(line -> line.replaceFirst("statement \\(\\d+\\)", "statement"))
                .toList();
    }

    List<String> fieldList(String table, String pattern) throws IOException {
        send(4, utf8(table + "\0" + pattern));
        List<String> lines = new ArrayList<>();
        for (ByteBuffer packet = read(); packet.get(0) != (byte) 0xFE; packet = read()) {
            if (packet.get(0) == -1) {
                return List.of(error(packet));
            }
            lines.add(column(packet) + " default " + text(packet, packet.remaining()));
        }
        return lines;
    }

    List<String> results() throws IOException {
        List<String> lines = new ArrayList<>();
        for (int status = MORE_RESULTS; (status & MORE_RESULTS) != 0; ) {
            ByteBuffer packet = read();
            if (!isEnd(packet) && packet.get(0) != 0) {
                columns((int) length(packet), lines);
                for (packet = read(); !isEnd(packet); packet = read()) {
                    lines.add("row " + text(packet, packet.remaining()));
                }
            }
            status = end(packet, lines);
        }
        return lines;
    }

    private static boolean isEnd(ByteBuffer packet) {
        return packet.get(0) == -1 || (packet.get(0) == (byte) 0xFE && packet.remaining() < FULL);
    }

    private int end(ByteBuffer packet, List<String> lines) {
        if (packet.get(0) == -1) {
            lines.add(error(packet));
            return 0;
        }
        if (packet.get() != 0 && !can(DEPRECATE_EOF)) {
            lines.add("eof warnings %d status %x".formatted((int) packet.getChar(1), packet.getChar(3) & STATUS));
            return packet.getChar(3);
        }
        String counts = "ok rows " + length(packet) + " id " + length(packet);
        int status = packet.getChar() & STATUS;
        lines.add("%s warnings %d status %x %s"
                .formatted(
                        counts,
                        (int) packet.getChar(),
                        status,
                        packet.hasRemaining() ? text(packet, length(packet)) : ""));
        return status;
    }

    private String error(ByteBuffer packet) {
        return "error " + (int) packet.getChar(1) + " " + logical(text(packet.position(3), packet.remaining()));
    }

    private String logical(String text) {
        return database.isEmpty() ? text : text.replace(database, "shop");
    }

    private void columns(int count, List<String> lines) throws IOException {
        for (int i = 0; i < count; i++) {
            lines.add(column(read()));
        }
        if (count > 0 && !can(DEPRECATE_EOF) && !isEnd(read())) {
            throw new EOFException("the columns have no end");
        }
    }

    private String column(ByteBuffer packet) {
        List<String> names = new ArrayList<>();
        for (int i = can(EXTENDED) ? 7 : 6; i > 0; i--) {
            names.add(logical(text(packet, length(packet))));
        }
        packet.get();
        String type = " collation %d length %d type %d"
                .formatted((int) packet.getChar(), packet.getInt(), packet.get() & 0xFF);
        int flags = packet.getChar();
        type += " decimals " + packet.get();
        packet.getChar();
        return origins
                ? "column " + names + type + " flags " + Integer.toHexString(flags)
                : "column " + names.get(4) + type;
    }

    private static long length(ByteBuffer packet) {
        int first = packet.get() & 0xFF;
        return switch (first) {
            case 0xFC -> packet.getChar();
            case 0xFD -> packet.getChar() | (packet.get() & 0xFF) << 16;
            case 0xFE -> packet.getLong();
            default -> first;
        };
    }

    private static String text(ByteBuffer packet, long length) {
        byte[] bytes = new byte[(int) length];
        packet.get(bytes);
        return new String(bytes, StandardCharsets.ISO_8859_1);
    }

    @Override
    public void close() throws IOException {
        socket.close();
    }
}
