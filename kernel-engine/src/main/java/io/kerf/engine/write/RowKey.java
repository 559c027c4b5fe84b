package io.kerf.engine.write;

import io.kerf.api.error.KerfException;
import io.kerf.api.place.Distribution;
import io.kerf.api.schema.ColumnSchema;
import io.kerf.api.schema.TableSchema;
import io.kerf.api.schema.TypeFamily;
import io.kerf.api.sql.Dialect;
import io.kerf.engine.bind.Scan;
import java.math.BigDecimal;
import java.util.Comparator;
import java.util.LinkedHashSet;
import java.util.List;
import java.util.Objects;
import java.util.Optional;
import java.util.Set;
import java.util.StringJoiner;
import java.util.function.Function;
import java.util.stream.Collectors;
import java.util.stream.IntStream;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;

/**
 * The columns by which the rows of a table are found again.
 *
 * @param unique false where the table has no key, so that they find all the rows that are equal in them
 */
public record RowKey(Dialect dialect, List<ColumnSchema> columns, boolean unique) {
    /** Rows for each statement: few enough for every optimizer to keep using the key. */
    public static final int ROWS_AT_ONCE = 200;

    /** The primary key, or else a unique key without NULLs. A deferrable one, which may find several rows, comes last. */
    public static Optional<RowKey> of(Dialect dialect, TableSchema table) {
        return table.indexes().stream()
                .filter(index ->
                        index.unique() && !index.partial() && !index.columns().isEmpty())
                .sorted(Comparator.comparing(index -> index.deferrable() ? 2 : index.primary() ? 0 : 1))
                .map(index -> index.columns().stream()
                        .map(name -> table.column(name).orElseThrow())
                        .toList())
                .filter(columns -> columns.stream().noneMatch(ColumnSchema::nullable))
                .findFirst()
                .map(columns -> new RowKey(dialect, columns, true));
    }

    /** With more columns, such as those that tell a row's shard. */
    public RowKey with(List<ColumnSchema> more) {
        return new RowKey(
                dialect,
                Stream.concat(columns.stream(), more.stream()).distinct().toList(),
                unique);
    }

    public List<Form> forms() {
        return columns.stream().map(column -> Form.of(dialect, column)).toList();
    }

    /** The select list for its {@link #forms}. {@code prefix} goes before each name. */
    public String items(String prefix) {
        return items(prefix, 0);
    }

    /** The same, after a number of other keys' items. */
    public String items(String prefix, int before) {
        List<Form> forms = forms();
        // Under its own name, a column's text would be what ORDER BY means.
        return IntStream.range(0, forms.size())
                .mapToObj(i -> forms.get(i)
                                .select()
                                .replace(
                                        Form.HOLE,
                                        prefix + dialect.quote(columns.get(i).name())) + " AS kerf_key_" + (before + i))
                .collect(Collectors.joining(", "));
    }

    /** A condition for these rows, each of which starts with its key. */
    public String matches(List<List<Value>> rows) throws KerfException {
        return matches("", rows);
    }

    /** The same, with {@code prefix} before each name. */
    public String matches(String prefix, List<List<Value>> rows) throws KerfException {
        if (rows.isEmpty()) {
            return "1 = 0";
        }
        StringJoiner firsts =
                new StringJoiner(", ", prefix + dialect.quote(columns.get(0).name()) + " IN (", ")");
        Set<String> all = new LinkedHashSet<>();
        for (List<Value> row : rows) {
            firsts.add(row.get(0).exactSql());
            StringJoiner one = new StringJoiner(" AND ", "(", ")");
            for (int i = 0; i < columns.size(); i++) {
                one.add(equality(prefix, columns.get(i), row.get(i)));
            }
            all.add(one.toString());
        }
        String any = "(" + String.join(" OR ", all) + ")";
        // MySQL's UPDATE uses no index for a list of rows, and H2 none for an OR.
        return !unique
                ? any
                : columns.size() == 1 ? firsts.toString() : dialect == Dialect.H2 ? firsts + " AND " + any : any;
    }

    private String equality(String prefix, ColumnSchema column, Value value) throws KerfException {
        String name = prefix + dialect.quote(column.name());
        if (value.text() == null) {
            return name + " IS NULL";
        }
        // Such a type may have no equality, as json has none.
        return !unique && dialect == Dialect.POSTGRESQL && column.family() == TypeFamily.OTHER
                ? "CAST(" + name + " AS text) = CAST(CAST(" + value.exactSql() + " AS " + column.type() + ") AS text)"
                : name + " = " + value.exactSql();
    }

    /** The same for the same row. */
    public List<@Nullable String> identity(List<Value> row) {
        return row.subList(0, columns.size()).stream()
                .<@Nullable String>map(Value::text)
                .toList();
    }

    /** In the order of the key as far as it is of numbers, which is how MySQL meets the rows. */
    public <T> List<T> inOrder(List<T> rows, Function<T, List<Value>> values) {
        Comparator<T> order = Comparator.comparing(row -> true);
        for (int i = 0; i < columns.size() && columns.get(i).family().isExactNumber(); i++) {
            int at = i;
            order = order.thenComparing(row -> new BigDecimal(
                    Objects.requireNonNull(values.apply(row).get(at).text())));
        }
        return rows.stream().sorted(order).toList();
    }

    /** The columns that tell the shard of a row. */
    public static List<ColumnSchema> placing(Scan scan) {
        TableSchema schema = scan.schema().orElseThrow();
        Distribution.Keyed keyed = scan.keyed();
        return keyed == null
                ? List.of()
                : keyed.columns().stream()
                        .map(name -> schema.column(name).orElseThrow())
                        .toList();
    }
}
