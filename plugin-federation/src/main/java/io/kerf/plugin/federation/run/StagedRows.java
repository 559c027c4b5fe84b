package io.kerf.plugin.federation.run;

import io.kerf.api.merge.FinalQuery;
import io.kerf.api.schema.ColumnSchema;
import io.kerf.api.schema.TypeFamily;
import io.kerf.api.sql.Dialect;
import io.kerf.api.value.Carrier;
import java.util.ArrayList;
import java.util.List;
import java.util.Locale;
import java.util.Optional;
import java.util.function.Supplier;
import java.util.stream.Collectors;
import java.util.stream.IntStream;
import org.jspecify.annotations.Nullable;

/** Puts gathered rows into temporary tables, in MySQL and H2. */
final class StagedRows {
    private static final int STATEMENT_CHARACTERS = 256 << 10;
    private static final int KEY_LENGTH = 100;
    private static final int MOST_INDEXES = 8;

    private final Dialect dialect;
    private final List<Gathered> tables = new ArrayList<>();

    StagedRows(Dialect dialect) {
        this.dialect = dialect;
    }

    /** Returns the table's name. */
    String add(Gathered rows) {
        tables.add(rows);
        return name(rows);
    }

    private static String name(Gathered rows) {
        return "kerf_rows_" + rows.input().blank();
    }

    /** Null if there is no table. */
    FinalQuery.@Nullable Staging staging() {
        if (tables.isEmpty()) {
            return null;
        }
        List<Supplier<String>> before = new ArrayList<>();
        tables.forEach(rows -> fill(rows, before));
        String drop = (dialect == Dialect.MYSQL ? "DROP TEMPORARY TABLE IF EXISTS " : "DROP TABLE IF EXISTS ")
                + tables.stream().map(StagedRows::name).collect(Collectors.joining(", "));
        return new FinalQuery.Staging(() -> before.stream().map(Supplier::get).iterator(), List.of(drop));
    }

    private void fill(Gathered rows, List<Supplier<String>> statements) {
        List<String> keys = IntStream.range(0, rows.width())
                .filter(i -> rows.input().columns().get(i).indexed())
                .mapToObj(i -> key(rows, i))
                .flatMap(Optional::stream)
                .limit(MOST_INDEXES)
                .toList();
        // Without the word NULL, an older MySQL would fill the first TIMESTAMP with the time.
        String columns = InlineRows.each(rows, i -> rows.name(i) + " " + rows.declaration(i) + " NULL");
        statements.add(() -> dialect == Dialect.MYSQL
                ? "CREATE TEMPORARY TABLE " + name(rows) + " (" + columns
                        + keys.stream().map(key -> ", KEY (" + key + ")").collect(Collectors.joining())
                        + end(rows.input().fullText())
                : "CREATE LOCAL TEMPORARY TABLE " + name(rows) + " (" + columns + ")");
        List<@Nullable String[]> all = rows.rows();
        boolean ignore = IntStream.range(0, rows.width()).anyMatch(i -> holdsInvalidLabel(rows, i));
        long characters = 0;
        for (int start = 0, end = 0; end < all.size(); ) {
            for (String value : all.get(end++)) {
                characters += value == null ? 5 : value.length() + 12;
            }
            if (characters > STATEMENT_CHARACTERS || end == all.size()) {
                List<@Nullable String[]> some = all.subList(start, end);
                statements.add(() -> insert(rows, some, ignore));
                start = end;
                characters = 0;
            }
        }
        if (dialect == Dialect.H2) {
            keys.forEach(key -> statements.add(() -> "CREATE INDEX ON " + name(rows) + " (" + key + ")"));
        }
    }

    private static String end(@Nullable List<String> fullText) {
        return fullText == null
                ? ")"
                : fullText.stream()
                        .map(key -> ", FULLTEXT (" + key + ")")
                        .collect(Collectors.joining("", "", ") ENGINE = MyISAM"));
    }

    /** A lax SQL mode stores an unknown label as the empty text, which a strict one does not take. */
    private static boolean holdsInvalidLabel(Gathered rows, int column) {
        ColumnSchema schema = rows.carrier(column).column();
        return schema.family() == TypeFamily.ENUM
                && !schema.labels().contains("")
                && rows.values(column).anyMatch(String::isEmpty);
    }

    private Optional<String> key(Gathered rows, int column) {
        ColumnSchema schema = rows.carrier(column).column();
        String type = rows.declaration(column).toLowerCase(Locale.ROOT);
        if (schema.family() == TypeFamily.OTHER || type.contains("large object") || type.equals("json")) {
            return Optional.empty();
        }
        boolean string = schema.family() == TypeFamily.TEXT || schema.family() == TypeFamily.BINARY;
        if (dialect == Dialect.MYSQL && string && schema.precision() == 0 && !type.startsWith("long")) {
            return Optional.empty();
        }
        boolean prefix =
                dialect == Dialect.MYSQL && string && (schema.precision() > KEY_LENGTH || type.startsWith("long"));
        return Optional.of(rows.name(column) + (prefix ? "(" + KEY_LENGTH + ")" : ""));
    }

    private String insert(Gathered rows, List<@Nullable String[]> some, boolean ignore) {
        StringBuilder sql = new StringBuilder(Carrier.insert(dialect, ignore))
                .append(" INTO ")
                .append(name(rows))
                .append(" VALUES ");
        for (int r = 0; r < some.size(); r++) {
            @Nullable String[] row = some.get(r);
            sql.append(r == 0 ? "(" : ",(");
            for (int i = 0; i < row.length; i++) {
                sql.append(i == 0 ? "" : ",").append(rows.carrier(i).literal(row[i]));
            }
            sql.append(')');
        }
        return sql.toString();
    }
}
