package io.kerf.it.transaction;

import io.kerf.engine.Kerf;
import io.kerf.engine.KerfDataSource;
import io.kerf.it.support.Backend;
import io.kerf.it.support.Jvm;
import java.io.IOException;
import java.lang.reflect.InvocationTargetException;
import java.lang.reflect.Proxy;
import java.nio.file.Files;
import java.nio.file.Path;
import java.sql.Connection;
import java.sql.PreparedStatement;
import java.sql.SQLException;
import java.sql.Statement;
import java.util.List;
import java.util.Optional;
import java.util.concurrent.CountDownLatch;
import java.util.concurrent.atomic.AtomicReference;
import javax.sql.DataSource;
import org.h2.jdbcx.JdbcDataSource;

/** A process that starts a transfer for every {@link Cut}, and is killed. */
final class Victim {
    private Victim() {}

    /** Its output has a line for each cut that embedded H2 has reached. */
    static Process start(Path folder, Bank bank) throws IOException {
        Path yaml = Files.writeString(folder.resolve("kerf.yaml"), bank.yaml(Cut.ALL.size(), ""));
        List<String> command = Jvm.command(Victim.class, "-XX:+UseSerialGC");
        command.add(yaml.toString());
        if (bank.backend() == Backend.H2) {
            command.addAll(bank.urls());
        }
        return new ProcessBuilder(command)
                .redirectOutput(folder.resolve("out").toFile())
                .redirectError(folder.resolve("err").toFile())
                .start();
    }

    public static void main(String[] args) throws Exception {
        Kerf.Builder builder = Kerf.builder().configuration(Path.of(args[0]));
        for (int i = 1; i < args.length; i++) {
            builder.dataSource("ds_" + (i - 1), stalling(args[i]));
        }
        KerfDataSource kerf = builder.build();
        for (Cut cut : Cut.ALL) {
            Thread thread = new Thread(() -> {
                try (Connection connection = kerf.getConnection()) {
                    cut.transfer(connection);
                } catch (SQLException e) {
                    throw new IllegalStateException(e);
                }
            });
            thread.setDaemon(true);
            thread.start();
        }
        // It must not outlive a test that has died.
        System.in.readAllBytes();
    }

    /** Embedded H2 has no socket to hold, so its JDBC calls are held instead. */
    private static DataSource stalling(String url) {
        JdbcDataSource h2 = new JdbcDataSource();
        h2.setURL(url);
        h2.setUser(Backend.H2.user());
        h2.setPassword(Backend.H2.password());
        return watched(DataSource.class, h2, new AtomicReference<>(Optional.empty()), "");
    }

    private static <T> T watched(Class<T> type, Object real, AtomicReference<Optional<Cut>> cut, String prepared) {
        return type.cast(
                Proxy.newProxyInstance(Victim.class.getClassLoader(), new Class<?>[] {type}, (proxy, method, args) -> {
                    String text = args != null && args[0] instanceof String sql ? sql : prepared;
                    String request = method.getName().equals("commit")
                            ? "COMMIT"
                            : method.getName().startsWith("execute") ? text : "";
                    Optional<Cut> reached = cut.get().filter(armed -> armed.isAt(request));
                    Cut.namedIn(request).ifPresent(named -> cut.set(Optional.of(named)));
                    if (reached.isPresent() && !reached.get().answered()) {
                        stall(reached.get());
                    }
                    Object result;
                    try {
                        result = method.invoke(real, args);
                    } catch (InvocationTargetException e) {
                        throw e.getCause();
                    }
                    if (reached.isPresent()) {
                        stall(reached.get());
                    }
                    return switch (method.getName()) {
                        case "getConnection" ->
                            watched(Connection.class, result, new AtomicReference<>(Optional.empty()), "");
                        case "createStatement" -> watched(Statement.class, result, cut, "");
                        case "prepareStatement" -> watched(PreparedStatement.class, result, cut, text);
                        default -> result;
                    };
                }));
    }

    private static void stall(Cut cut) throws InterruptedException {
        System.out.println(cut);
        new CountDownLatch(1).await();
    }
}
