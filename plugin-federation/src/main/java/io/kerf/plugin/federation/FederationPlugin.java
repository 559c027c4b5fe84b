package io.kerf.plugin.federation;

import io.kerf.api.KerfPlugin;
import io.kerf.api.Registry;
import io.kerf.api.bind.BoundQuery;
import io.kerf.api.config.Setting;
import io.kerf.api.config.Settings;
import io.kerf.api.merge.MergePlan;
import io.kerf.api.merge.ResultMerger;
import io.kerf.api.merge.Route;
import io.kerf.api.merge.TableCopier;
import io.kerf.plugin.federation.plan.Planner;
import io.kerf.plugin.federation.run.Resources;
import io.kerf.plugin.federation.run.TableCopies;
import java.sql.SQLException;
import java.util.Optional;

/** Reads {@code sqlFederation}. It is on unless that says otherwise. */
public final class FederationPlugin implements KerfPlugin {
    private static final int ORDER = 200;

    public FederationPlugin() {}

    @Override
    public String name() {
        return "federation";
    }

    @Override
    public void install(Settings settings, Registry registry) throws SQLException {
        Setting own = settings.global("sqlFederation");
        long heap = Runtime.getRuntime().maxMemory();
        // On their way into SQL and through a driver, gathered rows are copied several times.
        long maxBytes = own.get("maxGatheredBytes").number(1, Long.MAX_VALUE / 4, Math.min(256L << 20, heap / 16));
        Resources resources = new Resources(
                own.get("maxGatheredRows").number(1, Integer.MAX_VALUE - 1, 1_000_000),
                maxBytes,
                Math.max(maxBytes, heap / 8),
                own.get("maxInlineBytes").number(0, Integer.MAX_VALUE, 32 << 10));
        if (own.get("sqlFederationEnabled").flag(true)) {
            registry.addMerger(new ResultMerger() {
                @Override
                public int order() {
                    return ORDER;
                }

                @Override
                public Optional<MergePlan> plan(BoundQuery query, Route route) throws SQLException {
                    return Planner.plan(query, route, resources);
                }

                @Override
                public Optional<TableCopier> copier() {
                    return Optional.of(new TableCopies(resources));
                }
            });
        }
    }
}
