package io.kerf.engine.plan.ddl;

import io.kerf.api.error.ErrorCode;
import io.kerf.api.error.KerfException;
import io.kerf.api.merge.Rows;
import io.kerf.api.place.Distribution;
import io.kerf.api.schema.ColumnSchema;
import io.kerf.api.sql.Alteration;
import io.kerf.api.sql.Constraint;
import io.kerf.api.sql.Ddl;
import io.kerf.api.sql.Dialect;
import io.kerf.api.sql.Identifier;
import io.kerf.api.sql.Name;
import io.kerf.engine.bind.Scan;
import io.kerf.engine.execute.Call;
import io.kerf.engine.lex.Lexed;
import io.kerf.engine.plan.Run;
import io.kerf.engine.unit.Outcome;
import io.kerf.engine.write.UniqueColumn;
import java.sql.SQLException;
import java.sql.SQLIntegrityConstraintViolationException;
import java.util.ArrayList;
import java.util.List;
import java.util.Objects;
import java.util.regex.Pattern;
import java.util.stream.Collectors;
import org.jspecify.annotations.Nullable;

/** Changes to the unique keys that Kerf keeps, since no shard can. */
final class NewKeys {
    private static final Pattern STOPS_COUNTING = Pattern.compile(
            "(?is).*\\b(DROP\\s+(IDENTITY|DEFAULT)|SET\\s+DEFAULT(?!.*\\b(nextval|NEXT\\s+VALUE)\\b))\\b.*");

    private static final Pattern COUNTS_ANEW = Pattern.compile("(?i)\\bADD\\s+GENERATED\\b");
    private static final Pattern DROPS_KEY =
            Pattern.compile("(?i)\\bDROP\\s+PRIMARY\\s+KEY\\b(?!(?s:.*)\\bPRIMARY\\s+KEY)");

    private NewKeys() {}

    /** Refuses what would leave a key unchecked, or could give rows on two shards one value of it. */
    static void requireKept(Change change, Scan table, Ddl.AlterTable alter) throws KerfException {
        boolean mysql = change.dialect() == Dialect.MYSQL;
        String text = change.text(alter.span());
        boolean dropsKey = DROPS_KEY.matcher(text).find();
        for (Alteration alteration : alter.alterations()) {
            Identifier name = null;
            if (alteration instanceof Alteration.ChangeColumn changed) {
                ColumnSchema old = column(table, changed.name());
                if (old != null
                        && !dropsKey
                        && !UniqueColumn.keys(table, old).isEmpty()
                        && !keepsValues(change, old, changed)) {
                    throw refusal("change the values of", table, old);
                }
                name = mysql && !changed.column().autoIncrement() ? changed.name() : null;
            } else if (alteration instanceof Alteration.Other other
                    && other.words().size() > 2
                    && STOPS_COUNTING.matcher(change.text(other.span())).matches()) {
                name = other.words().get(other.words().get(1).name().equalsIgnoreCase("COLUMN") ? 2 : 1);
            }
            ColumnSchema column = name == null ? null : column(table, name);
            if (column != null && !dropsKey && !COUNTS_ANEW.matcher(text).find()) {
                requireKept(table, column);
            }
        }
    }

    /** Call this before a column loses its counter. */
    static void requireKept(Scan table, ColumnSchema column) throws KerfException {
        if (!UniqueColumn.staysChecked(table, column)) {
            throw refusal("stop counting for", table, column);
        }
    }

    private static @Nullable ColumnSchema column(Scan table, Identifier name) {
        return table.schema().flatMap(schema -> schema.column(name.name())).orElse(null);
    }

    /** Whether values that differ stay so, and a number stays one. */
    private static boolean keepsValues(Change change, ColumnSchema old, Alteration.ChangeColumn changed) {
        String type = changed.column().type().name();
        boolean integer = Alterations.width(type) > 0;
        boolean decimal = type.matches("DECIMAL|NUMERIC");
        return !Alterations.computes(change, changed)
                && switch (old.family()) {
                    case INTEGER -> integer || decimal;
                    case DECIMAL -> old.scale() == 0 && (integer || decimal);
                    default -> true;
                };
    }

    private static KerfException refusal(String action, Scan table, ColumnSchema column) {
        return new KerfException(
                ErrorCode.UNENFORCEABLE_CONSTRAINT,
                "Kerf refuses to " + action + " " + table.table() + "." + column.name()
                        + ": nothing would then keep it unique over all shards. Drop its key first, or list it under"
                        + " props.application-unique-keys");
    }

    /** Compares the rows of different shards before a table gets such a key. */
    static void requireUnique(Change change, Ddl statement, Run run) throws SQLException {
        if (statement instanceof Ddl.CreateIndex create) {
            requireUnique(change, create.table(), create.index(), run);
        } else if (statement instanceof Ddl.AlterTable alter) {
            for (Alteration alteration : alter.alterations()) {
                if (alteration instanceof Alteration.AddConstraint add) {
                    requireUnique(change, alter.table(), add.constraint(), run);
                }
            }
        }
    }

    private static void requireUnique(Change change, Name name, Constraint key, Run run) throws SQLException {
        if (key.kind() != Constraint.Kind.UNIQUE && key.kind() != Constraint.Kind.PRIMARY_KEY) {
            return;
        }
        Scan table = change.lookUp(name);
        Distribution.Keyed keyed = table.keyed();
        List<String> columns = key.columns().stream()
                .map(Identifier::name)
                .filter(column ->
                        table.schema().flatMap(schema -> schema.column(column)).isPresent())
                .toList();
        if (keyed == null
                || columns.isEmpty()
                || columns.size() < key.columns().size()
                || keyed.partitioner().isKeptUnique(columns)
                || keyed.keys().stream()
                        .allMatch(part -> !part.columns().isEmpty()
                                && part.columns().stream()
                                        .allMatch(column -> columns.stream().anyMatch(column::equalsIgnoreCase)))) {
            return;
        }
        Dialect dialect = change.dialect();
        String list = columns.stream().map(dialect::quote).collect(Collectors.joining(", "));
        String query = "SELECT %s FROM %s WHERE %s GROUP BY %1$s HAVING COUNT(*) > 1 ORDER BY %1$s LIMIT 1"
                .formatted(
                        list,
                        change.text(name.span()),
                        columns.stream()
                                .map(column -> dialect.quote(column) + " IS NOT NULL")
                                .collect(Collectors.joining(" AND ")));
        Call call = run.call();
        Lexed text = call.text();
        List<String> values = new ArrayList<>();
        try (Outcome outcome =
                call.reading(() -> run.statements().run(Lexed.of(query, change.syntax(), false), call))) {
            Rows rows = Objects.requireNonNull(outcome.rows());
            for (int i = rows.next() ? 1 : columns.size() + 1; i <= columns.size(); i++) {
                values.add(String.valueOf(rows.cell(i).text()));
            }
        } finally {
            call.text(text);
        }
        if (!values.isEmpty()) {
            throw new SQLIntegrityConstraintViolationException(
                    "Duplicate entry (%s)=(%s) in %s, so it cannot get that unique key"
                            .formatted(String.join(", ", columns), String.join(", ", values), table.table()),
                    dialect == Dialect.MYSQL ? "23000" : "23505",
                    dialect == Dialect.MYSQL ? 1062 : dialect == Dialect.H2 ? 23505 : 0);
        }
    }
}
