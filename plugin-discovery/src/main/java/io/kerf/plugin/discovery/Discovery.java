package io.kerf.plugin.discovery;

import io.kerf.api.config.Rule;
import io.kerf.api.config.Tree;
import java.time.Duration;
import java.util.List;
import java.util.UUID;

/** One group of the rule {@code !DB_DISCOVERY}, in Java. Give the builder one for each group. It is checked when Kerf is built. */
public final class Discovery implements Rule {
    private final Tree rule = new Tree();
    private final String name;
    private final Tree props;

    private Discovery(String type, String name, String... members) {
        this.name = name;
        rule.at("dataSources", name)
                .put("dataSourceNames", List.of(members))
                .put("discoveryTypeName", "type of " + name);
        props = rule.at("discoveryTypes", "type of " + name).put("type", type).at("props");
    }

    /** PostgreSQL's streaming replication. */
    public static Discovery postgresReplication(String name, String... members) {
        return ofType("PostgreSQL.NORMAL_REPLICATION", name, members);
    }

    /** The replication of MySQL or MariaDB. */
    public static Discovery mysqlReplication(String name, String... members) {
        return ofType("MySQL.NORMAL_REPLICATION", name, members);
    }

    /** MySQL's group replication, whose group the servers know by a UUID. */
    public static Discovery mysqlGroupReplication(String name, UUID group, String... members) {
        return ofType("MySQL.MGR", name, members).with("group-name", group.toString());
    }

    /** Any type, also one that a plugin provides. */
    public static Discovery ofType(String type, String name, String... members) {
        return new Discovery(type, name, members);
    }

    /** How often the members are asked; by default every second. */
    public Discovery heartbeat(Duration interval) {
        rule.at("dataSources", name).put("discoveryHeartbeatName", "heartbeat of " + name);
        rule.at("discoveryHeartbeats", "heartbeat of " + name, "props")
                .put("interval-milliseconds", interval.toMillis());
        return this;
    }

    /** A replica that is further behind serves no reads, unless fewer than {@code minReplicas} would be left. */
    public Discovery maxLag(Duration lag, int minReplicas) {
        return with("delay-milliseconds-threshold", lag.toMillis()).with("min-enabled-replicas", minReplicas);
    }

    /** Gives its type a prop. */
    public Discovery with(String prop, Object value) {
        props.put(prop, value);
        return this;
    }

    @Override
    public Tree settings() {
        return new Tree().put("!DB_DISCOVERY", rule);
    }
}
