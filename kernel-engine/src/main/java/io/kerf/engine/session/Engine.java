package io.kerf.engine.session;

import io.kerf.api.Inspector;
import io.kerf.api.error.ErrorCode;
import io.kerf.api.error.KerfException;
import io.kerf.api.observe.DataFindings;
import io.kerf.api.observe.DataProgress;
import io.kerf.api.observe.PoolStatus;
import io.kerf.api.schema.DataNode;
import io.kerf.engine.access.Gate;
import io.kerf.engine.admin.Health;
import io.kerf.engine.admin.Rules;
import io.kerf.engine.audit.DataCheck;
import io.kerf.engine.bind.Placer;
import io.kerf.engine.cache.BoundedCache;
import io.kerf.engine.catalog.Lender;
import io.kerf.engine.catalog.ShardComparison;
import io.kerf.engine.catalog.SourceCatalog;
import io.kerf.engine.config.Configuration;
import io.kerf.engine.config.KernelOptions;
import io.kerf.engine.config.RuleEntry;
import io.kerf.engine.execute.Executors;
import io.kerf.engine.lex.Lexed;
import io.kerf.engine.lex.Syntax;
import io.kerf.engine.logical.LogicalNames;
import io.kerf.engine.logical.LogicalOids;
import io.kerf.engine.merge.StreamingMerger;
import io.kerf.engine.plan.Freshness;
import io.kerf.engine.plan.RenderedUnits;
import io.kerf.engine.planner.PlanCache;
import io.kerf.engine.planner.Planner;
import io.kerf.engine.plugin.Blame;
import io.kerf.engine.plugin.Extensions;
import io.kerf.engine.plugin.PluginInfo;
import io.kerf.engine.plugin.Plugins;
import io.kerf.engine.source.Source;
import io.kerf.engine.source.Sources;
import java.sql.Connection;
import java.sql.SQLException;
import java.util.ArrayDeque;
import java.util.ArrayList;
import java.util.Collections;
import java.util.Deque;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.WeakHashMap;
import java.util.concurrent.locks.LockSupport;
import java.util.function.Consumer;
import javax.sql.DataSource;
import org.jspecify.annotations.Nullable;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;

/** One logical database under one configuration: its sources, plugins, metadata and plans. Safe for many threads. */
public final class Engine implements AutoCloseable {
    private static final Logger LOG = LoggerFactory.getLogger(Engine.class);
    private static final long TICK_MILLIS = 250;

    private final Deque<AutoCloseable> resources;
    private final String databaseName;
    private final Sources sources;
    private final SourceCatalog catalog;
    private final Extensions extensions;
    private final Placer placer;
    private final Planner planner;
    private final PlanCache plans;
    private final Gate gate;
    private final BoundedCache<String, Prepared> prepared;
    private final Executors executors;
    private final Source defaultSource;
    private volatile @Nullable LogicalNames names;
    private final Health health;
    private final @Nullable Forwards forwards;
    private final List<RuleEntry> ruleEntries;

    /** The upper half of each generation of its plans. */
    private final long serial;

    /** The statements that hold one of its plans, which an application may keep for longer than it lasts. */
    private final Set<Prepared> holders = Collections.synchronizedSet(Collections.newSetFromMap(new WeakHashMap<>()));

    final RenderedUnits.Budget rendered = new RenderedUnits.Budget();

    private volatile boolean retired;

    volatile MovedTables moved = MovedTables.NONE;

    private Engine(
            Configuration configuration,
            Plugins plugins,
            Map<String, DataSource> supplied,
            Host host,
            @Nullable Engine earlier,
            Deque<AutoCloseable> resources)
            throws SQLException {
        this.resources = resources;
        configuration.supply(supplied.keySet());
        KernelOptions options = configuration.options();
        databaseName = configuration.databaseName();
        sources = Sources.open(configuration.sources(), supplied, earlier == null ? null : earlier.sources);
        resources.push(sources);
        sources.threads().repeat(TICK_MILLIS, host::tick);
        serial = earlier == null ? 0 : earlier.serial + 1;
        health = new Health(sources);
        ruleEntries = configuration.ruleEntries();
        catalog = new SourceCatalog(sources);
        resources.push(catalog);
        extensions = plugins.install(configuration, catalog, List.of(new StreamingMerger()), host.lasting);
        resources.push(extensions);
        configuration.verify();
        sources.group(extensions.groups());
        sources.addRemotes(extensions.remotes(), earlier == null ? null : earlier.sources);
        defaultSource = sources.get(extensions.defaultSource());
        boolean passThrough = sources.all().size() == 1
                && !configuration.hasRules()
                && extensions.routers().stream()
                        .allMatch(router -> router.tables().isEmpty());
        if (passThrough) {
            sources.passThrough();
        }
        placer = new Placer(databaseName, extensions.routers(), extensions.groups(), defaultSource.name(), passThrough);
        sources.tablesEach(mostOnOneSource(placer.ruleTables()));
        planner = new Planner(placer, extensions, sources, options.shardRelevance());
        plans = new PlanCache(planner, options.planCacheSize(), host.stats, serial << Integer.SIZE);
        forwards = extensions.forwarders().isEmpty()
                ? null
                : new Forwards(extensions.forwarders(), planner, options.planCacheSize());
        gate = new Gate(placer, sources, plans::generation);
        prepared = PlanCache.sized(options.planCacheSize());
        List<String> differences =
                options.checkTableMetadata() ? ShardComparison.differences(catalog, placer.ruleTables()) : List.of();
        if (!differences.isEmpty()) {
            throw new KerfException(ErrorCode.SHARDS_DIFFER, String.join("\n", differences));
        }
        executors = new Executors(
                sources,
                options,
                extensions.listeners(),
                extensions.memberListeners(),
                defaultSource.name(),
                blame()::failure);
        resources.push(executors);
    }

    private static int mostOnOneSource(Map<String, List<DataNode>> tables) {
        Map<String, Integer> counts = new HashMap<>();
        for (List<DataNode> nodes : tables.values()) {
            for (DataNode node : nodes) {
                counts.put(node.source(), counts.getOrDefault(node.source(), 0) + 1);
            }
        }
        return counts.isEmpty() ? 0 : Collections.max(counts.values());
    }

    /** Starts without connecting, unless the configuration asks for a check. */
    static Engine open(Origin origin, Host host, @Nullable Engine earlier) throws SQLException {
        Configuration configuration = origin.configuration().load();
        Plugins plugins = origin.plugins().load();
        Deque<AutoCloseable> resources = new ArrayDeque<>(List.of(plugins));
        try {
            return new Engine(configuration, plugins, origin.supplied(), host, earlier, resources);
        } catch (SQLException | RuntimeException | Error e) {
            close(resources);
            throw e;
        }
    }

    /** What is wrong with the configuration, given the live databases. */
    public List<String> check() throws SQLException {
        List<String> problems = new ArrayList<>();
        sources.all().forEach(source -> checkReach(source, problems));
        if (problems.isEmpty()) {
            schemaChanged();
            problems.addAll(ShardComparison.differences(catalog, placer.ruleTables()));
            for (Inspector inspector : extensions.inspectors()) {
                try {
                    problems.addAll(inspector.inspect(catalog));
                } catch (RuntimeException | LinkageError | AssertionError | StackOverflowError e) {
                    problems.add("The plugin '" + extensions.owner(inspector) + "' failed in its check: " + e);
                }
            }
            problems.addAll(executors.inspect());
        }
        sources.remotes().forEach(remote -> checkReach(remote.source(), problems));
        return problems;
    }

    /** What is wrong with the stored rows. */
    public List<DataFindings> checkData(Consumer<DataProgress> progress) throws SQLException {
        schemaChanged();
        return DataCheck.run(rules(), progress);
    }

    private void checkReach(Source source, List<String> problems) {
        try {
            sources.withConnection(source, Connection::getCatalog);
        } catch (SQLException e) {
            problems.add(String.valueOf(e.getMessage()));
        }
    }

    public String databaseName() {
        return databaseName;
    }

    public Syntax syntax() throws SQLException {
        return sources.syntax();
    }

    public List<PluginInfo> plugins() {
        return extensions.plugins();
    }

    public Sources sources() {
        return sources;
    }

    public Source defaultSource() {
        return defaultSource;
    }

    /** The tables that rules name, in any letter case. */
    public Map<String, List<DataNode>> ruleTables() {
        return placer.ruleTables();
    }

    public LogicalNames names() throws SQLException {
        LogicalNames known = names;
        if (known == null) {
            known = new LogicalNames(placer, syntax(), catalog);
            names = known;
        }
        return known;
    }

    /** It changes whenever the schema may have. */
    public long generation() {
        return plans.generation();
    }

    /** The logical OIDs, as the connections of the lender see the sources. */
    public LogicalOids oids(Lender lender) throws SQLException {
        return new LogicalOids(placer, defaultSource.name(), catalog.through(null, lender), syntax(), lender);
    }

    Prepared prepare(String sql, Syntax syntax) throws SQLException {
        Prepared known = prepared.get(sql);
        if (known == null || !known.text().syntax().equals(syntax)) {
            known = new Prepared(Lexed.of(sql, syntax, true));
            prepared.put(sql, known, PlanCache.weight(sql.length()));
        }
        return known;
    }

    /** Leaves a plan with its statement, until this engine is closed. */
    void keep(Prepared statement, Prepared.Compiled plan) {
        if (!isOwn(statement.compiled())) {
            holders.add(statement);
        }
        statement.compiled(plan);
        if (plan.hiddenWeight() > 0) {
            prepared.put(
                    statement.sql(), statement, PlanCache.weight(statement.sql().length()) + plan.hiddenWeight());
        }
    }

    private boolean isOwn(Prepared.@Nullable Compiled plan) {
        return plan != null && plan.generation() >>> Integer.SIZE == serial;
    }

    /** How many RELOADs came before it. */
    public long serial() {
        return serial;
    }

    Executors executors() {
        return executors;
    }

    /** Null unless a plugin forwards statements. */
    @Nullable
    Forwards forwards() {
        return forwards;
    }

    Blame blame() {
        return extensions.blame();
    }

    Health health() {
        return health;
    }

    List<PoolStatus> pools() {
        return sources.all().stream()
                .map(source -> sources.pool(source).status())
                .toList();
    }

    List<RuleEntry> ruleEntries() {
        return ruleEntries;
    }

    Rules rules() {
        return new Rules(sources, placer, extensions.routers(), extensions.groups(), catalog);
    }

    /** Another has taken its place. */
    void retire() {
        retired = true;
        sources.retire();
    }

    boolean isRetired() {
        return retired;
    }

    SourceCatalog catalog() {
        return catalog;
    }

    Gate gate() {
        return gate;
    }

    Planner planner() {
        return planner;
    }

    PlanCache plans() {
        return plans;
    }

    /** After DDL of this process. Once it returns, every other process would notice the change where that matters. */
    void changedSchema() {
        schemaChanged();
        long until = System.nanoTime() + (placer.passThrough() ? 0 : Freshness.STRICT_NANOS);
        while (until - System.nanoTime() > 0 && !Thread.currentThread().isInterrupted()) {
            LockSupport.parkNanos(until - System.nanoTime());
        }
    }

    /** After DDL of another process. */
    void foundStale() {
        schemaChanged();
        sources.schemaChanged();
    }

    void schemaChanged() {
        catalog.invalidate();
        plans.invalidate();
    }

    @Override
    public synchronized void close() {
        close(resources);
        holders.forEach(statement -> {
            if (isOwn(statement.compiled())) {
                statement.compiled(null);
            }
        });
    }

    private static void close(Deque<AutoCloseable> resources) {
        while (!resources.isEmpty()) {
            try {
                resources.pop().close();
            } catch (Exception e) {
                LOG.warn("Could not close a resource", e);
            }
        }
    }
}
