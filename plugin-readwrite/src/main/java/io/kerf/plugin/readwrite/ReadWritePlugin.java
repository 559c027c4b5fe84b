package io.kerf.plugin.readwrite;

import io.kerf.api.KerfPlugin;
import io.kerf.api.Registry;
import io.kerf.api.config.Settings;
import io.kerf.api.route.Groups;
import java.sql.SQLException;
import java.util.LinkedHashMap;
import java.util.Map;

/** The rule {@code !READWRITE_SPLITTING}. */
public final class ReadWritePlugin implements KerfPlugin {
    private static final String TAG = "READWRITE_SPLITTING";

    /** For the service loader and embedders. */
    public ReadWritePlugin() {}

    @Override
    public String name() {
        return "readwrite";
    }

    @Override
    public void declare(Settings settings, Groups groups) throws SQLException {
        for (GroupRule rule : GroupRule.read(settings.rule(TAG))) {
            rule.declare(groups, settings.dataSources());
        }
    }

    @Override
    public void install(Settings settings, Registry registry) throws SQLException {
        Balancers balancers = new Balancers(settings.rule(TAG).get("loadBalancers"), registry);
        Map<String, ReadGroup> groups = new LinkedHashMap<>();
        for (GroupRule rule : GroupRule.read(settings.rule(TAG))) {
            ReadGroup group = new ReadGroup(rule, balancers, registry);
            if (groups.put(group.name(), group) != null) {
                throw rule.place().error("another group already splits the reads of " + group.name());
            }
        }
        registry.addRouter(new ReadRouter(groups));
        for (ReadGroup group : groups.values()) {
            registry.addMemberListener(group);
            registry.addInspector(catalog -> group.inspect());
            registry.onClose(group);
            group.start();
        }
    }
}
