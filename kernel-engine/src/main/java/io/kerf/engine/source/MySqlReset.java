package io.kerf.engine.source;

import io.kerf.engine.lex.Syntax;
import io.kerf.engine.result.Vendor;
import io.kerf.engine.source.driver.Drivers;
import io.kerf.engine.source.driver.Sql;
import io.kerf.engine.source.variables.VariableSync;
import java.lang.reflect.Array;
import java.lang.reflect.Field;
import java.lang.reflect.InvocationHandler;
import java.lang.reflect.InvocationTargetException;
import java.lang.reflect.Method;
import java.lang.reflect.Proxy;
import java.sql.Connection;
import java.sql.ResultSet;
import java.sql.SQLException;
import java.util.Arrays;
import java.util.Collection;
import java.util.HashSet;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.StringJoiner;
import java.util.function.Function;
import org.jspecify.annotations.Nullable;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;

/**
 * MySQL's COM_RESET_CONNECTION, and one SET for what the driver and the pool had set. The reset costs the server less than
 * any question about the session would. No SQL sends it, so this goes through the drivers' own classes.
 */
final class MySqlReset implements Reset {
    private static final Logger LOG = LoggerFactory.getLogger(MySqlReset.class);
    private static final int COM_QUERY = 0x03;
    private static final int COM_RESET_CONNECTION = 0x1f;

    /** Drivers go by these, so they must not follow a later SET GLOBAL. */
    private static final Set<String> PINNED =
            Set.of("sql_mode", "time_zone", "character_set_client", "character_set_results", "collation_connection");

    /** Until the first reset all variables, and then those that a reset loses. */
    private final Map<String, String> own;

    private boolean narrowed;
    private @Nullable Sender sender;

    private interface Sender {
        /** Returns false, having sent nothing, if someone else's prepared statements would be lost. */
        boolean resetAndRun(String sql) throws SQLException, ReflectiveOperationException;
    }

    MySqlReset(Connection connection, Syntax syntax) throws SQLException {
        own = Settings.ofMysql(connection);
        own.remove("sql_select_limit");
        // MariaDB's reset loses an account's limit, and it cannot be set.
        own.remove("max_user_connections");
        VariableSync reader = new VariableSync(connection, syntax.dialect(), () -> true);
        for (String name : Settings.userVariables(connection, syntax)) {
            own.put(name, reader.read(name));
        }
    }

    @Override
    public boolean run(Link link) throws SQLException {
        // Even a client-side statement of MariaDB's driver is prepared on the server once it has run a batch.
        link.statements().clear();
        try {
            if (sender == null) {
                sender = link.vendor() == Vendor.MARIADB ? mariaDb(link.connection()) : connectorJ(link.connection());
            }
            if (!narrowed) {
                if (!sender.resetAndRun("DO 0")) {
                    return false;
                }
                Map<String, String> fresh = Settings.ofMysql(link.connection());
                own.entrySet()
                        .removeIf(old ->
                                !PINNED.contains(old.getKey()) && old.getValue().equals(fresh.get(old.getKey())));
                narrowed = true;
            }
            StringJoiner sql = new StringJoiner(", ", "SET ", ", autocommit = " + (link.isAutoCommit() ? 1 : 0));
            for (Map<String, String> values : List.of(own, link.variables().keptThroughReset())) {
                for (var value : values.entrySet()) {
                    sql.add(VariableSync.mysqlName(value.getKey()) + " = " + value.getValue());
                }
            }
            return sender.resetAndRun(sql.toString());
        } catch (InvocationTargetException e) {
            // Connector/J's inner classes raise unchecked exceptions.
            throw e.getCause() instanceof SQLException failure
                    ? failure
                    : new SQLException("The reset failed", "08S01", e.getCause());
        } catch (ReflectiveOperationException e) {
            LOG.warn("This MySQL driver cannot reset a connection, which is ended instead: {}", e.toString());
            return false;
        }
    }

    /** Both commands in one round trip. The driver's own packets are not exported, but their interface is. */
    private static Sender mariaDb(Connection connection) throws SQLException, ReflectiveOperationException {
        Class<?> type = Drivers.type(connection, "org.mariadb.jdbc.Connection");
        Object client = type.getMethod("getClient").invoke(connection.unwrap(type));
        Class<?> clients = Drivers.type(connection, "org.mariadb.jdbc.client.Client");
        Class<?> messages = Drivers.type(connection, "org.mariadb.jdbc.message.ClientMessage");
        Class<?> writers = Drivers.type(connection, "org.mariadb.jdbc.client.socket.Writer");
        Method begin = writers.getMethod("initPacket");
        Method write = writers.getMethod("writeString", String.class);
        Method flush = writers.getMethod("flush");
        Object configuration = type.getMethod("getContext").invoke(connection.unwrap(type));
        configuration = Drivers.type(connection, "org.mariadb.jdbc.client.Context")
                .getMethod("getConf")
                .invoke(configuration);
        // Without pipelining the driver awaits the first answer before it sends the second command.
        boolean waits =
                (Boolean) configuration.getClass().getMethod("disablePipeline").invoke(configuration);
        Method hold = waits ? flush : writers.getMethod("flushPipeline");
        Method forget = clients.getMethod("reset");
        Method send = Arrays.stream(clients.getMethods())
                .filter(method -> method.getName().equals("executePipeline") && method.getParameterCount() == 8)
                .findFirst()
                .orElseThrow(() -> new NoSuchMethodException("executePipeline"));
        Function<String, Object> message = payload -> Proxy.newProxyInstance(
                messages.getClassLoader(), new Class<?>[] {messages}, (self, method, arguments) -> {
                    if (!method.getName().equals("encode")) {
                        return InvocationHandler.invokeDefault(self, method, arguments);
                    }
                    try {
                        begin.invoke(arguments[0]);
                        write.invoke(arguments[0], payload);
                        (payload.charAt(0) == COM_QUERY ? flush : hold).invoke(arguments[0]);
                    } catch (InvocationTargetException e) {
                        throw e.getTargetException();
                    }
                    return 1;
                });
        Object reset = message.apply(Character.toString(COM_RESET_CONNECTION));
        return sql -> {
            Object both = Array.newInstance(messages, 2);
            Array.set(both, 0, reset);
            Array.set(both, 1, message.apply(Character.toString(COM_QUERY) + sql));
            send.invoke(
                    client, both, null, 0, 0L, ResultSet.CONCUR_READ_ONLY, ResultSet.TYPE_FORWARD_ONLY, false, false);
            forget.invoke(client);
            return true;
        };
    }

    /** It knows nothing of what a reset does to its row limit and its cached statements. */
    private static Sender connectorJ(Connection connection) throws SQLException, ReflectiveOperationException {
        Class<?> type = Drivers.type(connection, "com.mysql.cj.jdbc.JdbcConnection");
        Object driver = type.getMethod("getActiveMySQLConnection").invoke(connection.unwrap(type));
        Object session = type.getMethod("getSession").invoke(driver);
        Method reset = session.getClass().getMethod("resetSessionState");
        Method limit = type.getMethod("setSessionMaxRows", int.class);
        Field cache = driver.getClass().getDeclaredField("serverSideStatementCache");
        Field open = driver.getClass().getDeclaredField("openStatements");
        cache.setAccessible(true);
        open.setAccessible(true);
        return sql -> {
            Collection<?> statements = (Collection<?>) open.get(driver);
            if (cache.get(driver) instanceof Map<?, ?> cached && !cached.isEmpty()) {
                statements.removeAll(new HashSet<>(cached.values()));
                cached.clear();
            }
            if (statements.stream().anyMatch(held -> held.getClass().getName().endsWith("ServerPreparedStatement"))) {
                return false;
            }
            limit.invoke(driver, -1);
            reset.invoke(session);
            Sql.run(connection, sql);
            return true;
        };
    }
}
