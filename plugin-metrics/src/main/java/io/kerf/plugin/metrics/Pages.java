package io.kerf.plugin.metrics;

import com.sun.net.httpserver.HttpExchange;
import com.sun.net.httpserver.HttpHandler;
import io.kerf.api.observe.SourceHealth;
import io.micrometer.core.instrument.binder.jvm.JvmMemoryMetrics;
import io.micrometer.prometheusmetrics.PrometheusConfig;
import io.micrometer.prometheusmetrics.PrometheusMeterRegistry;
import java.io.IOException;
import java.nio.charset.StandardCharsets;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.function.Supplier;

/** {@code /metrics} and {@code /health}. They show names from the configuration and numbers, and no database's message. */
final class Pages implements HttpHandler {
    private static final String TEXT = "text/plain; charset=utf-8";
    private static final String PROMETHEUS = "text/plain; version=0.0.4; charset=utf-8";

    private final Supplier<List<Watched>> databases;
    private final Workers workers;

    Pages(Supplier<List<Watched>> databases, Workers workers) {
        this.databases = databases;
        this.workers = workers;
        // A library that is missing stops start-up, and not the first scrape.
        new PrometheusMeterRegistry(PrometheusConfig.DEFAULT).close();
    }

    @Override
    public void handle(HttpExchange exchange) throws IOException {
        try (exchange) {
            String path = exchange.getRequestURI().getPath();
            if (!"/metrics".equals(path) && !"/health".equals(path)) {
                send(exchange, 404, TEXT, "There are /metrics and /health\n");
            } else if (!Set.of("GET", "HEAD").contains(exchange.getRequestMethod())) {
                exchange.getResponseHeaders().set("Allow", "GET, HEAD");
                send(exchange, 405, TEXT, "Use GET\n");
            } else if (path.equals("/metrics")) {
                send(exchange, 200, PROMETHEUS, scrape(health()));
            } else {
                sendHealth(exchange, health());
            }
        }
    }

    /** Asks all databases at once. */
    private Map<Watched, List<SourceHealth>> health() {
        List<Watched> all = databases.get();
        List<List<SourceHealth>> health = workers.all(all.stream()
                .<Supplier<List<SourceHealth>>>map(database -> database.monitor()::health)
                .toList());
        Map<Watched, List<SourceHealth>> answers = new LinkedHashMap<>();
        for (int i = 0; i < all.size(); i++) {
            answers.put(all.get(i), health.get(i));
        }
        return answers;
    }

    /** A registry for each scrape has just the sources that there are now. */
    private static String scrape(Map<Watched, List<SourceHealth>> all) {
        PrometheusMeterRegistry registry = new PrometheusMeterRegistry(PrometheusConfig.DEFAULT);
        try {
            all.forEach((database, health) -> Meters.register(
                    registry,
                    database.name(),
                    database.monitor(),
                    health.stream().map(SourceHealth::source).toList(),
                    () -> health));
            new JvmMemoryMetrics().bindTo(registry);
            return registry.scrape();
        } finally {
            registry.close();
        }
    }

    private static void sendHealth(HttpExchange exchange, Map<Watched, List<SourceHealth>> all) throws IOException {
        boolean up =
                all.entrySet().stream().allMatch(database -> database.getKey().isUp(database.getValue()));
        StringBuilder text = new StringBuilder(up ? "UP\n" : "DOWN\n");
        all.forEach((database, health) -> health.forEach(source ->
                text.append(database.name() + " " + source.source() + (source.isUp() ? " UP\n" : " DOWN\n"))));
        send(exchange, up ? 200 : 503, TEXT, text.toString());
    }

    private static void send(HttpExchange exchange, int status, String type, String text) throws IOException {
        byte[] body = text.getBytes(StandardCharsets.UTF_8);
        boolean head = exchange.getRequestMethod().equals("HEAD");
        exchange.getResponseHeaders().set("Content-Type", type);
        exchange.getResponseHeaders().set("Cache-Control", "no-store");
        exchange.sendResponseHeaders(status, head ? -1 : body.length);
        if (!head) {
            exchange.getResponseBody().write(body);
        }
    }
}
