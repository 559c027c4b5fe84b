package io.kerf.engine.merge;

import io.kerf.api.merge.FixedDoubles;
import io.kerf.api.rewrite.SqlText;
import io.kerf.api.sql.Dialect;
import io.kerf.api.sql.Expr;
import io.kerf.api.sql.Node;
import io.kerf.engine.merge.rows.KeyColumn;
import io.kerf.engine.merge.rows.ScalarKeys;
import io.kerf.engine.merge.rows.ShardResults;
import io.kerf.engine.merge.rows.ShardResults.Form;
import io.kerf.engine.merge.rows.StringKeys;
import java.sql.SQLException;
import java.util.HashMap;
import java.util.HashSet;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.UUID;
import java.util.function.Predicate;
import org.jspecify.annotations.Nullable;

/** Decides how the values of a term are compared, and has the shards select what that takes. */
final class KeyPlanner {
    /**
     * A key that the merge can compare.
     *
     * @param sortColumn the column that a shard must sort by for its rows to come in the order of the key
     * @param unionColumn the same for a UNION ALL of shards, in which an ENUM has become a text
     */
    record Key(KeyColumn column, int sortColumn, int unionColumn) {
        Key(KeyColumn column, int sortColumn) {
            this(column, sortColumn, sortColumn);
        }
    }

    /** What a comparison has to tell. */
    enum Need {
        ORDER,
        /** Any order will do, if equal values are together in it. */
        EQUALITY
    }

    private final Planning planning;
    private final ShardSelect shard;
    private final Dialect dialect;

    /** The keys of the shards' GROUP BY that are no plain columns. */
    private final Set<Node> shardGroups = new HashSet<>();

    KeyPlanner(Planning planning) {
        this.planning = planning;
        shard = planning.shard();
        dialect = planning.dialect();
        for (Term key : planning.groupKeys()) {
            groupedBy(key);
        }
    }

    /** Notes one more key of the shards' GROUP BY. */
    void groupedBy(Term term) {
        if (term.column() == null) {
            shardGroups.add(planning.names().key(term));
        }
    }

    Key key(Term term, Need need, String construct) throws SQLException {
        return key(term, planning.typing().kind(term), need, construct);
    }

    Key key(Term term, Kind kind, Need need, String construct) throws SQLException {
        if (planning.calls().returnsRows(List.of(term.expr()))) {
            throw new Declined(construct + " a set-returning function", "its values are not compared across shards");
        }
        if (Functions.isRandom(term.expr())) {
            return scalar(term.position() != 0 ? term.position() : shard.hidden(term.operand()), Form::isApproximate);
        }
        if (kind == Kind.UNKNOWN || kind.isOpen()) {
            throw new Declined(construct + " " + describe(term), "Kerf does not know how its values compare");
        }
        if (kind != Kind.EXACT
                && kind.isNumber()
                && FixedDoubles.mayCollapse(planning.query(), term.expr())
                && (planning.parts().select().distinct()
                        || shardGroups.contains(planning.names().key(term)))) {
            throw new Declined(construct + " a double with fixed decimals", "MySQL rounds it to find equal values");
        }
        if (kind == Kind.TEXT) {
            return text(term, need, construct);
        }
        int column = shard.column(term);
        return dialect == Dialect.MYSQL ? mySqlKey(term, kind, column, need) : standardKey(term, kind, column);
    }

    private String describe(Term term) {
        return planning.typing()
                .origin(term)
                .map(bound ->
                        bound.column().name() + " of the type " + bound.column().type())
                .orElse("an expression of unknown type");
    }

    private Key standardKey(Term term, Kind kind, int column) {
        return switch (kind) {
            case ENUM -> {
                List<String> labels =
                        planning.typing().origin(term).orElseThrow().column().labels();
                Map<String, Integer> positions = new HashMap<>();
                labels.forEach(label -> positions.put(label, positions.size()));
                yield new Key(results -> ScalarKeys.label(results.position(column), positions), column);
            }
            case UUID -> new Key(results -> ScalarKeys.uuid(results.position(column)), column);
            case BINARY -> bytes(column, column, Form.BINARY::equals);
            case BOOLEAN -> scalar(column, Form.BOOLEAN::equals);
            case DATE, TIME -> scalar(column, KeyPlanner::isTemporal);
            default -> scalar(column, form -> form.isExact() || form.isApproximate());
        };
    }

    /** MySQL's drivers turn zero dates into NULL and its text rounds a FLOAT, so the server gives a key of its own. */
    private Key mySqlKey(Term term, Kind kind, int column, Need need) throws SQLException {
        return switch (kind) {
            case EXACT -> scalar(column, Form::isExact);
            case BINARY -> bytes(column, column, Form.BINARY::equals);
            case DATE -> bytes(column, derived(term, "CAST(", " AS BINARY)"), KeyPlanner::isTemporal);
            case ENUM, TIME -> {
                int number = derived(term, "", " + 0");
                // MariaDB makes an integer of a BIT that it sorts after DISTINCT.
                yield standIn(need == Need.EQUALITY && isBit(term) ? number : column, number);
            }
            case INSTANT -> standIn(column, epoch(term));
            default ->
                isWholeDouble(term) ? scalar(column, Form.DOUBLE::equals) : number(column, derived(term, "", " + 0e0"));
        };
    }

    private static boolean isBit(Term term) {
        return term.column() != null && term.column().column().type().startsWith("bit");
    }

    private boolean isWholeDouble(Term term) {
        return term.column() != null
                ? term.column().column().type().equalsIgnoreCase("double")
                : planning.typing().isWholeDouble(term.expr());
    }

    /** UNIX_TIMESTAMP sees the stored instant only when it is given the column itself. */
    private int epoch(Term term) throws SQLException {
        if (term.expr() instanceof Expr.Call call && call.over() == null) {
            SqlText column = shard.copyOf(planning.names().term(call.arguments().get(0)));
            return shard.hidden(SqlText.of(call.function() + "(UNIX_TIMESTAMP(")
                    .append(column)
                    .text("))"));
        }
        return derived(term, "UNIX_TIMESTAMP(", ")");
    }

    private static boolean isTemporal(Form form) {
        return form == Form.DATE || form == Form.TIME || form == Form.TIMESTAMP || form == Form.INSTANT;
    }

    private static void expect(ShardResults results, int column, Predicate<Form> expected) throws SQLException {
        if (!expected.test(results.form(column))) {
            throw results.unexpected(column);
        }
    }

    private static Key scalar(int column, Predicate<Form> expected) {
        return new Key(
                results -> {
                    expect(results, column, expected);
                    return ScalarKeys.of(results, column);
                },
                column);
    }

    private static Key standIn(int column, int number) {
        return new Key(results -> ScalarKeys.of(results, number), column, number);
    }

    private static Key number(int column, int asDouble) {
        return new Key(
                results -> {
                    expect(results, column, form -> form.isExact() || form.isApproximate());
                    return ScalarKeys.of(results, results.form(column).isApproximate() ? asDouble : column);
                },
                column);
    }

    private static Key bytes(int column, int bytes, Predicate<Form> expected) {
        return new Key(
                results -> {
                    expect(results, column, expected);
                    return new StringKeys.Bytes(results.position(bytes), results.dialect());
                },
                column);
    }

    private Key text(Term term, Need need, String construct) throws SQLException {
        TextCollation collation = new TextCollation(planning, term, construct);
        if (dialect == Dialect.MYSQL) {
            byte[] padding = collation.padding();
            boolean computed = need == Need.ORDER && !(term.expr() instanceof Expr.Column);
            // Among the collations of single bytes, the reader has to know which.
            return weights(term, computed && padding != null && padding.length <= 1 ? null : padding, computed);
        }
        if (collation.sortsByCharacter()) {
            int column = shard.column(term);
            boolean codePoints = dialect == Dialect.POSTGRESQL;
            return new Key(
                    results -> {
                        expect(results, column, form -> form == Form.CHAR || form == Form.TEXT);
                        return new StringKeys.Text(
                                results.position(column), results.form(column) == Form.CHAR, codePoints);
                    },
                    column);
        }
        if (need == Need.ORDER || !collation.equalsByBytes()) {
            throw collation.declined();
        }
        SqlText text = shard.copyOf(term);
        // PostgreSQL does not see that two expressions with parameters are the same, so it wants one aggregated.
        int bytes = shard.hidden(
                isGroupedExpression(term) && term.hasParameters()
                        ? SqlText.of("convert_to(MIN(").append(text).text("), 'UTF8')")
                        : SqlText.of("convert_to(").append(text).text(", 'UTF8')"));
        return bytes(bytes, bytes, Form.BINARY::equals);
    }

    private Key weights(Term term, byte @Nullable [] padding, boolean computed) throws SQLException {
        int column = shard.column(term);
        int weights = derived(term, "WEIGHT_STRING(", ")");
        int collation = padding == null ? derived(term, "COLLATION(", ")") : column;
        return new Key(
                results -> {
                    expect(results, column, form -> form == Form.TEXT || form == Form.BINARY);
                    return new StringKeys.Weights(
                            results.position(column),
                            results.position(weights),
                            padding,
                            results.position(collation),
                            computed);
                },
                column);
    }

    /** A hidden function of a term. ONLY_FULL_GROUP_BY takes that of a grouped expression only within an aggregate. */
    private int derived(Term term, String before, String after) throws SQLException {
        if (!planning.calls().windowed(List.of(term.expr())).isEmpty()) {
            throw new Declined(
                    "comparing the result of a window function", "the shards would have to evaluate it twice");
        }
        SqlText sql = SqlText.of(before).append(shard.copyOf(term)).text(after);
        return shard.hidden(
                isGroupedExpression(term) ? SqlText.of("MIN(").append(sql).text(")") : sql);
    }

    private boolean isGroupedExpression(Term term) {
        return term.column() == null
                && !shardGroups.isEmpty()
                && shardGroups.contains(planning.names().key(term));
    }
}
