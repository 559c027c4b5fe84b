package io.kerf.proxy.mysql.driver;

import io.kerf.engine.config.SourceConfig;
import io.kerf.proxy.socket.BlockingSockets;
import java.util.HashMap;
import java.util.Map;
import java.util.StringJoiner;

/** The options that the proxy needs of a source's driver, whatever the configuration says. Each driver ignores the other's. */
public final class DriverOptions {
    private static final String VARIABLES = "sessionVariables";

    /** Drivers add to the mode, and a client would see that. */
    private static final String OWN_MODE = "sql_mode=@@global.sql_mode";

    private static final Map<String, String> FIXED = Map.ofEntries(
            // From the changed rows the found ones can be told, but not the other way round.
            Map.entry("useAffectedRows", "true"),
            // The text protocol's rows are passed on as they are.
            Map.entry("useServerPrepStmts", "false"),
            Map.entry("useCursorFetch", "false"),
            Map.entry("tinyInt1isBit", "false"),
            Map.entry("yearIsDateType", "false"),
            Map.entry("jdbcCompliantTruncation", "false"),
            Map.entry("characterEncoding", "UTF-8"),
            Map.entry("characterSetResults", "UTF-8"),
            // The proxy splits a client's statements itself, and each is checked.
            Map.entry("allowMultiQueries", "false"),
            Map.entry("allowLocalInfile", "false"),
            Map.entry("allowLoadLocalInfile", "false"),
            Map.entry("dumpQueriesOnException", "false"));

    private DriverOptions() {}

    public static SourceConfig apply(SourceConfig source) {
        Map<String, String> properties = new HashMap<>(source.driverProperties());
        properties.keySet().removeIf(DriverOptions::isFixed);
        properties.putAll(FIXED);
        if (source.url().startsWith("jdbc:mariadb:")) {
            // MySQL's driver means another interface by the same option.
            properties.putAll(BlockingSockets.optionFor(source));
        }
        Map<String, String> firsts = new HashMap<>(Map.of(VARIABLES, OWN_MODE));
        if (source.url().startsWith("jdbc:mysql:")) {
            // The installer extends that driver, which may lie on the class path.
            DriverOptions.class
                    .getModule()
                    .addReads(Internals.type("com.mysql.cj.Session").getModule());
            firsts.put("queryInterceptors", "io.kerf.proxy.mysql.connectorj.Installer");
        }
        firsts.forEach((name, first) -> properties.merge(name, first, (given, own) -> own + "," + given));
        // The drivers differ on whether the URL or a property wins.
        String[] parts = source.url().split("\\?", 2);
        StringJoiner options = new StringJoiner("&", "?", "").setEmptyValue("");
        for (String option : parts.length == 1 ? new String[0] : parts[1].split("&", -1)) {
            String[] pair = option.split("=", 2);
            if (pair.length == 2 && firsts.containsKey(pair[0])) {
                options.add(pair[0] + "=" + firsts.get(pair[0]) + "," + pair[1]);
                properties.remove(pair[0]);
            } else if (!isFixed(pair[0])) {
                options.add(option);
            }
        }
        return source.with(parts[0] + options, source.poolProperties(), properties);
    }

    private static boolean isFixed(String name) {
        return FIXED.keySet().stream().anyMatch(name::equalsIgnoreCase);
    }
}
