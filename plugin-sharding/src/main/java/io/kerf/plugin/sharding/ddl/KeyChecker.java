package io.kerf.plugin.sharding.ddl;

import io.kerf.api.bind.BoundStatement;
import io.kerf.api.bind.StatementChecker;
import io.kerf.api.bind.TableScan;
import io.kerf.api.error.ErrorCode;
import io.kerf.api.error.KerfException;
import io.kerf.api.schema.IndexSchema;
import io.kerf.api.schema.TableSchema;
import io.kerf.api.sql.Alteration;
import io.kerf.api.sql.ColumnDefinition;
import io.kerf.api.sql.Constraint;
import io.kerf.api.sql.Ddl;
import io.kerf.api.sql.Dialect;
import io.kerf.api.sql.Identifier;
import java.util.List;
import java.util.Optional;
import java.util.Set;
import java.util.TreeSet;

/** Refuses DDL that would give a sharded table a key that its shards cannot enforce, or no sharding column. */
record KeyChecker(UniqueKeys keys) implements StatementChecker {
    @Override
    public void check(BoundStatement statement) throws KerfException {
        Subject subject = Subject.of(statement).orElse(null);
        // The database will say that a table does not exist.
        if (subject == null
                || subject.table().schema().isEmpty()
                || subject.table().placement().nodes().size() == 1) {
            return;
        }
        TableSchema schema = subject.table().schema().get();
        if (statement.syntax() instanceof Ddl.CreateTable create) {
            List<String> missing = keys.missingColumns(subject.name(), schema);
            if (!missing.isEmpty()) {
                throw KerfException.refused(
                        "the table " + subject.name(), "its rule needs the column " + String.join(" and ", missing));
            }
            for (IndexSchema copied : create.related().isEmpty() ? List.<IndexSchema>of() : schema.indexes()) {
                require(subject, UniqueKeys.kindOf(copied), copied.columns());
            }
        }
        for (Constraint constraint : subject.added()) {
            // USING INDEX only gives a name to a key that is there.
            if (statement.dialect() == Dialect.POSTGRESQL
                    && statement.syntax() instanceof Ddl.AlterTable
                    && constraint.indexName() != null) {
                continue;
            }
            if (statement.syntax() instanceof Ddl.AlterTable alter && makesCounter(alter, constraint)) {
                continue;
            }
            require(
                    subject,
                    constraint.kind(),
                    constraint.columns().stream().map(Identifier::name).toList());
        }
        if (statement.syntax() instanceof Ddl.AlterTable alter && statement.dialect() == Dialect.MYSQL) {
            checkShrunkKeys(subject, schema, alter);
        }
    }

    /** The kernel numbers such a column once for all shards. */
    private static boolean makesCounter(Ddl.AlterTable alter, Constraint key) {
        for (Alteration alteration : alter.alterations()) {
            ColumnDefinition column = alteration instanceof Alteration.AddColumn add
                    ? add.column()
                    : alteration instanceof Alteration.ChangeColumn changed
                                    && changed.name()
                                            .name()
                                            .equalsIgnoreCase(
                                                    changed.column().name().name())
                            ? changed.column()
                            : null;
            if (column != null
                    && column.autoIncrement()
                    && key.columns().stream()
                            .map(Identifier::name)
                            .anyMatch(column.name().name()::equalsIgnoreCase)) {
                return true;
            }
        }
        return false;
    }

    /** MySQL takes a dropped column out of each key, and keeps the rest. */
    private void checkShrunkKeys(Subject subject, TableSchema schema, Ddl.AlterTable alter) throws KerfException {
        Set<String> dropped = new TreeSet<>(String.CASE_INSENSITIVE_ORDER);
        for (Alteration alteration : alter.alterations()) {
            if (alteration instanceof Alteration.DropColumn drop) {
                dropped.add(drop.name().name());
            }
        }
        for (IndexSchema index : schema.indexes()) {
            List<String> left = index.columns().stream()
                    .filter(column -> !dropped.contains(column))
                    .toList();
            if (!left.isEmpty() && left.size() < index.columns().size()) {
                require(subject, UniqueKeys.kindOf(index), left);
            }
        }
    }

    private void require(Subject subject, Constraint.Kind kind, List<String> columns) throws KerfException {
        String key = UniqueKeys.describe(kind, columns);
        TableScan table = subject.table();
        Optional<String> obstacle = keys.obstacle(subject.name(), table.placement(), table.schema(), columns, kind);
        if (key != null && obstacle.isPresent()) {
            throw new KerfException(
                    ErrorCode.UNENFORCEABLE_CONSTRAINT,
                    "Kerf refuses " + key + " of " + subject.name() + ": " + obstacle.get());
        }
    }
}
