package io.kerf.api.place;

import io.kerf.api.error.ErrorCode;
import io.kerf.api.error.KerfException;
import io.kerf.api.error.UnplacedKey;
import io.kerf.api.run.Execution;
import io.kerf.api.run.Operand;
import io.kerf.api.schema.Collation;
import io.kerf.api.schema.ColumnSchema;
import io.kerf.api.schema.IndexSchema;
import io.kerf.api.schema.TypeFamily;
import io.kerf.api.sql.Dialect;
import io.kerf.api.value.KeyType;
import java.math.BigDecimal;
import java.sql.SQLException;
import java.util.ArrayList;
import java.util.BitSet;
import java.util.List;
import java.util.Locale;
import java.util.Set;
import java.util.UUID;
import java.util.function.Function;
import java.util.regex.Pattern;
import java.util.stream.IntStream;
import org.jspecify.annotations.Nullable;

/** Finds the sources of one table of a {@link ByColumn}. */
final class ColumnHomes implements Partitioner {
    private static final Set<TypeFamily> FAMILIES =
            Set.of(TypeFamily.INTEGER, TypeFamily.DECIMAL, TypeFamily.TEXT, TypeFamily.ENUM, TypeFamily.UUID);
    private static final Pattern ASCII = Pattern.compile("[ -~]*");

    /** How the text that the author's function gets relates to the database's equality. */
    enum Reading {
        AS_IS,
        /** Within ASCII, the collation ignores no more than case and trailing spaces. */
        FOLDED,
        /** The collation may call any two texts equal, so a condition tells nothing. */
        LOOSE
    }

    private final String table;
    private final String subject;
    private final String column;
    private final List<String> sources;
    private final Function<String, @Nullable String> home;
    private final @Nullable IndexSchema looseKey;
    private final KeyType type;
    private final Reading reading;
    private final ShardSet all;
    private final List<ShardSet> each;

    ColumnHomes(
            LogicalTable table,
            @Nullable ColumnSchema key,
            String column,
            List<String> sources,
            Function<String, @Nullable String> home,
            @Nullable IndexSchema looseKey)
            throws SQLException {
        this.table = table.name();
        this.subject = table.name() + "." + column;
        this.column = column;
        this.sources = sources;
        this.home = home;
        this.looseKey = looseKey;
        if (key != null && !FAMILIES.contains(key.family())) {
            throw KerfException.refused(
                    "the table " + table.name(), "its rule cannot place rows by " + column + ", a " + key.type());
        }
        type = key == null ? KeyType.opaque() : KeyType.of(key, table.catalog(), sources.get(0));
        reading = key == null ? Reading.AS_IS : reading(key, table.catalog().dialect());
        all = ShardSet.all(sources.size());
        each = IntStream.range(0, sources.size()).mapToObj(ShardSet::of).toList();
    }

    private static Reading reading(ColumnSchema key, Dialect dialect) {
        Collation collation = key.collation();
        if (key.family() != TypeFamily.TEXT || (collation != null && collation.exact())) {
            return Reading.AS_IS;
        }
        // The Roman collations equate I with J, and U with V.
        return dialect == Dialect.MYSQL
                        && collation != null
                        && !collation.name().contains("roman")
                ? Reading.FOLDED
                : Reading.LOOSE;
    }

    Reading reading() {
        return reading;
    }

    boolean isExact() {
        return reading != Reading.LOOSE;
    }

    @Override
    public ShardSelector selector(Condition condition) {
        if (condition instanceof Condition.Equals equals
                && equals.column().equalsIgnoreCase(column)
                && reading != Reading.LOOSE) {
            return anyOf(equals.values().stream().map(this::selector).toList());
        }
        if (condition instanceof Condition.Any any) {
            return anyOf(any.parts().stream().map(this::selector).toList());
        }
        List<ShardSelector> parts = new ArrayList<>();
        if (condition instanceof Condition.All every) {
            every.parts().forEach(part -> parts.add(selector(part)));
        }
        return execution -> {
            ShardSet set = all;
            for (int i = 0; i < parts.size(); i++) {
                set = set.intersect(parts.get(i).select(execution));
            }
            return set;
        };
    }

    private ShardSelector selector(Operand operand) {
        return execution -> {
            Object value = operand.value(execution);
            if (value == null) {
                return ShardSet.NONE;
            }
            String key = value == Operand.UNKNOWN ? null : text(type.compared(value, execution));
            int position = key == null ? -1 : position(key);
            return position < 0 ? all : each.get(position);
        };
    }

    private static ShardSelector anyOf(List<ShardSelector> parts) {
        return parts.size() == 1
                ? parts.get(0)
                : execution -> {
                    BitSet union = new BitSet();
                    for (ShardSelector part : parts) {
                        part.select(execution).addTo(union);
                    }
                    return ShardSet.of(union);
                };
    }

    @Override
    public RowLocator locator() {
        return (key, execution) -> locate(key[0], execution);
    }

    private int locate(@Nullable Object value, Execution execution) throws SQLException {
        if (looseKey != null) {
            throw new KerfException(
                    ErrorCode.UNENFORCEABLE_CONSTRAINT,
                    "Kerf refuses this row: " + subject
                            + " decides its source, so two sources could each accept one value"
                            + " of the unique key (" + String.join(", ", looseKey.columns()) + "). Add " + column
                            + " to that key");
        }
        if (value == null) {
            throw new KerfException(
                    ErrorCode.NULL_KEY,
                    subject + " decides where a row lies, and cannot be NULL",
                    UnplacedKey.of(table, column, null));
        }
        String key = text(type.stored(value, execution));
        if (key == null) {
            throw new KerfException(
                    ErrorCode.BAD_KEY,
                    "Kerf cannot tell what %s would make of '%.80s'%s"
                            .formatted(
                                    subject,
                                    value,
                                    reading == Reading.FOLDED ? "; beyond ASCII it needs an exact collation" : ""),
                    UnplacedKey.of(table, column, value));
        }
        int position = position(key);
        if (position < 0) {
            throw new KerfException(
                    ErrorCode.NO_SHARD, "No data source takes the rows whose %s is '%.80s'".formatted(subject, key));
        }
        return position;
    }

    /** Null for what is not surely one key. */
    private @Nullable String text(Object key) {
        if (key instanceof String text) {
            if (reading != Reading.FOLDED) {
                return text;
            }
            return ASCII.matcher(text).matches() ? text.stripTrailing().toLowerCase(Locale.ROOT) : null;
        }
        if (key instanceof BigDecimal number) {
            return number.toPlainString();
        }
        return key instanceof Number || key instanceof UUID ? key.toString() : null;
    }

    private int position(String key) {
        String source = home.apply(key);
        return source == null ? -1 : sources.indexOf(source);
    }
}
