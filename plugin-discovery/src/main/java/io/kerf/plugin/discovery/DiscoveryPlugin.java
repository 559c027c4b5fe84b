package io.kerf.plugin.discovery;

import io.kerf.api.KerfPlugin;
import io.kerf.api.Registry;
import io.kerf.api.config.NameLists;
import io.kerf.api.config.Setting;
import io.kerf.api.config.Settings;
import io.kerf.api.route.Groups;
import io.kerf.plugin.discovery.spi.DiscoveryProbe;
import java.sql.SQLException;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;

/** The rule {@code !DB_DISCOVERY}. */
public final class DiscoveryPlugin implements KerfPlugin {
    private static final String TAG = "DB_DISCOVERY";

    /** For the service loader and embedders. */
    public DiscoveryPlugin() {}

    @Override
    public String name() {
        return "discovery";
    }

    @Override
    public void declare(Settings settings, Groups groups) throws SQLException {
        for (Map.Entry<String, Setting> group :
                settings.rule(TAG).get("dataSources").entries().entrySet()) {
            List<String> members = new ArrayList<>();
            for (Setting item : group.getValue().get("dataSourceNames").oneOrMore()) {
                for (String member : NameLists.expand(item.text(), item)) {
                    if (!settings.dataSources().contains(member)) {
                        throw item.unknown("data source", member, settings.dataSources());
                    }
                    members.add(member);
                }
            }
            groups.group(group.getKey(), members, group.getValue());
        }
    }

    @Override
    public void install(Settings settings, Registry registry) throws SQLException {
        Setting rule = settings.rule(TAG);
        Map<String, Long> heartbeats = Heartbeats.read(rule.get("discoveryHeartbeats"));
        Map<String, DiscoveryType> types =
                DiscoveryType.read(rule.get("discoveryTypes"), registry.extensions(DiscoveryProbe.class));
        for (Map.Entry<String, Setting> group :
                rule.get("dataSources").entries().entrySet()) {
            Setting heartbeat = group.getValue().get("discoveryHeartbeatName");
            Cluster cluster = new Cluster(
                    group.getKey(),
                    registry.topology().members(group.getKey()),
                    group.getValue().get("discoveryTypeName").entryOf("discovery type", types),
                    heartbeat.isPresent() ? heartbeat.entryOf("heartbeat", heartbeats) : Heartbeats.DEFAULT_MILLIS,
                    registry.catalog());
            registry.setRoles(group.getKey(), cluster);
            registry.addInspector(catalog -> cluster.inspect());
            registry.onClose(cluster);
            cluster.start();
        }
    }
}
