package io.kerf.engine.plan.write;

import io.kerf.api.error.KerfException;
import io.kerf.api.rewrite.SqlText;
import io.kerf.api.run.Operand;
import io.kerf.api.schema.ColumnSchema;
import io.kerf.api.schema.TypeFamily;
import io.kerf.api.sql.Dialect;
import io.kerf.api.sql.Dml;
import io.kerf.api.sql.Expr;
import io.kerf.api.sql.From;
import io.kerf.api.sql.Node;
import io.kerf.api.sql.Query;
import io.kerf.api.sql.Span;
import io.kerf.engine.bind.Bound;
import io.kerf.engine.bind.Scan;
import io.kerf.engine.plan.Draft;
import io.kerf.engine.plan.restate.Destination;
import io.kerf.engine.rewrite.Template;
import io.kerf.engine.write.Form;
import io.kerf.engine.write.UniqueColumn;
import java.sql.SQLException;
import java.util.ArrayList;
import java.util.Comparator;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.TreeSet;
import java.util.stream.Collectors;
import java.util.stream.IntStream;
import org.jspecify.annotations.Nullable;

/** The assignments of an UPDATE to one table, divided into what a shard can compute and what has to be computed for it. */
final class NewColumns {
    /** Pieces of text. Each assignment that names an earlier one twice doubles them. */
    private static final int MOST_REPEATED = 1000;

    /**
     * One column's new value.
     *
     * @param target the column as the statement names it
     * @param own the expression for a shard; null if its value is always carried there
     * @param carried its position among the values that are read with each row; -1 if it is not read
     * @param given the value of a sharding column, where the statement has it
     * @param constant whether {@code own} means the same in an INSERT
     */
    record Change(
            ColumnSchema column,
            Template target,
            @Nullable Template own,
            int carried,
            @Nullable Operand given,
            boolean constant) {}

    /** An expression on logical tables, which is read with each row or, if it draws from a sequence, after the rows. */
    record Carried(
            Template expression,
            @Nullable ColumnSchema key,
            boolean draws,
            @Nullable Destination destination) {}

    private static final Set<TypeFamily> EXACTLY_CAST =
            Set.of(TypeFamily.INTEGER, TypeFamily.DECIMAL, TypeFamily.DATE, TypeFamily.DATETIME);

    private final Draft draft;
    private final Target target;
    private final List<UniqueColumn> unique;
    private final List<Change> changes = new ArrayList<>();
    private final List<Carried> carried = new ArrayList<>();
    private final List<Template> verbatim = new ArrayList<>();
    private final Set<String> assigned = new TreeSet<>(String.CASE_INSENSITIVE_ORDER);
    /** The new values so far, as expressions of the old row, where those give just what is stored. */
    private final Map<ColumnSchema, SqlText> repeatable = new HashMap<>();

    private final boolean changesKey;
    private @Nullable String immovable;

    /** What a run needs of it. */
    record Update(
            List<Change> changes,
            List<Carried> carried,
            List<Template> verbatim,
            boolean changesKey,
            @Nullable String immovable) {}

    private NewColumns(Draft draft, Target target, List<Dml.Assignment> own, List<UniqueColumn> unique) {
        this.unique = unique;
        this.draft = draft;
        this.target = target;
        this.changesKey = own.stream()
                .flatMap(assignment -> assignment.columns().stream())
                .anyMatch(name -> target.table()
                        .schema()
                        .column(name.name().name())
                        .filter(target.table().placing()::contains)
                        .isPresent());
    }

    static Update of(Draft draft, Dml.Update update, Target target, List<UniqueColumn> unique) throws SQLException {
        Bound bound = draft.bound();
        List<Dml.Assignment> own = update.set().stream()
                .filter(assignment -> bound.column(assignment.columns().get(0))
                        .map(found -> found.table() == target.table().scan())
                        .orElse(true))
                .toList();
        NewColumns columns = new NewColumns(draft, target, own, unique);
        for (Dml.Assignment assignment : own) {
            columns.add(assignment);
        }
        return new Update(columns.changes, columns.carried, columns.verbatim, columns.changesKey, columns.immovable);
    }

    private void add(Dml.Assignment assignment) throws SQLException {
        List<Expr.Column> names = assignment.columns();
        Expr value = assignment.value();
        boolean partial = (value instanceof Expr.Operation operation
                        && operation.operator().equals("[]="))
                || names.stream()
                        .anyMatch(name -> draft.bound().column(name).isEmpty()
                                || (name.table() != null && draft.bound().dialect() == Dialect.POSTGRESQL));
        if (partial) {
            if (!isOwn(Needs.of(draft.bound(), value))) {
                throw refused("it assigns to a part of a column, or to one that Kerf does not know, from other tables");
            }
            verbatim.add(draft.spreadEdits().compile(assignment.span()));
            immovable = "it assigns to a part of a column, or to one that Kerf does not know";
        } else if (value instanceof Expr.Row row
                && row.isSpelledOut()
                && row.values().size() == names.size()) {
            for (int i = 0; i < names.size(); i++) {
                add(
                        names.get(i),
                        row.values().get(i),
                        SqlText.EMPTY.copy(row.values().get(i).span()));
            }
        } else if (names.size() == 1) {
            add(names.get(0), value, SqlText.EMPTY.copy(value.span()));
        } else {
            addColumnsOfSubquery(names, value);
        }
    }

    private void addColumnsOfSubquery(List<Expr.Column> names, Expr value) throws SQLException {
        if (!(value instanceof Expr.Subquery)
                || draft.bound().dialect() != Dialect.POSTGRESQL
                || Needs.of(draft.bound(), value).random()) {
            throw refused("it assigns several columns from one subquery or row. Assign each by itself");
        }
        String list =
                IntStream.range(0, names.size()).mapToObj(i -> "kerf_" + i).collect(Collectors.joining(", "));
        for (int i = 0; i < names.size(); i++) {
            add(
                    names.get(i),
                    value,
                    SqlText.of("(SELECT kerf_" + i + " FROM ")
                            .copy(value.span())
                            .text(" kerf_row (" + list + "))"));
        }
    }

    private void add(Expr.Column name, Expr value, SqlText text) throws SQLException {
        Bound bound = draft.bound();
        ColumnSchema column = bound.column(name).orElseThrow().column();
        boolean key = target.table().placing().contains(column)
                || unique.stream().anyMatch(checked -> checked.column().equals(column));
        Needs needs = Needs.ofValue(draft, value);
        boolean asksDefault = InsertedRows.isDefault(value);
        if (asksDefault
                && (key
                        || column.defaultValue() == ColumnSchema.Default.COUNTER
                        || (column.defaultValue() == ColumnSchema.Default.VOLATILE
                                && target.table().scan().replicated()))) {
            throw refused("each shard would compute the DEFAULT of " + column.name() + " by itself. Give the value");
        }
        Operand given = key && (value instanceof Expr.Literal || value instanceof Expr.Parameter)
                ? bound.operand(value).orElse(null)
                : null;
        boolean own = isOwn(needs) && (!key || given != null);
        boolean constant = own && needs.columns().isEmpty();
        boolean read = !own || (changesKey && !constant);
        // In MySQL an assignment sees the new values of those before it, and a query only the old ones.
        boolean follows =
                bound.dialect() == Dialect.MYSQL && !bound.lexed().syntax().assignsAtOnce() && seesAssigned(value);
        SqlText asRead = follows ? withNewValues(value) : text;
        if (read && asRead == null) {
            String reason = "the value of " + column.name()
                    + " depends on a column that is assigned before it. Assign it first, or repeat that expression";
            if (!own) {
                throw refused(reason);
            }
            immovable = reason;
            read = false;
        }
        if (needs.draws() && (needs.queries() || !needs.columns().isEmpty())) {
            throw refused("the value of " + column.name()
                    + " mixes a sequence with columns, and each data source would count by itself");
        }
        if (asRead == null
                || asksDefault
                || needs.random()
                || needs.oneDatabase()
                || !EXACTLY_CAST.contains(column.family())) {
            repeatable.remove(column);
        } else {
            String[] around = StoredValue.of(column, bound.dialect()).split(Form.HOLE, -1);
            repeatable.put(column, SqlText.of(around[0]).append(asRead).text(around[1]));
        }
        if (read && asRead != null) {
            SqlText stored = new AssignedValue(bound, column).of(value, asRead);
            boolean bare = InsertedCells.isBare(value);
            Scan table = target.table().scan();
            Destination destination =
                    needs.draws() ? null : Destination.of(bound.dialect(), table, column.name(), bare);
            carried.add(
                    new Carried(draft.logicalEdits().compile(stored), key ? column : null, needs.draws(), destination));
        }
        changes.add(new Change(
                column,
                draft.spreadEdits().compile(name.name().span()),
                own ? draft.spreadEdits().compile(text) : null,
                read ? carried.size() - 1 : -1,
                given,
                constant));
        assigned.add(column.name());
    }

    /** With the expression of each column that is assigned before it; null if one cannot be repeated there. */
    private @Nullable SqlText withNewValues(Expr value) throws SQLException {
        Bound bound = draft.bound();
        List<Expr.Column> columns = new ArrayList<>(Needs.of(bound, value).columns());
        columns.sort(Comparator.comparingInt(column -> column.span().start()));
        List<From> tables = Clauses.tables((Dml) bound.syntax());
        // With several tables MySQL promises no order.
        if (tables.size() > 1
                || !(tables.get(0) instanceof From.Table)
                || value.descendants().stream().anyMatch(node -> node instanceof Query && seesAssigned(node))) {
            return null;
        }
        SqlText text = SqlText.EMPTY;
        int from = value.span().start();
        for (Expr.Column column : columns) {
            if (seesAssigned(column)) {
                SqlText earlier = bound.column(column)
                        .map(found -> repeatable.get(found.column()))
                        .orElse(null);
                if (earlier == null || text.parts().size() + earlier.parts().size() > MOST_REPEATED) {
                    return null;
                }
                text = text.copy(new Span(from, column.span().start())).append(earlier);
                from = column.span().end();
            }
        }
        return text.copy(new Span(from, value.span().end()));
    }

    private boolean seesAssigned(Node value) {
        return value.descendants().stream()
                .anyMatch(node -> node instanceof Expr.Column column
                        && assigned.contains(column.name().name())
                        && draft.bound()
                                .column(column)
                                .map(found -> found.table() == target.table().scan())
                                .orElse(true));
    }

    private boolean isOwn(Needs needs) {
        return isOwn(draft.bound(), needs, target.table().scan());
    }

    /** Whether it needs nothing but a row of this table. */
    static boolean isOwn(Bound bound, Needs needs, Scan table) {
        return needs.suits(table)
                && needs.columns().stream().allMatch(column -> bound.column(column)
                        .map(found -> found.table() == table)
                        .orElse(false));
    }

    private KerfException refused(String reason) {
        return KerfException.refused(draft.describe() + " across shards", reason);
    }
}
