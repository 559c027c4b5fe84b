package io.kerf.engine.plan.write;

import io.kerf.api.rewrite.SqlText;
import io.kerf.api.run.Operand;
import io.kerf.api.schema.IndexSchema;
import io.kerf.api.sql.Dialect;
import io.kerf.api.sql.Dml;
import io.kerf.api.sql.Expr;
import io.kerf.api.sql.From;
import io.kerf.api.sql.Limit;
import io.kerf.api.sql.Node;
import io.kerf.api.sql.Query;
import io.kerf.api.sql.Select;
import io.kerf.api.sql.SortKey;
import io.kerf.api.sql.Span;
import io.kerf.engine.bind.Bound;
import io.kerf.engine.bind.Scan;
import io.kerf.engine.execute.Outcome;
import io.kerf.engine.execute.Unit;
import io.kerf.engine.plan.Draft;
import io.kerf.engine.plan.Plan;
import io.kerf.engine.plan.Run;
import io.kerf.engine.plan.ShardSql;
import io.kerf.engine.rewrite.EditSet;
import io.kerf.engine.rewrite.Template;
import io.kerf.engine.route.Routing;
import io.kerf.engine.route.Selection;
import io.kerf.engine.write.Form;
import io.kerf.engine.write.RowKey;
import io.kerf.engine.write.Value;
import java.sql.SQLException;
import java.util.ArrayList;
import java.util.Comparator;
import java.util.HashSet;
import java.util.List;
import java.util.Set;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;

/**
 * A statement with a query of the form {@code … LIMIT n FOR UPDATE SKIP LOCKED} on a sharded table. If each shard locked
 * that many rows, other workers would find none. So the candidates are read first, and locked in their order until there
 * are enough; the statement then runs on those rows. The same serves any locking query within a PostgreSQL write.
 */
final class QueueRead implements Plan {
    private static final int SPARE_CANDIDATES = 32;

    private final Plan usual;
    private final Routing routing;
    private final ShardSql whole;
    private final RowKey key;
    private final List<Form> forms;
    private final @Nullable Operand limit;
    private final Template source;
    private final String byKey;
    private final Template filter;
    private final Template order;
    private final Template lock;
    private final Spliced statement;
    private final ValueQuery reader;

    private QueueRead(Draft draft, Query query, Scan table, RowKey key, PlanMaker usual) throws SQLException {
        Bound bound = draft.bound();
        Select select = (Select) query.body();
        Limit clause = query.limit();
        this.usual = RefusedPlan.unless(usual);
        this.routing = draft.routing(List.of());
        this.whole = draft.whole();
        this.key = key.with(WrittenTable.placing(table));
        this.forms = this.key.forms();
        this.limit = clause == null
                ? null
                : clause.count() == null
                        ? run -> 1
                        : bound.operand(clause.count()).orElseThrow();
        this.reader = new ValueQuery(bound.dialect(), draft.describe());
        EditSet edits = draft.logicalEdits();
        Expr where = select.where();
        From.Table from = (From.Table) select.from().get(0);
        // MySQL would rather scan a small table, and lock all of it.
        boolean forces = bound.dialect() == Dialect.MYSQL
                && from.indexHints().isEmpty()
                && table.schema().orElseThrow().indexes().stream().anyMatch(IndexSchema::primary);
        byKey = forces ? " FORCE INDEX (PRIMARY)" : "";
        source = edits.compile(from.span());
        filter = edits.compile(
                where == null
                        ? SqlText.of(" WHERE 1 = 1")
                        : SqlText.of(" WHERE (").copy(where.span()).text(")"));
        order = edits.compile(
                query.orderBy().isEmpty()
                        ? SqlText.EMPTY
                        : SqlText.of(" ORDER BY ").append(Clauses.list(query.orderBy())));
        Span locks = query.locks().get(0).span();
        lock = edits.compile(SqlText.of(" ").copy(locks));
        List<Span> gaps = new ArrayList<>(
                List.of(new Span(from.span().start(), select.span().end())));
        // A query that the client reads has to lock, or MySQL would show it the snapshot.
        Stream.concat(
                        Stream.ofNullable(clause).map(Limit::span),
                        Stream.ofNullable(query.span().equals(bound.syntax().span()) ? null : locks))
                .sorted(Comparator.comparingInt(Span::start))
                .forEach(gaps::add);
        statement = Spliced.of(edits, draft.span(), gaps);
    }

    /** Null for any other statement. */
    static @Nullable Plan of(Draft draft, PlanMaker usual) throws SQLException {
        Bound bound = draft.bound();
        // Such a write reads its query by a join, which cannot lock. MySQL's reads within a write lock anyway.
        boolean writes = bound.syntax() instanceof Dml && bound.dialect() == Dialect.POSTGRESQL;
        for (Query query : bound.all(Query.class)) {
            Scan table = query.locks().size() == 1 && (query.locks().get(0).skipLocked() || writes)
                    ? queue(bound, query)
                    : null;
            RowKey key = table == null
                    ? null
                    : table.schema()
                            .flatMap(schema -> RowKey.of(bound.dialect(), schema))
                            .orElse(null);
            if (table != null
                    && key != null
                    && (query.limit() != null
                            || (writes
                                    && !(bound.syntax() instanceof Dml.Insert)
                                    && draft.routing(List.of()).mayBeApart()))) {
                return new QueueRead(draft, query, table, key, usual);
            }
        }
        return null;
    }

    /** The table, if the query takes its rows, or a number of them, and depends on nothing around it. */
    private static @Nullable Scan queue(Bound bound, Query query) throws SQLException {
        Limit limit = query.limit();
        if ((limit != null && !isPlain(limit, query))
                || query.with() != null
                || !(query.body() instanceof Select select)
                || select.from().size() != 1
                || !(select.from().get(0) instanceof From.Table from)
                || select.distinct()
                || select.into() != null
                || select.groupBy() != null
                || select.having() != null
                || !select.windows().isEmpty()
                || select.qualify() != null
                || !bound.isRowByRow(query)) {
            return null;
        }
        List<Scan> own = bound.scans().stream()
                .filter(scan -> query.span().contains(scan.name().span()))
                .toList();
        for (Node node : query.descendants()) {
            boolean outer = node instanceof Expr.Column column
                    && bound.column(column)
                            .filter(found -> own.contains(found.table()))
                            .isEmpty();
            if (outer
                    || (node instanceof From.Table named
                            && own.stream().noneMatch(scan -> scan.name().equals(named.name())))) {
                return null;
            }
        }
        for (SortKey sort : query.orderBy()) {
            if (sort.expr() instanceof Expr.Literal
                    || (sort.expr() instanceof Expr.Column column
                            && select.items().stream()
                                    .anyMatch(item -> item.alias() != null
                                            && item.alias()
                                                    .name()
                                                    .equalsIgnoreCase(
                                                            column.name().name())))) {
                return null;
            }
        }
        return own.stream()
                .filter(scan -> scan.name().equals(from.name()) && scan.keyed() != null)
                .findFirst()
                .orElse(null);
    }

    private static boolean isPlain(Limit limit, Query query) {
        return limit.offset() == null
                && !limit.withTies()
                && !limit.percent()
                && (limit.oneRow() || limit.count() instanceof Expr.Literal || limit.count() instanceof Expr.Parameter)
                && limit.span().start() >= query.body().span().end();
    }

    private Phrase keys(String hint, Run run) throws SQLException {
        return new Phrase(run)
                .add("SELECT " + key.items("") + " FROM ")
                .add(source)
                .add(hint)
                .add(filter);
    }

    private List<List<Value>> read(Phrase query, Run run) throws SQLException {
        return reader.read(run, (extra, width) -> query, ValueQuery.fixed(forms::get));
    }

    private Phrase candidates(long count, Run run) throws SQLException {
        return keys("", run).add(order).add(ValueQuery.limit(key.dialect(), count));
    }

    private List<List<Value>> claim(long wanted, Run run) throws SQLException {
        List<List<Value>> locked = new ArrayList<>();
        Set<List<Value>> tried = new HashSet<>();
        for (long asked = wanted + SPARE_CANDIDATES; locked.size() < wanted; asked *= 4) {
            List<List<Value>> found = read(candidates(asked, run), run);
            List<List<Value>> fresh = found.stream().filter(tried::add).toList();
            for (int from = 0; from < fresh.size() && locked.size() < wanted; ) {
                int count = (int)
                        Math.min(Math.min(wanted - locked.size(), fresh.size() - from), WrittenTable.ROWS_AT_ONCE);
                Phrase next = keys(byKey, run).add(" AND " + key.matches(fresh.subList(from, from + count)));
                locked.addAll(read(next.add(lock), run));
                from += count;
            }
            if (found.size() < asked) {
                break;
            }
        }
        return locked;
    }

    private boolean isOnOneShard(Run run) throws SQLException {
        return !(usual instanceof RefusedPlan) && routing.select(run) instanceof Selection.Shard;
    }

    private long wanted(Run run) throws SQLException {
        // The reader fails on more rows than it may hold.
        return limit == null
                ? ValueQuery.MOST_ROWS + 1L
                : Math.min(LimitedDelete.count(limit, "this query", run), ValueQuery.MOST_ROWS);
    }

    @Override
    public Outcome run(Run run) throws SQLException {
        if (isOnOneShard(run)) {
            return usual.run(run);
        }
        return run.executor().atomically(run.call(), () -> {
            String rows = key.matches(claim(wanted(run), run));
            Phrase sql = new Phrase(run);
            for (int i = 0; i < statement.pieces().size(); i++) {
                sql.add(statement.pieces().get(i)).add(" ");
                if (i == 0) {
                    sql.add(source).add(byKey).add(filter).add(" AND " + rows + " ");
                }
            }
            return sql.restated(Plan::run);
        });
    }

    @Override
    public Preview preview(Run run) throws SQLException {
        return isOnOneShard(run)
                ? usual.preview(run)
                : new Preview(
                        candidates(wanted(run) + SPARE_CANDIDATES, run)
                                .restated(Plan::preview)
                                .units(),
                        "read candidates, lock the first free ones, and run the statement on those");
    }

    @Override
    public Unit representative(Run run) throws SQLException {
        return Restatement.describe(whole, routing, run);
    }
}
