package io.kerf.plugin.sharding.route;

import io.kerf.api.error.ErrorCode;
import io.kerf.api.error.KerfException;
import io.kerf.api.error.UnplacedKey;
import io.kerf.api.run.Execution;
import io.kerf.api.run.Operand;
import io.kerf.api.schema.TypeFamily;
import io.kerf.api.value.Between;
import io.kerf.api.value.KeyType;
import io.kerf.plugin.sharding.algorithm.Mapping;
import io.kerf.plugin.sharding.algorithm.UnusableKey;
import java.sql.SQLException;
import java.time.LocalDateTime;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.BitSet;
import java.util.Comparator;
import java.util.List;
import java.util.Set;
import java.util.stream.Collectors;
import java.util.stream.IntStream;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;

/** One step of a rule, on the columns that the table really has. */
final class Chooser {
    private static final int MAX_FORMS = 512;
    private static final int MIN_ENUMERATED = 64;

    private final Mapping mapping;
    private final Layout.Axis axis;
    private final KeyColumn[] columns;
    private final KeyType firstType;

    /** Whether a key tells where its rows are. If not, each read asks every target. */
    private final boolean prunes;

    /** Whether all usual forms of a key lead to one target. */
    private final boolean uniform;

    private final boolean quickNumbers;
    private final boolean quickTexts;

    Chooser(Mapping mapping, Layout.Axis axis, List<KeyColumn> columns) {
        this.mapping = mapping;
        this.axis = axis;
        this.columns = columns.toArray(KeyColumn[]::new);
        KeyColumn first = columns.get(0);
        this.firstType = first.type();
        this.prunes = columns.stream().allMatch(this::prunesBy);
        this.uniform = prunes && (mapping.dependence() == Mapping.Dependence.VALUE || agreesOnSamples());
        this.quickNumbers = columns.size() == 1
                && (first.isPlainInteger() || (uniform && first.kind().equals("number")));
        this.quickTexts = columns.size() == 1 && first.family() == TypeFamily.TEXT;
    }

    private boolean prunesBy(KeyColumn column) {
        // The hash code of a time covers the writer's zone, and fractions that the column drops.
        boolean hashedTime = mapping.dependence() == Mapping.Dependence.HASH
                && Set.of(TypeFamily.DATE, TypeFamily.DATETIME, TypeFamily.INSTANT)
                        .contains(column.family());
        return column.spelledOneWay() && !hashedTime && !column.type().equals(KeyType.opaque());
    }

    private boolean agreesOnSamples() {
        List<List<Object>> samples = Stream.of(columns).map(KeyColumn::samples).toList();
        int rounds = samples.stream().anyMatch(List::isEmpty)
                ? 0
                : samples.stream().mapToInt(List::size).max().orElse(0);
        for (int shift = 0; shift < (columns.length == 1 ? 1 : 3); shift++) {
            for (int round = 0; round < rounds; round++) {
                Object[] keys = new Object[columns.length];
                for (int i = 0; i < keys.length; i++) {
                    keys[i] = samples.get(i)
                            .get((round + i * shift) % samples.get(i).size());
                }
                // The shortcut has compared the two forms already.
                boolean agreed = columns.length == 1
                        && columns[0].isPlainInteger()
                        && mapping.ofNumber((Long) keys[0]) != Mapping.UNDECIDED;
                BitSet found = new BitSet();
                if (!agreed && addKeys(keys, found) && found.cardinality() > 1) {
                    return false;
                }
            }
        }
        return true;
    }

    List<KeyColumn> columns() {
        return List.of(columns);
    }

    /** The column of a standard strategy; null for a complex one. */
    @Nullable
    KeyColumn onlyColumn() {
        return columns.length == 1 ? columns[0] : null;
    }

    Layout.Axis axis() {
        return axis;
    }

    boolean prunes() {
        return prunes;
    }

    /** Whether an Integer and the equal Long may lead to different targets. */
    boolean splitsIntegers() {
        return prunes
                && !uniform
                && Stream.of(columns).anyMatch(column -> column.kind().equals("number"));
    }

    /** @param bound whether the table is declared bound, so that a key's rows stay together whatever their Java type */
    boolean isExact(boolean bound) {
        return prunes
                && (uniform || bound)
                && Stream.of(columns).noneMatch(column -> column.family() == TypeFamily.INSTANT);
    }

    /** The hot path: the only target for a value, {@link Mapping#NONE}, or {@link Mapping#UNDECIDED}. */
    int quickly(@Nullable Object value, Execution execution, boolean stored) throws SQLException {
        if (value instanceof Long || value instanceof Integer) {
            long number = value instanceof Long wide ? wide.longValue() : ((Integer) value).longValue();
            return quickNumbers && firstType.keeps(number) ? mapping.ofNumber(number) : Mapping.UNDECIDED;
        }
        if (quickTexts && value instanceof String text && (stored || !Escapes.apply(text))) {
            Object key = stored ? firstType.stored(text, execution) : firstType.compared(text, execution);
            int target = text.equals(key) ? mapping.ofText(text) : Mapping.UNDECIDED;
            return target == Mapping.NONE ? Mapping.UNDECIDED : target;
        }
        return Mapping.UNDECIDED;
    }

    /** Adds the targets that may hold a row whose columns equal these values. False for all targets. */
    boolean addEqual(Object[] values, Execution execution, BitSet found) throws SQLException {
        Object[] keys = new Object[values.length];
        for (int i = 0; i < keys.length; i++) {
            keys[i] = columns[i].type().compared(values[i], execution);
            if (keys[i].equals(Operand.UNKNOWN) || (keys[i] instanceof Between && keys.length > 1)) {
                return false;
            }
        }
        if (!(keys[0] instanceof Between between
                ? addRange(between.low(), between.high(), found)
                : addKeys(keys, found))) {
            return false;
        }
        if (mapping.dependence() != Mapping.Dependence.VALUE) {
            // An application that binds an unusual form may have stored rows by it, through ShardingSphere.
            tryToAdd(values, found);
            for (Object[] escaped : Escapes.spellings(keys)) {
                tryToAdd(escaped, found);
            }
        }
        return true;
    }

    private boolean addKeys(Object[] keys, BitSet found) {
        BitSet own = new BitSet();
        boolean usable = false;
        List<Object[]> forms = forms(keys);
        for (Object[] form : forms) {
            usable |= tryToAdd(form, own);
        }
        if (own.isEmpty() && mapping.dependence() != Mapping.Dependence.VALUE) {
            usable |= tryToAdd(lastResort(keys), own);
        }
        found.or(own);
        return usable && forms.size() < MAX_FORMS;
    }

    private boolean tryToAdd(Object[] values, BitSet found) {
        try {
            mapping.addTargets(values, found);
            return true;
        } catch (UnusableKey unusable) {
            return false;
        }
    }

    /** Each combination of the columns' usual forms, up to a limit. */
    private List<Object[]> forms(Object[] keys) {
        List<Object[]> combinations = List.<Object[]>of(keys);
        for (int i = 0; i < keys.length && mapping.dependence() != Mapping.Dependence.VALUE; i++) {
            List<Object[]> more = new ArrayList<>();
            for (Object form : columns[i].forms(keys[i])) {
                for (int j = 0; j < combinations.size() && more.size() < MAX_FORMS; j++) {
                    Object[] combination = combinations.get(j).clone();
                    combination[i] = form;
                    more.add(combination);
                }
            }
            combinations = more;
        }
        return combinations;
    }

    private static Object[] lastResort(Object[] keys) {
        return Stream.of(keys).map(KeyColumn::lastResort).toArray();
    }

    /** Adds the targets that may hold a key between inclusive bounds. False for all targets. */
    boolean addRange(@Nullable Object low, @Nullable Object high, BitSet found) {
        try {
            if (mapping.addRange(low, high, found)) {
                return true;
            }
        } catch (UnusableKey unusable) {
            return false;
        }
        // Under a hash, rows that were bound in an unusual form may be anywhere.
        if (low == null || high == null || mapping.dependence() == Mapping.Dependence.HASH) {
            return false;
        }
        int limit = low instanceof LocalDateTime ? 2 : Math.max(MIN_ENUMERATED, axis.targets.size());
        if (low instanceof Long first && high instanceof Long last && (last - first < 0 || last - first >= limit)) {
            return false;
        }
        Comparator<Object> order = firstType.order().orElseThrow();
        Object key = low;
        for (int count = 0; count < limit; count++) {
            int target = quickNumbers && key instanceof Long number ? mapping.ofNumber(number) : Mapping.UNDECIDED;
            if (target >= 0) {
                found.set(target);
            } else if (target == Mapping.UNDECIDED && !addKeys(new Object[] {key}, found)) {
                return false;
            }
            if (order.compare(key, high) >= 0) {
                return true;
            }
            key = firstType.step(key, 1);
            if (key == null) {
                return false;
            }
        }
        return false;
    }

    /**
     * The target of a new row: where ShardingSphere puts it, provided that reads look there.
     *
     * @param source the source that is already chosen, or {@link Mapping#ANY}
     */
    int place(Object[] values, int source, Execution execution) throws SQLException {
        Object[] low = new Object[values.length];
        Object[] high = new Object[values.length];
        boolean sure = true;
        for (int i = 0; i < values.length; i++) {
            Object key = columns[i].type().stored(values[i], execution);
            if (key.equals(Operand.UNKNOWN) && prunes) {
                throw badKey(
                        values,
                        "it is not sure what the database would store in " + columns[i].name(),
                        UnplacedKey.of(axis.targets.table(), columns[i].name(), values[i]));
            }
            // Where reads ask every target any will do, but a number in a text column is at home with its text.
            boolean spelledOut = columns[i].family() == TypeFamily.TEXT && values[i] instanceof Number;
            boolean asBound = key.equals(Operand.UNKNOWN) || (!prunes && !spelledOut);
            low[i] = asBound ? values[i] : key instanceof Between between ? between.low() : key;
            high[i] = asBound ? values[i] : key instanceof Between between ? between.high() : key;
            sure &= low[i].equals(high[i]) || (values.length == 1 && hasOneTarget(low[i], high[i]));
        }
        try {
            int target = placeKeys(low, values, source);
            if (!sure || (!Arrays.equals(low, high) && placeKeys(high, values, source) != target)) {
                throw badKey(
                        values,
                        "the database may store anything from " + show(low) + " to " + show(high)
                                + ", and those lie on different shards. Give the value as the column holds it",
                        null);
            }
            if (target == Mapping.NONE) {
                throw new KerfException(
                        ErrorCode.NO_SHARD,
                        "No shard of " + axis.targets.table() + " takes " + show(low) + ": it leads to " + explain(low)
                                + ", and there are only " + axis.targets);
            }
            return target;
        } catch (UnusableKey unusable) {
            throw badKey(values, String.valueOf(unusable.getMessage()), unusable.getCause());
        }
    }

    private boolean hasOneTarget(Object low, Object high) {
        BitSet found = new BitSet();
        return addRange(low, high, found) && found.cardinality() <= 1;
    }

    private int placeKeys(Object[] keys, Object[] values, int source) throws UnusableKey {
        if (mapping.dependence() == Mapping.Dependence.VALUE) {
            return mapping.target(keys, source);
        }
        int asBound = tryToPlace(values, source);
        int first = Mapping.UNDECIDED;
        for (Object[] form : forms(keys)) {
            int target = tryToPlace(form, source);
            if (target >= 0 && target == asBound) {
                return target;
            }
            first = first >= 0 || target == Mapping.UNDECIDED ? first : target;
        }
        if (first >= 0) {
            return first;
        }
        Object[] last = lastResort(keys);
        return first == Mapping.NONE ? Math.max(Mapping.NONE, tryToPlace(last, source)) : mapping.target(last, source);
    }

    private int tryToPlace(Object[] values, int source) {
        try {
            return mapping.target(values, source);
        } catch (UnusableKey unusable) {
            return Mapping.UNDECIDED;
        }
    }

    private String explain(Object[] keys) throws UnusableKey {
        Object[] usable = forms(keys).stream()
                .filter(form -> tryToPlace(form, Mapping.ANY) == Mapping.NONE)
                .findFirst()
                .orElseGet(() -> lastResort(keys));
        return Messages.brief(mapping.explain(usable));
    }

    private KerfException badKey(Object[] values, String reason, @Nullable Throwable cause) {
        return new KerfException(
                ErrorCode.BAD_KEY,
                "Cannot place a row of " + axis.targets.table() + " by " + show(values) + ": " + reason,
                cause);
    }

    private String show(Object[] values) {
        return IntStream.range(0, values.length)
                .mapToObj(i -> columns[i].name() + " = " + Messages.brief(values[i]))
                .collect(Collectors.joining(", "));
    }
}
