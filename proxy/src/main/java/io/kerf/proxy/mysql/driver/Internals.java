package io.kerf.proxy.mysql.driver;

import java.lang.invoke.MethodHandle;
import java.lang.invoke.MethodHandles;
import java.lang.reflect.Field;
import java.lang.reflect.InaccessibleObjectException;
import java.sql.SQLException;
import java.util.Collections;

/** Reaches members of drivers that may be absent, and that the proxy is therefore not compiled against. */
final class Internals {
    private Internals() {}

    /** A class without instances if there is no such class. */
    static Class<?> type(String name) {
        try {
            return Class.forName(name);
        } catch (ClassNotFoundException absent) {
            return Void.class;
        }
    }

    /** Reads a field of an Object, as an Object. If there is no such field, using the handle fails. */
    static MethodHandle field(String owner, String name) {
        return access(owner, name, false);
    }

    /** As {@link #field}, to write it. */
    static MethodHandle setter(String owner, String name) {
        return access(owner, name, true);
    }

    private static MethodHandle access(String owner, String name, boolean writes) {
        try {
            Field field = Class.forName(owner).getDeclaredField(name);
            field.setAccessible(true);
            MethodHandles.Lookup lookup = MethodHandles.lookup();
            MethodHandle handle = writes ? lookup.unreflectSetter(field) : lookup.unreflectGetter(field);
            return handle.asType(handle.type().generic());
        } catch (ReflectiveOperationException | InaccessibleObjectException e) {
            return failing(owner + "." + name, e, writes ? 2 : 1);
        }
    }

    /** As {@link #field}, for a public method. */
    static MethodHandle method(String owner, String name, Class<?>... parameters) {
        try {
            MethodHandle method =
                    MethodHandles.publicLookup().unreflect(Class.forName(owner).getMethod(name, parameters));
            return method.asType(method.type().generic());
        } catch (ReflectiveOperationException e) {
            return failing(owner + "." + name, e, 1 + parameters.length);
        }
    }

    private static MethodHandle failing(String member, Exception cause, int arguments) {
        MethodHandle thrower = MethodHandles.throwException(Object.class, IllegalStateException.class)
                .bindTo(new IllegalStateException(
                        "The proxy does not work with this version of the source's driver: it cannot reach " + member,
                        cause));
        return MethodHandles.dropArguments(thrower, 0, Collections.<Class<?>>nCopies(arguments, Object.class));
    }

    /** Of a field, or of a method without parameters. */
    static Object get(MethodHandle member, Object owner) {
        try {
            return (Object) member.invokeExact(owner);
        } catch (RuntimeException | Error e) {
            throw e;
        } catch (Throwable e) {
            throw new IllegalStateException(e);
        }
    }

    static void set(MethodHandle setter, Object owner, Object value) {
        try {
            Object unused = (Object) setter.invokeExact(owner, value);
        } catch (RuntimeException | Error e) {
            throw e;
        } catch (Throwable e) {
            throw new IllegalStateException(e);
        }
    }

    static Object call(MethodHandle method, Object... arguments) throws SQLException {
        try {
            return method.invokeWithArguments(arguments);
        } catch (SQLException | RuntimeException | Error e) {
            throw e;
        } catch (Throwable e) {
            throw new IllegalStateException(e);
        }
    }
}
