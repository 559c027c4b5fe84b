package io.kerf.engine.logical;

import io.kerf.api.sql.Dialect;
import io.kerf.api.sql.Expr;
import io.kerf.engine.bind.Bound;
import io.kerf.engine.logical.Inventory.Relation;
import io.kerf.engine.logical.Inventory.Role;
import io.kerf.engine.write.Serial;
import java.sql.SQLException;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import java.util.Set;
import java.util.regex.Matcher;
import java.util.regex.Pattern;
import org.jspecify.annotations.Nullable;

/** The row types of tables in PostgreSQL's {@code regtype} and {@code format_type}. The default source knows all other types. */
record RowTypeNames(Reading reading, Oids oids, Bound bound, Splice splice) {
    private static final Pattern NAME =
            Pattern.compile("'(?:(%s)\\.)?(%<s)((?:\\[])?)'".formatted("\"[^\"']++\"|[\\p{L}_][\\p{L}\\w$]*+"));

    /** The columns that may hold a row type. Looking for one is not worth it for the types of columns and arguments. */
    private static final Set<String> HOLDERS = Set.of("oid", "reltype", "typarray", "typelem");

    /** Whether a value is there for its name. */
    @FunctionalInterface
    interface Shown {
        boolean test() throws SQLException;
    }

    private record RowType(Relation table, long oid, String suffix) {}

    private List<RowType> all() throws SQLException {
        List<RowType> types = new ArrayList<>();
        for (String source : reading.sources()) {
            Map<Long, Relation> tables = new HashMap<>();
            reading.inventory().on(source, Role.SPEAKS).forEach(table -> tables.put(table.oid(), table));
            String sql = "SELECT typrelid, oid, typarray FROM pg_catalog.pg_type WHERE typrelid = ANY (%s)";
            for (Reading.Row row : reading.rows(source, sql.formatted(Oids.array(tables.keySet())))) {
                Relation table = Objects.requireNonNull(tables.get(row.number(0)));
                types.add(new RowType(table, oids.translate(source, row.number(1)), ""));
                types.add(new RowType(table, oids.translate(source, row.number(2)), "[]"));
            }
        }
        return types;
    }

    private String name(RowType type) throws SQLException {
        return reading.names().qualified(type.table().shown(), type.table().table()) + type.suffix();
    }

    /** The logical name of each, by its OID. */
    Map<String, String> names() throws SQLException {
        Map<String, String> names = new LinkedHashMap<>();
        for (RowType type : all()) {
            names.put(String.valueOf(type.oid()), name(type));
        }
        return names;
    }

    void cast(Expr whole, Expr value, String label, Shown shown) throws SQLException {
        RowType type = named(value);
        if (type != null) {
            String answer =
                    shown.test() ? reading.syntax.literal(name(type)) + "::text" : type.oid() + "::oid::regtype";
            splice.replace(whole.span(), "(SELECT " + answer + " AS " + Dialect.POSTGRESQL.quote(label) + ")");
        } else if (holdsRowTypes(value) && shown.test()) {
            show(whole, value, label);
        }
    }

    /** Whether {@link #cast} gives a literal the logical OID of a table's type. */
    boolean isOfTable(Expr value) throws SQLException {
        return named(value) != null;
    }

    /** Null unless it is a literal with the name of one, which the default source does not know. */
    private @Nullable RowType named(Expr value) throws SQLException {
        Matcher named = NAME.matcher(value instanceof Expr.Literal ? bound.text(value.span()) : "");
        if (!named.matches()) {
            return null;
        }
        String known = "SELECT 1 WHERE pg_catalog.to_regtype(%s) IS NOT NULL".formatted(named.group());
        for (RowType type : reading.rows(reading.home, known).isEmpty() ? all() : List.<RowType>of()) {
            Relation table = type.table();
            if (type.suffix().equals(named.group(3))
                    && reading.inventory().logicalName(table).equals(Serial.unquote(named.group(2)))
                    && (named.group(1) == null
                            ? table.visible()
                            : Serial.unquote(named.group(1)).equals(table.schema()))) {
                return type;
            }
        }
        return null;
    }

    /** Whether a cast or call gets a name that is known only when the statement runs. */
    static boolean getsName(Expr whole, Expr value) {
        return (whole instanceof Expr.Call && !(value instanceof Expr.Literal))
                || value instanceof Expr.Parameter
                || (value instanceof Expr.Cast cast && cast.type().name().equals("TEXT"));
    }

    /**
     * For one that {@link #getsName}. A type of the default source hides a table's.
     *
     * @param shown the text of kerf_o, if it is that of no logical table; null if the value is to stay a regtype
     */
    void lookUp(Expr whole, Expr name, String label, @Nullable String shown) throws SQLException {
        Map<String, Long> byName = new LinkedHashMap<>();
        Map<String, String> names = new LinkedHashMap<>();
        for (RowType type : all()) {
            String logical = reading.inventory().logicalName(type.table()) + type.suffix();
            byName.put(type.table().schema() + "." + logical, type.oid());
            if (type.table().visible()) {
                byName.put(logical, type.oid());
            }
            names.put(String.valueOf(type.oid()), name(type));
        }
        String oid =
                ("CASE WHEN kerf_n ~ '^([0-9]+|-)$' THEN kerf_n::regtype::oid ELSE COALESCE(to_regtype(kerf_n)::oid, (%s::jsonb"
                                + " ->> (array_to_string(parse_ident(kerf_n, false), '.') || CASE WHEN kerf_n ~ ']$' THEN '[]' ELSE '' END))::oid%s) END")
                        .formatted(
                                reading.syntax.literal(Json.object(byName)),
                                whole instanceof Expr.Call ? "" : ", kerf_n::regtype::oid");
        String answer = shown != null
                ? "COALESCE(%s::jsonb ->> kerf_o::text, %s)"
                        .formatted(reading.syntax.literal(Json.object(names)), shown)
                : "kerf_o::regtype";
        splice.around(
                whole.span(),
                name.span(),
                "(SELECT %s AS %s FROM (SELECT %s AS kerf_o FROM (SELECT ("
                        .formatted(answer, Dialect.POSTGRESQL.quote(label), oid),
                Regclasses.AFTER_TEXT + " kerf_k)");
    }

    private static boolean holdsRowTypes(Expr value) {
        return value instanceof Expr.Column column
                && HOLDERS.contains(column.name().name());
    }

    /** For an expression that gives the name of the type with this OID. */
    void show(Expr whole, Expr oid, String label) throws SQLException {
        Map<String, String> names = holdsRowTypes(oid) ? names() : Map.of();
        if (!names.isEmpty()) {
            splice.around(
                    whole.span(),
                    whole.span(),
                    "(SELECT COALESCE(%s::jsonb ->> %s::text, ("
                            .formatted(reading.syntax.literal(Json.object(names)), bound.text(oid.span())),
                    ")::text) AS " + Dialect.POSTGRESQL.quote(label) + ")");
        }
    }
}
