package io.kerf.plugin.metrics;

import io.kerf.api.observe.Monitor;
import io.kerf.api.observe.SourceHealth;
import io.kerf.api.route.Topology;
import java.sql.SQLException;
import java.util.List;

/**
 * A logical database that an endpoint reports on.
 *
 * @param logicalSources the sources and groups that hold its tables
 */
record Watched(String name, List<String> logicalSources, Monitor monitor, Topology topology) {
    /** Whether every table can be written and read. It can without replicas and shadows, but not while it starts. */
    boolean isUp(List<SourceHealth> health) {
        try {
            for (String source : logicalSources) {
                String primary = topology.primary(source);
                if (health.stream().anyMatch(answer -> answer.source().equals(primary) && !answer.isUp())) {
                    return false;
                }
            }
            return !health.isEmpty();
        } catch (SQLException noPrimary) {
            return false;
        }
    }
}
