package io.kerf.engine.merge;

import io.kerf.api.bind.BoundColumn;
import io.kerf.api.merge.Cell;
import io.kerf.api.merge.FixedDoubles;
import io.kerf.api.rewrite.SqlText;
import io.kerf.api.schema.TypeFamily;
import io.kerf.api.sql.Dialect;
import io.kerf.api.sql.Expr;
import io.kerf.api.sql.Node;
import io.kerf.engine.bind.Bound;
import io.kerf.engine.merge.rows.DistinctFold;
import io.kerf.engine.merge.rows.Fold;
import io.kerf.engine.merge.rows.Folds;
import io.kerf.engine.merge.rows.KeyColumn;
import io.kerf.engine.merge.rows.KeyReader;
import io.kerf.engine.merge.rows.KeyValue;
import io.kerf.engine.merge.rows.Measure;
import io.kerf.engine.merge.rows.Ordering;
import io.kerf.engine.merge.rows.Pick;
import io.kerf.engine.merge.rows.ScalarKeys;
import io.kerf.engine.merge.rows.SortPart;
import java.math.BigInteger;
import java.sql.ResultSet;
import java.sql.SQLException;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.function.BinaryOperator;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;

/** Decides how each value of a group is folded from the shards' rows, and has the shards select what that takes. */
final class MeasurePlanner {
    /** A value that the merged groups are sorted by. */
    record Rank(Measure<KeyValue> value, KeyColumn key) {}

    private static final Map<String, BinaryOperator<BigInteger>> BITS = Map.of(
            "BIT_AND", BigInteger::and,
            "BIT_AND_AGG", BigInteger::and,
            "BIT_OR", BigInteger::or,
            "BIT_OR_AGG", BigInteger::or,
            "BIT_XOR", BigInteger::xor,
            "BIT_XOR_AGG", BigInteger::xor);

    /** Aggregates whose result is that of one shard, with whether that is the greatest. */
    private static final Map<String, Boolean> EXTREMES =
            Map.of("MIN", false, "MAX", true, "BOOL_AND", false, "EVERY", false, "BOOL_OR", true);

    private static final Set<String> FALLBACKS = Set.of("COALESCE", "IFNULL", "NVL");

    private final Planning planning;
    private final KeyPlanner keys;
    private final ShardSelect shard;
    private final Dialect dialect;
    private final List<List<Term>> distinctArguments = new ArrayList<>();
    private final Map<List<Node>, Integer> distinctPlaces = new HashMap<>();
    private boolean needsRow;
    private @Nullable Boolean splitsGroups;

    MeasurePlanner(Planning planning, KeyPlanner keys) {
        this.planning = planning;
        this.keys = keys;
        shard = planning.shard();
        dialect = planning.dialect();
    }

    /** The arguments of each DISTINCT aggregate by which the shards must group too. They must also sort by the first. */
    List<List<Term>> distinctArguments() {
        return distinctArguments;
    }

    /** Whether some value is right only if the group has a row, as the shards' own aggregate of no rows is. */
    boolean needsRow() {
        return needsRow;
    }

    Measure<Cell> cell(Term term) throws SQLException {
        List<Expr.Call> aggregates = planning.calls().aggregates(List.of(term.expr()));
        if (isPicked(aggregates)) {
            checkColumns(term);
            needsRow |= aggregates.isEmpty()
                    || !aggregates.get(0).span().equals(term.expr().span());
            return Pick.cell(shard.column(term), extreme(aggregates));
        }
        Expr.Call aggregate = aggregates.get(0);
        if (aggregate.span().equals(term.expr().span())) {
            return computed(aggregate, term);
        }
        if (!isFallback(term, aggregate)) {
            throw new Declined(
                    "an expression over " + aggregate.function(),
                    "only the database can compute it from the merged value");
        }
        needsRow = true;
        return Folds.orElse(computed(aggregate, term), shard.column(term), bare(aggregate, term));
    }

    /** The column that holds an aggregate without any COALESCE around it. */
    private int bare(Expr.Call aggregate, Term shown) throws SQLException {
        return shard.column(
                aggregate.span().equals(shown.expr().span())
                        ? shown
                        : planning.names().term(aggregate));
    }

    /**
     * Whether some shard's row has the final value of any expression over these aggregates: there are none, or they are
     * all one MIN or MAX.
     */
    boolean isPicked(List<Expr.Call> aggregates) {
        return aggregates.stream()
                .allMatch(call -> EXTREMES.containsKey(Functions.builtIn(call))
                        && planning.query().same(call, aggregates.get(0)));
    }

    /** Which row that is; null for any. */
    Pick.@Nullable Extreme extreme(List<Expr.Call> aggregates) throws SQLException {
        if (aggregates.isEmpty()) {
            return null;
        }
        Expr.Call call = aggregates.get(0);
        Term term = planning.names().selected(call, call.function());
        Kind kind = isPlainMySqlEnum(term) ? Kind.TEXT : planning.typing().kind(term);
        KeyPlanner.Key key = keys.key(term, kind, KeyPlanner.Need.ORDER, call.function() + " of");
        return new Pick.Extreme(key.column(), EXTREMES.getOrDefault(call.function(), false));
    }

    /** MySQL takes the least text of an ENUM, unless it can read the first entry of an index. */
    private boolean isPlainMySqlEnum(Term extreme) {
        BoundColumn column = planning.typing().origin(extreme).orElse(null);
        return dialect == Dialect.MYSQL
                && column != null
                && column.column().family() == TypeFamily.ENUM
                && column.table().schema().orElseThrow().indexes().stream().noneMatch(index -> index.columns()
                        .contains(column.column().name()));
    }

    /** MySQL allows a column beside an aggregate without GROUP BY, and a shard with no rows shows NULL for it. */
    private void checkColumns(Term term) throws SQLException {
        if (dialect == Dialect.MYSQL
                && planning.parts().select().groupBy() == null
                && (term.fromStar()
                        || !planning.calls().bareColumns(term.expr()).isEmpty())) {
            throw new Declined(
                    "a column beside an aggregate without GROUP BY", "which row it comes from is not defined");
        }
    }

    /** COALESCE(aggregate, number). A fallback with digits after the point would change the scale of an average. */
    private boolean isFallback(Term term, Expr.Call aggregate) {
        if (!(term.expr() instanceof Expr.Call call)
                || !FALLBACKS.contains(Functions.builtIn(call))
                || call.arguments().size() != 2
                || !call.arguments().get(0).span().equals(aggregate.span())) {
            return false;
        }
        Expr fallback = call.arguments().get(1);
        return switch (Functions.builtIn(aggregate)) {
            case "SUM", "COUNT" ->
                planning.names().term(fallback).isConstant()
                        && planning.typing().kind(term).isNumber();
            case "AVG" -> fallback instanceof Expr.Literal literal && literal.kind() == Expr.Literal.Kind.INTEGER;
            default -> false;
        };
    }

    Rank rank(Term term) throws SQLException {
        List<Expr.Call> aggregates = planning.calls().aggregates(List.of(term.expr()));
        if (!isPicked(aggregates)) {
            Measure<Cell> number = cell(term);
            return new Rank(
                    results -> Fold.map(number.open(results), cell -> {
                        KeyValue value = new KeyValue();
                        ScalarKeys.Decimal.set((Number) cell.value(), value);
                        return value;
                    }),
                    results -> new ScalarKeys.Decimal(0));
        }
        Pick.Extreme extreme = extreme(aggregates);
        KeyColumn key = keys.key(term, KeyPlanner.Need.ORDER, "ORDER BY").column();
        return new Rank(
                results -> {
                    KeyReader reader = results.reader(key);
                    Fold.Step<ResultSet, KeyValue> read = row -> {
                        KeyValue value = new KeyValue();
                        reader.read(row, value);
                        return value;
                    };
                    return new Pick<>(read, new KeyValue(), extreme, results);
                },
                results -> results.reader(key));
    }

    /** An aggregate that adds up the shards' parts. {@code shown} is itself, or the COALESCE around it. */
    private Measure<Cell> computed(Expr.Call call, Term shown) throws SQLException {
        String function = Functions.builtIn(call);
        BinaryOperator<BigInteger> bits = BITS.get(function);
        boolean known = function.equals("COUNT")
                || (call.arguments().size() == 1
                        && (function.equals("SUM") || function.equals("AVG") || (bits != null && !call.distinct())));
        if (!known || !call.orderBy().isEmpty()) {
            throw new Declined(
                    "the aggregate " + call.function(),
                    "it cannot be put together from the shards' results; group by the sharding key");
        }
        if (function.equals("COUNT")) {
            return once(call, Folds.count(shard.column(shown)));
        }
        Term argument = planning.names().term(call.arguments().get(0));
        Kind kind = numberKind(call, argument);
        int column = shard.column(shown);
        if (bits != null) {
            // MySQL gives a number, not NULL, for no rows.
            needsRow |= dialect == Dialect.MYSQL;
            return Folds.bits(column, bits);
        }
        if (function.equals("AVG")) {
            return once(call, average(call, argument, kind, column, bare(call, shown)));
        }
        boolean rounded = dialect == Dialect.MYSQL && planning.typing().kind(shown) != Kind.EXACT;
        // A copy would compute each row's value again, and warn again.
        int precise = !rounded
                ? column
                : planning.typing().isWholeDouble(call)
                        ? bare(call, shown)
                        : shard.hidden(shard.copyOf(shown).text(" + 0e0"));
        return once(call, Folds.sum(column, precise));
    }

    private Kind numberKind(Expr.Call call, Term argument) throws SQLException {
        Kind kind = planning.typing().kind(argument);
        if (!kind.isNumber()) {
            throw new Declined(call.function() + " of a value that may not be a number", "only numbers are added up");
        }
        if (dialect == Dialect.MYSQL && kind != Kind.FLOAT && mayHideDigits(argument.expr())) {
            throw new Declined(
                    call.function() + " of a quotient",
                    "MySQL adds up more digits than it shows, depending on its plan");
        }
        if (kind != Kind.EXACT
                && FixedDoubles.mayRound(
                        planning.query(), call, !planning.groupKeys().isEmpty() || splitsGroups())) {
            throw new Declined(call.function() + " of a double with fixed decimals", "MySQL rounds it as it adds");
        }
        return kind;
    }

    /** Whether MySQL may compute a decimal with more digits than its type has. */
    boolean mayHideDigits(Expr expr) {
        return expr.descendants().stream()
                .anyMatch(node -> node.operationName().matches("/|AVG")
                        || (node instanceof Expr.Column column
                                && planning.query().column(column).isEmpty()));
    }

    private Measure<Cell> average(Expr.Call call, Term argument, Kind kind, int shown, int column) throws SQLException {
        SqlText value = shard.copyOf(argument);
        int sum;
        int precise;
        if (dialect == Dialect.POSTGRESQL && kind == Kind.FLOAT) {
            // Its average of REALs adds in double precision, and its sum does not.
            sum = shard.hidden(
                    like(call, "SUM", SqlText.of("CAST(").append(value).text(" AS float8)")));
            precise = sum;
        } else {
            sum = shard.hidden(like(call, "SUM", value));
            boolean rounded = dialect == Dialect.MYSQL
                    && kind != Kind.EXACT
                    && !planning.typing().isWholeDouble(call);
            precise = rounded ? shard.hidden(like(call, "SUM", value).text(" + 0e0")) : sum;
        }
        int count = shard.hidden(like(call, "COUNT", value));
        return new Folds.Average(
                shown,
                column,
                sum,
                precise,
                count,
                dialect == Dialect.MYSQL && mixesScales(argument.expr()),
                planning.query() instanceof Bound bound
                        && bound.lexed().syntax().mariaDb());
    }

    /** Whether a sum of it may have fewer decimals than its type. A zero that stands in for a value adds nothing. */
    private boolean mixesScales(Expr value) {
        List<Expr> options = value instanceof Expr.Operation operation && Cases.is(operation)
                ? Cases.results(operation)
                : value instanceof Expr.Call call && Functions.builtIn(call).matches("COALESCE|IFNULL|IF|ABS")
                        ? call.arguments().stream()
                                .skip(call.function().equals("IF") ? 1 : 0)
                                .toList()
                        : List.of();
        List<Expr> others = options.stream()
                .filter(option -> !(option instanceof Expr.Literal zero
                        && Integer.valueOf(0).equals(planning.query().constant(zero))))
                .toList();
        if (others.size() == 1) {
            return mixesScales(others.get(0));
        }
        return !(value instanceof Expr.Cast)
                && value.descendants().stream()
                        .anyMatch(node -> node instanceof Expr.Call
                                || (node instanceof Expr.Operation operation && Cases.is(operation)));
    }

    /** Another aggregate with the same DISTINCT and FILTER. */
    private SqlText like(Expr.Call call, String function, SqlText argument) throws SQLException {
        SqlText sql = SqlText.of(function + (call.distinct() ? "(DISTINCT " : "("))
                .append(argument)
                .text(")");
        return call.filter() == null
                ? sql
                : sql.text(" FILTER (WHERE ")
                        .append(shard.copyOf(planning.names().term(call.filter())))
                        .text(")");
    }

    /** Makes an aggregate with DISTINCT see each value once, unless no two shards can have the same. */
    private Measure<Cell> once(Expr.Call call, Measure<Cell> aggregate) throws SQLException {
        if (!call.distinct() || !splitsGroups()) {
            return aggregate;
        }
        List<Term> arguments = arguments(call);
        if (call.filter() != null || arguments.stream().anyMatch(Term::isConstant)) {
            throw new Declined(call.function() + " with DISTINCT and a FILTER or a constant", "its values span shards");
        }
        int index = register(arguments);
        List<SortPart> parts = new ArrayList<>();
        for (Term argument : distinctArguments.get(index)) {
            KeyPlanner.Key key = keys.key(argument, KeyPlanner.Need.EQUALITY, "an aggregate with DISTINCT on");
            parts.add(new SortPart(key.column(), false, true, false));
        }
        return results ->
                new DistinctFold(aggregate.open(results), new Ordering(parts, results), index == 0, results.budget());
    }

    private List<Term> arguments(Expr.Call call) {
        return call.arguments().stream().map(planning.names()::term).toList();
    }

    /** Once the shards split their groups for one DISTINCT aggregate, the values of every other come more than once. */
    private boolean splitsGroups() throws SQLException {
        if (splitsGroups == null) {
            splitsGroups = planning.calls().aggregates(planning.parts().evaluated()).stream()
                    .filter(call -> call.distinct() && !Functions.isExtreme(call))
                    .map(call -> Stream.concat(planning.groupKeys().stream(), arguments(call).stream())
                            .toList())
                    .anyMatch(keys -> !planning.keepsTogether(keys));
        }
        return splitsGroups;
    }

    private int register(List<Term> arguments) {
        return distinctPlaces.computeIfAbsent(
                arguments.stream().map(planning.names()::key).toList(), absent -> {
                    distinctArguments.add(arguments);
                    arguments.forEach(keys::groupedBy);
                    return distinctArguments.size() - 1;
                });
    }
}
