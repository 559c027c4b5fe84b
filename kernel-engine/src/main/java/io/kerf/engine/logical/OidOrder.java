package io.kerf.engine.logical;

import io.kerf.api.error.KerfException;
import io.kerf.api.sql.Dialect;
import io.kerf.api.sql.Expr;
import io.kerf.api.sql.Node;
import io.kerf.api.sql.Query;
import io.kerf.api.sql.QueryBody;
import io.kerf.api.sql.Select;
import io.kerf.api.sql.SortKey;
import io.kerf.api.sql.Span;
import io.kerf.engine.bind.Bound;
import java.sql.SQLException;
import java.util.ArrayList;
import java.util.HashSet;
import java.util.List;
import java.util.Objects;
import java.util.Set;
import java.util.function.Function;
import java.util.stream.IntStream;
import org.jspecify.annotations.Nullable;

/**
 * Has values such as a regclass sort by their logical OIDs. In a result they have become text, and off the default source
 * they hold that source's OIDs. Either way the name tells the logical one.
 */
final class OidOrder {
    /**
     * @param query null for the key of a window or an aggregate
     * @param value the key's own expression, or that of the column which it names
     */
    private record Key(@Nullable Query query, Expr key, Expr value, String type) {}

    private final Reading reading;
    private final Oids oids;
    private final Regclasses names;
    private final Bound bound;
    private final Splice splice;
    private final List<Key> keys = new ArrayList<>();

    OidOrder(Reading reading, Oids oids, Regclasses names, Bound bound, Splice splice) {
        this.reading = reading;
        this.oids = oids;
        this.names = names;
        this.bound = bound;
        this.splice = splice;
    }

    /** For values that hold another source's OIDs, whose type the function gives. */
    void findForeign(Function<Expr, @Nullable String> types, boolean hasColumns) throws KerfException {
        for (SortKey key : bound.all(SortKey.class)) {
            Query query = names.parent(key) instanceof Query sorted ? sorted : null;
            Expr value = query == null ? null : column(key.expr(), query, hasColumns);
            add(query, key.expr(), value != null ? value : key.expr(), types.apply(value != null ? value : key.expr()));
        }
    }

    /** For the columns of the result that are about to become text. Returns the nodes that will be gone. */
    Set<Node> findShown() throws KerfException {
        Set<Node> gone = new HashSet<>();
        if (bound.syntax() instanceof Query query
                && NamingType.items(query).stream().anyMatch(OidOrder::isRegclass)) {
            List<Expr> sorted =
                    new ArrayList<>(query.body() instanceof Select select ? select.distinctOn() : List.of());
            query.orderBy().forEach(key -> sorted.add(key.expr()));
            for (Expr key : sorted) {
                Expr value = column(key, query, true);
                if (value != null && isRegclass(value)) {
                    add(query, key, value, "regclass");
                    gone.addAll(key.descendants());
                }
            }
        }
        return gone;
    }

    private static boolean isRegclass(Expr value) {
        return NamingType.of(value) == NamingType.REGCLASS;
    }

    private void add(@Nullable Query query, Expr key, Expr value, @Nullable String type) throws KerfException {
        if (type == null || keys.stream().anyMatch(known -> known.key().equals(key))) {
            return;
        }
        if (!type.matches("reg\\w+")
                || NamingType.handedOn(value) != null
                || (!key.equals(value) && value.descendants().stream().anyMatch(Expr.Parameter.class::isInstance))) {
            throw refusal();
        }
        keys.add(new Key(query, key, value, type));
    }

    /** The expression of the column that a key names; null if it is one of its own. */
    private @Nullable Expr column(Expr key, Query query, boolean needed) throws KerfException {
        String text = bound.text(key.span());
        boolean place = text.matches("[0-9]+");
        List<Expr> items = NamingType.items(query);
        for (int i = 0; i < items.size(); i++) {
            Expr item = items.get(i);
            if (place && item.expands()) {
                if (needed) {
                    throw refusal();
                }
                return null;
            }
            if (place
                    ? text.equals(String.valueOf(i + 1))
                    : (!text.contains("?") && text.equals(bound.text(item.span())))
                            || (key instanceof Expr.Column column
                                    && column.table() == null
                                    && column.name().name().equals(label(item)))) {
                return item;
            }
        }
        return null;
    }

    private @Nullable String label(Expr value) {
        if (names.parent(value) instanceof Select.Item item && item.alias() != null) {
            return item.alias().name();
        }
        if (names.parent(value) instanceof Expr.Row row) {
            return "column" + (row.values().indexOf(value) + 1);
        }
        return value instanceof Expr.Cast cast ? names.label(cast) : Regclasses.nameOf(value);
    }

    /** Call it after all other edits, since a key repeats its column as that has become. */
    void rewrite() throws SQLException {
        for (Key key : keys) {
            if (key.key().equals(key.value())) {
                Splice.Frame frame = toOid(key.type());
                splice.enclose(key.key().span(), frame.before(), frame.after());
            } else {
                splice.replace(key.key().span(), repeated(key));
            }
        }
        for (Query query : bound.all(Query.class)) {
            List<Key> own =
                    keys.stream().filter(key -> query.equals(key.query())).toList();
            if (!own.isEmpty()) {
                admit(query, own);
            }
        }
    }

    private String repeated(Key key) throws SQLException {
        String value = splice.apply(key.value().span());
        if (!(Objects.requireNonNull(key.query()).body() instanceof Select select)) {
            String label = label(key.value());
            if (label == null) {
                throw refusal();
            }
            value = Dialect.POSTGRESQL.quote(label);
        } else if (select.groupBy() != null && !hasAggregate(key.value())) {
            if (!select.groupBy().plain()) {
                throw refusal();
            }
            // All rows of a group have the same value, but the source no longer sees that.
            value = "min((" + value + ")::text)";
        }
        Splice.Frame frame = toOid(key.type());
        return frame.before() + value + frame.after();
    }

    private boolean hasAggregate(Expr value) throws SQLException {
        for (Node node : value.descendants()) {
            if (node instanceof Expr.Call call && bound.function(call).aggregate()) {
                return true;
            }
        }
        return false;
    }

    /** A union and a plain DISTINCT may be sorted only by their columns. */
    private void admit(Query query, List<Key> own) throws SQLException {
        QueryBody body = query.body();
        if (!(body instanceof Select select)) {
            splice.enclose(body.span(), " SELECT * FROM (", ") kerf_u ");
        } else if (select.distinct() && select.distinctOn().isEmpty()) {
            List<String> all = new ArrayList<>();
            for (Key key : own) {
                if (key.key().equals(key.value())
                        || select.items().stream().anyMatch(item -> item.expr().expands())) {
                    throw refusal();
                }
                all.add(repeated(key));
            }
            IntStream.rangeClosed(1, select.items().size()).forEach(place -> all.add(String.valueOf(place)));
            splice.append(Span.at(select.items().get(0).span().start()), " ON (" + String.join(", ", all) + ") ");
        }
    }

    private Splice.Frame toOid(String type) throws SQLException {
        NamedObjects objects = NamedObjects.of(type);
        if (objects == null) {
            return new Splice.Frame(" " + names.beforeName() + "(", ")::text" + Regclasses.AFTER_NAME + "::oid ");
        }
        return new Splice.Frame(
                " (SELECT COALESCE((%s ->> kerf_v::text)::oid, kerf_v::oid) FROM (SELECT ("
                        .formatted(names.json(objects.logicalOids(reading, oids))),
                ")::" + objects.type() + " AS kerf_v) kerf_k) ");
    }

    static KerfException refusal() {
        return KerfException.refused(
                "this order of values such as a regclass or regtype",
                "each data source has its own OIDs. Sort by a column of that type by its name, or cast it to oid or text");
    }
}
