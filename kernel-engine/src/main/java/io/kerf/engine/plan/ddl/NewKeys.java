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
import io.kerf.engine.execute.Outcome;
import io.kerf.engine.parse.Lexed;
import io.kerf.engine.plan.Run;
import io.kerf.engine.write.UniqueColumn;
import java.sql.SQLException;
import java.sql.SQLIntegrityConstraintViolationException;
import java.util.ArrayList;
import java.util.List;
import java.util.Objects;
import java.util.regex.Pattern;
import java.util.stream.Collectors;

/** Changes to the unique keys that Kerf keeps, since no shard can. */
final class NewKeys {
    /** Not DROP DEFAULT, by which a serial starts to become an identity. */
    private static final Pattern STOPS_COUNTING =
            Pattern.compile("(?is).*\\b(DROP\\s+IDENTITY|SET\\s+DEFAULT(?!.*\\b(nextval|NEXT\\s+VALUE)\\b))\\b.*");

    private static final Pattern KEEPS_KEY_TRUE =
            Pattern.compile("(?is).*\\b(ADD\\s+GENERATED|DROP\\s+PRIMARY\\s+KEY)\\b.*");

    private NewKeys() {}

    /** Kerf checks a key only for as long as it counts for its column. */
    static void requireKept(Change change, Scan table, Ddl.AlterTable alter) throws KerfException {
        boolean mysql = change.dialect() == Dialect.MYSQL;
        for (Alteration alteration : alter.alterations()) {
            Identifier name = null;
            if (alteration instanceof Alteration.ChangeColumn changed
                    && mysql
                    && !changed.column().autoIncrement()) {
                name = changed.name();
            } else if (alteration instanceof Alteration.Other other
                    && !mysql
                    && other.words().size() > 2
                    && STOPS_COUNTING.matcher(change.text(other.span())).matches()) {
                name = other.words().get(other.words().get(1).name().equalsIgnoreCase("COLUMN") ? 2 : 1);
            }
            ColumnSchema column = name == null || table.schema().isEmpty()
                    ? null
                    : table.schema().get().column(name.name()).orElse(null);
            if (column != null
                    && !table.generates(column.name())
                    && !UniqueColumn.keys(table, column).isEmpty()
                    && !KEEPS_KEY_TRUE.matcher(change.text(alter.span())).matches()) {
                throw new KerfException(
                        ErrorCode.UNENFORCEABLE_CONSTRAINT,
                        "Kerf refuses to stop counting for " + table.table() + "." + column.name()
                                + ": nothing would then keep it unique over all shards. Drop its key first, or list it under"
                                + " props.application-unique-keys");
            }
        }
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
