package io.kerf.plugin.metrics;

import com.sun.net.httpserver.HttpExchange;
import com.sun.net.httpserver.HttpHandler;
import com.sun.net.httpserver.HttpServer;
import io.kerf.api.Registry;
import io.kerf.api.config.Settings;
import io.kerf.api.observe.Monitor;
import io.kerf.api.route.Topology;
import java.io.IOException;
import java.lang.invoke.MethodHandle;
import java.lang.invoke.MethodHandleProxies;
import java.lang.invoke.MethodHandles;
import java.lang.invoke.MethodType;
import java.net.InetSocketAddress;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import java.util.TreeMap;
import java.util.concurrent.Callable;
import java.util.concurrent.CopyOnWriteArrayList;
import java.util.concurrent.ExecutionException;
import java.util.concurrent.Executor;
import java.util.concurrent.ForkJoinPool;
import java.util.concurrent.FutureTask;
import java.util.concurrent.atomic.AtomicReference;

/**
 * One installation's part in a listening server. The server outlasts each RELOAD and serves all logical databases, whose plugins
 * have class loaders of their own. So it is made of the JDK's classes alone, and forwards to the installation that came last.
 */
final class Endpoint implements AutoCloseable {
    /** What all installations on one address share. Its lock guards joining and leaving. */
    private final Map<String, Object> shared;

    private final List<Map<String, Object>> members;
    private final Map<String, Object> self;
    private final Workers workers = new Workers();

    @SuppressWarnings("unchecked")
    private Endpoint(Map<String, Object> shared, Settings settings, Registry registry) {
        this.shared = shared;
        members = (List<Map<String, Object>>) shared.computeIfAbsent("members", absent -> new CopyOnWriteArrayList<>());
        self = Map.of(
                "name",
                settings.databaseName(),
                "sources",
                settings.dataSources(),
                "monitor",
                registry.monitor(),
                "topology",
                registry.topology(),
                "executor",
                workers,
                "handler",
                new Pages(this::databases, workers));
    }

    @SuppressWarnings("unchecked")
    static AutoCloseable join(InetSocketAddress address, Settings settings, Registry registry) throws IOException {
        Map<String, Object> shared = registry.shared(
                address.getAddress().getHostAddress() + " " + address.getPort(), Map.class, HashMap::new);
        synchronized (shared) {
            Endpoint endpoint = new Endpoint(shared, settings, registry);
            try {
                endpoint.members.add(endpoint.self);
                endpoint.forward();
                if (!shared.containsKey("server")) {
                    endpoint.listen(address);
                }
                return endpoint;
            } catch (IOException | RuntimeException e) {
                endpoint.close();
                throw e;
            }
        }
    }

    /** The last installation of each. */
    @SuppressWarnings("unchecked")
    private List<Watched> databases() {
        Map<Object, Watched> byName = new TreeMap<>();
        for (Map<String, Object> member : members) {
            String name = part(member, "name", String.class);
            byName.put(
                    name,
                    new Watched(
                            name,
                            part(member, "sources", List.class),
                            part(member, "monitor", Monitor.class),
                            part(member, "topology", Topology.class)));
        }
        return List.copyOf(byName.values());
    }

    private static <T> T part(Map<String, Object> member, String key, Class<T> type) {
        return type.cast(Objects.requireNonNull(member.get(key)));
    }

    @SuppressWarnings("unchecked")
    private AtomicReference<Object> target(String role) {
        return (AtomicReference<Object>) shared.computeIfAbsent(role, absent -> new AtomicReference<>());
    }

    private void forward() {
        for (String role : List.of("executor", "handler")) {
            target(role).set(part(members.get(members.size() - 1), role, Object.class));
        }
    }

    private void listen(InetSocketAddress address) throws IOException {
        // A thread keeps the class loaders of the code that made it, so the server's are made by a daemon that runs
        // none of ours.
        ForkJoinPool neutral = new ForkJoinPool(1);
        try {
            MethodHandles.Lookup lookup = MethodHandles.publicLookup();
            MethodHandle create = lookup.findStatic(
                    HttpServer.class,
                    "create",
                    MethodType.methodType(HttpServer.class, InetSocketAddress.class, int.class));
            HttpServer server = (HttpServer) call(neutral, MethodHandles.insertArguments(create, 0, address, 0));
            shared.put("server", server);
            server.setExecutor(forwarder(Executor.class, "execute", Runnable.class, target("executor")));
            server.createContext("/", forwarder(HttpHandler.class, "handle", HttpExchange.class, target("handler")));
            call(
                    neutral,
                    lookup.findVirtual(HttpServer.class, "start", MethodType.methodType(void.class))
                            .bindTo(server));
        } catch (ReflectiveOperationException e) {
            throw new IllegalStateException(e);
        } finally {
            neutral.shutdown();
        }
    }

    /** It waits on a plain future, since the pool's own may run the task on the thread that waits. */
    private static Object call(Executor pool, MethodHandle code) throws IOException {
        Callable<?> callable = MethodHandleProxies.asInterfaceInstance(Callable.class, code);
        FutureTask<?> task = new FutureTask<>(callable);
        pool.execute(task);
        boolean interrupted = false;
        try {
            while (true) {
                try {
                    return task.get();
                } catch (InterruptedException e) {
                    // It takes a moment, and a server that no one knows of could not be stopped.
                    interrupted = true;
                }
            }
        } catch (ExecutionException e) {
            throw e.getCause() instanceof IOException failure ? failure : new IOException(e.getCause());
        } finally {
            if (interrupted) {
                Thread.currentThread().interrupt();
            }
        }
    }

    /** As {@code argument -> target.get().method(argument)}, which would be a class of this plugin. */
    private static <T> T forwarder(Class<T> type, String method, Class<?> parameter, AtomicReference<Object> target)
            throws ReflectiveOperationException {
        MethodHandles.Lookup lookup = MethodHandles.publicLookup();
        MethodHandle current = lookup.findVirtual(AtomicReference.class, "get", MethodType.methodType(Object.class))
                .bindTo(target)
                .asType(MethodType.methodType(type));
        MethodHandle invoke = lookup.findVirtual(type, method, MethodType.methodType(void.class, parameter));
        return MethodHandleProxies.asInterfaceInstance(type, MethodHandles.collectArguments(invoke, 0, current));
    }

    @Override
    public void close() {
        boolean last;
        synchronized (shared) {
            members.remove(self);
            last = members.isEmpty();
            if (last) {
                if (shared.get("server") instanceof HttpServer server) {
                    server.stop(0);
                }
                shared.clear();
            } else {
                forward();
            }
        }
        workers.close(last);
    }
}
