package example.tenant;

import io.kerf.api.KerfPlugin;
import io.kerf.api.Registry;
import io.kerf.api.config.Setting;
import io.kerf.api.config.Settings;
import io.kerf.api.place.ByColumn;
import io.kerf.api.place.LogicalTable;
import io.kerf.api.place.Placement;
import io.kerf.api.route.SQLRouter;
import io.kerf.api.schema.DataNode;
import java.sql.SQLException;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.TreeMap;

public final class TenantPlugin implements KerfPlugin {
    @Override
    public String name() {
        return "tenant";
    }

    @Override
    public void install(Settings settings, Registry registry) throws SQLException {
        Setting rule = settings.rule("TENANT");
        if (rule.isPresent()) {
            Map<String, String> homes = new TreeMap<>(String.CASE_INSENSITIVE_ORDER);
            for (var tenant : rule.get("tenants").entries().entrySet()) {
                homes.put(tenant.getKey(), tenant.getValue().oneOf("data source", settings.dataSources()));
            }
            ByColumn byTenant = new ByColumn(name(), rule.get("column").text(), settings.dataSources(), homes::get);
            registry.addRouter(
                    new Router(50, byTenant, byTenant.nodes(rule.get("tables").texts())));
        }
    }

    private record Router(int order, ByColumn byTenant, Map<String, List<DataNode>> tables) implements SQLRouter {
        @Override
        public Optional<Placement> place(LogicalTable table) throws SQLException {
            return byTenant.place(table, tables);
        }
    }
}
