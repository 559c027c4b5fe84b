package io.kerf.engine.config;

import io.kerf.api.error.KerfException;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.regex.Pattern;

/** Reads one entry of {@code dataSources}, in ShardingSphere's JDBC or proxy spelling. */
final class SourceReader {
    private static final String HIKARI = "com.zaxxer.hikari.HikariDataSource";
    private static final int LEAST_TIMEOUT = 250;
    private static final List<String> POOL_TEXTS = List.of(
            "poolName", "catalog", "schema", "connectionInitSql", "connectionTestQuery", "transactionIsolation");
    private static final List<String> POOL_FLAGS =
            List.of("readOnly", "registerMbeans", "allowPoolSuspension", "isolateInternalQueries");
    private static final List<String> POOL_TIMES =
            List.of("keepaliveTime", "validationTimeout", "leakDetectionThreshold", "initializationFailTimeout");

    /** These drivers take the login for a host or a port, and then log it. */
    private static final Pattern LOGIN_BEFORE_HOST = Pattern.compile("jdbc:(postgresql|mariadb)[a-z:-]*//[^/?]*@");

    private SourceReader() {}

    static SourceConfig read(String name, Place source) throws KerfException {
        Place url = source.either("jdbcUrl", "url", "standardJdbcUrl");
        Place driver = source.get("driverClassName");
        Place username = source.get("username");
        Place password = source.get("password");
        Place max = source.either("maximumPoolSize", "maxPoolSize");
        Place min = source.either("minimumIdle", "minPoolSize");
        Place timeout = time(source, "connectionTimeout");
        Place idle = time(source, "idleTimeout");
        Place lifetime = time(source, "maxLifetime");
        Place poolClass = source.get("dataSourceClassName");
        if (!poolClass.optionalText().orElse(HIKARI).equals(HIKARI)) {
            throw poolClass.error("Kerf pools connections with HikariCP: remove this key and that pool's own keys,"
                    + " or hand your own DataSource to Kerf.builder()");
        }
        Map<String, String> pool = new HashMap<>();
        readPool(source, pool);
        readPool(source.get("customPoolProps"), pool);
        Map<String, String> properties = new HashMap<>();
        for (Map.Entry<String, Place> entry :
                source.get("dataSourceProperties").children().entrySet()) {
            properties.put(entry.getKey(), entry.getValue().optionalText().orElse(""));
        }
        source.verify();

        if (!url.text().strip().startsWith("jdbc:")) {
            throw url.error("expected a JDBC URL, such as jdbc:postgresql://localhost/shop");
        }
        if (LOGIN_BEFORE_HOST.matcher(url.text().strip()).lookingAt()) {
            throw url.error(
                    "this driver takes no user or password before the host: give them as username and password");
        }
        int maxSize = (int) max.number(1, Integer.MAX_VALUE, SourceConfig.MAX_POOL_SIZE);
        long timeoutMillis = timeout.number(0, Long.MAX_VALUE, SourceConfig.CONNECTION_TIMEOUT);
        if (timeoutMillis != 0 && timeoutMillis < LEAST_TIMEOUT) {
            throw timeout.error("expected at least " + LEAST_TIMEOUT + " milliseconds, or 0 to wait for ever");
        }
        return new SourceConfig(
                name,
                url.text().strip(),
                driver.optionalText().orElse(null),
                username.optionalText().orElse(null),
                password.optionalText().orElse(null),
                maxSize,
                (int) min.number(0, maxSize, SourceConfig.MIN_IDLE),
                timeoutMillis,
                idle.number(0, Long.MAX_VALUE, SourceConfig.IDLE_TIMEOUT),
                lifetime.number(0, Long.MAX_VALUE, SourceConfig.MAX_LIFETIME),
                pool,
                properties,
                null);
    }

    private static void readPool(Place place, Map<String, String> into) throws KerfException {
        for (String key : POOL_TEXTS) {
            place.get(key).optionalText().ifPresent(text -> into.put(key, text));
        }
        for (String key : POOL_FLAGS) {
            if (place.get(key).optionalText().isPresent()) {
                into.put(key, Boolean.toString(place.get(key).flag(false)));
            }
        }
        for (String key : POOL_TIMES) {
            Place time = time(place, key);
            if (time.optionalText().isPresent()) {
                long least = key.equals("initializationFailTimeout") ? -1 : 0;
                into.put(key, Long.toString(time.number(least, Long.MAX_VALUE)));
            }
        }
        if (!place.get("autoCommit").flag(true)) {
            throw place.get("autoCommit").error("Kerf's connections start in auto-commit; call setAutoCommit(false)");
        }
    }

    private static Place time(Place place, String key) throws KerfException {
        return place.either(key, key + "Milliseconds");
    }
}
