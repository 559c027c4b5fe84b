package io.kerf.engine.jdbc;

import io.kerf.engine.result.Unwrappable;
import java.lang.reflect.InvocationTargetException;
import java.lang.reflect.Method;
import java.lang.reflect.Proxy;
import java.sql.ResultSetMetaData;
import java.sql.SQLException;
import java.sql.Wrapper;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import org.jspecify.annotations.Nullable;

/** For those of JDBC's interfaces whose many methods all do the same thing. No statement runs through these. */
final class Proxies {
    private Proxies() {}

    interface Handler {
        @Nullable
        Object call(Method method, @Nullable Object[] arguments) throws SQLException;
    }

    /** The handler gets every call but those of Object and Wrapper. */
    static <T extends Wrapper> T of(Class<T> type, Handler handler) {
        return type.cast(
                Proxy.newProxyInstance(Proxies.class.getClassLoader(), new Class<?>[] {type}, (self, method, given) -> {
                    Object[] arguments = given == null ? new Object[0] : given;
                    return switch (method.getName()) {
                        case "equals" -> self == arguments[0];
                        case "hashCode" -> System.identityHashCode(self);
                        case "toString" -> "Kerf " + type.getSimpleName();
                        case "isWrapperFor" -> ((Class<?>) arguments[0]).isInstance(self);
                        case "unwrap" -> Unwrappable.unwrap(self, (Class<?>) arguments[0]);
                        default -> handler.call(method, arguments);
                    };
                }));
    }

    /** Calls the method, and throws what it throws. */
    static @Nullable Object invoke(Object target, Method method, @Nullable Object... arguments) throws SQLException {
        try {
            return method.invoke(target, arguments);
        } catch (InvocationTargetException e) {
            if (e.getCause() instanceof SQLException failure) {
                throw failure;
            }
            if (e.getCause() instanceof Error error) {
                throw error;
            }
            throw e.getCause() instanceof RuntimeException failure ? failure : new IllegalStateException(e.getCause());
        } catch (IllegalAccessException e) {
            throw new LinkageError("JDBC's methods are public", e);
        }
    }

    /** A copy that outlives the statement and the connection. */
    static ResultSetMetaData copyOf(ResultSetMetaData actual) throws SQLException {
        int width = actual.getColumnCount();
        Map<Method, List<@Nullable Object>> answers = new HashMap<>();
        for (Method method : ResultSetMetaData.class.getDeclaredMethods()) {
            List<@Nullable Object> byColumn = new ArrayList<>();
            for (int column = 1; column <= width && method.getParameterCount() == 1; column++) {
                byColumn.add(invoke(actual, method, column));
            }
            answers.put(method, byColumn);
        }
        return of(
                ResultSetMetaData.class,
                (method, arguments) -> arguments.length == 0
                        ? Integer.valueOf(width)
                        : Objects.requireNonNull(answers.get(method))
                                .get((Integer) Objects.requireNonNull(arguments[0]) - 1));
    }
}
