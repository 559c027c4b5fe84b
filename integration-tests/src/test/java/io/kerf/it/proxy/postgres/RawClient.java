package io.kerf.it.proxy.postgres;

import java.io.ByteArrayOutputStream;
import java.io.DataInputStream;
import java.io.IOException;
import java.net.InetAddress;
import java.net.Socket;
import java.nio.ByteBuffer;
import java.nio.charset.StandardCharsets;
import java.sql.Connection;
import java.sql.SQLException;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.HexFormat;
import java.util.List;
import java.util.StringJoiner;
import java.util.stream.IntStream;
import java.util.stream.Stream;
import javax.net.SocketFactory;

/** Sends messages as a test spells them, and shows the answers in a form that does not depend on the server's OIDs. */
public final class RawClient implements AutoCloseable {
    private final Socket socket;
    private final DataInputStream in;
    private final ByteArrayOutputStream out = new ByteArrayOutputStream();

    /** Keeps the driver from closing the socket once it is unreachable. */
    private Connection driver;

    RawClient(Socket socket) throws IOException {
        this.socket = socket;
        socket.setSoTimeout(60_000);
        in = new DataInputStream(socket.getInputStream());
    }

    /** The driver logs in, and leaves its socket. */
    static RawClient loggedIn(Pair.Side side) throws SQLException, IOException {
        Connection driver = side.connect("sslmode=disable&socketFactory=" + Sockets.class.getName());
        RawClient client = new RawClient(Sockets.LAST.get());
        client.driver = driver;
        return client;
    }

    /** Lets a test have the driver's socket. */
    public static final class Sockets extends SocketFactory {
        static final ThreadLocal<Socket> LAST = new ThreadLocal<>();

        @Override
        public Socket createSocket() {
            LAST.set(new Socket());
            return LAST.get();
        }

        @Override
        public Socket createSocket(String host, int port) {
            throw new UnsupportedOperationException();
        }

        @Override
        public Socket createSocket(String host, int port, InetAddress local, int localPort) {
            throw new UnsupportedOperationException();
        }

        @Override
        public Socket createSocket(InetAddress host, int port) {
            throw new UnsupportedOperationException();
        }

        @Override
        public Socket createSocket(InetAddress host, int port, InetAddress local, int localPort) {
            throw new UnsupportedOperationException();
        }
    }

    /** A type of 0 is none. A String ends in a zero, a Character is a byte, and a Short or Integer has its size. */
    static byte[] message(char type, Object... fields) {
        ByteBuffer bytes = ByteBuffer.allocate(1 << 16).put((byte) type).putInt(0);
        for (Object field : fields) {
            if (field instanceof String text) {
                bytes.put(text.getBytes(StandardCharsets.UTF_8)).put((byte) 0);
            } else if (field instanceof Character letter) {
                bytes.put((byte) letter.charValue());
            } else if (field instanceof Short number) {
                bytes.putShort(number);
            } else if (field instanceof Integer number) {
                bytes.putInt(number);
            } else {
                bytes.put((byte[]) field);
            }
        }
        return Arrays.copyOfRange(bytes.putInt(1, bytes.position() - 1).array(), type == 0 ? 1 : 0, bytes.position());
    }

    RawClient bytes(byte[] bytes) {
        out.writeBytes(bytes);
        return this;
    }

    RawClient send(char type, Object... fields) {
        return bytes(message(type, fields));
    }

    RawClient query(String sql) {
        return send('Q', sql);
    }

    RawClient parse(String name, String sql, Integer... types) {
        return send(
                'P',
                Stream.concat(Stream.of(name, sql, (short) types.length), Stream.of(types))
                        .toArray());
    }

    /** A value is a String for text, or bytes for binary. */
    RawClient bind(String portal, String statement, boolean binaryResults, Object... values) {
        List<Object> fields = new ArrayList<>(List.of(portal, statement, (short) values.length));
        Stream.of(values).forEach(value -> fields.add((short) (value instanceof byte[] ? 1 : 0)));
        fields.add((short) values.length);
        for (Object value : values) {
            byte[] bytes = value instanceof String text ? text.getBytes(StandardCharsets.UTF_8) : (byte[]) value;
            fields.addAll(List.of(bytes.length, bytes));
        }
        fields.addAll(List.of((short) 1, (short) (binaryResults ? 1 : 0)));
        return send('B', fields.toArray());
    }

    RawClient execute(String portal, int limit) {
        return send('E', portal, limit);
    }

    /** Parse, Bind, Describe and Execute, all unnamed. */
    RawClient run(String sql, Object... values) {
        return parse("", sql).bind("", "", false, values).send('D', 'P', "").execute("", 0);
    }

    RawClient copyData(String text) {
        return send('d', text.getBytes(StandardCharsets.UTF_8));
    }

    void flush() throws IOException {
        out.writeTo(socket.getOutputStream());
        out.reset();
    }

    List<String> sync() throws IOException {
        return send('S').until('Z');
    }

    /** Sends what has gathered, and reads up to a message of this type, or to the end of the connection. */
    List<String> until(char last) throws IOException {
        flush();
        List<String> answers = new ArrayList<>();
        for (int type = in.read(); type >= 0; type = type == last ? -1 : in.read()) {
            answers.add(
                    ((char) type + " " + shown((char) type, ByteBuffer.wrap(in.readNBytes(in.readInt() - 4)))).strip());
        }
        return answers;
    }

    int readByte() throws IOException {
        flush();
        return in.read();
    }

    /** Sends no more, and reads until the server has closed the connection. */
    List<String> hangUp() throws IOException {
        flush();
        socket.shutdownOutput();
        return until('\0');
    }

    private static String shown(char type, ByteBuffer body) {
        StringJoiner parts = new StringJoiner(" ");
        switch (type) {
            case 'C' -> parts.add(string(body));
            case 'S' -> parts.add(string(body)).add(string(body));
            case 'Z' -> parts.add(String.valueOf((char) body.get()));
            case 'E', 'N' -> {
                for (byte field = body.get(); field != 0; field = body.get()) {
                    String value = string(body);
                    if (field == 'S' || field == 'C') {
                        parts.add(value);
                    }
                }
            }
            case 'T' -> {
                for (int i = body.getShort(); i > 0; i--) {
                    parts.add(List.of(
                                    string(body),
                                    oid(body.getInt()),
                                    body.getShort(),
                                    oid(body.getInt()),
                                    body.getShort(),
                                    body.getInt(),
                                    body.getShort())
                            .toString());
                }
            }
            case 't' -> IntStream.range(0, body.getShort()).forEach(i -> parts.add(oid(body.getInt())));
            case 'D' -> {
                for (int i = body.getShort(); i > 0; i--) {
                    int length = body.getInt();
                    parts.add(length < 0 ? "null" : "x" + HexFormat.of().formatHex(take(body, length)));
                }
            }
            default -> parts.add(HexFormat.of().formatHex(take(body, body.remaining())));
        }
        return parts.toString();
    }

    private static String oid(int oid) {
        return oid < 16384 ? String.valueOf(oid) : "own";
    }

    private static String string(ByteBuffer body) {
        int length = 0;
        while (body.get(body.position() + length) != 0) {
            length++;
        }
        return new String(take(body, length + 1), 0, length, StandardCharsets.UTF_8);
    }

    private static byte[] take(ByteBuffer body, int length) {
        byte[] bytes = new byte[length];
        body.get(bytes);
        return bytes;
    }

    @Override
    public void close() throws IOException, SQLException {
        socket.close();
        if (driver != null) {
            driver.close();
        }
    }
}
