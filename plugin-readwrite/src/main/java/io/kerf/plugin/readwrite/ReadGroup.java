package io.kerf.plugin.readwrite;

import io.kerf.api.Registry;
import io.kerf.api.error.KerfException;
import io.kerf.api.route.MemberListener;
import io.kerf.api.route.Topology;
import io.kerf.api.run.ClientState;
import io.kerf.api.run.Execution;
import io.kerf.api.schema.Catalog;
import io.kerf.api.sql.Dialect;
import io.kerf.plugin.readwrite.ReadWriteSplitting.TransactionalReads;
import io.kerf.plugin.readwrite.spi.LoadBalancer;
import java.sql.SQLException;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import org.jspecify.annotations.Nullable;

/** A primary and its replicas: chooses who answers a read. */
final class ReadGroup implements MemberListener, AutoCloseable {
    private final String name;
    private final Topology topology;
    private final Catalog catalog;
    private final TransactionalReads strategy;
    private final boolean discovered;
    private final boolean readsOwnWrites;
    private final List<String> members;
    private final List<String> candidates;
    private final LoadBalancer.Choice balancer;
    private final OwnWrites writes;
    private final Map<String, Replica> replicas = new HashMap<>();

    ReadGroup(GroupRule rule, Balancers balancers, Registry registry) throws KerfException {
        topology = registry.topology();
        catalog = registry.catalog();
        name = topology.outermost(rule.name()).orElseThrow();
        writes = new OwnWrites(name, registry);
        strategy = rule.strategy();
        discovered = rule.discovered();
        readsOwnWrites = rule.readsOwnWrites();
        members = topology.members(name);
        candidates = rule.candidates(topology);
        balancer = balancers.create(rule.place().get("loadBalancerName"), candidates);
        candidates.forEach(source -> replicas.put(source, new Replica(source, name, writes, topology, catalog)));
    }

    String name() {
        return name;
    }

    void start() {
        replicas.values().forEach(Replica::start);
    }

    /** A replica, or the group's own name for its primary. This is the hot path. */
    String choose(Execution execution) {
        ClientState client = execution.client();
        boolean inTransaction = execution.inTransaction();
        if (Boolean.TRUE.equals(execution.hints().writeRouteOnly())
                || (inTransaction && !client.readOnly() && strategy == TransactionalReads.PRIMARY)
                || client.serializable()
                || isPinned(client)) {
            return name;
        }
        String begun = inTransaction ? begunOn(client) : null;
        if (begun != null) {
            return begun;
        }
        List<String> fit = fit(readsOwnWrites ? writes.latestOf(client) : 0);
        if (fit.isEmpty()) {
            return name;
        }
        String chosen = balancer.among(fit);
        if (!fit.contains(chosen)) {
            throw new IllegalStateException("the load balancer of " + name + " chose " + chosen + " among " + fit);
        }
        return chosen;
    }

    /** The read may need the client's temporary tables, or rest on its locks. */
    private boolean isPinned(ClientState client) {
        for (int i = 0; i < members.size(); i++) {
            if (client.isPinnedTo(members.get(i))) {
                return true;
            }
        }
        return false;
    }

    /** Where a transaction has to stay, for its snapshot or its own writes. */
    private @Nullable String begunOn(ClientState client) {
        String replica = null;
        boolean primary = false;
        for (String member : members) {
            if (client.hasJoined(member)) {
                boolean isPrimary = topology.isPrimary(member);
                primary |= isPrimary;
                replica = isPrimary ? replica : member;
            }
        }
        if (replica != null && (client.readOnly() || (strategy == TransactionalReads.FIXED && !primary))) {
            return replica;
        }
        return primary ? name : null;
    }

    private List<String> fit(long commit) {
        List<String> offered = discovered ? topology.replicas(name) : candidates;
        for (int i = 0; i < offered.size(); i++) {
            if (!has(offered.get(i), commit)) {
                return offered.stream().filter(source -> has(source, commit)).toList();
            }
        }
        return offered;
    }

    private boolean has(String source, long commit) {
        Replica replica = replicas.get(source);
        return replica != null && replica.has(commit);
    }

    @Override
    public void committed(ClientState client, String source) {
        if (readsOwnWrites && members.contains(source)) {
            writes.committed(client);
            replicas.values().forEach(Replica::noteCommit);
        }
    }

    @Override
    public boolean awaitsReplicas(ClientState client) {
        long commit = readsOwnWrites ? writes.latestOf(client) : 0;
        return commit > 0
                && !(discovered ? topology.replicas(name) : candidates)
                        .stream().allMatch(source -> has(source, commit));
    }

    @Override
    public boolean failed(String source, SQLException failure) {
        Replica replica = replicas.get(source);
        if (replica != null) {
            replica.lost(failure);
        }
        return replica != null;
    }

    /** Reports what would keep every client that has written on the primary for good. */
    List<String> inspect() throws SQLException {
        String consequence = " A client that has written to " + name + " will not read from it again. ";
        String wayOut = ", or give the group readYourWrites: false.";
        Dialect dialect = catalog.dialect();
        List<String> problems = new ArrayList<>();
        for (String member : readsOwnWrites && !candidates.isEmpty() ? members : List.<String>of()) {
            if (topology.isPrimary(member)) {
                if (!catalog.withMember(member, connection -> Positions.areKept(connection, dialect))) {
                    problems.add(
                            member + " keeps no log by which to tell what a replica has replayed, so a client that has"
                                    + " written to " + name
                                    + " will read only from the primary. Turn on the binary log, with GTIDs" + wayOut);
                }
            } else if (!discovered
                    && !catalog.withMember(member, connection -> Positions.replays(connection, dialect))) {
                problems.add(member + " is not a standby." + consequence + "Make it one" + wayOut);
            }
        }
        return problems;
    }

    @Override
    public void close() {
        replicas.values().forEach(Replica::close);
    }
}
