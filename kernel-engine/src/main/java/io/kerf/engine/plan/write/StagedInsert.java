package io.kerf.engine.plan.write;

import io.kerf.api.error.KerfException;
import io.kerf.api.rewrite.SqlText;
import io.kerf.api.schema.ColumnSchema;
import io.kerf.api.sql.Dialect;
import io.kerf.api.sql.Dml;
import io.kerf.api.sql.Expr;
import io.kerf.api.sql.Query;
import io.kerf.api.sql.QueryBody;
import io.kerf.api.sql.Span;
import io.kerf.engine.bind.Bound;
import io.kerf.engine.bind.Scan;
import io.kerf.engine.plan.Draft;
import io.kerf.engine.plan.Plan;
import io.kerf.engine.plan.Run;
import io.kerf.engine.plan.restate.Phrase;
import io.kerf.engine.plan.restate.Spliced;
import io.kerf.engine.plan.restate.ValueQuery;
import io.kerf.engine.rewrite.EditSet;
import io.kerf.engine.rewrite.Template;
import io.kerf.engine.unit.Outcome;
import io.kerf.engine.write.Value;
import java.sql.SQLException;
import java.util.ArrayList;
import java.util.Comparator;
import java.util.HashMap;
import java.util.HashSet;
import java.util.IdentityHashMap;
import java.util.Iterator;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import java.util.Set;
import java.util.TreeMap;
import java.util.stream.IntStream;
import org.jspecify.annotations.Nullable;

/**
 * An INSERT whose rows Kerf cannot place, or copy, as they are written. It reads the query's rows, has the database
 * compute what else is needed, and then runs an INSERT of plain values in its place.
 */
final class StagedInsert implements Plan {
    /** Of one statement: well within each server's default limit on a packet. */
    static final int MOST_CHARACTERS = 1 << 20;

    private static final int MOST_ROWS = 1000;

    /** A value that the database computes. */
    private record Ask(Template expression, InsertedCells.Asked asked) {}

    /** A listed row, without its parentheses. */
    private record Listed(List<Spliced> parts, List<Ask> asks) {}

    private final String subject;
    private final Dialect dialect;
    private final Template with;
    private final Template head;
    private final Spliced tail;
    private final boolean returnsOnly;
    /** Whether only the database knows the columns, as those of a temporary table. */
    private final boolean unlisted;

    private final @Nullable Template nothing;
    private final @Nullable InsertedQuery query;
    private final List<Listed> listed = new ArrayList<>();
    private final List<@Nullable ColumnSchema> keys = new ArrayList<>();
    private final Map<Integer, Ask> drawn = new TreeMap<>();
    /** Null stands for DEFAULT. */
    private final List<@Nullable Ask> added = new ArrayList<>();
    /** For each gap of the tail; null stands for the next value that the row has borrowed from the query. */
    private final List<@Nullable Ask> tailValues = new ArrayList<>();

    private final ValueQuery answers;

    StagedInsert(Draft draft, Dml.Insert insert, Scan table, InsertedCells cells) throws SQLException {
        Bound bound = draft.bound();
        subject = draft.describe();
        dialect = bound.dialect();
        ChosenRowsPlan.refuseObstacles(draft, insert);
        unlisted = table.schema().isEmpty()
                && insert.columnList() == null
                && insert.set().isEmpty();
        EditSet edits = draft.logicalEdits();
        with = edits.compile(Clauses.with(insert));
        head = edits.compile(head(bound, insert, cells));
        answers = new ValueQuery(dialect, subject, Clauses.strictness(bound, insert), draft.writesElsewhere());
        query = insert.source() instanceof Query select ? new InsertedQuery(draft, insert, select, table, cells) : null;
        cells.columns().forEach(column -> keys.add(cells.key(column)));
        cells.added()
                .values()
                .forEach(
                        asked -> added.add(asked.map(value -> ask(value, edits)).orElse(null)));
        TreeMap<Span, @Nullable Ask> gaps = new TreeMap<>(Comparator.comparingInt(Span::start));
        cells.tail().forEach(gap -> gaps.put(gap.span(), ask(gap.value(), edits)));
        if (query != null) {
            query.drawn().forEach((position, asked) -> drawn.put(position, ask(asked, edits)));
            query.borrowed().forEach(span -> gaps.put(span, null));
        } else {
            list(insert, table, cells, edits, bound.lexed().sql());
        }
        tailValues.addAll(gaps.values());
        tail = Spliced.of(edits, tail(insert), List.copyOf(gaps.keySet()));
        returnsOnly = insert.upsert() == null && !insert.returning().isEmpty();
        nothing = insert.returning().isEmpty()
                ? null
                : edits.compile(SqlText.of("SELECT ")
                        .append(Clauses.list(insert.returning()))
                        .text(" FROM ")
                        .copy(insert.table().span())
                        .text(" WHERE 1 = 0"));
    }

    private static Ask ask(InsertedCells.Asked asked, EditSet edits) {
        return new Ask(edits.compile(asked.expression()), asked);
    }

    private SqlText head(Bound bound, Dml.Insert insert, InsertedCells cells) {
        List<SqlText> columns = new ArrayList<>();
        for (int i = 0; i < cells.columns().size(); i++) {
            columns.add(
                    insert.columnList() != null
                            ? SqlText.EMPTY.copy(insert.columns().get(i).span())
                            : SqlText.of(dialect.quote(cells.columns().get(i))));
        }
        cells.added().keySet().forEach(column -> columns.add(SqlText.of(dialect.quote(column))));
        SqlText head = SqlText.EMPTY
                .copy(new Span(Clauses.afterWith(insert), insert.table().span().end()))
                .append(
                        unlisted
                                ? SqlText.of(" ")
                                : SqlText.of(" (")
                                        .append(SqlText.join(", ", columns))
                                        .text(") "));
        Dml.Upsert upsert = insert.upsert();
        return (upsert != null && insert.verb() == Dml.Insert.Verb.MERGE ? head.copy(upsert.span()) : head)
                .text(GeneratedKeys.overriding(bound, insert) + " VALUES ");
    }

    /** From the upsert to the end of RETURNING, or only the items of that. */
    private static Span tail(Dml.Insert insert) {
        Dml.Upsert upsert = insert.verb() == Dml.Insert.Verb.MERGE ? null : insert.upsert();
        int end = insert.span().end();
        return new Span(
                upsert != null
                        ? upsert.span().start()
                        : insert.returning().isEmpty()
                                ? end
                                : insert.returning().get(0).span().start(),
                end);
    }

    private void list(Dml.Insert insert, Scan table, InsertedCells cells, EditSet edits, String text) {
        List<List<Expr>> rows =
                Objects.requireNonNull(InsertedRows.of(insert, table).rows());
        IdentityHashMap<InsertedCells.Asked, Ask> shared = new IdentityHashMap<>();
        for (int row = 0; row < rows.size(); row++) {
            List<InsertedCells.Gap> gaps = cells.rows().get(row);
            List<Span> parts = rows.get(row).stream().map(Expr::span).toList();
            if (insert.source() instanceof QueryBody.Values values && !parts.isEmpty() && gaps.isEmpty()) {
                Span whole = values.rows().get(row).span();
                // ROW(…) has a word before its parenthesis.
                parts = text.charAt(whole.start()) == '('
                        ? List.of(new Span(whole.start() + 1, whole.end() - 1))
                        : parts;
            }
            listed.add(new Listed(
                    parts.stream()
                            .map(part -> Spliced.of(
                                    edits,
                                    part,
                                    gaps.stream()
                                            .map(InsertedCells.Gap::span)
                                            .filter(part::contains)
                                            .toList()))
                            .toList(),
                    gaps.stream()
                            .map(gap -> shared.computeIfAbsent(gap.value(), asked -> ask(asked, edits)))
                            .toList()));
        }
    }

    /** What one row has to have computed: first for its own values, then for the added columns, then for the tail. */
    private List<Ask> asks(int row) {
        List<Ask> asks = new ArrayList<>(query == null ? listed.get(row).asks() : drawn.values());
        added.stream().filter(Objects::nonNull).forEach(asks::add);
        tailValues.stream().filter(Objects::nonNull).forEach(asks::add);
        return asks;
    }

    /** The SQL of each value, row by row. */
    private Iterator<String> answer(int rows, Run run) throws SQLException {
        List<ValueQuery.Question> questions = new ArrayList<>();
        List<Integer> positions = new ArrayList<>();
        Map<Ask, Integer> asked = new HashMap<>();
        Set<Integer> collated = new HashSet<>();
        for (int row = 0; row < rows; row++) {
            for (Ask ask : asks(row)) {
                InsertedCells.Asked cell = ask.asked();
                if (!cell.once() || !asked.containsKey(ask)) {
                    asked.put(ask, questions.size());
                    Phrase value = new Phrase(run).add(ask.expression());
                    questions.add(new ValueQuery.Question(value, cell.key(), cell.draws(), cell.destination()));
                    if (cell.collated()) {
                        collated.add(questions.size() - 1);
                        Phrase traits =
                                new Phrase(run).add("CONCAT(COERCIBILITY(").add(value);
                        traits.add("), COLLATION(").add(value).add("))");
                        questions.add(new ValueQuery.Question(traits, null, false, null));
                    }
                }
                positions.add(asked.get(ask));
            }
        }
        List<Value> values = answers.answer(run, new Phrase(run).add(with), questions);
        List<String> sql = new ArrayList<>();
        for (int position : positions) {
            String literal = sql(values.get(position), questions.get(position).key(), run);
            sql.add(collated.contains(position) ? collate(literal, values.get(position + 1)) : literal);
        }
        return sql.iterator();
    }

    /** {@code answer} is the digit of a coercibility, and then a collation. */
    private static String collate(String literal, Value answer) {
        String traits = String.valueOf(answer.text());
        return traits.matches("0\\w+_\\w+")
                ? StoredValue.insisting(literal, traits.substring(1))
                : traits.matches("2\\w+_\\w+") ? StoredValue.likeColumn(literal, traits.substring(1)) : literal;
    }

    private static String sql(Value value, @Nullable ColumnSchema key, Run run) throws KerfException {
        return key == null ? value.exactSql() : RowWriter.keySql(value, key, run);
    }

    @Override
    public Outcome run(Run run) throws SQLException {
        if (run.isDerived()) {
            throw KerfException.refused(
                    subject,
                    "it has a sharding key or a counted value of a type that Kerf cannot read, or an upsert that no shard can compute");
        }
        return run.withWarned(run.executor().atomically(run.call(), () -> {
            List<List<Value>> selected = query == null ? List.of() : query.read(run);
            int rows = query == null ? listed.size() : selected.size();
            if (rows == 0) {
                return nothing == null
                        ? new Outcome.Count(0)
                        : new Phrase(run).add(nothing).planned((plan, inner) -> inner.reading(() -> plan.run(inner)));
            }
            Iterator<String> answered = answer(rows, run);
            return query == null && rows == 1
                    ? insert(rows, selected, answered, run)
                    : run.call().amongRows(() -> insert(rows, selected, answered, run));
        }));
    }

    private Outcome insert(int rows, List<List<Value>> selected, Iterator<String> answered, Run run)
            throws SQLException {
        Parts parts = new Parts(run);
        for (int row = 0; row < rows; ) {
            Phrase sql = new Phrase(run).add(head);
            int first = row;
            do {
                addRow(sql.add(row == first ? "(" : ", ("), row, selected, answered, run);
                row++;
            } while (row < rows && tailValues.isEmpty() && row - first < MOST_ROWS && sql.length() < MOST_CHARACTERS);
            addTail(sql, query == null ? List.of() : selected.get(first), answered);
            int count = row - first;
            parts.add(() -> count == rows
                    ? sql.planned(Plan::run)
                    : run.call().afterRows(first, count, () -> sql.planned(Plan::run)));
        }
        return parts.outcome();
    }

    private void addRow(Phrase sql, int row, List<List<Value>> selected, Iterator<String> answered, Run run)
            throws SQLException {
        String separator = "";
        if (query == null) {
            for (Spliced part : listed.get(row).parts()) {
                part.addTo(sql.add(separator), answered);
                separator = ", ";
            }
        } else {
            List<Value> values = selected.get(row);
            int width = values.size() - query.borrowed().size();
            if (!unlisted && width != keys.size()) {
                throw new SQLException(
                        "The query of " + subject + " has " + width + " columns, for " + keys.size() + " to insert",
                        dialect == Dialect.POSTGRESQL ? "42601" : "21S01",
                        dialect == Dialect.MYSQL ? 1136 : 0);
            }
            for (int i = 0; i < width; i++) {
                sql.add(separator)
                        .add(
                                drawn.containsKey(i)
                                        ? answered.next()
                                        : sql(values.get(i), unlisted ? null : keys.get(i), run));
                separator = ", ";
            }
        }
        for (Ask ask : added) {
            sql.add(separator).add(ask == null ? "DEFAULT" : answered.next());
            separator = ", ";
        }
        sql.add(") ");
    }

    private void addTail(Phrase sql, List<Value> row, Iterator<String> answered) throws SQLException {
        List<String> values = new ArrayList<>();
        int borrowed = query == null ? 0 : row.size() - query.borrowed().size();
        for (Ask ask : tailValues) {
            values.add("(" + (ask == null ? row.get(borrowed++).exactSql() : answered.next()) + ")");
        }
        tail.addTo(sql.add(returnsOnly ? "RETURNING " : ""), values.iterator());
    }

    @Override
    public Preview preview(Run run) throws SQLException {
        if (query != null) {
            Preview rows = query.text(Map.of(), 0, run).planned(Plan::preview);
            return new Preview(rows.units(), "read the rows (" + rows.merge() + "), and insert them where they belong");
        }
        Phrase values = new Phrase(run).add(with).add("SELECT ");
        List<Ask> asks = IntStream.range(0, listed.size())
                .mapToObj(this::asks)
                .flatMap(List::stream)
                .distinct()
                .toList();
        for (int i = 0; i < asks.size(); i++) {
            values.add(i == 0 ? "" : ", ").add(asks.get(i).expression());
        }
        return new Preview(
                values.add(asks.isEmpty() ? "NULL" : "").planned(Plan::preview).units(),
                "compute these values, and insert the rows where they belong");
    }
}
