package io.kerf.engine.plugin;

import io.kerf.api.Inspector;
import io.kerf.api.bind.StatementChecker;
import io.kerf.api.merge.ResultMerger;
import io.kerf.api.rewrite.SQLRewriter;
import io.kerf.api.route.Forwarder;
import io.kerf.api.route.MemberListener;
import io.kerf.api.route.SQLRouter;
import io.kerf.api.run.ExecutionListener;
import io.kerf.engine.source.RemoteSource;
import io.kerf.engine.source.SourceGroups;
import java.util.IdentityHashMap;
import java.util.List;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;

/** What the plugins of one logical database have registered. Each list is in the order in which it applies. */
public final class Extensions implements AutoCloseable {
    private static final Logger LOG = LoggerFactory.getLogger(Extensions.class);

    private final List<SQLRouter> routers;
    private final List<SQLRewriter> rewriters;
    private final List<ResultMerger> mergers;
    private final List<StatementChecker> checkers;
    private final List<ExecutionListener> listeners;
    private final List<Inspector> inspectors;
    private final List<MemberListener> memberListeners;
    private final SourceGroups groups;
    private final String defaultSource;
    private final List<PluginInfo> plugins;
    private final IdentityHashMap<Object, String> owners;
    private final List<AutoCloseable> resources;
    private final List<Forwarder> forwarders;
    private final List<RemoteSource> remotes;
    private final Blame blame;

    Extensions(
            List<SQLRouter> routers,
            List<SQLRewriter> rewriters,
            List<ResultMerger> mergers,
            List<StatementChecker> checkers,
            List<ExecutionListener> listeners,
            List<Inspector> inspectors,
            List<MemberListener> memberListeners,
            SourceGroups groups,
            String defaultSource,
            List<PluginInfo> plugins,
            IdentityHashMap<Object, String> owners,
            List<AutoCloseable> resources,
            List<Forwarder> forwarders,
            List<RemoteSource> remotes,
            Blame blame) {
        this.forwarders = List.copyOf(forwarders);
        this.remotes = List.copyOf(remotes);
        this.blame = blame;
        this.routers = List.copyOf(routers);
        this.rewriters = List.copyOf(rewriters);
        this.mergers = List.copyOf(mergers);
        this.checkers = List.copyOf(checkers);
        this.listeners = List.copyOf(listeners);
        this.inspectors = List.copyOf(inspectors);
        this.memberListeners = List.copyOf(memberListeners);
        this.groups = groups;
        this.defaultSource = defaultSource;
        this.plugins = List.copyOf(plugins);
        this.owners = owners;
        this.resources = resources;
    }

    public List<SQLRouter> routers() {
        return routers;
    }

    public List<SQLRewriter> rewriters() {
        return rewriters;
    }

    public List<ResultMerger> mergers() {
        return mergers;
    }

    public List<StatementChecker> checkers() {
        return checkers;
    }

    public List<ExecutionListener> listeners() {
        return listeners;
    }

    public List<Inspector> inspectors() {
        return inspectors;
    }

    public List<MemberListener> memberListeners() {
        return memberListeners;
    }

    public List<Forwarder> forwarders() {
        return forwarders;
    }

    public List<RemoteSource> remotes() {
        return remotes;
    }

    public Blame blame() {
        return blame;
    }

    public SourceGroups groups() {
        return groups;
    }

    /** Where statements go that name no table. */
    public String defaultSource() {
        return defaultSource;
    }

    public List<PluginInfo> plugins() {
        return plugins;
    }

    /** The name of the plugin that registered an extension, or "kernel", for messages. */
    public String owner(Object extension) {
        return owners.getOrDefault(extension, "kernel");
    }

    @Override
    public synchronized void close() {
        close(resources);
    }

    /** Closes each once, the last first, whatever the others do. */
    static void close(List<AutoCloseable> resources) {
        while (!resources.isEmpty()) {
            AutoCloseable resource = resources.remove(resources.size() - 1);
            try {
                resource.close();
            } catch (Exception e) {
                LOG.warn("A plugin's {} failed to close", resource.getClass().getName(), e);
            }
        }
    }
}
