package io.kerf.engine.source.socket;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;
import static org.junit.jupiter.api.Assumptions.assumeTrue;

import java.io.IOException;
import java.net.InetAddress;
import java.net.ServerSocket;
import java.net.Socket;
import java.net.SocketTimeoutException;
import java.util.concurrent.FutureTask;
import org.junit.jupiter.api.AfterEach;
import org.junit.jupiter.api.BeforeEach;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.Timeout;

@Timeout(value = 60, threadMode = Timeout.ThreadMode.SEPARATE_THREAD)
class UntimedSocketTest {
    private Socket socket;
    private Socket peer;

    @BeforeEach
    void connect() throws IOException {
        try (ServerSocket listener = new ServerSocket(0, 1, InetAddress.getLoopbackAddress())) {
            socket = new DriverSockets().createSocket(listener.getInetAddress(), listener.getLocalPort());
            peer = listener.accept();
        }
    }

    @AfterEach
    void close() throws IOException {
        socket.close();
        peer.close();
    }

    @Test
    void aSilentPeerEndsEachTimedReadAndTheSocketGoesOn() throws IOException {
        for (int millis : new int[] {150, 1, 150}) {
            socket.setSoTimeout(millis);
            assertThat(socket.getSoTimeout()).isEqualTo(millis);
            assertThatThrownBy(socket.getInputStream()::read).isInstanceOf(SocketTimeoutException.class);
            assertThat(socket.getSoTimeout()).isEqualTo(millis);
        }
        socket.setSoTimeout(0);
        peer.getOutputStream().write(7);
        assertThat(socket.getInputStream().read()).isEqualTo(7);
    }

    @Test
    void aTimeoutHoldsAfterManyReads() throws IOException {
        send(100);
        socket.setSoTimeout(150);
        for (int i = 0; i < 100; i++) {
            assertThat(socket.getInputStream().read()).isZero();
        }
        assertThatThrownBy(socket.getInputStream()::read).isInstanceOf(SocketTimeoutException.class);
    }

    @Test
    void aTimedReadMeetsTheEndWithoutWaitingForItsTimeout() throws IOException {
        socket.setSoTimeout(Integer.MAX_VALUE);
        peer.close();
        assertThat(socket.getInputStream().read(new byte[1])).isEqualTo(-1);
    }

    @Test
    void afterATimedReadItWaitsWithinTheReadItselfAndThroughAnInterrupt() throws Exception {
        assumeTrue(Runtime.version().feature() == 17, "the frames are those of this JDK");
        send(1);
        socket.setSoTimeout(5000);
        assertThat(socket.getInputStream().read()).isZero();
        socket.setSoTimeout(0);

        FutureTask<Integer> answer = new FutureTask<>(socket.getInputStream()::read);
        Thread reader = new Thread(answer);
        reader.start();
        for (int seen = 0; seen < 10; Thread.sleep(2)) {
            StackTraceElement[] frames = reader.getStackTrace();
            String waitsIn = frames.length == 0 ? "" : frames[0].getMethodName();
            assertThat(waitsIn).isNotEqualTo("poll");
            seen += waitsIn.equals("read0") ? 1 : 0;
        }
        reader.interrupt();
        peer.getOutputStream().write(7);
        assertThat(answer.get()).isEqualTo(7);
    }

    private void send(int bytes) throws IOException {
        peer.getOutputStream().write(new byte[bytes]);
        while (socket.getInputStream().available() < bytes) {
            Thread.onSpinWait();
        }
    }
}
