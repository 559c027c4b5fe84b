package io.kerf.proxy.config;

import io.kerf.api.config.Setting;
import io.kerf.api.error.KerfException;
import java.nio.file.Path;
import java.time.Duration;
import org.jspecify.annotations.Nullable;

/**
 * The {@code proxy-} entries of {@code props}.
 *
 * @param port where to listen, unless the command line says
 * @param maxMessageBytes the longest message of a client that has logged in
 * @param tls null if it is not offered
 */
public record ProxyOptions(
        int port,
        int backlog,
        int maxConnections,
        Duration loginTimeout,
        int maxMessageBytes,
        Duration shutdownTimeout,
        @Nullable Tls tls) {
    private static final int DAY = 86_400_000;

    /** Files are looked for from the folder. */
    public static ProxyOptions read(Setting props, Path folder) throws KerfException {
        int connections = number(props.get("proxy-frontend-max-connections"), -1, Integer.MAX_VALUE, 10_000);
        return new ProxyOptions(
                number(props.get("proxy-default-port"), 0, 65_535, 3307),
                number(props.get("proxy-netty-backlog"), 1, Integer.MAX_VALUE, 1024),
                connections > 0 ? connections : Integer.MAX_VALUE,
                Duration.ofMillis(number(props.get("proxy-login-timeout-milliseconds"), 1, DAY, 10_000)),
                number(props.get("proxy-max-packet-bytes"), 1024, 1 << 30, 64 << 20),
                Duration.ofMillis(number(props.get("proxy-shutdown-timeout-milliseconds"), 0, DAY, 30_000)),
                Tls.read(props, folder));
    }

    /** Whether a client that does not ask for TLS must be refused before it logs in. */
    public boolean requiresTls() {
        return tls != null && tls.required();
    }

    private static int number(Setting setting, int least, int most, int fallback) throws KerfException {
        return (int) setting.number(least, most, fallback);
    }
}
