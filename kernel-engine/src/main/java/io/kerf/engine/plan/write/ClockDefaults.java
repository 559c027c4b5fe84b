package io.kerf.engine.plan.write;

import io.kerf.api.error.KerfException;
import io.kerf.api.rewrite.SqlText;
import io.kerf.api.schema.ColumnSchema;
import io.kerf.api.schema.TableSchema;
import io.kerf.api.sql.Dialect;
import io.kerf.api.sql.Dml;
import io.kerf.api.sql.Expr;
import io.kerf.api.sql.Node;
import io.kerf.api.sql.Query;
import io.kerf.api.sql.QueryBody;
import io.kerf.api.sql.Select;
import io.kerf.api.sql.Span;
import io.kerf.engine.bind.Bound;
import io.kerf.engine.bind.Scan;
import io.kerf.engine.lex.Lexed;
import io.kerf.engine.parse.Parser;
import io.kerf.engine.plan.Clock;
import io.kerf.engine.rewrite.EditSet;
import io.kerf.engine.write.Defaults;
import java.sql.SQLException;
import java.util.ArrayList;
import java.util.Comparator;
import java.util.List;
import java.util.Objects;
import java.util.regex.Matcher;
import java.util.regex.Pattern;
import org.jspecify.annotations.Nullable;

/** Spells out the defaults of a write that read the clock, so that they get the same time as its own calls. */
final class ClockDefaults implements Clock.Defaults {
    private static final Pattern DEFAULT_VALUES = Pattern.compile("(?i)\\bDEFAULT\\s+VALUES\\b");
    private static final String SELECT = "SELECT ";

    /** A default, within a query of its own. The calls are in the order of the text. */
    private record Formula(String query, List<Expr.Call> calls) {
        SqlText sql(Clock clock) {
            SqlText sql = SqlText.EMPTY;
            int from = SELECT.length();
            for (Expr.Call call : calls) {
                String digits = call.arguments().isEmpty()
                        ? ""
                        : call.arguments().get(0).span().textIn(query);
                sql = sql.text(query.substring(from, call.span().start())).append(clock.value(call.function(), digits));
                from = call.span().end();
            }
            return sql.text(query.substring(from));
        }
    }

    /** Puts {@code before} in the place of the span, and then the default if there is one. */
    private record Edit(Span span, String before, @Nullable Formula formula) {}

    private final Bound bound;
    private final List<Edit> edits = new ArrayList<>();

    private ClockDefaults(Bound bound) {
        this.bound = bound;
    }

    /** Null if the statement leaves no such default to the database. */
    static Clock.@Nullable Defaults of(Bound bound, Defaults defaults) throws SQLException {
        ClockDefaults found = new ClockDefaults(bound);
        for (Scan table : bound.scans()) {
            // The values of a replicated table are computed first.
            if (table.written() && !table.replicated()) {
                for (Dml dml : bound.all(Dml.class)) {
                    found.add(dml, table, defaults);
                }
            }
        }
        return found.edits.isEmpty() ? null : found;
    }

    private void add(Dml dml, Scan table, Defaults defaults) throws SQLException {
        Dml.Insert insert = dml instanceof Dml.Insert own
                        && own.table().span().contains(table.name().span())
                ? own
                : null;
        boolean assignsDefault = Clauses.assignments(dml).stream()
                .flatMap(assignment -> assignment.value().descendants().stream())
                .anyMatch(node -> node instanceof Expr value && InsertedRows.isDefault(value));
        if (insert == null && !assignsDefault) {
            return;
        }
        List<String> omitted = new ArrayList<>();
        List<Formula> formulas = new ArrayList<>();
        InsertedRows inserted = insert == null ? null : InsertedRows.of(insert, table);
        for (ColumnSchema column : table.schema().map(TableSchema::columns).orElse(List.of())) {
            Formula formula = column.defaultValue() == ColumnSchema.Default.VOLATILE && !table.generates(column.name())
                    ? formula(defaults.sql(bound, table, column))
                    : null;
            if (formula == null) {
                continue;
            }
            for (Dml.Assignment assignment : Clauses.assignments(bound, dml, table, column.name())) {
                List<Expr> values =
                        assignment.value() instanceof Expr.Row row ? row.values() : List.of(assignment.value());
                for (int i = 0; i < Math.min(values.size(), assignment.columns().size()); i++) {
                    if (assignment.columns().get(i).name().name().equalsIgnoreCase(column.name())) {
                        replace(values.get(i), formula);
                    }
                }
            }
            if (inserted != null && !replaceInRows(inserted, column, formula)) {
                omitted.add(column.name());
                formulas.add(formula);
            }
        }
        // H2's MERGE would also write an added column to the rows that it finds.
        if (insert != null && inserted != null && !omitted.isEmpty() && insert.verb() != Dml.Insert.Verb.MERGE) {
            append(insert, inserted, omitted, formulas);
        }
    }

    /** Null unless it reads the clock, and can stand in the statement. */
    private @Nullable Formula formula(@Nullable String sql) throws SQLException {
        if (sql == null) {
            return null;
        }
        try {
            Lexed query =
                    Lexed.of(SELECT + sql, bound.lexed().syntax(), bound.lexed().prepared());
            List<Expr.Call> calls = new ArrayList<>();
            for (Node node : Parser.parse(query).descendants()) {
                if (node instanceof Expr.Column || node instanceof Expr.Parameter) {
                    return null;
                }
                if (node instanceof Expr.Call call && Clock.isRead(call, bound)) {
                    calls.add(call);
                }
            }
            calls.sort(Comparator.comparingInt(call -> call.span().start()));
            return calls.isEmpty() ? null : new Formula(SELECT + sql, calls);
        } catch (KerfException unreadable) {
            return null;
        }
    }

    private void replace(Expr value, Formula formula) {
        if (InsertedRows.isDefault(value)) {
            edits.add(new Edit(value.span(), "", formula));
        }
    }

    /** False if the statement leaves the column out. */
    private boolean replaceInRows(InsertedRows inserted, ColumnSchema column, Formula formula) {
        int position = inserted.position(column.name());
        boolean given = position >= 0;
        for (List<Expr> row : Objects.requireNonNullElse(inserted.rows(), List.<List<Expr>>of())) {
            given &= position < row.size();
            if (given) {
                replace(row.get(position), formula);
            }
        }
        return given;
    }

    private void append(Dml.Insert insert, InsertedRows inserted, List<String> omitted, List<Formula> formulas) {
        List<String> names = omitted.stream().map(bound.dialect()::quote).toList();
        Span list = insert.columnList();
        QueryBody source = insert.source();
        if (!insert.set().isEmpty()) {
            Span end = Span.at(insert.set().get(insert.set().size() - 1).span().end());
            for (int i = 0; i < names.size(); i++) {
                edits.add(new Edit(end, ", " + names.get(i) + " = ", formulas.get(i)));
            }
        } else if (source == null) {
            Matcher words = DEFAULT_VALUES.matcher(bound.lexed().sql());
            if (list == null && words.find(insert.table().span().end())) {
                edits.add(new Edit(
                        new Span(words.start(), words.end() - "VALUES".length()),
                        "(" + String.join(", ", names) + ") ",
                        null));
                appendAll(words.end(), " (", formulas);
                edits.add(new Edit(Span.at(words.end()), ")", null));
            }
        } else if (list == null) {
            appendUnlisted(source, inserted, omitted, formulas);
        } else {
            List<Integer> ends = new ArrayList<>();
            boolean renames = insert.upsert() != null
                    && insert.upsert().rowAlias() != null
                    && !insert.upsert().rowAlias().columns().isEmpty();
            if (!renames && !insert.columns().isEmpty() && findEnds(source, ends)) {
                edits.add(new Edit(Span.at(list.end() - 1), ", " + String.join(", ", names), null));
                ends.forEach(end -> appendAll(end, ", ", formulas));
            }
        }
    }

    /** Without a list PostgreSQL takes fewer values than there are columns. */
    private void appendUnlisted(QueryBody source, InsertedRows inserted, List<String> omitted, List<Formula> formulas) {
        if (!(source instanceof QueryBody.Values values) || bound.dialect() != Dialect.POSTGRESQL) {
            return;
        }
        int last = inserted.position(omitted.get(omitted.size() - 1));
        for (Expr.Row row : values.rows()) {
            for (int i = row.values().size(); i <= last; i++) {
                int known = omitted.indexOf(inserted.columns().get(i));
                Span end = Span.at(row.span().end() - 1);
                edits.add(known < 0 ? new Edit(end, ", DEFAULT", null) : new Edit(end, ", ", formulas.get(known)));
            }
        }
    }

    private void appendAll(int offset, String first, List<Formula> formulas) {
        for (int i = 0; i < formulas.size(); i++) {
            edits.add(new Edit(Span.at(offset), i == 0 ? first : ", ", formulas.get(i)));
        }
    }

    /** Collects where each row or select list ends. False if one cannot take another value. */
    private boolean findEnds(QueryBody body, List<Integer> ends) {
        if (body instanceof Query query) {
            return findEnds(query.body(), ends);
        }
        if (body instanceof QueryBody.SetOperation operation) {
            return operation.operands().stream().allMatch(operand -> findEnds(operand, ends));
        }
        if (body instanceof QueryBody.Values values) {
            values.rows().forEach(row -> ends.add(row.span().end() - 1));
            return values.rows().stream()
                    .allMatch(row -> !row.values().isEmpty()
                            && row.values().get(row.values().size() - 1).span().end()
                                    < row.span().end());
        }
        // The short form TABLE t has no select list in its text.
        if (body instanceof Select select
                && !select.items().isEmpty()
                && bound.lexed().sql().regionMatches(true, select.span().start(), "SELECT", 0, "SELECT".length())) {
            return ends.add(select.items().get(select.items().size() - 1).span().end());
        }
        return false;
    }

    @Override
    public void spell(EditSet into, Clock clock) {
        for (Edit edit : edits) {
            SqlText text = SqlText.of(edit.before());
            into.replace(
                    edit.span(),
                    edit.formula() == null ? text : text.append(edit.formula().sql(clock)));
        }
    }
}
