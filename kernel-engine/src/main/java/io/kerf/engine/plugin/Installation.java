package io.kerf.engine.plugin;

import io.kerf.api.Inspector;
import io.kerf.api.KerfPlugin;
import io.kerf.api.Registry;
import io.kerf.api.bind.StatementChecker;
import io.kerf.api.config.Setting;
import io.kerf.api.config.Settings;
import io.kerf.api.error.ErrorCode;
import io.kerf.api.error.KerfException;
import io.kerf.api.merge.ResultMerger;
import io.kerf.api.observe.Monitor;
import io.kerf.api.rewrite.SQLRewriter;
import io.kerf.api.route.Forwarder;
import io.kerf.api.route.MemberListener;
import io.kerf.api.route.Remote;
import io.kerf.api.route.Roles;
import io.kerf.api.route.SQLRouter;
import io.kerf.api.route.Topology;
import io.kerf.api.run.ExecutionListener;
import io.kerf.api.schema.Catalog;
import io.kerf.engine.config.SourceConfig;
import io.kerf.engine.source.RemoteSource;
import io.kerf.engine.source.SourceGroups;
import java.sql.SQLException;
import java.util.ArrayList;
import java.util.Comparator;
import java.util.HashMap;
import java.util.IdentityHashMap;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import java.util.Optional;
import java.util.ServiceConfigurationError;
import java.util.function.Supplier;
import java.util.stream.Stream;

/** Collects what the plugins register, on one thread, at start-up. */
final class Installation {
    private static final String KERNEL = "the kernel";

    private record Claim(PluginInfo.Extension slot, String owner) {}

    private final SourceGroups groups;
    private Settings settings;
    private final Catalog catalog;
    private final Services services;
    private final Lasting lasting;
    private final List<SQLRouter> routers = new ArrayList<>();
    private final List<SQLRewriter> rewriters = new ArrayList<>();
    private final List<ResultMerger> mergers = new ArrayList<>();
    private final List<StatementChecker> checkers = new ArrayList<>();
    private final List<ExecutionListener> listeners = new ArrayList<>();
    private final List<Inspector> inspectors = new ArrayList<>();
    private final List<MemberListener> memberListeners = new ArrayList<>();
    private final List<AutoCloseable> resources = new ArrayList<>();
    private final List<Claim> claims = new ArrayList<>();
    private final List<PluginInfo> plugins = new ArrayList<>();
    private final IdentityHashMap<Object, String> owners = new IdentityHashMap<>();
    private final List<Forwarder> forwarders = new ArrayList<>();
    private final List<RemoteSource> remotes = new ArrayList<>();
    private final Blame blame;
    private final Map<String, String> defaultSources = new LinkedHashMap<>();

    Installation(
            Settings settings,
            Catalog catalog,
            Services services,
            List<ResultMerger> kernelMergers,
            Lasting lasting,
            Blame blame) {
        this.blame = blame;
        this.lasting = lasting;
        this.settings = settings;
        this.groups = new SourceGroups(settings.dataSources());
        this.catalog = catalog;
        this.services = services;
        for (ResultMerger merger : kernelMergers) {
            mergers.add(merger);
            claims.add(new Claim(new PluginInfo.Extension("merger", merger.order()), KERNEL));
        }
    }

    /** Comes first, so that every plugin sees the same logical sources, in whatever order they are installed. */
    void declareGroups(List<Found> all) throws SQLException {
        for (Found found : all) {
            try {
                KerfPlugin plugin = found.plugin();
                if (plugin != null) {
                    plugin.declare(settings, groups);
                }
            } catch (RuntimeException | LinkageError | ServiceConfigurationError e) {
                throw failedToStart(found, e);
            }
        }
        groups.complete();
        settings = new LogicalSettings(settings, groups.logical());
    }

    private static KerfException failedToStart(Found found, Throwable e) {
        String advice = e instanceof LinkageError ? "; it lacks a library, or was built for another release" : "";
        return Found.bad(found.origin(), "the plugin '" + found.name() + "' failed to start: " + e + advice, e);
    }

    void install(Found found) throws SQLException {
        PluginRegistry registry = new PluginRegistry(found);
        try {
            KerfPlugin plugin = found.plugin();
            if (plugin != null) {
                plugin.install(settings, registry);
            }
        } catch (RuntimeException | LinkageError | ServiceConfigurationError e) {
            throw failedToStart(found, e);
        } finally {
            registry.open = false;
            plugins.add(new PluginInfo(found.name(), found.version(), found.origin(), registry.ordered));
        }
    }

    Extensions finish() throws KerfException {
        Map<String, String> taken = new HashMap<>();
        for (Claim claim : claims) {
            String clash = "Two " + claim.slot().kind() + "s have the order "
                    + claim.slot().order();
            String first = taken.put(clash, claim.owner());
            if (first != null) {
                throw Found.bad(
                        clash,
                        "one from " + first + ", one from " + claim.owner() + "; change one's order(), or remove it");
            }
        }
        if (defaultSources.size() > 1 || !settings.dataSources().containsAll(defaultSources.keySet())) {
            throw Found.bad(
                    "The default data source must be one of " + settings.dataSources(), "got " + defaultSources);
        }
        String defaultSource = Stream.concat(defaultSources.keySet().stream(), settings.dataSources().stream())
                .findFirst()
                .orElseThrow(() -> new KerfException(ErrorCode.BAD_CONFIGURATION, "There is no data source"));
        routers.sort(Comparator.comparingInt(SQLRouter::order));
        rewriters.sort(Comparator.comparingInt(SQLRewriter::order));
        mergers.sort(Comparator.comparingInt(ResultMerger::order));
        return new Extensions(
                routers,
                rewriters,
                mergers,
                checkers,
                listeners,
                inspectors,
                memberListeners,
                groups,
                defaultSource,
                plugins,
                owners,
                resources,
                forwarders,
                remotes,
                blame);
    }

    void abandon() {
        Extensions.close(resources);
    }

    /** One plugin's view. */
    private final class PluginRegistry implements Registry {
        private final Found plugin;
        private final List<PluginInfo.Extension> ordered = new ArrayList<>();
        private volatile boolean open = true;

        PluginRegistry(Found plugin) {
            this.plugin = plugin;
        }

        @Override
        public void addRouter(SQLRouter router) {
            add(routers, router);
            claim("router", router.order());
        }

        @Override
        public void addRewriter(SQLRewriter rewriter) {
            add(rewriters, rewriter);
            claim("rewriter", rewriter.order());
        }

        @Override
        public void addMerger(ResultMerger merger) {
            add(mergers, merger);
            claim("merger", merger.order());
        }

        @Override
        public void addChecker(StatementChecker checker) {
            add(checkers, checker);
        }

        @Override
        public void addListener(ExecutionListener listener) {
            add(listeners, listener);
        }

        @Override
        public void addInspector(Inspector inspector) {
            add(inspectors, inspector);
        }

        @Override
        public void onClose(AutoCloseable resource) {
            add(resources, resource);
        }

        @Override
        public void setDefaultSource(String source) {
            checkOpen();
            defaultSources.values().remove(owner());
            defaultSources.put(groups.outermost(source).orElse(source), owner());
        }

        @Override
        public void addMemberListener(MemberListener listener) {
            add(memberListeners, new GuardedListener(Objects.requireNonNull(listener), plugin.name()));
        }

        @Override
        public Remote addRemote(String name, Setting connection) throws KerfException {
            checkOpen();
            if (groups.outermost(name).isPresent()
                    || remotes.stream().anyMatch(other -> other.name().equals(name))) {
                throw connection.error("the name " + name + " is taken, by a data source or another remote");
            }
            RemoteSource remote = new RemoteSource(SourceConfig.read(name, connection));
            remotes.add(remote);
            return remote;
        }

        @Override
        public void addForwarder(Forwarder forwarder) {
            add(forwarders, forwarder);
        }

        @Override
        public void setRoles(String group, Roles roles) {
            checkOpen();
            groups.setRoles(group, roles);
        }

        @Override
        public Topology topology() {
            return groups;
        }

        @Override
        public <T> List<T> extensions(Class<T> service) {
            List<T> providers = services.providers(service);
            providers.forEach(provider -> blame.provided(provider.getClass()));
            return providers;
        }

        @Override
        public Optional<Class<?>> findClass(String name) {
            Optional<Class<?>> found = services.findClass(name);
            found.ifPresent(blame::provided);
            return found;
        }

        @Override
        public Catalog catalog() {
            return catalog;
        }

        @Override
        public Monitor monitor() {
            return lasting.monitor();
        }

        @Override
        public <T> T kept(String key, Class<T> type, Supplier<? extends T> initial) {
            return lasting.kept(plugin.name(), key, type, initial);
        }

        @Override
        public <T> T shared(String key, Class<T> type, Supplier<? extends T> initial) {
            return lasting.shared(plugin.name(), key, type, initial);
        }

        @Override
        public boolean isService() {
            return lasting.isService();
        }

        private <T> void add(List<T> list, T extension) {
            checkOpen();
            list.add(Objects.requireNonNull(extension));
            owners.put(extension, plugin.name());
            if (!(extension instanceof GuardedListener)) {
                blame.registered(extension.getClass(), plugin.name());
            }
        }

        private void claim(String kind, int order) {
            PluginInfo.Extension slot = new PluginInfo.Extension(kind, order);
            ordered.add(slot);
            claims.add(new Claim(slot, owner()));
        }

        private String owner() {
            return "'" + plugin.name() + "' (" + plugin.origin() + ")";
        }

        private void checkOpen() {
            if (!open) {
                throw new IllegalStateException("The plugin '" + plugin.name() + "' can register only during install");
            }
        }
    }
}
