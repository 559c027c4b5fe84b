package io.kerf.plugin.federation.run;

import io.kerf.api.merge.FinalQuery;
import io.kerf.api.merge.TableCopier;
import io.kerf.api.schema.ColumnSchema;
import io.kerf.api.schema.IndexSchema;
import io.kerf.api.schema.TypeFamily;
import io.kerf.api.sql.Dialect;
import io.kerf.api.value.Carrier;
import java.sql.ResultSet;
import java.sql.SQLException;
import java.util.ArrayList;
import java.util.List;
import java.util.function.Function;
import java.util.stream.Collectors;
import org.jspecify.annotations.Nullable;

/** Gathers the tables that stored code reads, under the usual caps, for temporary tables of their own names. */
public record TableCopies(Resources resources) implements TableCopier {
    private static final int STATEMENT_CHARACTERS = 256 << 10;
    private static final int KEY_LENGTH = 100;
    private static final String MODEL = "kerf_model";
    private static final String DROP_MODEL = "DROP TEMPORARY TABLE IF EXISTS " + MODEL;

    @Override
    public <T> T copy(Dialect dialect, List<Table> tables, Use<T> use) throws SQLException {
        try (Budget budget = new Budget(resources)) {
            List<String> before = new ArrayList<>();
            List<String> after = new ArrayList<>();
            for (Table table : tables) {
                Copy copy = new Copy(dialect, table, before);
                copy.make(budget);
                table.model().ifPresent(model -> after.add(DROP_MODEL));
                after.add(
                        dialect == Dialect.MYSQL
                                ? "DROP TEMPORARY TABLE IF EXISTS " + copy.name
                                : "DROP TABLE IF EXISTS " + copy.name + " CASCADE");
            }
            return use.apply(new FinalQuery.Staging(before, after));
        }
    }

    /** Adds the statements for one table. */
    private static final class Copy {
        private final Dialect dialect;
        private final boolean mysql;
        private final Table table;
        private final String name;
        private final List<Carrier> carriers;
        private final List<String> statements;
        private final StringBuilder values = new StringBuilder();
        private boolean invalidLabels;

        Copy(Dialect dialect, Table table, List<String> statements) {
            this.dialect = dialect;
            this.mysql = dialect == Dialect.MYSQL;
            this.table = table;
            this.name = dialect.quote(mysql ? null : "pg_temp", table.name());
            this.carriers = table.schema().columns().stream()
                    .map(column -> Carrier.of(dialect, column))
                    .toList();
            this.statements = statements;
        }

        void make(Budget budget) throws SQLException {
            List<IndexSchema> indexes = table.schema().indexes().stream()
                    .filter(index -> !index.columns().isEmpty()
                            && index.columns().stream().allMatch(this::hasOrder))
                    .toList();
            // Code may name an index in a hint.
            IndexSchema primary = indexes.stream()
                    .filter(index -> index.primary()
                            && !index.partial()
                            && !columns(index).contains("(" + KEY_LENGTH + ")"))
                    .findFirst()
                    .orElse(null);
            String keys = indexes.stream()
                    .filter(index -> mysql)
                    .map(index -> (index.equals(primary)
                                    ? ", PRIMARY KEY"
                                    : ", KEY " + dialect.quote(index.primary() ? "kerf_key" : index.name()))
                            + columns(index))
                    .collect(Collectors.joining());
            String model = table.model().orElse(null);
            if (model == null) {
                statements.add("CREATE TEMPORARY TABLE " + name + " (" + each(carrier -> declaration(carrier, primary))
                        + keys + ")");
            } else {
                // The model may have the copy's name, and to rename a table would commit.
                statements.add("CREATE TEMPORARY TABLE " + MODEL + " LIKE " + model);
                statements.add("CREATE TEMPORARY TABLE " + name + " LIKE " + MODEL);
                statements.add(DROP_MODEL);
            }
            table.read(
                    each(carrier -> carrier.select(nameOf(carrier))),
                    budget.rowsToPass(carriers.size()),
                    row -> add(row, budget));
            flush();
            for (IndexSchema index : mysql ? List.<IndexSchema>of() : indexes) {
                // GROUP BY goes by a primary key.
                statements.add(
                        index.primary()
                                ? "ALTER TABLE " + name + " ADD PRIMARY KEY" + columns(index)
                                : "CREATE INDEX ON " + name + columns(index));
            }
        }

        private String each(Function<Carrier, String> sql) {
            return carriers.stream().map(sql).collect(Collectors.joining(", "));
        }

        private String nameOf(Carrier carrier) {
            return dialect.quote(carrier.column().name());
        }

        /** Without the word NULL, an older MySQL would fill the first TIMESTAMP with the time. */
        private String declaration(Carrier carrier, @Nullable IndexSchema primary) {
            ColumnSchema column = carrier.column();
            // MySQL's IS NULL finds the zero dates of such a column.
            boolean required = mysql
                    && !column.nullable()
                    && (column.family() == TypeFamily.DATE || column.family() == TypeFamily.DATETIME);
            return nameOf(carrier) + " " + carrier.type() + carrier.collate()
                    + (primary != null
                                    && primary.columns()
                                            .contains(carrier.column().name())
                            ? ""
                            : required ? " NOT NULL" : " NULL")
                    + (carrier.column().visible() ? "" : " INVISIBLE");
        }

        /** The table's own index may be of another kind than a B-tree, which does not take every value. */
        private boolean hasOrder(String name) {
            ColumnSchema column = table.schema().column(name).orElseThrow();
            boolean string = column.family() == TypeFamily.TEXT || column.family() == TypeFamily.BINARY;
            boolean unique = table.schema().indexes().stream()
                    .anyMatch(index -> index.unique() && index.columns().contains(name));
            return (unique && !mysql)
                    || (column.family() != TypeFamily.OTHER
                            && (!string || (column.precision() > 0 && column.precision() <= 5 * KEY_LENGTH)));
        }

        private String columns(IndexSchema index) {
            return index.columns().stream()
                    .map(name -> table.schema().column(name).orElseThrow())
                    .map(column -> dialect.quote(column.name())
                            + (mysql && column.precision() > KEY_LENGTH ? "(" + KEY_LENGTH + ")" : ""))
                    .collect(Collectors.joining(", ", " (", ")"));
        }

        private void add(ResultSet row, Budget budget) throws SQLException {
            int start = values.length();
            values.append(start == 0 ? "(" : ",(");
            for (int i = 0; i < carriers.size(); i++) {
                Carrier carrier = carriers.get(i);
                String value = carrier.read(row, i + 1);
                // A lax SQL mode stores an unknown label as the empty text, which a strict one does not take.
                invalidLabels |= "".equals(value)
                        && carrier.column().family() == TypeFamily.ENUM
                        && !carrier.column().labels().contains("");
                values.append(i == 0 ? "" : ",").append(carrier.literal(value));
            }
            values.append(')');
            budget.add(
                    (long) Character.BYTES * (values.length() - start) + (long) Budget.VALUE_BYTES * carriers.size(),
                    table.name());
            if (values.length() > STATEMENT_CHARACTERS) {
                flush();
            }
        }

        private void flush() {
            if (!values.isEmpty()) {
                statements.add(Carrier.insert(dialect, invalidLabels) + " INTO " + name + " (" + each(this::nameOf)
                        + ") VALUES " + values);
                values.setLength(0);
            }
        }
    }
}
