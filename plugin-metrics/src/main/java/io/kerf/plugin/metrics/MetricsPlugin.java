package io.kerf.plugin.metrics;

import io.kerf.api.KerfPlugin;
import io.kerf.api.Registry;
import io.kerf.api.config.Setting;
import io.kerf.api.config.Settings;
import java.io.IOException;
import java.net.InetSocketAddress;
import java.sql.SQLException;

/** The top-level key {@code metrics}. Without it, no class of Micrometer is loaded and no thread is started. */
public final class MetricsPlugin implements KerfPlugin {
    private static final int DEFAULT_PORT = 9464;

    /** For the service loader and embedders. */
    public MetricsPlugin() {}

    @Override
    public String name() {
        return "metrics";
    }

    @Override
    public void install(Settings settings, Registry registry) throws SQLException {
        Setting metrics = settings.global("metrics");
        if (!metrics.isPresent()) {
            return;
        }
        Setting own = metrics.get("registry");
        Setting host = metrics.get("host");
        Setting port = metrics.get("port");
        String hostName = host.optionalText().orElse("127.0.0.1").strip();
        int number = (int) port.number(1, 65_535, DEFAULT_PORT);
        if (!metrics.get("enabled").flag(true) || !registry.isService()) {
            return;
        }
        if (own.isPresent()) {
            registry.onClose(Meters.lend(own, settings.databaseName(), registry));
        }
        if (!own.isPresent() || host.isPresent() || port.isPresent()) {
            InetSocketAddress address = new InetSocketAddress(hostName, number);
            if (hostName.isEmpty() || address.isUnresolved()) {
                throw host.error("unknown host '" + hostName + "'");
            }
            try {
                registry.onClose(Endpoint.join(address, settings, registry));
            } catch (IOException e) {
                throw metrics.error("cannot listen on " + hostName + ":" + number + ": " + e.getMessage());
            }
        }
    }
}
