package io.kerf.proxy.mysql.driver;

import java.lang.reflect.InvocationHandler;
import java.lang.reflect.InvocationTargetException;
import java.lang.reflect.Method;
import java.lang.reflect.Proxy;
import java.sql.SQLException;
import org.jspecify.annotations.Nullable;

/** Stands in for the packet reader of MariaDB's driver, and hears what that reads. */
abstract class ListeningReader implements InvocationHandler {
    private final Object reader;

    ListeningReader(Object reader) {
        this.reader = reader;
    }

    /** The first packet of a result has come, and is the reader's last. */
    abstract void begin() throws SQLException;

    /** A definition, a row, or what ends the rows. */
    abstract void hear(byte[] packet);

    final Object standIn() {
        Class<?> type = reader.getClass();
        return Proxy.newProxyInstance(type.getClassLoader(), type.getInterfaces(), this);
    }

    @Override
    public final @Nullable Object invoke(Object standIn, Method method, Object @Nullable [] arguments)
            throws Throwable {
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
}
