package io.kerf.plugin.traffic;

import io.kerf.api.KerfPlugin;
import io.kerf.api.Registry;
import io.kerf.api.config.Setting;
import io.kerf.api.config.Settings;
import io.kerf.api.error.KerfException;
import java.util.List;

/** The top-level key {@code traffic}. */
public final class TrafficPlugin implements KerfPlugin {
    /** For the service loader and embedders. */
    public TrafficPlugin() {}

    @Override
    public String name() {
        return "traffic";
    }

    @Override
    public void install(Settings settings, Registry registry) throws KerfException {
        Setting rule = settings.global("traffic");
        List<Strategy> strategies = rule.isPresent() ? new TrafficRule(rule, registry).strategies() : List.of();
        if (!strategies.isEmpty()) {
            registry.addForwarder(sql -> Candidates.of(strategies, sql));
        }
    }
}
