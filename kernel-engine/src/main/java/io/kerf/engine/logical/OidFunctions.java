package io.kerf.engine.logical;

import io.kerf.api.error.KerfException;
import io.kerf.api.schema.ColumnSchema;
import io.kerf.api.sql.Dialect;
import io.kerf.api.sql.Dml;
import io.kerf.api.sql.Expr;
import io.kerf.api.sql.From;
import io.kerf.api.sql.Node;
import io.kerf.api.sql.Query;
import io.kerf.api.sql.Span;
import io.kerf.engine.bind.Bound;
import io.kerf.engine.logical.Inventory.Relation;
import io.kerf.engine.logical.Inventory.Role;
import java.sql.SQLException;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.regex.Pattern;

/**
 * PostgreSQL's casts and functions that look an object up. For a renamed object or one of another source, its own source
 * answers beforehand, and the statement finds the answer in a literal.
 */
final class OidFunctions {
    private static final Pattern UNANSWERABLE =
            Pattern.compile("pg_stat_get_\\w+|pg_relation_file\\w+" + "|pg_(describe|identify)_object\\w*");

    private static final Splice.Frame ROUTINE = new Splice.Frame(
            "(SELECT CASE WHEN kerf_n LIKE '%(%' THEN kerf_n::regprocedure::oid ELSE kerf_n::regproc::oid END FROM (SELECT (",
            Regclasses.AFTER_TEXT);

    private final Reading reading;
    private final Oids oids;
    private final Bound bound;
    private final Splice splice;
    private final Regclasses names;
    private final ForeignTables away;
    private final ForeignRegclasses foreign;
    private final RowTypeNames types;
    private final TriedTypes tried;
    private final OidOrder order;
    private final Map<String, Printing> printings = new HashMap<>();

    OidFunctions(Reading reading, Oids oids, Bound bound, Splice splice) {
        this.reading = reading;
        this.oids = oids;
        this.bound = bound;
        this.splice = splice;
        this.names = new Regclasses(reading, oids, bound, splice);
        this.away = ForeignTables.of(bound, reading.home);
        this.foreign = new ForeignRegclasses(names, bound, away);
        this.types = new RowTypeNames(reading, oids, bound, splice);
        this.tried = new TriedTypes(reading, bound, splice, names, types);
        this.order = new OidOrder(reading, oids, names, bound, splice);
    }

    /**
     * Returns how the statement wants each expression tree.
     *
     * @param needed whether it is known to speak of the logical database's objects
     */
    Map<String, Printing> rewrite(boolean needed) throws SQLException {
        ShardReferences shards = new ShardReferences(names, tried);
        shards.guard();
        ForeignObjects objects = away.areRead() && (bound.syntax() instanceof Query || bound.syntax() instanceof Dml)
                ? new ForeignObjects(reading, oids, bound, splice, names, tried)
                : null;
        if ((objects != null && objects.giveLogicalOids(away)) || needed || seesActualOids()) {
            rewriteAll();
        }
        if (objects != null) {
            objects.takeLogicalOids();
            List<ColumnSchema> columns = away.columns(type -> type.matches("_?reg.*"));
            order.findForeign(value -> foreign.isColumn(value) ? "regclass" : objects.type(value), !columns.isEmpty());
        }
        order.rewrite();
        hideRoutines();
        shards.finish();
        return printings;
    }

    private void hideRoutines() throws SQLException {
        for (Expr.Cast cast : bound.all(Expr.Cast.class)) {
            if (cast.type().name().matches("(PG_CATALOG\\.)?REGPROC(EDURE)?")) {
                tried.hideRoutine(cast);
            }
        }
    }

    /** Whether a statement would show a source's own OIDs, or the names that a source has for an OID. */
    private boolean seesActualOids() throws KerfException {
        for (Expr.Cast cast : bound.all(Expr.Cast.class)) {
            NamingType type = NamingType.of(cast);
            if ((type == NamingType.REGCLASS && names.showsAnyOid(cast))
                    || (type == NamingType.REGTYPE && tried.isTried(cast, cast.value()))) {
                return true;
            }
        }
        return foreign.areNumbers()
                || bound.all(Expr.Call.class).stream()
                        .anyMatch(call -> ObjectFunctions.has(LogicalNames.lower(call.function()))
                                || (isFormatType(call)
                                        && tried.isTried(call, call.arguments().get(0))));
    }

    static boolean isFormatType(Expr.Call call) {
        return call.function().equals("FORMAT_TYPE") && call.arguments().size() == 2;
    }

    private void rewriteAll() throws SQLException {
        List<Node> nodes = bound.syntax().descendants();
        for (Expr.Call call : bound.all(Expr.Call.class)) {
            if (call.function().equals("PG_GET_EXPR") && !call.arguments().isEmpty()) {
                printings.merge(tree(call), printing(call), (one, other) -> one == other ? one : Printing.BOTH);
            }
        }
        Set<Node> numbered = names.numberKeys(order.findShown());
        for (Node node : nodes) {
            if (numbered.contains(node)) {
                continue;
            }
            if (node instanceof From item) {
                names.showDerived(item);
            }
            if (node instanceof Expr several) {
                showAlike(several);
            }
            if (node instanceof Expr.Cast cast && cast.type().name().endsWith("REGCLASS")) {
                names.regclass(cast, cast.value(), names.label(cast));
            } else if (node instanceof Expr.Cast cast && cast.type().name().endsWith("REGTYPE")) {
                regtype(cast, cast.value(), names.label(cast));
            } else if (node instanceof Expr.Cast cast && NamingType.ofElements(cast) == NamingType.REGCLASS) {
                names.array(cast);
            } else if (node instanceof Expr choice
                    && !NamingType.choices(choice).isEmpty()
                    && NamingType.of(choice) == NamingType.REGCLASS) {
                names.choice(choice);
            } else if (node instanceof Expr.Call call && !call.arguments().isEmpty()) {
                call(call, LogicalNames.lower(call.function()));
            }
        }
        foreign.rewrite();
    }

    private void regtype(Expr whole, Expr value, String label) throws SQLException {
        names.refuseUnreadable(whole, value, "regtype");
        boolean late = RowTypeNames.getsName(whole, value);
        if (late && !names.isColumnOfSubquery(whole)) {
            String shown = names.isShown(whole) ? tried.masked("kerf_o::regtype::text", "kerf_o::text") : null;
            types.lookUp(whole, value, label, shown);
        } else if (whole instanceof Expr.Call && late) {
            // It would give NULL for a table's type, where a cast fails.
            types.lookUp(whole, value, label, null);
        } else if (value instanceof Expr.Literal && tried.isActual(bound.text(value.span()))) {
            // The source is to look for it where it will not find it.
            String table = Dialect.POSTGRESQL.quote(Regclasses.tableIn(bound.text(value.span())));
            splice.replace(value.span(), reading.syntax.literal("pg_catalog." + table));
        } else if (whole instanceof Expr.Cast && tried.isTried(whole, value)) {
            tried.rewrite(whole, value, label);
        } else {
            types.cast(whole, value, label, () -> names.isShown(whole));
        }
    }

    /** Some regtypes that are shown become text, so those beside them must too. */
    private void showAlike(Expr several) throws KerfException {
        List<Expr> values = several instanceof Expr.Array array
                ? array.values()
                : several instanceof Expr.Call call && call.function().equals("COALESCE")
                        ? call.arguments()
                        : List.of();
        if (!values.isEmpty()
                && values.stream().allMatch(value -> NamingType.of(value) == NamingType.REGTYPE)
                && !names.isColumnOfSubquery(several)
                && names.isShown(values.get(0))) {
            values.forEach(value -> splice.around(value.span(), value.span(), "(", ")::text"));
        }
    }

    private void call(Expr.Call call, String name) throws SQLException {
        if (name.equals("to_regclass")) {
            names.regclass(call, call.arguments().get(0), name);
        } else if (name.equals("to_regtype")) {
            regtype(call, call.arguments().get(0), name);
        } else if (isFormatType(call) && tried.isTried(call, call.arguments().get(0))) {
            tried.rewrite(call, call.arguments().get(0), name);
        } else if (isFormatType(call)) {
            types.show(call, call.arguments().get(0), name);
        } else if (name.equals("pg_get_expr")) {
            expression(call);
        } else if (name.equals("pg_get_serial_sequence") && call.arguments().size() == 2) {
            serialSequence(call);
        } else if (ObjectFunctions.has(name)) {
            if (NamingType.of(call) != null && names.isShown(call)) {
                names.show(call, name);
            }
            new ObjectFunctions(reading, oids, bound, splice).rewrite(call, name, toOid(name));
        } else if (name.equals("pg_database_size")) {
            databaseSize(call);
        } else if (name.equals("has_database_privilege") && call.arguments().size() > 1) {
            actualDatabase(call.arguments().get(call.arguments().size() - 2));
        } else if (UNANSWERABLE.matcher(name).matches()) {
            throw KerfException.refused(name + "()", "it would speak of the default data source alone");
        }
    }

    /** The sum over the sources; NULL for any other database. */
    private void databaseSize(Expr.Call call) throws SQLException {
        reading.inventory(); // So that the answer is not kept.
        long size = 0;
        for (String source : reading.sources()) {
            size += reading.rows(source, "SELECT pg_catalog.pg_database_size(current_database())")
                    .get(0)
                    .number(0);
        }
        splice.around(
                call.span(),
                call.arguments().get(0).span(),
                "(SELECT CASE WHEN (",
                ")::text IN (%s, (SELECT oid::text FROM pg_catalog.pg_database WHERE datname = current_database())) THEN %d::bigint END AS pg_database_size)"
                        .formatted(reading.syntax.literal(reading.placer.databaseName()), size));
    }

    /** The server knows none of the names that pg_database shows. */
    private void actualDatabase(Expr name) {
        if ((name instanceof Expr.Column column && column.name().name().equals("datname"))
                || (name instanceof Expr.Literal
                        && bound.text(name.span()).equals(reading.syntax.literal(reading.placer.databaseName())))) {
            splice.replace(name.span(), "current_database()");
        }
    }

    private Splice.Frame toOid(String function) throws SQLException {
        if (ObjectFunctions.isOfRelation(function)) {
            return new Splice.Frame(names.beforeName(), Regclasses.AFTER_NAME);
        }
        return function.equals("has_function_privilege") ? ROUTINE : new Splice.Frame("(", ")");
    }

    private static String tree(Expr.Call call) throws KerfException {
        if (call.arguments().get(0) instanceof Expr.Column tree
                && CatalogColumn.isTree(tree.name().name())) {
            return tree.name().name();
        }
        throw KerfException.refused("this pg_get_expr()", "its first argument must be a column such as adbin");
    }

    private static Printing printing(Expr.Call call) {
        if (call.arguments().size() < 3) {
            return Printing.PLAIN;
        }
        Expr.Keyword.Word flag = call.arguments().get(2) instanceof Expr.Keyword keyword ? keyword.word() : null;
        return flag == Expr.Keyword.Word.TRUE
                ? Printing.PRETTY
                : flag == Expr.Keyword.Word.FALSE ? Printing.PLAIN : Printing.BOTH;
    }

    /** The column is the text already. */
    private void expression(Expr.Call call) throws KerfException {
        int count = call.arguments().size();
        boolean both = printings.get(tree(call)) == Printing.BOTH;
        if (!both && call.descendants().stream().noneMatch(Expr.Parameter.class::isInstance)) {
            splice.around(call.span(), call.arguments().get(0).span(), "(SELECT ", " AS pg_get_expr)");
        } else if (count <= 3) {
            String text = both
                    ? "split_part(kerf_e, %s, %s)".formatted(Printing.BETWEEN, count < 3 ? "1" : "1 + kerf_p::int")
                    : "kerf_e";
            splice.arguments(
                    call,
                    new Splice.Frame("(SELECT " + text + " AS pg_get_expr FROM (SELECT ", ") kerf_k)"),
                    List.of(
                            new Splice.Frame("", " AS kerf_e"),
                            new Splice.Frame("(", ")::oid"),
                            new Splice.Frame("(", ") AND true AS kerf_p")));
        }
    }

    private void serialSequence(Expr.Call call) throws SQLException {
        Map<String, String> sequences = new LinkedHashMap<>();
        List<Long> answered = new ArrayList<>();
        for (String source : reading.sources()) {
            Map<Long, Relation> tables = new HashMap<>();
            for (Relation table : reading.inventory().on(source, Role.SPEAKS)) {
                tables.put(table.oid(), table);
                answered.add(oids.of(table));
            }
            String sql = """
                    SELECT attrelid, attname, pg_get_serial_sequence(attrelid::regclass::text, attname)
                    FROM pg_catalog.pg_attribute WHERE attrelid = ANY (%s) AND (atthasdef OR attidentity <> '')""";
            for (Reading.Row row : reading.rows(source, sql.formatted(Oids.array(tables.keySet())))) {
                Relation table = tables.get(row.number(0));
                if (table != null && !row.text(2).isEmpty()) {
                    sequences.put(
                            oids.of(table) + "." + row.text(1), reading.names().qualified(row.text(2), table.table()));
                }
            }
        }
        Span table = call.arguments().get(0).span();
        Span column = call.arguments().get(1).span();
        String answer = "(SELECT CASE WHEN kerf_o = ANY (%s) THEN %s ->> (kerf_o::text || '.' || kerf_c)"
                + " ELSE pg_get_serial_sequence(kerf_o::regclass::text, kerf_c) END AS pg_get_serial_sequence FROM (SELECT ";
        splice.around(
                call.span(),
                new Span(table.start(), column.end()),
                answer.formatted(Oids.array(answered), names.json(sequences)) + names.beforeName(),
                ")::text AS kerf_c) kerf_k)");
        splice.around(
                new Span(table.end(), column.start()),
                Span.at(table.end()),
                "",
                Regclasses.AFTER_NAME + "::oid AS kerf_o, (");
    }
}
