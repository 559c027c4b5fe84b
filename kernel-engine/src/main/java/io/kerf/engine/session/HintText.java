package io.kerf.engine.session;

import io.kerf.api.run.HintSet;
import java.math.BigInteger;
import java.util.List;
import java.util.Map;
import java.util.StringJoiner;
import java.util.regex.Pattern;
import org.jspecify.annotations.Nullable;

/** Writes hints as a comment, for another Kerf to read. */
final class HintText {
    /** Nothing here can end the comment, a hint or a value. */
    private static final Pattern PLAIN = Pattern.compile("[\\p{L}\\p{N}_$.:@+-]+");

    private final StringJoiner pairs = new StringJoiner(", ", "/* kerf: ", " */ ").setEmptyValue("");
    private boolean exact = true;

    private HintText() {}

    /** Null if one would not be read back as it is: an algorithm may place an Integer unlike a BigInteger. */
    static @Nullable String of(HintSet hints) {
        HintText text = new HintText();
        text.add("DATA_SOURCE_NAME", hints.dataSource());
        text.flag("WRITE_ROUTE_ONLY", hints.writeRouteOnly());
        text.flag("SHADOW", hints.shadow());
        text.flag("SKIP_SQL_REWRITE", hints.skipRewrite());
        hints.disabledAudits().forEach(name -> text.add("DISABLE_AUDIT_NAMES", name));
        text.values("SHARDING_DATABASE_VALUE", hints.databaseValues());
        text.values("SHARDING_TABLE_VALUE", hints.tableValues());
        return text.exact ? text.pairs.toString() : null;
    }

    private void flag(String key, @Nullable Boolean value) {
        if (value != null) {
            pairs.add(key + "=" + value);
        }
    }

    private void values(String key, Map<String, List<Object>> byTable) {
        byTable.forEach((table, values) -> {
            boolean any = table.equals(HintSet.ANY_TABLE);
            exact &= any || PLAIN.matcher(table).matches();
            values.forEach(value -> add(any ? key : table + "." + key, value));
        });
    }

    private void add(String key, @Nullable Object value) {
        if (value instanceof String text && PLAIN.matcher(text).matches()) {
            pairs.add(key + "='" + text + "'");
        } else if (value instanceof BigInteger number && number.bitLength() < 256) {
            pairs.add(key + "=" + number);
        } else if (value != null) {
            exact = false;
        }
    }
}
