package io.kerf.engine.source;

import io.kerf.api.error.ErrorCode;
import io.kerf.api.error.KerfException;
import io.kerf.api.schema.Catalog;
import io.kerf.api.sql.Dialect;
import io.kerf.engine.config.SourceConfig;
import io.kerf.engine.lex.Syntax;
import io.kerf.engine.result.Vendor;
import io.kerf.engine.source.driver.Sql;
import java.sql.SQLException;
import java.util.ArrayList;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import java.util.Optional;
import java.util.concurrent.ConcurrentHashMap;
import java.util.concurrent.atomic.AtomicBoolean;
import java.util.concurrent.atomic.AtomicInteger;
import java.util.stream.Stream;
import javax.sql.DataSource;
import org.jspecify.annotations.Nullable;

/** The data sources of one Kerf, with their pools. Any thread may use it. */
public final class Sources implements AutoCloseable {
    private static final long HOUSEKEEPING_MILLIS = 200;
    private static final long REMOTE_PROBE_MILLIS = 500;
    private static final int NETWORK_TIMEOUT_MILLIS = 5_000;

    private final Threads threads;
    private final Waits waits = new Waits();
    private final Map<String, Source> byName = new ConcurrentHashMap<>();
    private final List<Source> all;
    private volatile LeasePool[] pools;
    private volatile List<RemoteSource> remotes = List.of();
    private volatile List<Source> pooled;
    private final AtomicInteger schemaChanges;
    private final AtomicBoolean watchesViews;
    private volatile @Nullable Server server;
    private volatile boolean roundsFloats;
    private volatile boolean retired;
    private volatile boolean closed;
    private volatile boolean direct;
    private volatile int tablesEach;
    private volatile SourceGroups groups;
    private volatile List<Source> logical;

    private Sources(
            List<SourceConfig> configs, Map<String, DataSource> supplied, Threads threads, @Nullable Sources earlier)
            throws SQLException {
        this.threads = threads;
        this.watchesViews = earlier == null ? new AtomicBoolean() : earlier.watchesViews;
        this.schemaChanges = earlier == null ? new AtomicInteger() : earlier.schemaChanges;
        Map<String, Supply.Pair> supplies = new LinkedHashMap<>();
        for (SourceConfig config : configs) {
            DataSource given = supplied.get(config.name());
            supplies.put(
                    config.name(),
                    given == null ? configured(config, earlier) : supplied(config.name(), given, earlier));
        }
        for (Map.Entry<String, DataSource> given : supplied.entrySet()) {
            supplies.computeIfAbsent(given.getKey(), name -> supplied(name, given.getValue(), earlier));
        }
        List<LeasePool> made = new ArrayList<>();
        supplies.forEach((name, pair) -> {
            Source source = new Source(name, made.size(), false);
            byName.put(name, source);
            made.add(new LeasePool(this, source, pair, waits));
        });
        all = made.stream().map(LeasePool::source).toList();
        logical = all;
        pooled = all;
        groups = new SourceGroups(List.copyOf(supplies.keySet()));
        pools = made.toArray(LeasePool[]::new);
        if (earlier != null && all.stream().anyMatch(source -> sharesPool(source, earlier))) {
            server = earlier.server;
        }
    }

    private Supply.Pair configured(SourceConfig config, @Nullable Sources earlier) throws SQLException {
        Supply.Pair before = earlier == null ? null : earlier.supplies(config.name());
        return before != null && config.equals(before.config()) ? before : Supply.configured(config, threads);
    }

    private static Supply.Pair supplied(String name, DataSource given, @Nullable Sources earlier) {
        Supply.Pair before = earlier == null ? null : earlier.supplies(name);
        return before != null ? before : Supply.supplied(name, given);
    }

    private Supply.@Nullable Pair supplies(String name) {
        return pooled.stream()
                .filter(source -> source.name().equals(name))
                .findFirst()
                .map(source -> pool(source).supplies())
                .orElse(null);
    }

    /** Connects lazily. A supplied DataSource takes the place of the configured source of its name, and is not closed. */
    public static Sources open(List<SourceConfig> configs, Map<String, DataSource> supplied) throws SQLException {
        return open(configs, supplied, null);
    }

    /** For a RELOAD: an unchanged source shares its connections with the earlier one, which must be open. */
    public static Sources open(List<SourceConfig> configs, Map<String, DataSource> supplied, @Nullable Sources earlier)
            throws SQLException {
        if (configs.isEmpty() && supplied.isEmpty()) {
            throw new KerfException(ErrorCode.BAD_CONFIGURATION, "There is no data source");
        }
        requireOneDialect(configs.stream()
                .filter(config -> !supplied.containsKey(config.name()))
                .toList());
        Threads threads = new Threads(earlier == null ? null : earlier.threads);
        Sources sources;
        try {
            sources = new Sources(configs, supplied, threads, earlier);
        } catch (SQLException | RuntimeException e) {
            threads.close();
            throw e;
        }
        sources.threads.repeat(HOUSEKEEPING_MILLIS, () -> {
            for (LeasePool pool : sources.pools) {
                pool.housekeeper.keepHouse();
            }
        });
        return sources;
    }

    private static void requireOneDialect(List<SourceConfig> configs) throws KerfException {
        String firstName = "";
        Dialect first = null;
        for (SourceConfig config : configs) {
            Dialect dialect = config.dialect();
            if (first == null) {
                first = dialect;
                firstName = config.name();
            } else if (dialect != null && dialect != first) {
                throw Server.mixed(firstName, first, config.name(), dialect);
            }
        }
    }

    /** Takes over the plugins' groups, at start-up. */
    public void group(SourceGroups declared) throws SQLException {
        for (String name : declared.declared()) {
            Source fresh = new Source(declared.target(name), byName.size(), true);
            byName.put(name, byName.computeIfAbsent(fresh.name(), absent -> fresh));
        }
        for (Source source : all) {
            source.member = !declared.outermost(source.name()).equals(Optional.of(source.name()));
        }
        groups = declared;
        logical = declared.logical().stream()
                .map(byName::get)
                .map(Objects::requireNonNull)
                .toList();
    }

    /** Gives the plugins' remotes their pools, at start-up. */
    public void addRemotes(List<RemoteSource> declared, @Nullable Sources earlier) throws SQLException {
        for (RemoteSource remote : declared) {
            Dialect expected = expectedDialect();
            Dialect dialect = remote.config().dialect();
            if (expected != null && dialect != null && dialect != expected) {
                throw Server.mixed(all.get(0).name(), expected, remote.name(), dialect);
            }
            Source source = new Source(remote.name(), pools.length, false);
            source.remote = true;
            remote.source = source;
            LeasePool pool = new LeasePool(this, source, configured(remote.config(), earlier), waits);
            pools = Stream.concat(Stream.of(pools), Stream.of(pool)).toArray(LeasePool[]::new);
            pooled = Stream.of(pools).map(LeasePool::source).toList();
            threads.repeat(REMOTE_PROBE_MILLIS, () -> remote.askIfDown(this));
        }
        remotes = List.copyOf(declared);
    }

    public List<RemoteSource> remotes() {
        return remotes;
    }

    /** The databases and then the remotes, each at its index. */
    public List<Source> pooled() {
        return pooled;
    }

    /** The databases, in the order of the configuration. */
    public List<Source> all() {
        return all;
    }

    /** The databases and groups that tables are placed on. */
    public List<Source> logical() {
        return logical;
    }

    /** Call this at start-up if there is one source and no rule. */
    public void passThrough() {
        direct = true;
        pools[0].keeps = true;
    }

    /** Whether a client is to fare as on a direct connection to the one source. */
    public boolean isDirect() {
        return direct;
    }

    /** Says how many actual tables the rules put on one source at most. */
    public void tablesEach(int most) {
        tablesEach = most;
    }

    int tablesEach() {
        return tablesEach;
    }

    /** For LOCK DATABASE and the proxy, a plan must know the views that write, also where it needs no other metadata. */
    public void watchViews() {
        watchesViews.set(true);
    }

    public boolean watchesViews() {
        return watchesViews.get();
    }

    public boolean hasGroups() {
        return !logical.equals(all);
    }

    /** Whether there are sources that only a redirect leads to. */
    public boolean hasAside() {
        return !groups.aside().isEmpty();
    }

    /** Whether a transaction could span several databases that are no copies of each other. */
    public boolean areSeveral() {
        return logical.size() > 1 || hasAside();
    }

    /** The database that now takes a group's writes. A database gives itself. */
    public Source primary(Source source) throws SQLException {
        return source.isGroup() ? get(groups.primary(source.name())) : source;
    }

    /** Whether a database is in a group and is not now known to be its primary, so that Kerf must write nothing there. */
    public boolean isReplica(Source source) {
        return source.isMember() && !groups.isPrimary(source.name());
    }

    /** The outermost group around a source, or else the source itself. */
    public Source outermost(String name) throws SQLException {
        return get(groups.outermost(name).orElse(name));
    }

    public @Nullable Source find(String name) {
        return byName.get(name);
    }

    public Source get(String name) throws SQLException {
        Source source = byName.get(name);
        if (source == null) {
            throw new KerfException(
                    ErrorCode.BAD_CONFIGURATION, "There is no data source " + name + "; there are " + all);
        }
        return source;
    }

    /** How the sources read SQL, asked once, of the first that answers. */
    public Syntax syntax() throws SQLException {
        return server().syntax();
    }

    public Dialect dialect() throws SQLException {
        return syntax().dialect();
    }

    public boolean mariaDb() throws SQLException {
        return syntax().mariaDb();
    }

    private Server server() throws SQLException {
        Server known = server;
        return known != null ? known : detect();
    }

    private Server detect() throws SQLException {
        List<SQLException> failures = new ArrayList<>();
        for (Source source : all) {
            try {
                return withConnection(source, connection -> Objects.requireNonNull(server));
            } catch (SQLException e) {
                if (e instanceof KerfException own && own.code() == ErrorCode.BAD_CONFIGURATION) {
                    throw e;
                }
                failures.add(e);
            }
        }
        failures.stream().skip(1).forEach(failures.get(0)::addSuppressed);
        throw failures.get(0);
    }

    /** Called for the first connection to each source. */
    synchronized void admit(Server found) throws KerfException {
        if (found.roundsFloats()) {
            roundsFloats = true;
        }
        Server first = server;
        if (first == null) {
            server = found;
        } else {
            found.requireLike(first);
        }
    }

    /** Whether extra_float_digits is below 1 by default on any source that has had a connection. */
    public boolean roundsFloats() {
        return roundsFloats;
    }

    /** The dialect, once any connection has been made. */
    public @Nullable Dialect knownDialect() {
        Server known = server;
        return known == null ? null : known.syntax().dialect();
    }

    /** The dialect, if a connection or a URL tells it. */
    public @Nullable Dialect expectedDialect() {
        Dialect known = knownDialect();
        SourceConfig config = config(all.get(0));
        return known != null || config == null ? known : config.dialect();
    }

    /** The driver of a source, if that can be told without connecting. */
    public @Nullable Vendor expectedVendor(Source source) {
        return source.isGroup()
                ? expectedVendor(all.get(0))
                : pool(source).supplies().clients().vendor();
    }

    /** Lends an auto-committing connection from outside the clients' pool. Leave its settings as they were. */
    public <T> T withConnection(Source source, Catalog.Work<T> work) throws SQLException {
        return pool(primary(source)).withSideConnection(work);
    }

    /** As {@link #withConnection}, for work that reads users' tables. Their policies may leave state, and a client may follow. */
    public <T> T readingTables(Source source, Catalog.Work<T> work) throws SQLException {
        LeasePool pool = pool(primary(source));
        return pool.withSideConnection(connection -> {
            if (dialect() == Dialect.H2) {
                return work.apply(connection);
            }
            ServerSession.of(connection, pool).readUnguarded = true;
            try {
                return work.apply(connection);
            } finally {
                // The application may take it next, and would not reset it.
                if (pool.isUnsized() && !connection.isClosed()) {
                    new Link(null, connection, connection, pool, this).scrubOrAbort();
                }
            }
        });
    }

    /** As {@link #withConnection}, for work that only reads metadata. A replica stands in for a primary that is away. */
    public <T> T withAnyCopy(Source source, Catalog.Work<T> work) throws SQLException {
        try {
            return pool(primary(source)).readMetadata(work);
        } catch (SQLException e) {
            for (String replica : Failures.isConnectionLoss(e) ? groups.replicas(source.name()) : List.<String>of()) {
                try {
                    return withConnection(get(replica), work);
                } catch (SQLException also) {
                    e.addSuppressed(also);
                }
            }
            throw e;
        }
    }

    /** As {@link #withConnection}, for work that must not hang on a server that has gone silent. */
    public <T> T withTimedConnection(Source source, Catalog.Work<T> work) throws SQLException {
        return withConnection(source, connection -> Sql.timed(connection, NETWORK_TIMEOUT_MILLIS, work));
    }

    /** Makes every connection forget its prepared statements before its next use. */
    public void schemaChanged() {
        schemaChanges.incrementAndGet();
    }

    public int schemaChanges() {
        return schemaChanges.get();
    }

    /** A new client of the pools. */
    public Borrower borrower() {
        return new Borrower(this, pools);
    }

    public Threads threads() {
        return threads;
    }

    /** Null if they have to be read first, by {@link Link#setters}. */
    public @Nullable Setters freshSetters(Source source) {
        return pool(source).censuses.freshSetters(pool(source), this);
    }

    /** A quick way to tell that they would find nothing. */
    public boolean isPlain(Source source) {
        return !source.isGroup() && pool(source).plainAt == schemaChanges();
    }

    public LeasePool pool(Source source) {
        return pools[source.index()];
    }

    LeasePool[] pools() {
        return pools;
    }

    // RELOAD

    /** Null for one that the application supplied. */
    public @Nullable SourceConfig config(Source database) {
        return pool(database).supplies().config();
    }

    /** Two sources of one address are one database. */
    public String address(Source database) {
        SourceConfig config = config(database);
        return config == null ? database.name() : Address.of(config);
    }

    public boolean sharesPool(Source database, Sources earlier) {
        return pool(database).supplies().equals(earlier.supplies(database.name()));
    }

    /** The outermost group around a database; null if it is in none. */
    public @Nullable Source groupOf(Source database) {
        return database.isMember() ? find(groups.outermost(database.name()).orElseThrow()) : null;
    }

    /** Takes over a pinned lease from earlier sources. Returns false if none of these is its database. */
    public boolean adopt(Lease lease) {
        LeasePool earlier = lease.pool();
        String address = earlier.sources().address(lease.source());
        Optional<Source> same = Stream.concat(
                        Stream.ofNullable(find(lease.source().name())), all.stream())
                .filter(source -> !source.isGroup() && address(source).equals(address))
                .findFirst();
        same.ifPresent(source -> pool(source).adopt(lease, earlier));
        return same.isPresent();
    }

    /** Others have taken their place, so they keep no connection that is not in use. */
    public void retire() {
        retired = true;
        for (LeasePool pool : pools) {
            threads.run(pool.housekeeper::giveBackFree);
        }
    }

    /** Also true once they are closed. */
    boolean isRetired() {
        return retired;
    }

    /** Whether a client holds a connection. */
    public boolean isInUse() {
        return Stream.of(pools).anyMatch(pool -> pool.status().inUse() > 0);
    }

    public boolean isClosed() {
        return closed;
    }

    @Override
    public void close() {
        synchronized (this) {
            if (closed) {
                return;
            }
            retired = true;
            closed = true;
        }
        for (LeasePool pool : pools) {
            pool.close();
        }
        threads.close();
    }
}
