package io.kerf.cli;

import io.kerf.api.sql.Dialect;
import io.kerf.proxy.KerfProxy;
import java.io.IOException;
import java.net.InetAddress;
import java.net.InetSocketAddress;
import java.nio.file.Path;
import java.sql.SQLException;
import java.util.Objects;
import java.util.concurrent.Callable;
import org.jspecify.annotations.Nullable;
import picocli.CommandLine.Command;
import picocli.CommandLine.Mixin;
import picocli.CommandLine.Model.CommandSpec;
import picocli.CommandLine.Option;
import picocli.CommandLine.ParameterException;
import picocli.CommandLine.Spec;

@Command(
        name = "proxy",
        sortOptions = false,
        description = "Serves the logical databases to any MySQL or PostgreSQL client.")
final class ProxyCommand implements Callable<Integer> {
    @Option(
            names = {"-c", "--config"},
            required = true,
            paramLabel = "FILE",
            description = "The YAML configuration, or a folder with global.yaml and database-*.yaml.")
    private @Nullable Path config;

    @Option(names = "--host", paramLabel = "HOST", description = "The address to listen on (default: 127.0.0.1).")
    private @Nullable InetAddress host;

    @Option(
            names = {"-p", "--port"},
            paramLabel = "N",
            description = "The port (default: proxy-default-port, or 3307). 0 takes any that is free.")
    private @Nullable Integer port;

    @Mixin
    private PluginOption plugins = new PluginOption();

    @Spec
    private @Nullable CommandSpec command;

    private final Streams streams;

    ProxyCommand(Streams streams) {
        this.streams = streams;
    }

    @Override
    public Integer call() throws SQLException, IOException, InterruptedException {
        if (port != null && (port < 0 || port > 65_535)) {
            throw new ParameterException(
                    Objects.requireNonNull(command).commandLine(), "--port must be from 0 to 65535, not " + port);
        }
        try (KerfProxy proxy = KerfProxy.start(Objects.requireNonNull(config), plugins.directory(), host, port)) {
            Runtime.getRuntime().addShutdownHook(new Thread(proxy::close, "kerf-proxy-shutdown"));
            InetSocketAddress address = proxy.address();
            if (!address.getAddress().isLoopbackAddress() && !proxy.offersTls()) {
                streams.error("without TLS, statements and rows cross the network in the clear");
            }
            streams.line("Listening for %s clients on %s port %d"
                    .formatted(
                            proxy.dialect() == Dialect.MYSQL ? "MySQL" : "PostgreSQL",
                            address.getAddress().getHostAddress(),
                            address.getPort()));
            proxy.awaitClose();
        }
        return 0;
    }
}
