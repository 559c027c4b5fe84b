package io.kerf.plugin.readwrite;

import io.kerf.api.config.Rule;
import io.kerf.api.config.Tree;
import java.util.List;
import java.util.Map;

/**
 * One group of the rule {@code !READWRITE_SPLITTING}, in Java. Give the builder one for each group. It is checked when Kerf is
 * built.
 */
public final class ReadWriteSplitting implements Rule {
    /** Where the reads of a read-write transaction go, until it has begun on the primary. */
    public enum TransactionalReads {
        PRIMARY,
        /** One replica for the whole transaction. */
        FIXED,
        /** The balancer chooses for each read. */
        DYNAMIC
    }

    private final Tree rule = new Tree();
    private final String name;
    private final Tree group;

    private ReadWriteSplitting(String name) {
        this.name = name;
        this.group = rule.at("dataSourceGroups", name);
    }

    /** A group whose members keep their roles. */
    public static ReadWriteSplitting group(String name, String primary, String... replicas) {
        ReadWriteSplitting made = new ReadWriteSplitting(name);
        made.group.put("writeDataSourceName", primary).put("readDataSourceNames", List.of(replicas));
        return made;
    }

    /** A group whose roles are those that discovery finds in one of its own. */
    public static ReadWriteSplitting discovered(String name, String discoveryGroup) {
        ReadWriteSplitting made = new ReadWriteSplitting(name);
        made.group.at("dynamicStrategy").put("autoAwareDataSourceName", discoveryGroup);
        return made;
    }

    /** Chooses a replica by chance. Otherwise they take turns. */
    public ReadWriteSplitting random() {
        return balancer("RANDOM", Map.of());
    }

    /** Chooses by chance, in proportion to each replica's weight. */
    public ReadWriteSplitting weights(Map<String, ? extends Number> byReplica) {
        return balancer("WEIGHT", byReplica);
    }

    /** Any type of load balancer, also one that a plugin provides. */
    public ReadWriteSplitting balancer(String type, Map<String, ?> props) {
        String entry = "balancer of " + name;
        group.put("loadBalancerName", entry);
        rule.at("loadBalancers", entry).put("type", type).put("props", Map.copyOf(props));
        return this;
    }

    /** It is PRIMARY unless this says otherwise. */
    public ReadWriteSplitting transactionalReads(TransactionalReads where) {
        group.put("transactionalReadQueryStrategy", where);
        return this;
    }

    /** With false, a client's read may go to a replica that lacks its last write. */
    public ReadWriteSplitting readYourWrites(boolean wanted) {
        group.put("readYourWrites", wanted);
        return this;
    }

    @Override
    public Tree settings() {
        return new Tree().put("!READWRITE_SPLITTING", rule);
    }
}
