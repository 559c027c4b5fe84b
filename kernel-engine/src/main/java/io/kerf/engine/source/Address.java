package io.kerf.engine.source;

import io.kerf.api.sql.Dialect;
import io.kerf.engine.config.SourceConfig;
import java.util.Map;
import java.util.TreeMap;
import java.util.regex.Matcher;
import java.util.regex.Pattern;

/** The part of a source's settings that decides which database it reaches. */
final class Address {
    private static final Pattern OPTION = Pattern.compile("[?&;(,]([\\w.]+)=([^&;)]*)");
    private static final Pattern CHOOSES = Pattern.compile(
            "(?i).*(schema|catalog|host|port|socket(path)?|pipe)|database|dbname|pgdbname|options|init(sql)?|connectionInitSql|service");

    private Address() {}

    static String of(SourceConfig config) {
        Map<String, String> options = new TreeMap<>(config.driverProperties());
        options.putAll(config.poolProperties());
        Matcher option = OPTION.matcher(config.url());
        while (option.find()) {
            options.merge(option.group(1), option.group(2), String::concat);
        }
        options.keySet().removeIf(name -> !CHOOSES.matcher(name).matches());
        // In PostgreSQL a user may have a schema, or a search path, of its own.
        boolean personal = config.dialect() == Dialect.POSTGRESQL;
        return config.safeUrl() + options + (personal ? config.username() : "");
    }
}
