package io.kerf.it.transaction;

import java.io.IOException;
import java.io.InputStream;
import java.io.UncheckedIOException;
import java.net.InetAddress;
import java.net.InetSocketAddress;
import java.net.ServerSocket;
import java.net.Socket;
import java.nio.charset.StandardCharsets;
import java.util.List;
import java.util.Optional;
import java.util.Random;
import java.util.Set;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.ConcurrentHashMap;
import java.util.concurrent.atomic.AtomicInteger;

/** Passes TCP on to a test's server on loopback. It holds a connection at its {@link Cut}, and can drop any. */
public final class Relay implements AutoCloseable {
    private static final String POSTGRESQL_CANCEL = new String(new char[] {0x04, 0xd2, 0x16, 0x2e});

    private final ServerSocket listener = new ServerSocket(0, 200, InetAddress.getLoopbackAddress());
    private final int target;
    private final Set<Pair> pairs = ConcurrentHashMap.newKeySet();
    private final Set<Cut> reached = ConcurrentHashMap.newKeySet();
    private final AtomicInteger requests = new AtomicInteger();
    private final AtomicInteger cancels = new AtomicInteger();
    private volatile CompletableFuture<Boolean> cancelsPass = CompletableFuture.completedFuture(true);
    private volatile boolean refusing;
    private volatile boolean silent;

    public Relay(int target) throws IOException {
        this.target = target;
        background(this::accept);
    }

    /** The URL with this relay in it, and with every statement sent as plain text. */
    public String divert(String url) {
        String options = url.startsWith("jdbc:postgresql") ? "?sslmode=disable&prepareThreshold=0" : "";
        return url.replace(":" + target + "/", ":" + listener.getLocalPort() + "/") + options;
    }

    /** How often its clients have sent something, which for small statements is their round trips. */
    public int requests() {
        return requests.get();
    }

    /** The cuts at which a connection is being held. */
    Set<Cut> reached() {
        return reached;
    }

    void dropHeld() {
        pairs.stream().filter(pair -> pair.held).forEach(Pair::close);
    }

    /** Passes nothing more on the connections that exist, as a failed network would. */
    void freeze() {
        pairs.forEach(pair -> pair.held = true);
    }

    /** As {@link #freeze}, also for new connections, and not even a close is answered. */
    void fallSilent() {
        silent = true;
        freeze();
    }

    /** Keeps each cancel from the server, until the returned task is run. */
    Runnable holdCancels() {
        CompletableFuture<Boolean> gate = new CompletableFuture<>();
        cancelsPass = gate;
        return () -> gate.complete(true);
    }

    /** Delays the answers on the connections that exist, until the returned task is run. */
    Runnable delayAnswers() {
        CompletableFuture<Boolean> gate = new CompletableFuture<>();
        pairs.forEach(pair -> pair.answersPass = gate);
        return () -> gate.complete(true);
    }

    int cancels() {
        return cancels.get();
    }

    void dropOne(Random random) {
        List<Pair> open = List.copyOf(pairs);
        if (!open.isEmpty()) {
            open.get(random.nextInt(open.size())).close();
        }
    }

    /** Drops all connections, and takes no new ones until {@link #reopen}. */
    void shut() {
        refusing = true;
        // Else a client that sees the first one drop could still get an answer on another.
        freeze();
        pairs.forEach(Pair::close);
    }

    void reopen() {
        refusing = false;
    }

    @Override
    public void close() throws IOException {
        listener.close();
        shut();
    }

    private interface Task {
        void run() throws IOException;
    }

    private static void background(Task task) {
        Thread thread = new Thread(() -> {
            try {
                task.run();
            } catch (IOException closed) {
                // That is how each of these ends.
            }
        });
        thread.setDaemon(true);
        thread.start();
    }

    private void accept() throws IOException {
        while (true) {
            Socket client = listener.accept();
            background(() -> new Pair(client).run());
        }
    }

    private final class Pair {
        private final Socket client;
        private final Socket server = new Socket();
        private volatile boolean held;
        private volatile CompletableFuture<Boolean> answersPass = CompletableFuture.completedFuture(true);
        private volatile Optional<Cut> awaitingAnswer = Optional.empty();

        Pair(Socket client) {
            this.client = client;
        }

        void run() throws IOException {
            pairs.add(this);
            held = silent;
            try {
                if (!refusing) {
                    server.connect(new InetSocketAddress(InetAddress.getLoopbackAddress(), target));
                    server.setTcpNoDelay(true);
                    client.setTcpNoDelay(true);
                    background(this::passAnswers);
                    passRequests();
                }
            } finally {
                ended();
            }
        }

        private void passRequests() throws IOException {
            InputStream in = client.getInputStream();
            byte[] buffer = new byte[65536];
            Optional<Cut> cut = Optional.empty();
            for (int length = in.read(buffer); length > 0; length = in.read(buffer)) {
                requests.incrementAndGet();
                String request = new String(buffer, 0, length, StandardCharsets.ISO_8859_1);
                if (request.contains("KILL QUERY") || request.startsWith(POSTGRESQL_CANCEL, Integer.BYTES)) {
                    cancels.incrementAndGet();
                    cancelsPass.join();
                }
                if (cut.isEmpty()) {
                    cut = Cut.namedIn(request);
                } else if (!held && cut.get().isAt(request)) {
                    held = true;
                    if (cut.get().answered()) {
                        awaitingAnswer = cut;
                        server.getOutputStream().write(buffer, 0, length);
                    } else {
                        reached.add(cut.get());
                    }
                }
                if (!held) {
                    server.getOutputStream().write(buffer, 0, length);
                }
            }
        }

        private void passAnswers() throws IOException {
            try {
                InputStream in = server.getInputStream();
                byte[] buffer = new byte[65536];
                for (int length = in.read(buffer); length > 0; length = in.read(buffer)) {
                    answersPass.join();
                    if (held) {
                        awaitingAnswer.ifPresent(reached::add);
                    } else {
                        client.getOutputStream().write(buffer, 0, length);
                    }
                }
            } finally {
                ended();
            }
        }

        private void ended() {
            if (!silent) {
                close();
            }
        }

        void close() {
            pairs.remove(this);
            try (client;
                    server) {
                held = true;
            } catch (IOException e) {
                throw new UncheckedIOException(e);
            }
        }
    }
}
