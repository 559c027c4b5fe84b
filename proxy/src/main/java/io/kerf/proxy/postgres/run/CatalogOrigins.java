package io.kerf.proxy.postgres.run;

import io.kerf.api.sql.Expr;
import io.kerf.api.sql.From;
import io.kerf.api.sql.Identifier;
import io.kerf.api.sql.Name;
import io.kerf.api.sql.Node;
import io.kerf.api.sql.Query;
import io.kerf.api.sql.Select;
import io.kerf.api.sql.With;
import io.kerf.engine.lex.Mentions;
import io.kerf.proxy.postgres.client.CatalogAttributes.Attribute;
import io.kerf.proxy.postgres.client.Client;
import io.kerf.proxy.postgres.wire.Column;
import java.sql.SQLException;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.List;
import java.util.Locale;
import java.util.Map;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;

/**
 * Tells which column of the catalog each column of a query is. A source cannot, since the kernel has put queries in the
 * place of the catalog's relations. As in PostgreSQL, an origin passes through subqueries, but not through a UNION.
 */
final class CatalogOrigins {
    /** Stands for any number of columns that are not known. */
    private static final Attribute GAP = new Attribute("", 0, 0, "");

    /** What a FROM item offers: its columns, and those of each name that may qualify one. */
    private record Offer(List<Attribute> columns, Map<String, List<Attribute>> named) {
        Offer and(Offer other) {
            Map<String, List<Attribute>> both = new HashMap<>(named);
            both.putAll(other.named);
            return new Offer(
                    Stream.concat(columns.stream(), other.columns.stream()).toList(), both);
        }

        /** Its own names hide the outer ones, and so may those that are not known. */
        Offer within(Offer outer) {
            return new Offer(columns.contains(GAP) ? columns : and(outer).columns, outer.and(this).named);
        }

        List<Attribute> of(@Nullable Name qualifier) {
            return qualifier == null
                    ? columns
                    : named.getOrDefault(qualifier.last().name(), List.of(GAP));
        }
    }

    private static final Offer NOTHING = new Offer(List.of(), Map.of());

    /** The other names of the types that the catalog's columns have. */
    private static final Map<String, String> TYPES = Map.of(
            "int",
            "integer",
            "int2",
            "smallint",
            "int4",
            "integer",
            "int8",
            "bigint",
            "bool",
            "boolean",
            "float4",
            "real",
            "float8",
            "double precision",
            "float",
            "double precision",
            "timestamptz",
            "timestamp with time zone",
            "char",
            "bpchar");

    private final Client client;
    private final String sql;

    CatalogOrigins(Client client, String sql) {
        this.sql = sql;
        this.client = client;
    }

    static boolean mayBeIn(String sql) {
        return Mentions.has(sql, "pg_") || Mentions.has(sql, "information_schema");
    }

    List<Column> columns(Query query, List<Column> given) throws SQLException {
        List<Attribute> outputs = outputs(query, Map.of(), NOTHING);
        List<Column> columns = new ArrayList<>(given);
        // Between two gaps it is not known which column an output is.
        int first = outputs.indexOf(GAP);
        int last = outputs.lastIndexOf(GAP);
        for (int i = 0; i < outputs.size(); i++) {
            int at = i < first ? i : i > last ? columns.size() - outputs.size() + i : -1;
            Attribute origin = outputs.get(i);
            if (origin.table() != 0 && at >= 0 && at < columns.size()) {
                Column own = columns.get(at);
                columns.set(
                        at,
                        new Column(
                                own.name(), origin.table(), origin.number(), own.type(), own.size(), own.modifier()));
            }
        }
        return columns;
    }

    /** @param outer what the queries around it offer, the nearest first */
    private List<Attribute> outputs(Node body, Map<String, List<Attribute>> ctes, Offer outer) throws SQLException {
        if (body instanceof Query query) {
            Map<String, List<Attribute>> visible = new HashMap<>(ctes);
            for (With.Cte cte :
                    query.with() == null ? List.<With.Cte>of() : query.with().tables()) {
                visible.put(cte.name().name(), renamed(outputs(cte.body(), visible, outer), cte.columns()));
            }
            return outputs(query.body(), visible, outer);
        }
        if (!(body instanceof Select select)) {
            return List.of(GAP);
        }
        Offer all = NOTHING;
        for (From item : select.from()) {
            all = all.and(offer(item, ctes, all, outer));
        }
        Offer seen = all.within(outer);
        List<Attribute> outputs = new ArrayList<>();
        for (Select.Item item : select.items()) {
            if (item.expr() instanceof Expr.Star star) {
                (star.table() == null ? all : seen)
                        .of(star.table()).stream()
                                .filter(each -> each.number() >= 0)
                                .forEach(outputs::add);
            } else if (item.expr().expands()) {
                outputs.add(GAP);
            } else {
                Attribute found = origin(item.expr(), seen);
                outputs.add(item.alias() == null ? found : named(found, item.alias()));
            }
        }
        return outputs;
    }

    /** The server drops a cast to the type that a value has. */
    private Attribute origin(Expr value, Offer seen) {
        if (value instanceof Expr.Cast cast) {
            Attribute inner = origin(cast.value(), seen);
            String type = cast.type()
                    .span()
                    .textIn(sql)
                    .toLowerCase(Locale.ROOT)
                    .replaceFirst("^\\w+\\.", "")
                    .replaceAll("\\s+", " ");
            String element = type.replace("[]", "");
            boolean same = inner.type().equals(type.replace(element, TYPES.getOrDefault(element, element)));
            return same ? inner : computed(inner.name());
        }
        return value instanceof Expr.Column column
                ? find(seen.of(column.table()), column.name().name())
                : computed("?column?");
    }

    /** @param before what a LATERAL item sees of its own FROM clause */
    private Offer offer(From item, Map<String, List<Attribute>> ctes, Offer before, Offer outer) throws SQLException {
        if (item instanceof From.Table table) {
            List<Attribute> columns = relation(table.name(), ctes);
            return aliased(new Offer(columns, Map.of(table.name().last().name(), columns)), table.alias());
        }
        if (item instanceof From.Derived derived) {
            Offer seen = derived.lateral() ? before.within(outer) : outer;
            return aliased(new Offer(outputs(derived.query(), ctes, seen), Map.of()), derived.alias());
        }
        if (item instanceof From.Join join) {
            Offer left = offer(join.left(), ctes, before, outer);
            return aliased(joined(join, left, offer(join.right(), ctes, before.and(left), outer)), join.alias());
        }
        return aliased(new Offer(List.of(GAP), Map.of()), item.alias());
    }

    private List<Attribute> relation(Name name, Map<String, List<Attribute>> ctes) throws SQLException {
        String table = name.last().name();
        Identifier schema = name.qualifier();
        List<Attribute> columns = schema == null ? ctes.get(table) : null;
        if (columns == null && (schema != null || table.startsWith("pg_"))) {
            columns = client.shared()
                    .catalog
                    .of(client.session.engine(), schema == null ? "pg_catalog" : schema.name(), table);
        }
        return columns == null ? List.of(GAP) : columns;
    }

    /** The columns that both sides share come first, and once. */
    private static Offer joined(From.Join join, Offer left, Offer right) {
        Offer both = left.and(right);
        if (join.natural() && both.columns().contains(GAP)) {
            return new Offer(List.of(GAP), both.named());
        }
        List<String> shared = join.natural()
                ? left.columns().stream()
                        .filter(column -> column.number() >= 0)
                        .map(Attribute::name)
                        .filter(name -> right.columns().stream()
                                .anyMatch(other -> other.name().equals(name)))
                        .toList()
                : join.using().stream().map(Identifier::name).toList();
        List<Attribute> columns = new ArrayList<>();
        for (String name : shared) {
            columns.add(
                    switch (join.kind()) {
                        case INNER, LEFT -> find(left.columns(), name);
                        case RIGHT -> find(right.columns(), name);
                        case FULL -> computed(name);
                    });
        }
        both.columns().stream()
                .filter(column -> !shared.contains(column.name()))
                .forEach(columns::add);
        return new Offer(columns, both.named());
    }

    private static Offer aliased(Offer offer, From.@Nullable Alias alias) {
        if (alias == null) {
            return offer;
        }
        List<Attribute> columns = renamed(offer.columns(), alias.columns());
        return new Offer(columns, Map.of(alias.name().name(), columns));
    }

    private static List<Attribute> renamed(List<Attribute> columns, List<Identifier> names) {
        List<Attribute> renamed = new ArrayList<>();
        int next = 0;
        for (Attribute column : columns) {
            if (next < names.size() && column.equals(GAP)) {
                return List.of(GAP);
            }
            renamed.add(next < names.size() && column.number() >= 0 ? named(column, names.get(next++)) : column);
        }
        return renamed;
    }

    private static Attribute find(List<Attribute> columns, String name) {
        return columns.stream()
                .filter(column -> column.name().equals(name))
                .findFirst()
                .orElse(computed(name));
    }

    private static Attribute named(Attribute column, Identifier name) {
        return new Attribute(name.name(), column.table(), column.number(), column.type());
    }

    private static Attribute computed(String name) {
        return new Attribute(name, 0, 0, "");
    }
}
