package io.kerf.proxy.mysql.driver;

import io.kerf.proxy.mysql.packet.Payload;
import java.lang.reflect.InvocationHandler;
import java.lang.reflect.InvocationTargetException;
import java.lang.reflect.Method;
import java.lang.reflect.Proxy;
import java.sql.SQLException;
import java.util.ArrayList;
import java.util.List;
import java.util.function.Supplier;
import org.jspecify.annotations.Nullable;

/** Listens to the packet reader of MariaDB's driver, and keeps the results that have come since the last row. */
final class PassedResults implements InvocationHandler {
    private static final int END = 0xFE;
    private static final int ERROR = 0xFF;
    private static final int LONGEST_PACKET = 0xFFFFFF;

    /** The length of "def", with which each definition starts. */
    private static final int DEFINITION = 3;

    private final Object reader;
    private final Supplier<Payload> lastPacket;
    private final List<SourceDriver.Rowless> results = new ArrayList<>();
    private List<byte[]> definitions = new ArrayList<>();

    /** Of the current result; 0 once it has a row. */
    private long columns;

    PassedResults(Object reader, Supplier<Payload> lastPacket) {
        this.reader = reader;
        this.lastPacket = lastPacket;
    }

    Object standIn() {
        Class<?> type = reader.getClass();
        return Proxy.newProxyInstance(type.getClassLoader(), type.getInterfaces(), this);
    }

    List<SourceDriver.Rowless> sinceLastRow() {
        return results;
    }

    @Override
    public @Nullable Object invoke(Object standIn, Method method, Object @Nullable [] arguments) throws Throwable {
        Object read;
        try {
            read = method.invoke(reader, arguments);
        } catch (InvocationTargetException e) {
            throw e.getTargetException();
        }
        if (read instanceof byte[] packet) {
            hear(packet);
        } else if (arguments != null && method.getName().equals("readReusablePacket")) {
            begin();
        }
        return read;
    }

    private void begin() throws SQLException {
        columns = lastPacket.get().int1() == ERROR ? 0 : lastPacket.get().length();
        definitions = new ArrayList<>();
    }

    private void hear(byte[] packet) {
        int first = packet[0] & 0xFF;
        if (definitions.size() < columns && first == DEFINITION) {
            definitions.add(packet);
            return;
        }
        if (first != ERROR && (first != END || packet.length >= LONGEST_PACKET)) {
            results.clear();
        } else if (columns > 0 && definitions.size() == columns) {
            results.add(new SourceDriver.Rowless(definitions, first == END));
        }
        columns = 0;
    }
}
