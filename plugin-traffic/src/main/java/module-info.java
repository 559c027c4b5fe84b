import org.jspecify.annotations.NullMarked;

/** Sends chosen statements from an embedded driver to proxies. */
@NullMarked
module io.kerf.plugin.traffic {
    requires static org.jspecify;
    requires transitive io.kerf.api;

    exports io.kerf.plugin.traffic;

    provides io.kerf.api.KerfPlugin with
            io.kerf.plugin.traffic.TrafficPlugin;
}
