package io.kerf.proxy.postgres.client;

import io.kerf.api.error.ErrorCode;
import io.kerf.api.error.KerfException;
import io.kerf.api.sql.Dialect;
import io.kerf.engine.config.SourceConfig;
import io.kerf.engine.session.Engine;
import io.kerf.engine.source.Failures;
import io.kerf.engine.source.Signer;
import io.kerf.engine.source.Source;
import io.kerf.engine.source.Sources;
import io.kerf.engine.source.driver.Sql;
import io.kerf.proxy.postgres.wire.ServerError;
import java.sql.Connection;
import java.sql.DriverManager;
import java.sql.SQLException;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import java.util.Optional;
import java.util.Properties;
import java.util.Queue;
import java.util.Set;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.CompletionException;
import java.util.concurrent.ConcurrentHashMap;
import java.util.concurrent.ConcurrentLinkedQueue;
import java.util.concurrent.TimeUnit;
import java.util.function.Supplier;
import org.jspecify.annotations.Nullable;
import org.postgresql.PGConnection;
import org.postgresql.PGNotification;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;

/**
 * Listens for all clients of a logical database, on one connection to each source, since a trigger may notify on any. The
 * connections last as long as somebody listens.
 */
final class Listeners {
    private static final Logger LOG = LoggerFactory.getLogger(Listeners.class);

    /** The driver cannot be woken, so a command waits for this long at most. */
    private static final int POLL_MILLIS = 25;

    /** A source that has vanished without a word is noticed only when it is asked something. */
    private static final long PING_NANOS = TimeUnit.SECONDS.toNanos(30);

    private static final int ANSWER_MILLIS = 10_000;
    private static final String NOTHING = "SELECT";

    private record Command(String sql, CompletableFuture<Boolean> done) {}

    private final Supplier<Engine> rules;
    private final Map<String, Set<Channels>> byChannel = new ConcurrentHashMap<>();
    private volatile List<Line> lines = List.of();

    Listeners(Supplier<Engine> rules) {
        this.rules = rules;
    }

    boolean hasAny() {
        return !byChannel.isEmpty();
    }

    /** Null unless the source is listened to. */
    Signer.@Nullable Claim claim(Source source, Connection connection, int client) throws SQLException {
        for (Line line : lines) {
            if (line.hearsMarks && line.config.name().equals(source.name())) {
                return line.senders.claim(connection.unwrap(PGConnection.class).getBackendPID(), client);
            }
        }
        return null;
    }

    /** Returns once every source listens. */
    void join(String channel, Channels client) throws SQLException {
        CompletableFuture<?> listening;
        synchronized (this) {
            if (lines.isEmpty()) {
                Engine engine = rules.get();
                lines = primaries(engine).stream().map(Line::new).toList();
                lines.forEach(Line::start);
            }
            listening = everywhere("LISTEN " + Dialect.POSTGRESQL.quote(channel));
            byChannel
                    .computeIfAbsent(channel, name -> ConcurrentHashMap.newKeySet())
                    .add(client);
        }
        try {
            listening.join();
        } catch (CompletionException e) {
            leave(channel, client);
            if (e.getCause() instanceof ServerError ofName) {
                throw ofName;
            }
            throw new KerfException(
                    ErrorCode.SOURCE_UNAVAILABLE,
                    "LISTEN needs every data source. "
                            + Objects.requireNonNull(e.getCause()).getMessage());
        }
    }

    synchronized void leave(String channel, Channels client) {
        Set<Channels> clients = byChannel.get(channel);
        if (clients != null && clients.remove(client) && clients.isEmpty()) {
            byChannel.remove(channel);
            CompletableFuture<?> unused = everywhere("UNLISTEN " + Dialect.POSTGRESQL.quote(channel));
            if (byChannel.isEmpty()) {
                lines = List.of();
            }
        }
    }

    /** Returns when all that was committed before has been offered. */
    void catchUp() {
        everywhere(NOTHING).handle((done, lost) -> true).join();
    }

    private synchronized CompletableFuture<?> everywhere(String sql) {
        return CompletableFuture.allOf(
                lines.stream().map(line -> line.send(sql)).toArray(CompletableFuture<?>[]::new));
    }

    private static List<SourceConfig> primaries(Engine engine) throws SQLException {
        Sources sources = engine.sources();
        List<SourceConfig> primaries = new ArrayList<>();
        for (Source source : sources.logical()) {
            primaries.add(Objects.requireNonNull(sources.config(sources.primary(source))));
        }
        return primaries;
    }

    private synchronized boolean isWanted(Line line) {
        return lines.contains(line);
    }

    private synchronized void ended(Line line, String reason, boolean listened) {
        List<Line> ending = lines.contains(line) ? lines : List.of(line);
        ending.forEach(each ->
                each.commands.forEach(command -> command.done().completeExceptionally(new SQLException(reason))));
        if (lines.contains(line)) {
            lines = List.of();
            if (listened) {
                LOG.warn("Dropping the clients that listen. {}", reason);
                byChannel.values().forEach(clients -> clients.forEach(Channels::lose));
            }
            byChannel.clear();
        }
    }

    /** One source's connection, and its thread. */
    private final class Line {
        private final SourceConfig config;
        private final Queue<Command> commands = new ConcurrentLinkedQueue<>();
        private final Senders senders = new Senders();
        private volatile boolean hearsMarks;

        Line(SourceConfig config) {
            this.config = config;
        }

        void start() {
            Thread thread = new Thread(this::run, "kerf-listen-" + config.name());
            thread.setDaemon(true);
            thread.start();
        }

        CompletableFuture<Boolean> send(String sql) {
            Command command = new Command(sql, new CompletableFuture<>());
            commands.add(command);
            return command.done();
        }

        private void run() {
            Properties properties = new Properties();
            properties.setProperty("loginTimeout", String.valueOf(ANSWER_MILLIS / 1000));
            properties.putAll(config.driverProperties());
            Optional.ofNullable(config.username()).ifPresent(user -> properties.setProperty("user", user));
            Optional.ofNullable(config.password()).ifPresent(password -> properties.setProperty("password", password));
            String reason = "Another data source has been lost";
            boolean listened = false;
            try (Connection connection = DriverManager.getConnection(config.url(), properties)) {
                connection.setNetworkTimeout(Runnable::run, ANSWER_MILLIS);
                listened = true;
                poll(connection);
            } catch (SQLException | RuntimeException e) {
                reason = config.name() + ": " + config.redact(String.valueOf(e.getMessage()));
            } finally {
                ended(this, reason, listened);
            }
        }

        /** A name that the source will not take, as for its encoding, is no concern of the other listeners. */
        private void run(Connection connection, Command command) throws SQLException {
            try {
                Sql.run(connection, command.sql());
            } catch (SQLException e) {
                if (connection.isClosed() || Failures.isConnectionLoss(e)) {
                    throw e;
                }
                command.done().completeExceptionally(ServerError.of(e).with(ServerError.POSITION, null));
            }
        }

        private void poll(Connection connection) throws SQLException {
            PGConnection driver = connection.unwrap(PGConnection.class);
            Sql.run(connection, "LISTEN " + senders.marks);
            hearsMarks = true;
            long asked = System.nanoTime();
            while (isWanted(this)) {
                Command command = commands.peek();
                if (command != null || System.nanoTime() - asked > PING_NANOS) {
                    run(connection, command != null ? command : new Command(NOTHING, new CompletableFuture<>()));
                    asked = System.nanoTime();
                }
                // A negative time does not wait.
                for (PGNotification heard : driver.getNotifications(command != null ? -1 : POLL_MILLIS)) {
                    if (heard.getName().equals(senders.marks)) {
                        senders.marked(heard);
                    }
                    Integer sender = senders.client(heard.getPID());
                    for (Channels client : byChannel.getOrDefault(heard.getName(), Set.of())) {
                        client.offer(sender, heard);
                    }
                }
                if (command != null) {
                    commands.remove().done().complete(true);
                }
                if (!urls().equals(lineUrls())) {
                    throw new SQLException("the data sources have changed");
                }
            }
        }
    }

    private List<String> urls() throws SQLException {
        return primaries(rules.get()).stream().map(SourceConfig::url).toList();
    }

    private synchronized List<String> lineUrls() {
        return lines.stream().map(line -> line.config.url()).toList();
    }
}
