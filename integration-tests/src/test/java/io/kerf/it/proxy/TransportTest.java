package io.kerf.it.proxy;

import static io.kerf.it.support.Conditions.await;
import static java.nio.charset.StandardCharsets.US_ASCII;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.catchThrowable;

import io.kerf.proxy.net.Conversation;
import io.kerf.proxy.net.Farewell;
import io.kerf.proxy.net.Limits;
import io.kerf.proxy.net.Server;
import io.kerf.proxy.net.Wire;
import io.netty.buffer.ByteBuf;
import java.io.BufferedReader;
import java.io.IOException;
import java.io.InputStreamReader;
import java.net.ConnectException;
import java.net.InetAddress;
import java.net.InetSocketAddress;
import java.net.Socket;
import java.time.Duration;
import java.util.ArrayList;
import java.util.List;
import java.util.Random;
import java.util.concurrent.BlockingQueue;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.ExecutorService;
import java.util.concurrent.Executors;
import java.util.concurrent.Future;
import java.util.concurrent.LinkedBlockingQueue;
import java.util.concurrent.atomic.AtomicLong;
import org.junit.jupiter.api.AfterEach;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.Timeout;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;

/** The sockets and threads by themselves, under a protocol of text lines. */
@Timeout(120)
class TransportTest {
    private final BlockingQueue<String> events = new LinkedBlockingQueue<>();
    private final AtomicLong flooded = new AtomicLong();
    private final List<Socket> sockets = new ArrayList<>();
    private Server server;

    private final class Lines implements Conversation {
        private final Wire wire;
        private final CompletableFuture<String> aborted = new CompletableFuture<>();
        private boolean inTransaction;

        Lines(Wire wire) {
            this.wire = wire;
        }

        @Override
        public void start() {
            say("hello");
        }

        @Override
        public boolean receive(ByteBuf in) {
            int length = in.bytesBefore((byte) '\n');
            if (length < 0) {
                return false;
            }
            String line = in.readCharSequence(length, US_ASCII).toString();
            in.skipBytes(1);
            switch (line) {
                case "login" -> wire.loggedIn();
                case "begin" -> inTransaction = true;
                case "commit" -> inTransaction = false;
                case "quit" -> wire.close();
                case "fail" -> throw new IllegalStateException("a malformed message");
                case "block" -> {
                    events.add("blocked");
                    events.add(aborted.join());
                }
                case "flood" -> {
                    while (flooded.addAndGet(1000) < 1L << 32) {
                        wire.out().writeZero(1000);
                        wire.drain();
                    }
                }
                default -> {}
            }
            say(line);
            return true;
        }

        private void say(String line) {
            wire.out().writeCharSequence(line + "\n", US_ASCII);
        }

        @Override
        public boolean onlyAnswers() {
            return true;
        }

        @Override
        public boolean isIdle() {
            return !inTransaction;
        }

        @Override
        public void refuse(Farewell why) {
            say(why.name());
        }

        @Override
        public void abort() {
            aborted.complete("aborted");
        }

        @Override
        public void close() {
            events.add("closed");
        }
    }

    private record Peer(Socket socket, BufferedReader in) {
        void send(String text) throws IOException {
            socket.getOutputStream().write(text.getBytes(US_ASCII));
        }

        String ask(String line) throws IOException {
            send(line + "\n");
            return in.readLine();
        }
    }

    private void listen(int connections, Duration loginTime) throws IOException {
        server = new Server(
                new InetSocketAddress(InetAddress.getLoopbackAddress(), 0),
                new Limits(1024, connections, loginTime, 1 << 20),
                null,
                Lines::new);
    }

    private Peer connect() throws IOException {
        Socket socket =
                new Socket(server.address().getAddress(), server.address().getPort());
        sockets.add(socket);
        Peer peer = new Peer(socket, new BufferedReader(new InputStreamReader(socket.getInputStream(), US_ASCII)));
        assertThat(peer.in().readLine()).isEqualTo("hello");
        return peer;
    }

    private Peer logIn() throws IOException {
        if (server == null) {
            listen(1000, Duration.ofMinutes(1));
        }
        Peer peer = connect();
        assertThat(peer.ask("login")).isEqualTo("login");
        return peer;
    }

    /** A very busy client's socket leaves its event loop, and blocks. */
    private Peer logIn(boolean veryBusy) throws IOException {
        Peer peer = logIn();
        for (int i = 0; veryBusy && i < 300; i++) {
            assertThat(peer.ask("quick")).isEqualTo("quick");
        }
        return peer;
    }

    @AfterEach
    void stop() throws IOException {
        for (Socket socket : sockets) {
            socket.close();
        }
        server.stop(Duration.ZERO);
    }

    @Test
    void noByteIsLostWhileClientsMoveBetweenThreads() throws Exception {
        ExecutorService threads = Executors.newCachedThreadPool();
        List<Future<?>> talks = new ArrayList<>();
        List<Peer> peers = new ArrayList<>();
        for (int i = 0; i < 150; i++) {
            peers.add(logIn(i % 10 == 0));
        }
        for (Peer peer : peers) {
            Random random = new Random(talks.size());
            talks.add(threads.submit(() -> {
                for (int i = 0; i < 30; i++) {
                    String line = i + "x".repeat(random.nextInt(i % 10 == 0 ? 400_000 : 40));
                    int cut = random.nextInt(line.length());
                    peer.send(line.substring(0, cut));
                    // About as long as a silent client keeps its thread among so many.
                    Thread.sleep(random.nextInt(25));
                    assertThat(peer.ask(line.substring(cut))).isEqualTo(line);
                }
                return null;
            }));
        }
        for (Future<?> talk : talks) {
            talk.get();
        }
        threads.shutdown();
        assertThat(events).isEmpty();
    }

    @ParameterizedTest
    @ValueSource(booleans = {false, true})
    void aClientThatHangsUpStopsItsStatement(boolean veryBusy) throws Exception {
        Peer peer = logIn(veryBusy);
        peer.send("block\n");
        assertThat(events.take()).isEqualTo("blocked");
        peer.send("more\n");
        assertThat(logIn().ask("others go on")).isEqualTo("others go on");
        peer.socket().close();
        assertThat(List.of(events.take(), events.take())).containsExactly("aborted", "closed");
    }

    @ParameterizedTest
    @ValueSource(booleans = {false, true})
    void aClientThatDoesNotReadStopsItsResult(boolean veryBusy) throws Exception {
        Peer peer = logIn(veryBusy);
        peer.send("flood\n");
        for (long before = 0; before == 0 || flooded.get() > before; Thread.sleep(200)) {
            before = flooded.get();
        }
        assertThat(flooded.get()).as("what the sockets' buffers hold").isLessThan(64 << 20);
        peer.socket().close();
        assertThat(events.take()).isEqualTo("closed");
    }

    @ParameterizedTest
    @ValueSource(booleans = {false, true})
    void answersAllThatCameBeforeTheEndOfInput(boolean veryBusy) throws Exception {
        Peer peer = logIn(veryBusy);
        peer.send("a\nb\nhalf");
        peer.socket().shutdownOutput();
        assertThat(peer.in().lines()).containsExactly("a", "b");
    }

    @ParameterizedTest
    @ValueSource(booleans = {false, true})
    void nothingRunsAfterTheConversationHasClosedOrFailed(boolean veryBusy) throws Exception {
        Peer quitting = logIn(veryBusy);
        quitting.send("quit\nblock\n");
        assertThat(quitting.in().lines()).containsExactly("quit");
        Peer failing = connect();
        failing.send("fail\nblock\n");
        assertThat(failing.in().lines()).isEmpty();
        assertThat(events).containsExactly("closed", "closed");
    }

    @Test
    void aFullProxySaysSoAndFreesSeats() throws Exception {
        listen(1, Duration.ofMinutes(1));
        Peer first = logIn();
        assertThat(connect().ask("login")).isEqualTo("TOO_MANY_CONNECTIONS");
        first.send("quit\n");
        assertThat(first.in().lines()).containsExactly("quit");
        logIn();
    }

    @Test
    void aLoginMustBeDoneInTime() throws Exception {
        listen(10, Duration.ofSeconds(1));
        Peer member = logIn();
        assertThat(connect().in().readLine()).isNull();
        assertThat(member.ask("still here")).isEqualTo("still here");
    }

    @ParameterizedTest
    @ValueSource(booleans = {false, true})
    void aShutdownWaitsForTransactionsOnly(boolean veryBusy) throws Exception {
        Peer idle = logIn(veryBusy);
        Peer busy = logIn(veryBusy);
        busy.ask("begin");
        InetSocketAddress address = server.address();
        CompletableFuture<Void> stopped = CompletableFuture.runAsync(() -> server.stop(Duration.ofMinutes(1)));
        assertThat(idle.in().lines()).containsExactly("SHUTDOWN");
        // The port closes when the selector next lets go of it, which may be just after the farewell.
        await(
                "the port to close",
                () -> catchThrowable(() -> new Socket(address.getAddress(), address.getPort()).close())
                        instanceof ConnectException);
        assertThat(busy.ask("work")).isEqualTo("work");
        assertThat(stopped).isNotDone();
        assertThat(busy.ask("commit")).isEqualTo("commit");
        assertThat(busy.in().lines()).containsExactly("SHUTDOWN");
        stopped.get();
    }

    @ParameterizedTest
    @ValueSource(booleans = {false, true})
    void aShutdownEndsTheRestAtItsDeadline(boolean veryBusy) throws Exception {
        Peer blocked = logIn(veryBusy);
        blocked.send("block\n");
        assertThat(events.take()).isEqualTo("blocked");
        server.stop(Duration.ofMillis(50));
        assertThat(events).containsExactly("aborted", "closed");
        assertThat(blocked.in().lines()).containsExactly("block", "SHUTDOWN");
    }

    @ParameterizedTest
    @ValueSource(booleans = {false, true})
    void theDeadlineAlsoEndsAnOpenTransactionAndAClientThatDoesNotRead(boolean veryBusy) throws Exception {
        Peer open = logIn(veryBusy);
        open.ask("begin");
        Peer deaf = logIn(veryBusy);
        deaf.send("flood\n");
        await("the flood", () -> flooded.get() > 0);
        server.stop(Duration.ofMillis(50));
        assertThat(events).containsExactly("closed", "closed");
        assertThat(open.in().lines()).containsExactly("SHUTDOWN");
    }
}
