package io.kerf.plugin.federation.run;

import io.kerf.api.schema.ColumnSchema;
import io.kerf.api.schema.TypeFamily;
import io.kerf.api.sql.Dialect;
import io.kerf.api.value.Carrier;
import java.sql.ResultSet;
import java.sql.SQLException;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import java.util.stream.IntStream;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;

/** The rows of one input in one run. */
final class Gathered {
    private static final int LONGEST_VARCHAR = 1000;
    /** How many each type holds at four bytes apiece. */
    private static final Map<String, Integer> CHARACTERS =
            Map.of("text", 16_383, "mediumtext", 4_194_303, "longtext", Integer.MAX_VALUE);

    private final Dialect dialect;
    private final Input input;
    private final List<Carrier> carriers = new ArrayList<>();
    private final List<@Nullable String[]> rows = new ArrayList<>();
    private long characters;
    private long bytes;
    private int mostOfOneShard;

    Gathered(Dialect dialect, Input input) {
        this.dialect = dialect;
        this.input = input;
    }

    /** Adds a shard's result. */
    void read(ResultSet result, Budget budget) throws SQLException {
        int[] positions = new int[input.columns().size()];
        for (int i = 0, position = 1; i < positions.length; i++) {
            positions[i] = position;
            position += Wire.width(dialect, input.columns().get(i));
        }
        int before = rows.size();
        boolean onRow = result.next();
        if (rows.isEmpty()) {
            describe(result, positions, onRow);
        }
        for (; onRow; onRow = result.next()) {
            @Nullable String[] row = new String[positions.length];
            long length = 0;
            for (int i = 0; i < row.length; i++) {
                String value = carriers.get(i).read(result, positions[i]);
                row[i] = value;
                length += value == null ? 0 : escapedLength(value);
            }
            long rowBytes = Character.BYTES * length + (long) Budget.VALUE_BYTES * row.length;
            budget.add(rowBytes, input.tables());
            bytes += rowBytes;
            characters += length + 4L * row.length;
            rows.add(row);
        }
        mostOfOneShard = Math.max(mostOfOneShard, rows.size() - before);
    }

    void release(Budget budget) {
        budget.release(rows.size(), bytes);
    }

    int mostOfOneShard() {
        return mostOfOneShard;
    }

    private static long escapedLength(String value) {
        long length = value.length();
        for (int i = 0; i < value.length(); i++) {
            char c = value.charAt(i);
            length += c < ' ' ? 6 : c == '"' || c == '\\' || c == '\'' ? 3 : 0;
        }
        return length;
    }

    private void describe(ResultSet result, int[] positions, boolean onRow) throws SQLException {
        carriers.clear();
        for (int i = 0; i < positions.length; i++) {
            Input.Column column = input.columns().get(i);
            ColumnSchema schema = column.schema() != null
                    ? column.schema()
                    : Wire.describe(
                            dialect,
                            column.name(),
                            result.getMetaData(),
                            positions[i],
                            onRow && dialect != Dialect.H2 ? result.getString(positions[i] + 2) : null);
            carriers.add(Carrier.of(dialect, schema));
        }
    }

    /** Only a row tells the collation of a computed text, and the branches of a union have to agree on it. */
    void borrowTexts(List<Gathered> all) {
        for (Gathered other : rows.isEmpty() ? all : List.<Gathered>of()) {
            if (other.input.place() == input.place() && !other.rows.isEmpty()) {
                IntStream.range(0, width())
                        .filter(i -> other.carrier(i).column().family() == TypeFamily.TEXT)
                        .forEach(i -> carriers.set(i, other.carrier(i)));
            }
        }
    }

    Input input() {
        return input;
    }

    List<@Nullable String[]> rows() {
        return rows;
    }

    /** About the length of its SQL. */
    long characters() {
        return characters;
    }

    int width() {
        return carriers.size();
    }

    Carrier carrier(int column) {
        return carriers.get(column);
    }

    /** The quoted name. */
    String name(int column) {
        return dialect.quote(input.columns().get(column).name());
    }

    /** The type with its collation. A text that MySQL has computed keeps its type, if that surely holds its longest value. */
    String declaration(int column) {
        Carrier carrier = carriers.get(column);
        if (dialect == Dialect.MYSQL
                && input.columns().get(column).schema() == null
                && carrier.column().family() == TypeFamily.TEXT) {
            int longest = values(column).mapToInt(String::length).max().orElse(0);
            String type = carrier.type();
            int holds = type.startsWith("varchar(") ? Integer.parseInt(type.replaceAll("\\D", "")) : 0;
            holds = CHARACTERS.getOrDefault(type, holds > LONGEST_VARCHAR ? 0 : holds);
            String snug = longest > LONGEST_VARCHAR ? "longtext" : "varchar(" + (longest + 1) + ")";
            return (holds >= Math.max(1, longest) ? type : snug) + carrier.collate();
        }
        return carrier.type() + carrier.collate();
    }

    /** Those that are not NULL. */
    Stream<String> values(int column) {
        return rows.stream().flatMap(row -> Stream.ofNullable(row[column]));
    }
}
