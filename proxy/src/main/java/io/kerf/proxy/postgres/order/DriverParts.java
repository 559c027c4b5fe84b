package io.kerf.proxy.postgres.order;

import java.lang.invoke.MethodHandles;
import java.lang.invoke.VarHandle;

/** Reaches what PostgreSQL's driver keeps to itself. */
public final class DriverParts {
    private DriverParts() {}

    /** A class that the driver does not make public. */
    public static Class<?> hidden(String name) {
        try {
            return Class.forName("org.postgresql." + name);
        } catch (ClassNotFoundException e) {
            throw unsuited(e);
        }
    }

    public static VarHandle field(Class<?> owner, String name, Class<?> type) {
        try {
            return MethodHandles.privateLookupIn(owner, MethodHandles.lookup()).findVarHandle(owner, name, type);
        } catch (ReflectiveOperationException e) {
            throw unsuited(e);
        }
    }

    private static IllegalStateException unsuited(Exception cause) {
        return new IllegalStateException("The proxy cannot work with this version of PostgreSQL's driver", cause);
    }
}
