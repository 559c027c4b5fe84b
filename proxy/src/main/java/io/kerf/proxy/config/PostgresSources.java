package io.kerf.proxy.config;

import io.kerf.engine.config.SourceConfig;
import io.kerf.proxy.postgres.dates.StyleScreen;
import io.kerf.proxy.postgres.dates.Zones;
import io.kerf.proxy.postgres.order.Transcript;
import io.kerf.proxy.socket.BlockingSockets;
import java.util.HashMap;
import java.util.Map;

/** How the proxy needs PostgreSQL's driver to behave, since it copies the sources' text to its clients. */
public final class PostgresSources {
    /** The last option of a name counts, so these override the configuration's. */
    private static final String OPTIONS =
            "binaryTransfer=false&binaryTransferEnable=&preferQueryMode=extended" + "&autosave=never";

    /**
     * The driver starts each session in the JVM's time zone, after which the server no longer tells its own. That is the one
     * set for the role or the database, or else in the file. Few accounts may read the file; initdb gives log_timezone the
     * same value.
     */
    private static final String SERVER_ZONE = """
            DO $kerf$ DECLARE zone text; BEGIN
              SELECT substr(setting, 10) INTO zone FROM pg_catalog.pg_db_role_setting, unnest(setconfig) AS setting
              WHERE setting ILIKE 'timezone=%' AND setrole IN (0, (SELECT oid FROM pg_catalog.pg_roles WHERE rolname = session_user))
                AND setdatabase IN (0, (SELECT oid FROM pg_catalog.pg_database WHERE datname = current_database()))
              ORDER BY setrole = 0, setdatabase = 0 LIMIT 1;
              IF zone IS NULL AND has_function_privilege('pg_catalog.pg_show_all_file_settings()', 'EXECUTE') THEN
                SELECT setting INTO zone FROM pg_catalog.pg_show_all_file_settings()
                WHERE lower(name) = 'timezone' AND error IS NULL ORDER BY seqno DESC LIMIT 1;
              END IF;
              PERFORM set_config('TimeZone', coalesce(zone, current_setting('log_timezone')), false);
            END $kerf$""";

    private static final String INIT = "connectionInitSql";

    private final Zones zones = new Zones();

    /** One for all, so that a RELOAD finds a source unchanged. */
    private final SourceConfig.Opening screen =
            connection -> StyleScreen.install(connection, zones, Transcript.install(connection)::marked);

    public Zones zones() {
        return zones;
    }

    public SourceConfig adjust(SourceConfig source) {
        Map<String, String> pool = new HashMap<>(source.poolProperties());
        pool.merge(INIT, SERVER_ZONE, (own, zone) -> zone + ";\n" + own);
        Map<String, String> driver = new HashMap<>(source.driverProperties());
        driver.putIfAbsent("ApplicationName", "Kerf");
        driver.putAll(BlockingSockets.optionFor(source));
        return source.with(source.url() + (source.url().contains("?") ? "&" : "?") + OPTIONS, pool, driver, screen);
    }
}
