package io.kerf.engine.rewrite;

import io.kerf.api.run.Execution;
import io.kerf.api.run.Operand;
import io.kerf.api.schema.Catalog;
import io.kerf.engine.execute.Call;
import java.lang.ref.WeakReference;
import java.math.BigDecimal;
import java.sql.PreparedStatement;
import java.sql.ResultSet;
import java.sql.SQLException;
import java.time.LocalDate;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.concurrent.ConcurrentHashMap;
import java.util.regex.Matcher;
import java.util.regex.Pattern;
import org.jspecify.annotations.Nullable;

/**
 * MySQL's label for an unnamed item with parameters. A driver that prepares on the client writes their values into the
 * text, and so into the label.
 *
 * @param pieces the item's text before each parameter, and after the last
 * @param spelling how the driver writes values
 * @param asked the latest, by slot
 */
record ParameterLabel(List<String> pieces, int firstParameter, Spelling spelling, Map<Integer, Asked> asked)
        implements Operand {

    private static final Pattern SPELLED = Pattern.compile("CONCAT\\('(.)'', (\\w+)\\)");

    /** What the driver of a source writes before a quote within a text, and for NULL. */
    record Spelling(String source, String escape, String nothing) {}

    /** What a driver has written for a value. Each shard of a run needs it, and a plan must not keep the value. */
    record Asked(WeakReference<Object> value, String text) {}

    ParameterLabel(List<String> pieces, int firstParameter, Spelling spelling) {
        this(pieces, firstParameter, spelling, new ConcurrentHashMap<>());
    }

    /** Empty if the driver leaves parameters to the server, or cannot be asked now. */
    static Optional<Spelling> spelling(Catalog catalog) {
        try {
            return catalog.withAnyCopy(catalog.sources().get(0), connection -> {
                try (PreparedStatement statement = connection.prepareStatement("SELECT CONCAT(?, ?)")) {
                    statement.setString(1, "'");
                    statement.setString(2, null);
                    try (ResultSet result = statement.executeQuery()) {
                        Matcher label = SPELLED.matcher(result.getMetaData().getColumnLabel(1));
                        return label.matches()
                                ? Optional.of(new Spelling(catalog.sources().get(0), label.group(1), label.group(2)))
                                : Optional.empty();
                    }
                }
            });
        } catch (SQLException e) {
            return Optional.empty();
        }
    }

    /** A client of the proxy has prepared on a server, where the marks stay. */
    String sql(Call call) throws SQLException {
        StringBuilder label = new StringBuilder(pieces.get(0));
        for (int i = 1; i < pieces.size(); i++) {
            int slot = firstParameter + i - 1;
            boolean known = call.tap() == null && call.parameters().isSet(slot);
            label.append(known ? spell(slot, call) : "?").append(pieces.get(i));
        }
        return MySqlLabels.quoted(label.toString());
    }

    private String spell(int slot, Call call) throws SQLException {
        Object value = call.parameters().value(slot);
        if (value instanceof String text) {
            String start = text.substring(0, Math.min(text.length(), MySqlLabels.LONGEST))
                    .replace("\\", "\\\\")
                    .replace("'", spelling.escape() + "'");
            return "'" + (spelling.escape().equals("\\") ? start.replace("\"", "\\\"") : start) + "'";
        }
        if (value instanceof LocalDate || value instanceof java.sql.Date) {
            return "'" + value + "'";
        }
        if (value instanceof Boolean flag) {
            return flag ? "1" : "0";
        }
        if (value instanceof Number number) {
            return number instanceof BigDecimal exact && Math.abs(exact.scale()) < MySqlLabels.LONGEST
                    ? exact.toPlainString()
                    : number.toString();
        }
        return value == null ? spelling.nothing() : ask(slot, value, call);
    }

    /** How a driver writes a time or bytes depends on its version, its options and the setter. */
    @SuppressWarnings("ReferenceEquality") // an equal value may have come by another setter
    private String ask(int slot, Object value, Call call) throws SQLException {
        Asked last = asked.get(slot);
        if (last != null && last.value().get() == value) {
            return last.text();
        }
        String text = call.withConnection(spelling.source(), connection -> {
            try (PreparedStatement statement = connection.prepareStatement("SELECT 0=? LIMIT 0")) {
                call.parameters().bind(slot, statement, 1);
                try (ResultSet result = statement.executeQuery()) {
                    return result.getMetaData().getColumnLabel(1).substring("0=".length());
                }
            }
        });
        asked.put(slot, new Asked(new WeakReference<>(value), text));
        return text;
    }

    @Override
    public @Nullable Object value(Execution execution) {
        throw new IllegalStateException("a template writes the label itself");
    }
}
