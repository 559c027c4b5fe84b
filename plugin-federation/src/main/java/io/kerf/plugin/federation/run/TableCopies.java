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

/** Gathers the rows of tables, under the usual caps, for temporary tables that are like them. */
public record TableCopies(Resources resources) implements TableCopier {
    private static final int STATEMENT_CHARACTERS = 256 << 10;
    private static final int KEY_LENGTH = 100;
    private static final String MODEL = "kerf_model";
    private static final String DROP_MODEL = "DROP TEMPORARY TABLE IF EXISTS " + MODEL;

    /** A copy's name as SQL. */
    public static String name(Dialect dialect, String copy) {
        return dialect.quote(dialect == Dialect.MYSQL ? null : "pg_temp", copy);
    }

    /**
     * What a system column was in the original of a row of PostgreSQL's. The rows lie in an heir of their copy, whose further
     * columns no star shows.
     */
    public static String systemColumn(String copy, String column, String alias) {
        return "(SELECT kerf_heir.kerf_%s AS %s FROM %s AS kerf_heir WHERE kerf_heir.ctid = %s.ctid)"
                .formatted(column, column, heir(copy), alias);
    }

    private static String heir(String copy) {
        return name(Dialect.POSTGRESQL, copy + "_rows");
    }

    @Override
    public <T> T copy(Dialect dialect, List<Table> tables, Use<T> use) throws SQLException {
        try (Budget budget = new Budget(resources)) {
            List<String> before = new ArrayList<>();
            List<String> after = new ArrayList<>();
            for (Table table : tables) {
                Copy copy = new Copy(dialect, table, before);
                copy.make(budget);
                table.model().filter(model -> dialect == Dialect.MYSQL).ifPresent(model -> after.add(DROP_MODEL));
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
        private final List<Carrier> system;
        /** The table that takes the rows. */
        private final String holder;

        private final List<String> statements;
        private final StringBuilder values = new StringBuilder();
        private boolean invalidLabels;

        Copy(Dialect dialect, Table table, List<String> statements) {
            this.dialect = dialect;
            this.mysql = dialect == Dialect.MYSQL;
            this.table = table;
            this.name = name(dialect, table.name());
            this.carriers = table.schema().columns().stream()
                    .map(column -> Carrier.of(dialect, column))
                    .toList();
            this.system = carriers.stream()
                    .filter(carrier -> !mysql && !carrier.column().visible())
                    .toList();
            this.holder = system.isEmpty() ? name : heir(table.name());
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
                statements.add(carriers.stream()
                        .filter(carrier -> !system.contains(carrier))
                        .map(carrier -> declaration(carrier, primary))
                        .collect(Collectors.joining(", ", "CREATE TEMPORARY TABLE " + name + " (", keys + ")")));
            } else if (!mysql) {
                statements.add("CREATE TEMPORARY TABLE " + name + " (LIKE " + model
                        + " INCLUDING STORAGE INCLUDING COMPRESSION)");
            } else {
                // The model may have the copy's name, and to rename a table would commit.
                statements.add("CREATE TEMPORARY TABLE " + MODEL + " LIKE " + model);
                statements.add("CREATE TEMPORARY TABLE " + name + " LIKE " + MODEL);
                statements.add(DROP_MODEL);
            }
            if (!system.isEmpty()) {
                statements.add(system.stream()
                        .map(carrier -> storedName(carrier) + " " + carrier.type())
                        .collect(Collectors.joining(
                                ", ", "CREATE TEMPORARY TABLE " + holder + " (", ") INHERITS (" + name + ")")));
            }
            table.read(
                    each(carrier -> table instanceof CopyingPlan.Reading
                            ? carrier.selectInFull(nameOf(carrier))
                            : carrier.select(nameOf(carrier))),
                    budget.rowsToPass(carriers.size()),
                    row -> add(row, budget));
            flush();
            for (IndexSchema index : mysql ? List.<IndexSchema>of() : indexes) {
                // GROUP BY goes by a primary key.
                if (index.primary()) {
                    statements.add("ALTER TABLE " + name + " ADD PRIMARY KEY" + columns(index));
                }
                if (!index.primary() || !system.isEmpty()) {
                    statements.add("CREATE INDEX ON " + holder + columns(index));
                }
            }
        }

        private String each(Function<Carrier, String> sql) {
            return carriers.stream().map(sql).collect(Collectors.joining(", "));
        }

        private String nameOf(Carrier carrier) {
            return dialect.quote(carrier.column().name());
        }

        private String storedName(Carrier carrier) {
            return system.contains(carrier) ? "kerf_" + carrier.column().name() : nameOf(carrier);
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
                    table.original());
            if (values.length() > STATEMENT_CHARACTERS) {
                flush();
            }
        }

        private void flush() {
            if (!values.isEmpty()) {
                statements.add(Carrier.insert(dialect, invalidLabels) + " INTO " + holder + " ("
                        + each(this::storedName) + ") VALUES " + values);
                values.setLength(0);
            }
        }
    }
}
