package io.kerf.engine.plan.write;

import io.kerf.api.error.ErrorCode;
import io.kerf.api.error.KerfException;
import io.kerf.api.rewrite.SqlText;
import io.kerf.api.schema.ColumnSchema;
import io.kerf.api.schema.FunctionTraits;
import io.kerf.api.schema.TableSchema;
import io.kerf.api.sql.Dialect;
import io.kerf.api.sql.Expr;
import io.kerf.api.sql.Identifier;
import io.kerf.api.sql.Node;
import io.kerf.api.sql.Span;
import io.kerf.api.sql.Statement;
import io.kerf.engine.bind.Binder;
import io.kerf.engine.bind.Bound;
import io.kerf.engine.bind.Scan;
import io.kerf.engine.parse.MergeSyntax;
import io.kerf.engine.parse.MergeSyntax.Action;
import io.kerf.engine.parse.Parser;
import io.kerf.engine.parse.Token;
import io.kerf.engine.plan.Draft;
import io.kerf.engine.plan.Plan;
import io.kerf.engine.plan.Run;
import io.kerf.engine.plan.restate.Destination;
import io.kerf.engine.plan.restate.Phrase;
import io.kerf.engine.plan.restate.ValueQuery;
import io.kerf.engine.rewrite.EditSet;
import io.kerf.engine.rewrite.Template;
import io.kerf.engine.source.Source;
import io.kerf.engine.unit.Outcome;
import io.kerf.engine.unit.Unit;
import io.kerf.engine.write.Form;
import io.kerf.engine.write.RowKey;
import io.kerf.engine.write.Value;
import java.sql.SQLException;
import java.util.ArrayList;
import java.util.Comparator;
import java.util.HashMap;
import java.util.HashSet;
import java.util.LinkedHashMap;
import java.util.LinkedHashSet;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.stream.Collectors;
import java.util.stream.IntStream;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;

/**
 * {@code MERGE INTO … USING} across shards. One outer join tells for each source row which clause takes it, and the values.
 * The rows that it meets are locked, and then deleted or updated by their key; the others are inserted.
 */
final class MergeByKey implements Plan {
    /** Each round is lost to another writer, who has made progress. */
    private static final int ROUNDS = 50;

    private static final int MOST_INSERTED = 1000;
    private static final Set<String> CONSTANTS = Set.of(
            "DEFAULT", "NULL", "TRUE", "FALSE", "CURRENT_TIMESTAMP", "CURRENT_DATE", "LOCALTIMESTAMP", "CURRENT_TIME");

    private static final Set<FunctionTraits.Dependence> VARYING =
            Set.of(FunctionTraits.Dependence.RANDOM, FunctionTraits.Dependence.WRITES);

    /** A value that the statement gives as it is, or else the column of the query that has it. */
    private record Given(@Nullable Template constant, int column) {}

    /** {@code heads} has what stands before each value. */
    private record Clause(Action action, List<Template> heads, List<Given> values) {}

    private final String subject;
    private final Dialect dialect;
    private final RowKey key;
    private final List<Form> forms;
    private final String qualifier;
    private final Template with;
    private final Template target;
    private final Template from;
    private final Template table;
    private final List<Clause> clauses = new ArrayList<>();
    /** The columns of the query after the key: the position of the clause, and then the values. */
    private final List<Template> items = new ArrayList<>();

    private final Map<Integer, Destination> destinations = new HashMap<>();
    private final ValueQuery reader;
    private final Source home;
    private final Template described;

    /** Null for any other statement, and for one that a single database can run. */
    static @Nullable Plan of(Draft draft) throws SQLException {
        Bound bound = draft.bound();
        if (bound.dialect() == Dialect.MYSQL
                || !(bound.syntax() instanceof Statement.Unparsed unparsed)
                || unparsed.words().stream().noneMatch(word -> word.name().equalsIgnoreCase("MERGE"))) {
            return null;
        }
        boolean spread =
                unparsed.words().stream().anyMatch(word -> bound.placer().isSpread(word.name()));
        MergeSyntax merge = spread || !draft.routing(List.of()).alwaysOneShard() ? MergeSyntax.of(bound.lexed()) : null;
        return merge == null ? null : new MergeByKey(draft, merge, unparsed);
    }

    private MergeByKey(Draft draft, MergeSyntax merge, Statement.Unparsed statement) throws SQLException {
        Bound bound = draft.bound();
        Scan scan =
                new Binder(bound.lexed(), statement, bound.placer(), bound.catalog()).table(merge.table(), false, true);
        subject = "this MERGE on " + scan.table();
        dialect = bound.dialect();
        requireRepeatable(bound, merge, subject);
        TableSchema schema = scan.schema()
                .orElseThrow(
                        () -> new KerfException(ErrorCode.UNKNOWN_TABLE, "Table " + scan.table() + " does not exist"));
        boolean onlyInserts =
                merge.clauses().stream().allMatch(when -> !when.matched() || when.action() == Action.NOTHING);
        key = RowKey.of(dialect, schema)
                // Then it need only tell whether there is a row.
                .or(() -> schema.columns().stream()
                        .filter(column -> onlyInserts
                                && (!column.nullable() || RowKey.placing(scan).contains(column)))
                        .findFirst()
                        .map(column -> new RowKey(dialect, List.of(column), false)))
                .orElseThrow(() -> KerfException.refused(
                        subject + " across shards",
                        "the table has no primary key, nor a unique key on NOT NULL columns"))
                .with(RowKey.placing(scan));
        forms = key.forms();
        qualifier = bound.text(merge.qualifier()) + ".";
        reader = new ValueQuery(dialect, subject);
        EditSet edits = draft.logicalEdits();
        home = draft.sources().get(scan.placement().nodes().get(0).source());
        described = onShard(bound, statement, home.name(), edits.fork()).compile(draft.span());
        with = edits.compile(SqlText.EMPTY.copy(merge.with()).text(" "));
        target = edits.compile(merge.target());
        table = edits.compile(merge.table().span());
        from = edits.compile(SqlText.of(" FROM ")
                .copy(merge.source())
                .text(" LEFT JOIN ")
                .copy(merge.target())
                .text(" ON ")
                .copy(merge.on())
                .text(ValueQuery.cap(dialect)));
        SqlText choice = SqlText.of("CASE");
        for (int i = 0; i < merge.clauses().size(); i++) {
            MergeSyntax.When when = merge.clauses().get(i);
            List<Token> condition = when.condition();
            choice = choice.text(" WHEN " + qualifier
                            + dialect.quote(key.columns().get(0).name())
                            + (when.matched() ? " IS NOT NULL" : " IS NULL"))
                    .append(
                            condition == null
                                    ? SqlText.EMPTY
                                    : SqlText.of(" AND (")
                                            .append(text(condition, when, merge, schema))
                                            .text(")"))
                    .text(" THEN " + i);
        }
        choice = choice.text(" END");
        items.add(edits.compile(choice));
        for (MergeSyntax.When when : merge.clauses()) {
            List<Given> values = new ArrayList<>();
            List<String> columns = assignedColumns(bound, when, schema);
            for (List<Token> value : when.values()) {
                if (isConstant(value)) {
                    values.add(new Given(edits.compile(MergeSyntax.span(value)), -1));
                } else {
                    Destination destination = values.size() < columns.size()
                            ? Destination.of(dialect, scan, columns.get(values.size()), false)
                            : null;
                    if (destination != null) {
                        destinations.put(forms.size() + items.size(), destination);
                    }
                    // Only for the rows that the clause takes: for others it might fail.
                    values.add(new Given(null, forms.size() + items.size()));
                    items.add(edits.compile(SqlText.of("CASE WHEN ")
                            .append(choice)
                            .text(" = " + clauses.size() + " THEN (")
                            .append(text(value, when, merge, schema))
                            .text(") END")));
                }
            }
            List<Span> heads = when.action() == Action.INSERT ? List.of(when.head()) : when.columns();
            clauses.add(
                    new Clause(when.action(), heads.stream().map(edits::compile).toList(), values));
        }
    }

    /** The query runs again after each lock, and tests the conditions once for each value. */
    private static void requireRepeatable(Bound bound, MergeSyntax merge, String subject) throws SQLException {
        List<Token> with = Token.all(bound.text(merge.with()), bound.lexed().syntax());
        for (int i = 0; i < with.size(); i++) {
            if (with.get(i).is("INSERT", "UPDATE", "DELETE")
                    && !MergeSyntax.at(with, i - 1).is("FOR", "KEY", ".")) {
                throw KerfException.refused(
                        subject + " across shards", "it has a write within WITH. Use two statements in a transaction");
            }
        }
        for (MergeSyntax.When when : merge.clauses()) {
            List<Token> condition = when.condition();
            String query = "SELECT " + (condition == null ? "1" : bound.text(MergeSyntax.span(condition)));
            for (Node node : Parser.parse(bound.lexed().rewritten(query)).descendants()) {
                if (node instanceof Expr.Call call
                        && VARYING.contains(bound.function(call).dependence())) {
                    throw KerfException.refused(
                            subject + " across shards",
                            "a WHEN condition calls " + call.name().last().name()
                                    + "(), whose value may vary. Call it in the query after USING");
                }
            }
        }
    }

    /** One for each value of the clause; none if it assigns to a part of a column. */
    private static List<String> assignedColumns(Bound bound, MergeSyntax.When when, TableSchema schema) {
        String list = when.action() == Action.INSERT
                ? bound.text(when.head())
                : when.columns().stream().map(bound::text).collect(Collectors.joining(", ", "(", ")"));
        List<Token> tokens = Token.all(list, bound.lexed().syntax());
        if (tokens.isEmpty() || !tokens.get(0).is("(")) {
            return schema.columns().stream().map(ColumnSchema::name).toList();
        }
        return tokens.stream().anyMatch(token -> token.is(".", "["))
                ? List.of()
                : tokens.stream()
                        .takeWhile(token -> !token.is(")"))
                        .flatMap(token -> Stream.ofNullable(token.name()))
                        .map(Identifier::name)
                        .toList();
    }

    /** Gives the tables their names on one shard, where the statement is described. */
    private static EditSet onShard(Bound bound, Statement.Unparsed statement, String source, EditSet edits) {
        for (Identifier word : statement.words()) {
            bound.placer().ruleTables().getOrDefault(word.name(), List.of()).stream()
                    .filter(node -> node.source().equals(source))
                    .findFirst()
                    .ifPresent(node -> edits.replace(
                            word.span(),
                            SqlText.of(word.quoted() ? bound.dialect().quote(node.table()) : node.table())));
        }
        return edits;
    }

    private static boolean isConstant(List<Token> value) {
        return IntStream.range(0, value.size())
                .allMatch(i -> value.get(i).name() == null
                        || CONSTANTS.contains(value.get(i).word())
                        || MergeSyntax.at(value, i + 1).is("(")
                        || MergeSyntax.at(value, i - 1).is("::"));
    }

    /** WHEN NOT MATCHED sees only the source, so a name that the target has too is not ambiguous there. */
    private static SqlText text(List<Token> tokens, MergeSyntax.When when, MergeSyntax merge, TableSchema schema) {
        Span whole = MergeSyntax.span(tokens);
        Span alias =
                when.matched() || tokens.stream().anyMatch(token -> token.is("SELECT")) ? null : merge.sourceAlias();
        SqlText text = SqlText.EMPTY;
        int from = whole.start();
        for (int i = 0; alias != null && i < tokens.size(); i++) {
            Identifier name = tokens.get(i).name();
            if (name != null
                    && schema.column(name.name()).isPresent()
                    && !MergeSyntax.at(tokens, i - 1).is(".", "::", "AS")
                    && !MergeSyntax.at(tokens, i + 1).is(".", "(", "FROM")) {
                text = text.copy(new Span(from, name.span().start()))
                        .copy(alias)
                        .text(".");
                from = name.span().start();
            }
        }
        return text.copy(new Span(from, whole.end()));
    }

    private Phrase query(Map<Integer, Form> extra, Run run) throws SQLException {
        Phrase query = new Phrase(run).add(with).add("SELECT " + key.items(qualifier));
        Map<Integer, Phrase> expressions = new HashMap<>();
        for (int i = 0; i < items.size(); i++) {
            Phrase item = new Phrase(run).add(items.get(i));
            expressions.put(forms.size() + i, item);
            query.add(", ").add(item).add(" AS kerf_" + i);
        }
        ValueQuery.addItems(query, extra, expressions::get);
        return query.add(from);
    }

    private @Nullable Clause clause(List<Value> row) {
        String position = row.get(forms.size()).text();
        return position == null ? null : clauses.get(Integer.parseInt(position));
    }

    /** Reads again after each lock, so that the values are those of the locked rows. */
    private List<List<Value>> chooseAndLock(Run run) throws SQLException {
        Set<List<Value>> locked = new HashSet<>();
        for (int round = 0; round < ROUNDS; round++) {
            List<List<Value>> rows = reader.read(
                    run,
                    (extra, width) -> query(extra, run),
                    new ValueQuery.Columns(
                            at -> at < forms.size() ? forms.get(at) : null, at -> null, destinations::get));
            Set<List<Value>> met = new LinkedHashSet<>();
            for (List<Value> row : rows) {
                Clause clause = clause(row);
                boolean changes =
                        clause != null && (clause.action() == Action.UPDATE || clause.action() == Action.DELETE);
                if (changes && !met.add(row.subList(0, forms.size()))) {
                    throw new SQLException("MERGE command cannot affect row a second time", "21000");
                }
            }
            List<List<Value>> fresh = met.stream().filter(locked::add).toList();
            if (fresh.isEmpty()) {
                return rows;
            }
            for (List<List<Value>> part : ValueQuery.parts(fresh, RowKey.ROWS_AT_ONCE)) {
                new Phrase(run)
                        .add("SELECT 1 FROM ")
                        .add(table)
                        .add(" WHERE " + key.matches(part) + " FOR UPDATE")
                        .rows();
            }
        }
        throw new KerfException(ErrorCode.CONTENDED, "The rows of " + subject + " keep changing. Try again");
    }

    private void add(Given given, List<Value> row, Phrase sql) throws SQLException {
        Template constant = given.constant();
        if (constant != null) {
            sql.add(constant);
        } else {
            sql.add(row.get(given.column()).exactSql());
        }
    }

    private void change(Clause clause, List<List<Value>> rows, Parts parts, Run run) throws SQLException {
        Map<List<Value>, List<List<Value>>> alike = new LinkedHashMap<>();
        rows.forEach(row -> alike.computeIfAbsent(row.subList(forms.size(), row.size()), absent -> new ArrayList<>())
                .add(row));
        for (List<List<Value>> group : alike.values()) {
            for (List<List<Value>> part : ValueQuery.parts(group, RowKey.ROWS_AT_ONCE)) {
                Phrase sql = new Phrase(run)
                        .add(clause.action() == Action.DELETE ? "DELETE FROM " : "UPDATE ")
                        .add(target);
                for (int i = 0; i < clause.values().size(); i++) {
                    add(
                            clause.values().get(i),
                            part.get(0),
                            sql.add(i == 0 ? " SET " : ", ")
                                    .add(clause.heads().get(i))
                                    .add(" = "));
                }
                sql.add(" WHERE " + key.matches(part));
                parts.add(() -> sql.restated(Plan::run));
            }
        }
    }

    private void insert(Clause clause, List<List<Value>> rows, Parts parts, Run run) throws SQLException {
        for (List<List<Value>> part : ValueQuery.parts(rows, clause.values().isEmpty() ? 1 : MOST_INSERTED)) {
            Phrase sql = new Phrase(run)
                    .add("INSERT INTO ")
                    .add(table)
                    .add(" ")
                    .add(clause.heads().get(0))
                    .add(" VALUES ");
            for (int row = 0; row < part.size() && !clause.values().isEmpty(); row++) {
                for (int i = 0; i < clause.values().size(); i++) {
                    add(clause.values().get(i), part.get(row), sql.add(i > 0 ? ", " : row > 0 ? ", (" : "("));
                }
                sql.add(")");
            }
            parts.add(() -> sql.restated(Plan::run));
        }
    }

    @Override
    public Outcome run(Run run) throws SQLException {
        return run.executor().atomically(run.call(), () -> {
            List<List<Value>> rows = chooseAndLock(run);
            Parts parts = new Parts(run);
            // Rows that go make room for the keys of those that come.
            for (Clause clause : clauses.stream()
                    .sorted(Comparator.comparing(Clause::action))
                    .toList()) {
                List<List<Value>> own =
                        rows.stream().filter(row -> clause.equals(clause(row))).toList();
                if (clause.action() == Action.INSERT) {
                    insert(clause, own, parts, run);
                } else if (clause.action() != Action.NOTHING) {
                    change(clause, own, parts, run);
                }
            }
            return parts.outcome();
        });
    }

    @Override
    public Preview preview(Run run) throws SQLException {
        Preview query = query(Map.of(), run).planned(Plan::preview);
        return new Preview(query.units(), "join (" + query.merge() + "), lock the rows, and write them by key");
    }

    @Override
    public Unit representative(Run run) throws SQLException {
        return new Unit(home, described.render(new int[0], run.call()), described.slots());
    }
}
