package io.kerf.engine.logical;

import io.kerf.api.schema.DataNode;
import io.kerf.api.sql.Dialect;
import io.kerf.api.sql.Dml;
import io.kerf.api.sql.Expr;
import io.kerf.api.sql.From;
import io.kerf.api.sql.Identifier;
import io.kerf.api.sql.Node;
import io.kerf.api.sql.Query;
import io.kerf.api.sql.Select;
import io.kerf.api.sql.With;
import io.kerf.engine.bind.Bound;
import io.kerf.engine.catalog.OwnTables;
import java.sql.SQLException;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.StringJoiner;
import java.util.stream.Stream;

/**
 * The casts to regtype and calls of format_type whose OID may be any. A source would name the row type of an actual table,
 * or of one of Kerf's own. Where the name is text it becomes the logical one, and elsewhere such a type is an error.
 */
record TriedTypes(Reading reading, Bound bound, Splice splice, Regclasses names, RowTypeNames types) {
    private static final long FIRST_USER = 16384;

    /** The source quotes it in its error. */
    private static final String REFUSAL = "'\"of a table, which Kerf can only cast to text or oid,\"'";

    /** Whether a cast to regtype, or a call of format_type, needs {@link #rewrite}. */
    boolean isTried(Expr whole, Expr value) {
        if (!(bound.syntax() instanceof Query || bound.syntax() instanceof Dml)) {
            return false;
        }
        if (whole instanceof Expr.Cast && isOnlyCompared(whole)) {
            return false;
        }
        if (value instanceof Expr.Literal) {
            String text = bound.text(value.span());
            return text.matches("'?[0-9]{1,10}'?")
                    ? Long.parseLong(text.replace("'", "")) >= FIRST_USER
                    : whole instanceof Expr.Cast && isActual(text);
        }
        return !(value instanceof Expr.Keyword
                || (value instanceof Expr.Call call && call.function().equals("PG_TYPEOF"))
                || bound.column(value)
                        .filter(found -> found.column().type().equals("regtype"))
                        .isPresent()
                || isOfCatalog(value));
    }

    /** Whether a string literal names an actual table or one of Kerf's, or an array of its rows. */
    boolean isActual(String literal) {
        String table = Regclasses.tableIn(literal.replace("[]", ""));
        return reading.placer.isOwnTable(table)
                || !reading.placer.logicalTable(table).equals(table);
    }

    private boolean isOnlyCompared(Expr cast) {
        Node parent = names.parent(cast);
        return parent instanceof Expr.Compare
                || parent instanceof Expr.In
                || parent instanceof Expr.Quantified
                || NumberUses.isToNumber(parent)
                || (parent instanceof Expr.Call call && call.function().equals("FORMAT_TYPE"));
    }

    /** The catalog has only logical OIDs. Drivers ask for their names often, and need no more than the source says. */
    private boolean isOfCatalog(Expr value) {
        if (value instanceof Expr.Call call
                && call.function().equals("UNNEST")
                && call.arguments().size() == 1) {
            return isOfCatalog(call.arguments().get(0));
        }
        return value instanceof Expr.Column column
                && !bound.scans().isEmpty()
                && !CatalogQueries.readsTables(bound)
                && !column.name().name().matches("column[0-9]+|\\?column\\?|int[248]|array|case")
                && bound.syntax().descendants().stream()
                        .flatMap(TriedTypes::namesGiven)
                        .noneMatch(name -> name.name().equals(column.name().name()));
    }

    /** Those that a node gives to columns of the statement's own making. */
    private static Stream<Identifier> namesGiven(Node node) {
        if (node instanceof Select.Item item) {
            boolean same = item.alias() != null
                    && item.expr() instanceof Expr.Column column
                    && column.name().name().equals(item.alias().name());
            return same ? Stream.empty() : Stream.ofNullable(item.alias());
        }
        if (node instanceof With.Cte cte) {
            return cte.columns().stream();
        }
        if (node instanceof Expr.Call call) {
            return Stream.of(call.name().last());
        }
        if (node instanceof From.Function function && function.alias() != null) {
            return Stream.concat(Stream.of(function.alias().name()), function.alias().columns().stream());
        }
        From.Alias alias = node instanceof From item ? item.alias() : null;
        return alias == null ? Stream.empty() : alias.columns().stream();
    }

    /** Whether {@link #rewrite} looks the name up by the logical OID. */
    boolean givesText(Expr whole, Expr value) throws SQLException {
        Node parent = names.parent(whole);
        boolean constant = value.descendants().stream().noneMatch(Expr.Column.class::isInstance);
        boolean alone = parent instanceof Select.Item
                && bound.syntax() instanceof Query query
                && query.body().equals(names.parent(parent));
        return isTried(whole, value)
                && (!(whole instanceof Expr.Cast) || Regclasses.isToText(parent) || (alone && constant))
                && fitsSubquery(whole);
    }

    void rewrite(Expr whole, Expr value, String label) throws SQLException {
        boolean cast = whole instanceof Expr.Cast;
        String name = Dialect.POSTGRESQL.quote(label);
        if (givesText(whole, value)) {
            Map<String, String> known = new HashMap<>(types.names());
            if (ForeignTables.of(bound, reading.home).areRead()) {
                known.putAll(NamedObjects.TYPES.names(reading));
            }
            String named = "(SELECT COALESCE(%s ->> kerf_o::text, %s) AS %s FROM (SELECT "
                    .formatted(
                            names.json(known),
                            cast
                                    ? masked("kerf_o::regtype::text", "kerf_o::text")
                                    : masked("pg_catalog.format_type(kerf_o, kerf_m)", "'???'"),
                            name);
            Splice.Frame oid = new Splice.Frame("(", ")::oid AS kerf_o");
            if (whole instanceof Expr.Call call) {
                splice.arguments(
                        call,
                        new Splice.Frame(named, ") kerf_k)"),
                        List.of(oid, new Splice.Frame("(", ")::int AS kerf_m")));
            } else {
                splice.around(whole.span(), whole.span(), named + oid.before(), oid.after() + ") kerf_k)");
            }
            return;
        }
        String rest =
                cast ? "::text, %s, %s)::regtype".formatted(pattern(), REFUSAL) : ", %s, '???')".formatted(pattern());
        splice.around(whole.span(), whole.span(), "pg_catalog.regexp_replace(", rest);
        keepLabel(whole, label);
    }

    /** Where its OID may be any, a routine of Kerf's own is an error, as is one that takes the rows of an actual table. */
    void hideRoutine(Expr.Cast cast) {
        Expr value = cast.value();
        boolean named =
                value instanceof Expr.Literal && !bound.text(value.span()).matches("'?[0-9]+'?");
        if (!named && isTried(cast, value)) {
            String type = bound.text(cast.type().span());
            String hidden = reading.syntax.literal(hiddenTables("(?i)(^|.*[.(,])\"?(", ")\"?([[(,)].*)?$"));
            // The name of an overloaded function does not tell which it is.
            splice.enclose(
                    cast.span(),
                    " (pg_catalog.regexp_replace(",
                    "::regprocedure::text, %s, 'not_of_this_database()')::regprocedure::%s) ".formatted(hidden, type));
            keepLabel(cast, names.label(cast));
        }
    }

    void keepLabel(Expr whole, String label) {
        for (Select.Item item : bound.all(Select.Item.class)) {
            if (item.alias() == null && TableOids.uncast(item.expr()).equals(TableOids.uncast(whole))) {
                splice.append(item.span(), " AS " + Dialect.POSTGRESQL.quote(label));
            }
        }
    }

    /** A key of a group, a window function and one that gives rows would mean something else in there. */
    private boolean fitsSubquery(Expr whole) throws SQLException {
        for (Node node : whole.descendants()) {
            if (node instanceof Expr.Call call
                    && (call.over() != null || bound.function(call).returnsRows())) {
                return false;
            }
        }
        return bound.all(Select.class).stream()
                .noneMatch(select -> select.groupBy() != null && select.span().contains(whole.span()));
    }

    /** The name of a type, or something else if that is the row type of an actual table or of one of Kerf's. */
    String masked(String name, String instead) {
        return "pg_catalog.regexp_replace(%s, %s, %s)".formatted(name, pattern(), instead);
    }

    private String pattern() {
        return reading.syntax.literal(hiddenTables("(?i)^(.*[.])?\"?(", ")\"?([(][0-9]+[)])?([[][]])?$"));
    }

    String hiddenTables(String before, String after) {
        StringJoiner tables = new StringJoiner("|", before, after);
        tables.add(OwnTables.PREFIX + ".*");
        reading.placer.ruleTables().values().stream()
                .flatMap(List::stream)
                .map(DataNode::table)
                .distinct()
                .filter(table -> !reading.placer.logicalTable(table).equalsIgnoreCase(table))
                .forEach(table -> tables.add(table.replaceAll("[^\\p{L}\\w]", ".")));
        return tables.toString();
    }
}
