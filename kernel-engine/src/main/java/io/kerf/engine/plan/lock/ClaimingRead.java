package io.kerf.engine.plan.lock;

import io.kerf.api.bind.Effect;
import io.kerf.api.error.KerfException;
import io.kerf.api.rewrite.SqlText;
import io.kerf.api.run.Operand;
import io.kerf.api.schema.IndexSchema;
import io.kerf.api.sql.Dialect;
import io.kerf.api.sql.Dml;
import io.kerf.api.sql.Expr;
import io.kerf.api.sql.From;
import io.kerf.api.sql.Limit;
import io.kerf.api.sql.Query;
import io.kerf.api.sql.Select;
import io.kerf.api.sql.Span;
import io.kerf.engine.bind.Bound;
import io.kerf.engine.execute.Step;
import io.kerf.engine.parse.Token;
import io.kerf.engine.plan.Draft;
import io.kerf.engine.plan.Plan;
import io.kerf.engine.plan.Run;
import io.kerf.engine.plan.ShardSql;
import io.kerf.engine.plan.restate.Phrase;
import io.kerf.engine.plan.restate.PlanMaker;
import io.kerf.engine.plan.restate.RefusedPlan;
import io.kerf.engine.plan.restate.Restatement;
import io.kerf.engine.plan.restate.Spliced;
import io.kerf.engine.plan.restate.ValueQuery;
import io.kerf.engine.rewrite.EditSet;
import io.kerf.engine.rewrite.Template;
import io.kerf.engine.route.Routing;
import io.kerf.engine.route.Selection;
import io.kerf.engine.unit.Outcome;
import io.kerf.engine.unit.Unit;
import io.kerf.engine.write.Form;
import io.kerf.engine.write.RowKey;
import io.kerf.engine.write.Value;
import java.sql.SQLException;
import java.util.ArrayList;
import java.util.Comparator;
import java.util.HashSet;
import java.util.List;
import java.util.Set;
import java.util.StringJoiner;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;

/**
 * A statement with a locking query that the shards cannot run by themselves: under a LIMIT each would lock too many rows,
 * and gathered copies cannot be locked. So the keys of candidates are read first, and their rows are locked in that order
 * until there are enough that still match; the statement then runs on those rows.
 */
public final class ClaimingRead implements Plan {
    private static final int SPARE_CANDIDATES = 32;
    private static final String SAVEPOINT = "kerf_claim";

    /** A locked table, with the place of its key among the values of a candidate. */
    private record Part(RowKey key, String prefix, int start, Template source, Template lock) {
        List<Value> of(List<Value> candidate) {
            return candidate.subList(start, start + key.columns().size());
        }

        String matches(List<List<Value>> candidates) throws KerfException {
            // Only a condition that names the table keeps its rows from being gathered, and so locked.
            String none = candidates.isEmpty()
                    ? prefix + key.dialect().quote(key.columns().get(0).name()) + " IS NULL AND "
                    : "";
            return none + key.matches(prefix, candidates.stream().map(this::of).toList());
        }
    }

    private final Plan usual;
    /** Whether the usual plan is right wherever it is not refused. */
    private final boolean triesUsual;

    private final Routing routing;
    private final ShardSql whole;
    private final Dialect dialect;
    private final List<Part> parts = new ArrayList<>();
    /** The parts whose key may find several rows. */
    private final List<Part> deferrable = new ArrayList<>();

    private final List<Form> forms = new ArrayList<>();
    private final String items;
    private final @Nullable Operand limit;
    private final @Nullable Operand offset;
    private final boolean joins;
    /** Whether several rows of the result can have one candidate's keys, so that the statement still needs its LIMIT. */
    private final boolean keepsLimit;
    /** Whether one query locks candidates and checks them. Else each table is locked by itself first. */
    private final boolean direct;

    /** Empty, or its WITH clause. */
    private final Template with;

    private final Template source;
    private final Template sourceByKey;
    private final Template filter;
    /** See {@link LockedSelect#rowFilter}. */
    private final @Nullable Template rowFilter;

    private final Template order;
    private final Template lock;
    /** The statement, with gaps for its rows and in place of its LIMIT and locking clause. */
    private final Spliced unlocked;
    /** The same with that clause, without which a query of MySQL would read its snapshot. */
    private final @Nullable Spliced relocking;

    private final ValueQuery reader;

    private ClaimingRead(Draft draft, LockedSelect locked, PlanMaker usual, boolean triesUsual) throws SQLException {
        Bound bound = draft.bound();
        Query query = locked.query();
        Limit clause = query.limit();
        Expr where = locked.select().where();
        EditSet edits = draft.logicalEdits();
        this.usual = RefusedPlan.unless(usual);
        this.triesUsual = triesUsual;
        routing = draft.routing(List.of());
        whole = draft.whole();
        dialect = bound.dialect();
        limit = clause == null || !LockedSelect.isLimited(clause)
                ? null
                : clause.count() == null ? run -> 1 : number(draft, clause.count(), Long.MAX_VALUE);
        offset = clause == null || clause.offset() == null ? null : number(draft, clause.offset(), 0);
        joins = locked.leaves().size() > 1;
        keepsLimit = locked.tables().size() < locked.leaves().size();
        // MySQL shows the latest version of a row only to a query that locks it.
        direct = dialect == Dialect.MYSQL
                || (!joins
                        && query.with() == null
                        && (where == null || where.descendants().stream().noneMatch(Query.class::isInstance)));
        reader = new ValueQuery(dialect, draft.describe());
        StringJoiner keys = new StringJoiner(", ");
        for (LockedSelect.Table table : locked.tables()) {
            keys.add(table.key().items(table.prefix(), forms.size()));
            parts.add(new Part(
                    table.key(),
                    table.prefix(),
                    forms.size(),
                    edits.compile(table.from().span()),
                    edits.compile(locked.lockOf(table))));
            forms.addAll(table.key().forms());
            if (table.scan().schema().orElseThrow().indexes().stream().anyMatch(IndexSchema::deferrable)) {
                deferrable.add(parts.get(parts.size() - 1));
            }
        }
        items = keys.toString();
        Span from = fromClause(bound, locked);
        with = edits.compile(
                query.with() == null
                        ? SqlText.EMPTY
                        : SqlText.EMPTY.copy(query.with().span()).text(" "));
        source = edits.compile(from);
        sourceByKey = edits.compile(byKey(locked, from));
        filter = edits.compile(
                where == null
                        ? SqlText.of(" WHERE 1 = 1")
                        : SqlText.of(" WHERE (").copy(where.span()).text(")"));
        SqlText ofRows = dialect == Dialect.MYSQL ? locked.rowFilter(bound) : null;
        rowFilter = ofRows == null ? null : edits.compile(ofRows);
        order = edits.compile(locked.order());
        lock = edits.compile(direct ? SqlText.of(" ").copy(locked.locks()) : SqlText.EMPTY);
        Span rows = new Span(from.start(), locked.select().span().end());
        Span page = keepsLimit || clause == null ? null : clause.span();
        unlocked = without(draft, rows, page, locked.locks());
        // With both its LIMIT and SKIP LOCKED it would come here again.
        relocking = dialect == Dialect.MYSQL && !(bound.syntax() instanceof Dml)
                ? without(draft, rows, page, keepsLimit ? locked.skipping(bound) : null)
                : null;
    }

    /** A LIMIT or an OFFSET. {@code none} is what NULL means. */
    private static Operand number(Draft draft, Expr value, long none) throws SQLException {
        if (LockedSelect.isValue(value, draft.bound())) {
            return draft.bound().operand(value).orElseThrow();
        }
        Template query = draft.logicalEdits()
                .compile(SqlText.of("SELECT COALESCE(CAST((")
                        .copy(value.span())
                        .text(") + 0 AS bigint), " + none + ")"));
        return run -> new Phrase((Run) run).add(query).rows().get(0).get(0).value();
    }

    private static Spliced without(Draft draft, Span rows, @Nullable Span limit, @Nullable Span lock)
            throws SQLException {
        List<Span> gaps = Stream.of(Stream.of(rows), Stream.ofNullable(limit), Stream.ofNullable(lock))
                .flatMap(spans -> spans)
                .sorted(Comparator.comparingInt(Span::start))
                .toList();
        return Spliced.of(draft.logicalEdits(), draft.span(), gaps);
    }

    /** Null for any other statement. */
    public static @Nullable Plan of(Draft draft, PlanMaker usual) throws SQLException {
        Bound bound = draft.bound();
        // Such a write reads its query by a join, which cannot lock. MySQL's reads within a write lock anyway.
        boolean writes = bound.syntax() instanceof Dml && bound.dialect() == Dialect.POSTGRESQL;
        for (Query query : bound.all(Query.class)) {
            if (query.locks().isEmpty()) {
                continue;
            }
            Routing routing = draft.routing(List.of());
            boolean sharded = bound.scans().stream()
                    .anyMatch(scan -> scan.keyed() != null
                            && query.span().contains(scan.name().span()));
            boolean needed = sharded
                    && (query.limit() != null
                            ? writes || query.locks().stream().anyMatch(Query.Lock::skipLocked)
                            : writes && !(bound.syntax() instanceof Dml.Insert) && routing.mayBeApart());
            // A query of MySQL that waits must see what it has waited for, which no list of candidates can have.
            // A subquery without a limit may be narrowed by the query around it.
            boolean helps = bound.dialect() != Dialect.MYSQL
                    && bound.effect() == Effect.LOCK
                    && (query.equals(bound.syntax()) || query.limit() != null)
                    && !routing.alwaysOneShard();
            LockedSelect locked = needed || helps ? LockedSelect.of(bound, query) : null;
            if (locked != null) {
                return new ClaimingRead(draft, locked, usual, !needed);
            }
        }
        return null;
    }

    /** With the parentheses around its joins. */
    private static Span fromClause(Bound bound, LockedSelect locked) {
        Select select = locked.select();
        List<Token> tokens = Token.all(bound.text(select.span()), bound.lexed().syntax());
        int base = select.span().start();
        int first = select.from().get(0).span().start() - base;
        int last = select.where() == null
                ? select.span().end() - base
                : select.where().span().start() - base;
        int start = 0;
        int end = last;
        for (Token token : tokens) {
            if (token.is("FROM") && token.span().end() <= first) {
                start = token.span().end();
            } else if (select.where() != null
                    && token.is("WHERE")
                    && token.span().end() <= last) {
                end = token.span().start();
            }
        }
        return new Span(base + start, base + end);
    }

    /** MySQL would rather scan a small table, and lock all of it. */
    private SqlText byKey(LockedSelect locked, Span from) {
        SqlText sql = SqlText.EMPTY;
        int at = from.start();
        for (LockedSelect.Table table : locked.tables()) {
            if (dialect == Dialect.MYSQL
                    && table.from() instanceof From.Table named
                    && named.indexHints().isEmpty()
                    && table.scan().schema().orElseThrow().indexes().stream().anyMatch(IndexSchema::primary)) {
                sql = sql.copy(new Span(at, named.span().end())).text(" FORCE INDEX (PRIMARY)");
                at = named.span().end();
            }
        }
        return sql.copy(new Span(at, from.end()));
    }

    private Phrase keys(Template from, Template where, Run run) throws SQLException {
        return new Phrase(run)
                .add(with)
                .add("SELECT " + items + " FROM ")
                .add(from)
                .add(where);
    }

    private List<List<Value>> read(Phrase query, List<Form> columns, Run run) throws SQLException {
        return reader.read(run, (extra, width) -> query, ValueQuery.fixed(columns::get));
    }

    private Phrase candidates(Template where, long count, Run run) throws SQLException {
        return keys(source, where, run).add(order).add(ValueQuery.limit(dialect, count));
    }

    /** The condition for these candidates. Without a limit, other pairs of their rows are welcome too. */
    private String matches(List<List<Value>> rows) throws KerfException {
        StringJoiner all = new StringJoiner(" AND ");
        for (Part part : parts) {
            all.add(part.matches(rows));
        }
        if (parts.size() > 1 && (limit != null || offset != null) && rows.size() > 1) {
            StringJoiner any = new StringJoiner(" OR ", "(", ")");
            for (List<Value> row : rows) {
                any.add(matches(List.of(row)));
            }
            all.add(any.toString());
        }
        return all.toString();
    }

    private static Phrase rowsOf(Part part, List<List<Value>> candidates, Run run) throws SQLException {
        return new Phrase(run)
                .add("SELECT " + part.key().items(part.prefix()) + " FROM ")
                .add(part.source())
                .add(" WHERE " + part.matches(candidates));
    }

    /** Those of the candidates that are now locked and still match, in their order. */
    private List<List<Value>> lock(List<List<Value>> candidates, Run run) throws SQLException {
        List<List<Value>> rows = candidates;
        for (Part part : deferrable) {
            List<List<Value>> keys = read(rowsOf(part, rows, run), part.key().forms(), run);
            if (Set.copyOf(keys).size() < keys.size()) {
                throw KerfException.refused(
                        "this locking read across shards",
                        "it finds rows by a deferrable key, which holds duplicates until this transaction mends them");
            }
        }
        for (Part part : direct ? List.<Part>of() : parts) {
            Phrase own = rowsOf(part, rows, run).add(part.lock());
            Set<List<Value>> held = new HashSet<>(read(own, part.key().forms(), run));
            rows = rows.stream().filter(row -> held.contains(part.of(row))).toList();
        }
        Phrase check =
                keys(sourceByKey, filter, run).add(" AND " + matches(rows)).add(lock);
        Set<List<Value>> matching = new HashSet<>(read(check, forms, run));
        return rows.stream().filter(matching::contains).toList();
    }

    private List<List<Value>> find(long count, Sight sight, Run run) throws SQLException {
        if (sight != Sight.APART) {
            return read(candidates(filter, count, run), forms, run);
        }
        if (rowFilter == null || (joins && run.executor().hasPins())) {
            throw KerfException.refused(
                    "this SKIP LOCKED across shards",
                    "it joins or sorts by what only its own transaction can read."
                            + " Make it the first statement of the transaction, or use READ COMMITTED");
        }
        Phrase query = candidates(rowFilter, count, run);
        return run.executor().peeking(() -> read(query, forms, run));
    }

    private List<List<Value>> claim(long wanted, Sight sight, Run run) throws SQLException {
        boolean rewinds = sight == Sight.REWOUND;
        if (rewinds) {
            run.executor().savepoint(SAVEPOINT);
        }
        List<List<Value>> locked = new ArrayList<>();
        Set<List<Value>> tried = new HashSet<>();
        long asked = wanted + SPARE_CANDIDATES;
        while (locked.size() < wanted) {
            List<List<Value>> found = find(asked, sight, run);
            if (rewinds) {
                run.executor().rollbackTo(SAVEPOINT);
                locked.clear();
                tried.clear();
            }
            // Without a snapshot, a row that moves in an index can be met twice.
            List<List<Value>> fresh = (keepsLimit
                            ? found.stream()
                            : found.stream().distinct())
                    .filter(row -> !tried.contains(row))
                    .toList();
            tried.addAll(fresh);
            int before = locked.size();
            for (int from = 0; from < fresh.size() && locked.size() < wanted; ) {
                int count = (int) Math.min(Math.min(wanted - locked.size(), fresh.size() - from), RowKey.ROWS_AT_ONCE);
                locked.addAll(lock(fresh.subList(from, from + count), run));
                from += count;
            }
            // A candidate that was lost may have moved to another shard, or have made way for a new one.
            if (found.size() < asked && (locked.size() - before == fresh.size() || !triesUsual)) {
                break;
            }
            asked = found.size() < asked ? asked : asked * 4;
        }
        if (rewinds) {
            run.executor().release(SAVEPOINT);
        }
        return locked;
    }

    private boolean isOnOneShard(Run run) throws SQLException {
        return !(usual instanceof RefusedPlan) && routing.select(run) instanceof Selection.Shard;
    }

    private static long count(Operand operand, Run run) throws SQLException {
        return Math.min(ValueQuery.count(operand, "this query", run), ValueQuery.MOST_ROWS);
    }

    private long skipped(Run run) throws SQLException {
        return offset == null ? 0 : count(offset, run);
    }

    /** One database locks the rows that an offset skips, too. The reader fails on more rows than it may hold. */
    private long wanted(Run run) throws SQLException {
        return limit == null ? ValueQuery.MOST_ROWS + 1L : skipped(run) + count(limit, run);
    }

    private <T> T choose(Run run, Phrase.Use<T> use, Step<T> claiming) throws SQLException {
        if (!triesUsual) {
            return isOnOneShard(run) ? use.apply(usual, run) : claiming.run();
        }
        return Fallback.ifRefused(run, () -> use.apply(usual, run), claiming);
    }

    @Override
    public Outcome run(Run run) throws SQLException {
        boolean goesOn = run.inTransaction();
        return choose(run, Plan::run, () -> run.executor().atomically(run.call(), () -> onClaimed(goesOn, run)));
    }

    private Outcome onClaimed(boolean goesOn, Run run) throws SQLException {
        Sight sight = Sight.of(dialect, goesOn, run.executor());
        List<List<Value>> claimed = claim(wanted(run), sight, run);
        String rows =
                matches(claimed.stream().skip(keepsLimit ? 0 : skipped(run)).toList());
        if (relocking == null) {
            return on(rows, unlocked, run);
        }
        // A snapshot that begins now has the locked rows as they are. An older one may not.
        return sight == Sight.APART
                ? on(rows, relocking, run)
                : Fallback.ifRefused(run, () -> on(rows, relocking, run), () -> on(rows, unlocked, run));
    }

    private Outcome on(String rows, Spliced statement, Run run) throws SQLException {
        Phrase sql = new Phrase(run);
        for (int i = 0; i < statement.pieces().size(); i++) {
            sql.add(statement.pieces().get(i)).add(" ");
            if (i == 0) {
                sql.add(sourceByKey);
                (joins ? sql.add(filter).add(" AND ") : sql.add(" WHERE ")).add(rows + " ");
            }
        }
        return sql.restated(Plan::run);
    }

    @Override
    public Preview preview(Run run) throws SQLException {
        return choose(
                run,
                Plan::preview,
                () -> new Preview(
                        candidates(filter, wanted(run) + SPARE_CANDIDATES, run)
                                .restated(Plan::preview)
                                .units(),
                        "read candidates, lock the first free ones, and run the statement on those"));
    }

    @Override
    public Unit representative(Run run) throws SQLException {
        return Restatement.describe(whole, routing, run);
    }
}
