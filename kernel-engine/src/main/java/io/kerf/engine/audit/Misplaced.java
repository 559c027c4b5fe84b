package io.kerf.engine.audit;

import io.kerf.api.error.ErrorCode;
import io.kerf.api.error.KerfException;
import io.kerf.api.observe.DataFindings;
import io.kerf.api.place.Condition;
import io.kerf.api.place.Distribution;
import io.kerf.api.place.RowLocator;
import io.kerf.api.place.ShardSelector;
import io.kerf.api.place.ShardSet;
import io.kerf.api.run.Execution;
import io.kerf.api.schema.ColumnSchema;
import io.kerf.api.schema.DataNode;
import io.kerf.api.schema.TypeFamily;
import io.kerf.api.sql.Dialect;
import io.kerf.engine.admin.NoStatement;
import io.kerf.engine.plugin.Returned;
import java.math.BigDecimal;
import java.math.BigInteger;
import java.sql.ResultSet;
import java.sql.SQLException;
import java.time.DateTimeException;
import java.time.LocalDate;
import java.time.LocalDateTime;
import java.util.ArrayList;
import java.util.BitSet;
import java.util.List;
import java.util.Locale;
import java.util.Objects;
import java.util.Optional;
import java.util.UUID;
import java.util.regex.Pattern;
import java.util.stream.IntStream;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;

/**
 * Finds the rows that a read by their key would miss. Where such a read asks several nodes, as for a text that ignores case, a
 * row must also lie where some usual form of its key is written.
 */
final class Misplaced {
    private static final Execution RUN = new NoStatement();
    private static final int MAX_FORMS = 64;

    /** Characters that an older system may have hashed in their escaped spelling. */
    private static final Pattern ESCAPED = Pattern.compile("['\"\\\\\\p{Cntrl}]");

    private final List<DataNode> nodes;
    private final List<ColumnSchema> columns;
    private final @Nullable Object[] key;
    private final ShardSelector selector;
    private final RowLocator locator;

    /** Not so where hints have a say. */
    private final boolean keyDecides;

    private Misplaced(List<DataNode> nodes, Distribution.Keyed keyed, List<ColumnSchema> columns) throws SQLException {
        this.nodes = nodes;
        this.columns = columns;
        @Nullable Object[] values = new Object[columns.size()];
        key = values;
        selector = Returned.selector(
                keyed,
                new Condition.All(IntStream.range(0, values.length)
                        .<Condition>mapToObj(
                                i -> new Condition.Equals(columns.get(i).name(), List.of(run -> values[i])))
                        .toList()));
        locator = Returned.locator(keyed);
        keyDecides = keyed.keys().stream().noneMatch(step -> step.columns().isEmpty());
    }

    static Findings find(List<DataNode> nodes, Distribution.Keyed keyed, List<Shard> shards, TableReader reader)
            throws SQLException {
        Findings findings = new Findings(DataFindings.Kind.MISPLACED);
        Dialect dialect = reader.dialect();
        if (keyed.columns().isEmpty() || shards.isEmpty()) {
            return findings;
        }
        Misplaced judge = new Misplaced(nodes, keyed, shards.get(0).columns(keyed.columns()));
        for (Shard shard : shards) {
            List<ColumnSchema> shown = Stream.concat(
                            shard.columns(keyed.columns()).stream(), shard.columns(shard.rowKey()).stream())
                    .distinct()
                    .toList();
            reader.scan(
                    shard,
                    shown.stream().map(column -> dialect.quote(column.name())).toList(),
                    TableReader.KEYS_AT_ONCE,
                    row -> {
                        ShardSet homes = judge.homes(row, shard.position());
                        if (!homes.contains(shard.position())) {
                            List<@Nullable String> values = TableReader.texts(row, 1, shown);
                            findings.add(() -> "the row " + Shard.show(shown, values) + " lies in " + shard.node()
                                    + ", and belongs in " + judge.name(homes));
                        }
                    });
        }
        return findings;
    }

    private String name(ShardSet homes) {
        List<DataNode> named = new ArrayList<>();
        for (int position = homes.first(); position >= 0; position = homes.next(position)) {
            named.add(nodes.get(position));
        }
        return named.isEmpty() ? "no node" : (named.size() > 1 ? "one of " : "") + Findings.some(named);
    }

    /** Where the row may lie. */
    private ShardSet homes(ResultSet row, int position) throws SQLException {
        boolean hasNull = false;
        for (int i = 0; i < key.length; i++) {
            key[i] = value(row, i + 1, columns.get(i).family());
            hasNull |= key[i] == null;
        }
        if (hasNull) {
            return written(List.<@Nullable Object[]>of(key)).orElse(ShardSet.NONE);
        }
        ShardSet read = selector.select(RUN);
        if (read.size() > 1 || (read.size() == 1 && !read.contains(position))) {
            return keyDecides ? written(forms()).orElse(read) : read;
        }
        return read;
    }

    private static @Nullable Object value(ResultSet row, int at, TypeFamily family) throws SQLException {
        String text = row.getString(at);
        if (text == null) {
            return null;
        }
        try {
            return switch (family) {
                case INTEGER -> {
                    BigInteger number = row.getBigDecimal(at).toBigInteger();
                    yield number.bitLength() < Long.SIZE ? (Object) number.longValue() : number;
                }
                case DECIMAL -> new BigDecimal(text);
                case TEXT, ENUM -> text;
                case UUID -> UUID.fromString(text);
                case DATE -> LocalDate.parse(text);
                case DATETIME -> Objects.requireNonNullElse((Object) row.getObject(at, LocalDateTime.class), text);
                case INSTANT -> Objects.requireNonNullElse((Object) row.getTimestamp(at), text);
                default -> row.getObject(at);
            };
        } catch (IllegalArgumentException | DateTimeException unusual) {
            // Such as NaN, or a date of zeros.
            return text;
        }
    }

    /** The keys that a writer may have bound for this one; none if there is no telling. */
    private List<@Nullable Object[]> forms() {
        List<@Nullable Object[]> forms = List.<@Nullable Object[]>of(key);
        for (int i = 0; i < key.length; i++) {
            List<@Nullable Object[]> more = new ArrayList<>();
            for (Object value : forms(key[i], columns.get(i))) {
                for (@Nullable Object[] form : forms) {
                    @Nullable Object[] copy = form.clone();
                    copy[i] = value;
                    more.add(copy);
                }
            }
            forms = more.size() > MAX_FORMS ? List.of() : more;
        }
        return forms;
    }

    private static List<Object> forms(@Nullable Object value, ColumnSchema column) {
        if (value instanceof Long number) {
            List<Object> forms = new ArrayList<>(List.of(number));
            if (number == number.intValue()) {
                forms.add(number.intValue());
            }
            if (column.type().toLowerCase(Locale.ROOT).contains("unsigned")) {
                forms.add(BigInteger.valueOf(number));
            }
            return forms;
        }
        if (value instanceof UUID uuid) {
            return List.of(uuid, uuid.toString());
        }
        if (value instanceof String text
                && (column.family() == TypeFamily.TEXT || column.family() == TypeFamily.ENUM)
                && !ESCAPED.matcher(text).find()) {
            return List.of(text, text.stripTrailing());
        }
        return List.of();
    }

    /** Where these keys are written; empty if that cannot be told of each. */
    private Optional<ShardSet> written(List<@Nullable Object[]> forms) {
        BitSet homes = new BitSet();
        for (@Nullable Object[] form : forms) {
            try {
                homes.set(locator.locate(form.clone(), RUN));
            } catch (SQLException e) {
                if (!(e instanceof KerfException own && own.code() == ErrorCode.NO_SHARD)) {
                    return Optional.empty();
                }
            }
        }
        return forms.isEmpty() ? Optional.empty() : Optional.of(ShardSet.of(homes));
    }
}
