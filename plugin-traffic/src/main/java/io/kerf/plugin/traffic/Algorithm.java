package io.kerf.plugin.traffic;

import io.kerf.api.config.Setting;
import io.kerf.api.error.KerfException;
import java.util.HashSet;
import java.util.List;
import java.util.Locale;
import java.util.Set;
import java.util.function.Predicate;
import java.util.regex.Pattern;
import java.util.regex.PatternSyntaxException;

/** An entry of {@code trafficAlgorithms}. */
record Algorithm(Type type, Predicate<String> texts) {
    private static final Pattern IGNORED = Pattern.compile("[\\s'\"`;]++");

    enum Type {
        SQL_HINT,
        SQL_MATCH,
        SQL_REGEX,
        FIRST_SQL,
        JDBC,
        PROXY;

        boolean isForTransactions() {
            return this == FIRST_SQL || this == JDBC || this == PROXY;
        }

        boolean needsProxies() {
            return this != FIRST_SQL && this != JDBC;
        }
    }

    static Algorithm read(Setting entry) throws KerfException {
        Type type = entry.get("type").constantOf("traffic algorithm type", Type.class);
        Setting props = entry.get("props");
        return new Algorithm(
                type,
                switch (type) {
                    case SQL_MATCH -> listed(props.get("sql"));
                    case SQL_REGEX -> matching(props.get("regex"));
                    case FIRST_SQL -> sql -> false;
                    case SQL_HINT, JDBC, PROXY -> sql -> true;
                });
    }

    /** Whether it may choose a statement with this text. */
    boolean takes(String sql) {
        return texts.test(sql);
    }

    private static Predicate<String> listed(Setting setting) throws KerfException {
        Set<String> texts = new HashSet<>();
        for (String item : setting.texts()) {
            List.of(item.split(";", -1)).forEach(sql -> texts.add(bare(sql)));
        }
        texts.remove("");
        if (texts.isEmpty()) {
            throw setting.error("SQL_MATCH needs the statements to forward, with semicolons between them");
        }
        return sql -> texts.contains(bare(sql));
    }

    private static String bare(String sql) {
        return IGNORED.matcher(sql).replaceAll("").toLowerCase(Locale.ROOT);
    }

    private static Predicate<String> matching(Setting setting) throws KerfException {
        try {
            Pattern pattern = Pattern.compile(setting.text().strip(), Pattern.DOTALL);
            return sql -> pattern.matcher(sql.strip()).matches();
        } catch (PatternSyntaxException e) {
            throw setting.error("is not a regular expression: " + e.getDescription());
        }
    }
}
