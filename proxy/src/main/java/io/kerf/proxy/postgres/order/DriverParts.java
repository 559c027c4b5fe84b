package io.kerf.proxy.postgres.order;

import io.kerf.api.error.ErrorCode;
import io.kerf.api.error.KerfException;
import java.lang.invoke.MethodHandle;
import java.lang.invoke.MethodHandles;
import java.lang.invoke.MethodType;
import java.lang.invoke.VarHandle;
import org.postgresql.core.Field;
import org.postgresql.core.VisibleBufferedInputStream;

/** Reaches what PostgreSQL's driver keeps to itself. */
public final class DriverParts {
    private static final String UNSUITED = "The proxy cannot work with this version of PostgreSQL's driver";

    /** Later versions return a short. */
    private static final MethodHandle LENGTH = getter(Field.class, "getLength");

    private DriverParts() {}

    /** Throws unless the driver has the parts through which every connection is read. */
    public static void require() throws KerfException {
        try {
            MethodHandles.lookup().ensureInitialized(Transcript.class);
            MethodHandles.lookup().ensureInitialized(Place.class);
            getter(VisibleBufferedInputStream.class, "readInt4");
        } catch (IllegalAccessException | IllegalStateException | LinkageError e) {
            throw new KerfException(ErrorCode.BAD_CONFIGURATION, UNSUITED, e);
        }
    }

    /** The size of a column's type. */
    public static int length(Field field) {
        try {
            return (int) LENGTH.invokeExact(field);
        } catch (Throwable e) {
            throw unsuited(e);
        }
    }

    private static MethodHandle getter(Class<?> owner, String name) {
        try {
            return MethodHandles.lookup()
                    .unreflect(owner.getMethod(name))
                    .asType(MethodType.methodType(int.class, owner));
        } catch (ReflectiveOperationException e) {
            throw unsuited(e);
        }
    }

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

    private static IllegalStateException unsuited(Throwable cause) {
        return new IllegalStateException(UNSUITED, cause);
    }
}
