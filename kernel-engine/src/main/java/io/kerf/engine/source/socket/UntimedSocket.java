package io.kerf.engine.source.socket;

import java.io.IOException;
import java.io.InputStream;
import java.net.Socket;
import java.net.SocketException;
import java.util.concurrent.TimeUnit;
import java.util.concurrent.locks.LockSupport;

/**
 * A socket that waits for an answer in one system call. The JDK's takes three for ever, once any read has had a timeout,
 * as a login and a pool's check do. So such a read first looks for its bytes for a moment, and only if that is in vain, or
 * if timeouts are the rule, does the JDK learn of them.
 */
final class UntimedSocket extends Socket {
    /** The end of the stream cannot be seen by looking, and so is noticed this much later. */
    private static final int LOOKING_MILLIS = 20;

    /** A busy server takes longer over a login, and nobody goes through many that fail. */
    private static final int LOOKING_AT_LOGIN_MILLIS = 100;

    private static final long SHORTEST_PAUSE_NANOS = 20_000;
    private static final int MOST_TIMED_READS = 32;

    /** The timeout that the JDK has not been told of. */
    private volatile int withheld;

    private volatile int timedReads;
    private volatile int lookingMillis = LOOKING_AT_LOGIN_MILLIS;
    private boolean told;

    @Override
    public synchronized void setSoTimeout(int millis) throws SocketException {
        boolean withholds = !told && millis > lookingMillis;
        super.setSoTimeout(withholds ? 0 : millis);
        withheld = withholds ? millis : 0;
        if (millis == 0 && timedReads > 0) {
            lookingMillis = LOOKING_MILLIS;
            timedReads = 0;
        }
    }

    @Override
    public synchronized int getSoTimeout() throws SocketException {
        return Math.max(withheld, super.getSoTimeout());
    }

    private synchronized void tell() throws SocketException {
        told = true;
        setSoTimeout(getSoTimeout());
    }

    @Override
    public InputStream getInputStream() throws IOException {
        return new Input(super.getInputStream());
    }

    private final class Input extends InputStream {
        private final InputStream in;

        Input(InputStream in) {
            this.in = in;
        }

        @Override
        public int read() throws IOException {
            honourTimeout();
            return in.read();
        }

        @Override
        public int read(byte[] bytes, int offset, int length) throws IOException {
            honourTimeout();
            return in.read(bytes, offset, length);
        }

        @Override
        public int available() throws IOException {
            return in.available();
        }

        @Override
        public void close() throws IOException {
            in.close();
        }

        @SuppressWarnings("NonAtomicVolatileUpdate") // one reader
        private void honourTimeout() throws IOException {
            if (withheld != 0 && (++timedReads > MOST_TIMED_READS || !arrives())) {
                tell();
            }
        }

        private boolean arrives() throws IOException {
            long start = System.nanoTime();
            while (in.available() == 0) {
                long waited = System.nanoTime() - start;
                if (waited > TimeUnit.MILLISECONDS.toNanos(lookingMillis)) {
                    return false;
                }
                LockSupport.parkNanos(Math.max(SHORTEST_PAUSE_NANOS, waited / 8));
            }
            return true;
        }
    }
}
