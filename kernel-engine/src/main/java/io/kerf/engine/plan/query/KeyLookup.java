package io.kerf.engine.plan.query;

import io.kerf.api.bind.BoundColumn;
import io.kerf.api.schema.TableSchema;
import io.kerf.api.schema.TypeFamily;
import io.kerf.api.sql.Comparison;
import io.kerf.api.sql.Expr;
import io.kerf.api.sql.From;
import io.kerf.api.sql.Query;
import io.kerf.api.sql.Select;
import io.kerf.engine.bind.Bound;
import io.kerf.engine.execute.Call;
import io.kerf.engine.lex.Lexed;
import io.kerf.engine.plan.Run;
import io.kerf.engine.plan.ShardSql;
import io.kerf.engine.route.Selection;
import io.kerf.engine.source.driver.StatementCache;
import io.kerf.engine.unit.Parameters;
import io.kerf.engine.unit.Unit;
import java.sql.SQLException;
import java.util.ArrayList;
import java.util.HashSet;
import java.util.List;
import java.util.Set;
import org.jspecify.annotations.Nullable;

/**
 * A query of one table's plain columns by a unique key of integers. Its meaning and its best plan are the same for every
 * value, so its source may keep it prepared, also if the values came as literals. That saves the source more time than
 * a proxy takes.
 */
final class KeyLookup {
    /** Literals stay as typed for so many runs. Shapes that never return would fill a cache on each connection. */
    private static final int RUNS_AS_TYPED = 2;

    /** What the key's columns are compared with. */
    private final List<Expr> values;

    private final ShardSql whole;

    /** Its SQL with a parameter for each literal; null if it has parameters of its own. */
    private final @Nullable ShardSql lifted;

    /** Threads share it, and a lost update costs one more run as typed. */
    private int runsAsTyped;

    private KeyLookup(List<Expr> values, ShardSql whole, @Nullable ShardSql lifted) {
        this.values = values;
        this.whole = whole;
        this.lifted = lifted;
    }

    /** Null for any other query. */
    static @Nullable KeyLookup of(Bound.OfQuery query, ShardSql whole) {
        Query syntax = query.syntax();
        if (!(syntax.body() instanceof Select select) || !isPlain(syntax, select) || select.where() == null) {
            return null;
        }
        Set<String> columns = new HashSet<>();
        List<Expr> values = new ArrayList<>();
        for (Expr term : select.where() instanceof Expr.And all ? all.operands() : List.of(select.where())) {
            if (!(term instanceof Expr.Compare equality && equality.operator() == Comparison.EQUAL)) {
                return null;
            }
            boolean columnFirst = equality.left() instanceof Expr.Column;
            BoundColumn column = query.column(columnFirst ? equality.left() : equality.right())
                    .orElse(null);
            if (column == null || column.column().family() != TypeFamily.INTEGER) {
                return null;
            }
            columns.add(column.column().name());
            values.add(columnFirst ? equality.right() : equality.left());
        }
        if (query.tables().size() != 1
                || query.tables()
                        .get(0)
                        .schema()
                        .filter(table -> hasKeyIn(table, columns))
                        .isEmpty()) {
            return null;
        }
        if (values.stream().allMatch(Expr.Parameter.class::isInstance)) {
            return new KeyLookup(values, whole, null);
        }
        List<Integer> literals = new ArrayList<>();
        for (Expr value : values) {
            if (!(value instanceof Expr.Literal literal && literal.kind() == Expr.Literal.Kind.INTEGER)) {
                return null;
            }
            literals.add(literal.slot());
        }
        ShardSql lifted = whole.withParameters(literals);
        return lifted == null ? null : new KeyLookup(values, whole, lifted);
    }

    private static boolean isPlain(Query query, Select select) {
        return query.with() == null
                && query.orderBy().isEmpty()
                && query.limit() == null
                && query.locks().isEmpty()
                && select.into() == null
                && select.from().size() == 1
                && select.from().get(0) instanceof From.Table table
                && !table.sampled()
                && select.children().size() == select.items().size() + 2
                && select.items().stream()
                        .allMatch(item -> item.expr() instanceof Expr.Column || item.expr() instanceof Expr.Star);
    }

    private static boolean hasKeyIn(TableSchema table, Set<String> columns) {
        return table.indexes().stream()
                .anyMatch(index -> index.unique() && !index.partial() && columns.containsAll(index.columns()));
    }

    /** The unit for a run, which is prepared as its call wants lookups to be. */
    Unit unit(Selection.Shard shard, Run run) throws SQLException {
        Call call = run.call();
        StatementCache.Way way = call.lookups();
        if (way == null || run.isDerived()) {
            return whole.unit(shard, run);
        }
        if (lifted != null && runsAsTyped < RUNS_AS_TYPED) {
            runsAsTyped++;
            return whole.unit(shard, run);
        }
        Parameters parameters = call.parameters();
        for (int i = 0; i < values.size(); i++) {
            Object value = values.get(i) instanceof Expr.Literal literal
                    ? digits(literal, run)
                    : run.parameter(((Expr.Parameter) values.get(i)).index());
            if (!(value instanceof Integer || value instanceof Long)) {
                return whole.unit(shard, run);
            }
            if (lifted != null) {
                parameters.setComputed(i, value);
            }
        }
        parameters.prepareBy(way);
        return (lifted == null ? whole : lifted).unit(shard, run);
    }

    /** Null for a spelling such as 1_000, which is for the server to accept or not. */
    private static @Nullable Object digits(Expr.Literal literal, Run run) {
        Lexed text = run.call().text();
        for (int i = text.literalStart(literal.slot()); i < text.literalEnd(literal.slot()); i++) {
            if (!Character.isDigit(text.sql().charAt(i))) {
                return null;
            }
        }
        return run.literal(literal.slot());
    }
}
