package io.kerf.engine.logical;

import io.kerf.api.error.KerfException;
import io.kerf.api.schema.ColumnSchema;
import io.kerf.api.sql.Dialect;
import io.kerf.api.sql.Dml;
import io.kerf.api.sql.Expr;
import io.kerf.api.sql.From;
import io.kerf.api.sql.Identifier;
import io.kerf.api.sql.Node;
import io.kerf.api.sql.Select;
import io.kerf.api.sql.With;
import io.kerf.engine.bind.Bound;
import java.sql.SQLException;
import java.util.HashSet;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import java.util.Set;
import org.jspecify.annotations.Nullable;

/**
 * The values of regtype, regproc and the like, but for regclass, in a statement that may run off the default source. They
 * hold that source's OIDs, and numbers are logical ones. So one becomes the other by its name, or the statement is refused.
 */
final class ForeignObjects {
    private final Reading reading;
    private final Oids oids;
    private final Bound bound;
    private final Splice splice;
    private final Regclasses names;
    private final TriedTypes tried;
    private final NumberUses numbers;

    /** The type of each such value. */
    private final Map<Expr, String> values = new LinkedHashMap<>();

    ForeignObjects(Reading reading, Oids oids, Bound bound, Splice splice, Regclasses names, TriedTypes tried) {
        this.reading = reading;
        this.oids = oids;
        this.bound = bound;
        this.splice = splice;
        this.names = names;
        this.tried = tried;
        this.numbers = new NumberUses(names, bound);
    }

    /** Call it before other edits, which lie within these. Returns whether any value is a number. */
    boolean giveLogicalOids(ForeignTables tables) throws SQLException {
        find(tables);
        boolean any = false;
        for (Map.Entry<Expr, String> entry : values.entrySet()) {
            Expr value = entry.getKey();
            if (!numbers.isNumber(value)) {
                refuseNumbersOutside(numbers.carrier(value), entry.getValue());
            } else if (!NumberUses.isToName(names.parent(value))) {
                any = true;
                if (isOwn(value) && !isNamedAgain(names.parent(value))) {
                    toLogical(value, entry.getValue());
                }
            }
        }
        return any;
    }

    /** Call it after other edits, which lie around these. */
    void takeLogicalOids() throws SQLException {
        for (Map.Entry<Expr, String> entry : values.entrySet()) {
            if (entry.getKey() instanceof Expr.Cast cast && !numbers.isNumber(cast)) {
                toOwn(cast, cast.value(), entry.getValue());
            }
        }
        for (Expr.Call call : bound.all(Expr.Call.class)) {
            if (OidFunctions.isFormatType(call)) {
                toOwn(call, call.arguments().get(0), "regtype");
            }
        }
    }

    private void find(ForeignTables tables) throws KerfException {
        for (ColumnSchema column : tables.columns(ForeignObjects::isNaming)) {
            ForeignTables.uses(bound, column).forEach(use -> values.put(use, LogicalNames.lower(column.type())));
        }
        for (Node node : bound.syntax().descendants()) {
            if (isNaming(names.writtenAs(node)) && numbers.isLogicalOid(node)) {
                throw refusal(names.writtenAs(node));
            }
            if (node instanceof Expr value && isNaming(typeOf(value))) {
                values.put(value, typeOf(value));
            }
        }
    }

    /** Also an array of one. */
    private static boolean isNaming(String type) {
        return type.contains("reg") && NamedObjects.of(type.replaceAll("^_|\\[]$", "")) != null;
    }

    /** Empty unless it is a cast, or a call that may give such a value. */
    private static String typeOf(Node node) {
        if (node instanceof Expr.Cast cast) {
            return LogicalNames.lower(cast.type().name()).replace("pg_catalog.", "");
        }
        if (node instanceof Expr.Call call && call.function().startsWith("TO_REG")) {
            return LogicalNames.lower(call.function().substring("TO_".length()));
        }
        return node instanceof Expr.Call call && call.function().equals("PG_TYPEOF") ? "regtype" : "";
    }

    /** The name or number that a cast or call makes the value of; null if it has such a type from the start. */
    private @Nullable Expr lookedUp(Expr value) {
        Expr name = value instanceof Expr.Cast cast
                ? cast.value()
                : value instanceof Expr.Call call
                                && call.function().startsWith("TO_REG")
                                && call.arguments().size() == 1
                        ? call.arguments().get(0)
                        : null;
        return values.containsKey(name) ? null : name;
    }

    /** Whether it is such a value, and has its source's OID even where it is a number. */
    private boolean isOwn(Expr value) throws SQLException {
        Expr given = lookedUp(value);
        return values.containsKey(value)
                && (given == null
                        || !(isLogical(given)
                                || ("regtype".equals(values.get(value))
                                        && tried.types().isOfTable(given))));
    }

    /** Null unless it is such a value. */
    @Nullable
    String type(Expr value) {
        return values.get(value);
    }

    private boolean isLogical(Expr number) throws SQLException {
        return number instanceof Expr.Literal
                ? bound.text(number.span()).matches("'?[0-9]+'?")
                : numbers.isLogicalOid(number) && !(number instanceof Expr.Cast cast && isOwn(cast.value()));
    }

    /** A number that the same source makes a name of at once may stay its own. */
    private boolean isNamedAgain(@Nullable Node number) {
        Node outer = number != null && NumberUses.isToNumber(number) ? names.parent(number) : null;
        return values.containsKey(outer)
                ? !numbers.isNumber(Objects.requireNonNull(outer))
                : outer instanceof Expr.Call call && OidFunctions.isFormatType(call);
    }

    /** The binder does not follow a column of a subquery to an expression, so its name has to tell. */
    private void refuseNumbersOutside(Node value, String type) throws KerfException {
        if (!(names.parent(value) instanceof Select.Item item) || isResult(item)) {
            return;
        }
        Set<String> labels =
                new HashSet<>(Set.of(item.alias() != null ? item.alias().name() : label(item.expr())));
        Node outer = names.aroundQuery(item);
        List<Identifier> renamed = outer instanceof With.Cte cte
                ? cte.columns()
                : outer instanceof From.Derived derived && derived.alias() != null
                        ? derived.alias().columns()
                        : List.of();
        renamed.forEach(name -> labels.add(name.name()));
        boolean number = outer instanceof Expr.Subquery subquery
                ? numbers.isNumber(subquery)
                : bound.all(Expr.Column.class).stream()
                        .anyMatch(use -> labels.contains(use.name().name())
                                && !values.containsKey(use)
                                && bound.column(use).isEmpty()
                                && numbers.isNumber(use));
        if (number) {
            throw refusal(type);
        }
    }

    private boolean isResult(Select.Item item) {
        Node outer = names.aroundQuery(item);
        return outer == null || outer instanceof Dml;
    }

    private void toLogical(Expr value, String type) throws SQLException {
        NamedObjects objects = NamedObjects.of(type);
        Expr name = lookedUp(value);
        if (objects == null || !(name == null || name instanceof Expr.Literal) || !endsAsNumber(value)) {
            throw refusal(type);
        }
        String logical = names.json(objects.logicalOids(reading, oids));
        convert(value, objects.type(), "(%s ->> kerf_v::text)::oid".formatted(logical));
    }

    /** For a cast or call that names a number. */
    private void toOwn(Expr whole, Expr number, String type) throws SQLException {
        NamedObjects objects = NamedObjects.of(type);
        if (objects != null && isLogical(number) && !(type.equals("regtype") && tried.givesText(whole, number))) {
            String name = names.json(objects.names(reading));
            convert(number, "oid", "(%s ->> kerf_v::text)::%s::oid".formatted(name, objects.type()));
        }
    }

    /** Where the other OID is NULL the value keeps its own. */
    private void convert(Expr value, String type, String other) {
        splice.around(
                value.span(),
                value.span(),
                "(SELECT COALESCE(%s, kerf_v::oid) AS %s FROM (SELECT ("
                        .formatted(other, Dialect.POSTGRESQL.quote(label(value))),
                ")::" + type + " AS kerf_v) kerf_k)");
    }

    /** Whether its number is a result, is stored, or is compared with logical ones. Any other use might name it again. */
    private boolean endsAsNumber(Node value) {
        Node parent = names.parent(value);
        if (parent != null && NumberUses.isToNumber(parent)) {
            return endsAsNumber(parent);
        }
        if (parent != null && NumberUses.isComparison(parent)) {
            return parent.children().stream()
                    .allMatch(side ->
                            numbers.isLogicalOid(side) || values.containsKey(side) || side instanceof Expr.Parameter);
        }
        return Regclasses.isToText(parent)
                || !names.writtenAs(value).isEmpty()
                || (parent instanceof Select.Item item && isResult(item));
    }

    private String label(Expr value) {
        if (value instanceof Expr.Cast cast) {
            return names.label(cast);
        }
        String own = Regclasses.nameOf(value);
        if (own != null) {
            return own;
        }
        // A cast of a literal is called after its type.
        return names.parent(value) instanceof Expr.Cast cast ? names.label(cast) : "?column?";
    }

    private static KerfException refusal(String type) {
        return KerfException.refused(
                "this use of a " + type + " as a number",
                "another data source has its own OIDs. Use the name, or cast a column or a literal to oid in the result or"
                        + " in a comparison");
    }
}
