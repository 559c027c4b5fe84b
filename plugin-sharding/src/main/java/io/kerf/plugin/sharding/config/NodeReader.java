package io.kerf.plugin.sharding.config;

import io.kerf.api.config.Setting;
import io.kerf.api.error.KerfException;
import io.kerf.api.route.Topology;
import io.kerf.api.schema.DataNode;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.List;
import java.util.Locale;
import java.util.Map;
import java.util.stream.IntStream;

/** Reads the data nodes of tables, and sees that no two tables share one. */
final class NodeReader {
    /** A node takes about 250 bytes, and all of them may take half the heap. */
    private static final long MAX_NODES =
            Math.min(1_000_000, Runtime.getRuntime().maxMemory() / 512);

    private final List<String> sources;
    private final Map<DataNode, String> owners = new HashMap<>();

    private final Topology topology;

    NodeReader(List<String> sources, Topology topology) {
        this.topology = topology;
        this.sources = sources;
    }

    /** Those of {@code actualDataNodes}, or else the table itself on each source. */
    List<DataNode> listed(String table, Setting setting) throws KerfException {
        if (setting.optionalText().isEmpty()) {
            return everywhere(table, setting);
        }
        List<DataNode> nodes = new ArrayList<>();
        for (String name : Lists.expand(setting)) {
            int dot = name.indexOf('.');
            if (dot <= 0 || dot == name.length() - 1 || dot != name.lastIndexOf('.')) {
                throw setting.error("expected data nodes of the form source.table, but found " + name);
            }
            nodes.add(new DataNode(
                    source(name.substring(0, dot).strip(), setting),
                    name.substring(dot + 1).strip()));
        }
        return claim(table, nodes, setting);
    }

    List<DataNode> everywhere(String table, Setting place) throws KerfException {
        if (sources.isEmpty()) {
            throw place.error("there is no data source for " + table);
        }
        return claim(
                table,
                sources.stream().map(source -> new DataNode(source, table)).toList(),
                place);
    }

    /** Deals the tables T_0, T_1 and so on out to {@code actualDataSources}. */
    List<DataNode> dealt(String table, int count, Setting setting) throws KerfException {
        List<String> names = new ArrayList<>();
        for (String name : setting.optionalText().isEmpty() ? sources : Lists.expand(setting)) {
            names.add(source(name, setting));
        }
        if (names.isEmpty()) {
            throw setting.error("there is no data source for " + table);
        }
        return claim(
                table,
                IntStream.range(0, count)
                        .mapToObj(i -> new DataNode(names.get(i % names.size()), table + "_" + i))
                        .toList(),
                setting);
    }

    private String source(String name, Setting place) throws KerfException {
        // A group may go by an alias or a member. The name stays, since algorithms compute it.
        if (topology.outermost(name).filter(sources::contains).isEmpty()) {
            throw place.unknown("data source", name, sources);
        }
        return name;
    }

    private List<DataNode> claim(String table, List<DataNode> nodes, Setting place) throws KerfException {
        if (owners.size() + nodes.size() > MAX_NODES) {
            throw place.error("the rules have more than " + MAX_NODES + " data nodes, the limit in this Java heap");
        }
        for (DataNode node : nodes) {
            String owner = owners.putIfAbsent(
                    new DataNode(
                            topology.outermost(node.source()).orElseThrow(),
                            node.table().toLowerCase(Locale.ROOT)),
                    table);
            if (owner != null) {
                throw place.error(node + " is already a data node of " + owner);
            }
        }
        return nodes;
    }
}
