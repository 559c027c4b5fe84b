package io.kerf.engine.admin;

import io.kerf.api.place.Distribution;
import io.kerf.api.place.LogicalTable;
import io.kerf.api.place.Placement;
import io.kerf.api.place.Share;
import io.kerf.api.route.SQLRouter;
import io.kerf.api.route.Topology;
import io.kerf.api.schema.Catalog;
import io.kerf.api.schema.DataNode;
import io.kerf.engine.bind.Placer;
import io.kerf.engine.plugin.Returned;
import io.kerf.engine.source.Source;
import io.kerf.engine.source.Sources;
import java.sql.SQLException;
import java.util.ArrayList;
import java.util.List;
import java.util.Locale;
import java.util.stream.Collectors;
import org.jspecify.annotations.Nullable;

/** One configuration's answer to where rows lie. */
public record Rules(Sources sources, Placer placer, List<SQLRouter> routers, Topology topology, Catalog catalog) {

    /** The share of each node, with logical sources; none if nothing places the table. */
    List<Share> shares(@Nullable String schema, String table) throws SQLException {
        for (SQLRouter router : routers) {
            List<Share> shares = Returned.by(router, "shares", router.shares(table));
            if (shares.isEmpty()) {
                shares = Returned.by(router, "place", router.place(new LogicalTable(schema, table, false, catalog)))
                        .map(Rules::describe)
                        .orElse(shares);
            }
            if (!shares.isEmpty()) {
                return shares.stream()
                        .map(share -> new Share(placer.logicalNode(share.node()), share.rows(), share.certain()))
                        .toList();
            }
        }
        List<Source> all = sources.logical();
        return all.size() == 1
                ? List.of(new Share(new DataNode(all.get(0).name(), table), Share.WHOLE, true))
                : List.of();
    }

    /** For a router that does not say. A scheme need only tell apart the tables of one configuration, so it is not certain. */
    private static List<Share> describe(Placement placement) {
        List<Share> shares = new ArrayList<>();
        for (DataNode node : placement.nodes()) {
            int position = shares.size();
            if (placement.distribution() instanceof Distribution.Keyed keyed) {
                String rows = keyed.keys().stream()
                        .map(key -> String.join(", ", key.columns()).toLowerCase(Locale.ROOT) + " in bucket "
                                + key.buckets().get(position) + " of " + key.scheme())
                        .collect(Collectors.joining(" and "));
                shares.add(new Share(node, rows, false));
            } else {
                boolean copy = placement.distribution() instanceof Distribution.Replicated;
                shares.add(new Share(node, copy ? Share.COPY : Share.WHOLE, true));
            }
        }
        return shares;
    }

    /** The databases that may be taking a logical source's writes. */
    List<Source> writers(String logical) throws SQLException {
        try {
            return List.of(sources.primary(sources.get(logical)));
        } catch (SQLException noPrimary) {
            return members(logical);
        }
    }

    List<Source> members(String logical) throws SQLException {
        List<Source> members = new ArrayList<>();
        for (String member : topology.members(logical)) {
            members.add(sources.get(member));
        }
        return members;
    }
}
