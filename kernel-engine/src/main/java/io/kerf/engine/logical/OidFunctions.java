package io.kerf.engine.logical;

import io.kerf.api.error.KerfException;
import io.kerf.api.sql.Dialect;
import io.kerf.api.sql.Expr;
import io.kerf.api.sql.From;
import io.kerf.api.sql.Node;
import io.kerf.api.sql.Query;
import io.kerf.api.sql.QueryBody;
import io.kerf.api.sql.Select;
import io.kerf.api.sql.Span;
import io.kerf.api.sql.With;
import io.kerf.engine.bind.Bound;
import io.kerf.engine.catalog.StoredViews;
import io.kerf.engine.logical.Inventory.Relation;
import io.kerf.engine.logical.Inventory.Role;
import java.sql.SQLException;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.IdentityHashMap;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.Set;
import java.util.StringJoiner;
import java.util.regex.Pattern;
import java.util.stream.Collectors;
import org.jspecify.annotations.Nullable;

/**
 * PostgreSQL's casts and functions that look an object up. For a renamed object or one of another source, its own source
 * answers beforehand, and the statement finds the answer in a literal.
 */
final class OidFunctions {
    private static final Pattern OF_RELATION =
            Pattern.compile("pg_get_(viewdef|indexdef|partkeydef)|pg_table_is_visible"
                    + "|pg_relation_is_publishable|has_(table|any_column|column|sequence)_privilege|col_description|pg_index(_column)?_has_property"
                    + "|pg_(relation|table|indexes|total_relation)_size|pg_sequence_last_value");
    private static final Pattern OF_OBJECT =
            Pattern.compile("pg_get_(constraint|trigger|rule|function|statisticsobj)def"
                    + "|pg_get_statisticsobjdef_columns|pg_get_function_(arguments|identity_arguments|result|sqlbody)|obj_description"
                    + "|pg_(type|function)_is_visible|has_function_privilege");
    private static final Pattern UNANSWERABLE =
            Pattern.compile("pg_stat_get_\\w+|pg_relation_file\\w+" + "|pg_(describe|identify)_object\\w*");
    private static final Pattern TEXT = Pattern.compile("(PG_CATALOG\\W*)?(TEXT|NAME|VARCHAR|CHARACTER VARYING)");

    private static final Set<String> SHOWING =
            Set.of("format", "concat", "concat_ws", "array_agg", "json_agg", "jsonb_agg", "coalesce");
    private static final Set<String> SEQUENCES = Set.of("nextval", "setval", "currval");

    private static final String BOUND_ROUTINES = """
            SELECT DISTINCT objid FROM pg_catalog.pg_depend WHERE classid = 'pg_catalog.pg_proc'::regclass AND objid >= 16384
              AND deptype = 'n' AND refclassid IN ('pg_catalog.pg_class'::regclass, 'pg_catalog.pg_type'::regclass)""";
    private static final String COLUMNS =
            "SELECT %s FROM pg_catalog.pg_attribute WHERE attrelid = kerf_o AND attnum > 0 AND NOT attisdropped";
    private static final String FLAG = "kerf_p";
    private static final String LAST_VALUE = "pg_sequence_last_value";

    private static final String AFTER_NAME = ")::text AS kerf_n OFFSET 0) kerf_t)";

    private final Reading reading;
    private final Oids oids;
    private final Bound bound;
    private final Splice splice;
    private final IdentityHashMap<Node, Node> parents = new IdentityHashMap<>();
    private final Map<String, Boolean> prettiness = new HashMap<>();

    OidFunctions(Reading reading, Oids oids, Bound bound, Splice splice) {
        this.reading = reading;
        this.oids = oids;
        this.bound = bound;
        this.splice = splice;
    }

    /** The expression trees that the statement wants pretty. */
    Set<String> rewrite() throws SQLException {
        List<Node> nodes = bound.syntax().descendants();
        nodes.forEach(node -> node.children().forEach(child -> parents.put(child, node)));
        for (Node node : nodes) {
            if (node instanceof Expr.Cast cast && cast.type().name().endsWith("REGCLASS")) {
                regclass(cast, cast.value(), label(cast));
            } else if (node instanceof Expr.Cast cast && cast.type().name().endsWith("REGTYPE")) {
                new RowTypeNames(reading, oids, bound, splice)
                        .cast(cast, cast.value(), label(cast), () -> isShown(parents.get(cast)));
            } else if (node instanceof Expr.Call call && !call.arguments().isEmpty()) {
                call(call, LogicalNames.lower(call.function()));
            }
        }
        return prettiness.keySet().stream().filter(prettiness::get).collect(Collectors.toSet());
    }

    /** What PostgreSQL calls a cast: after its column, or else after its last type. */
    private String label(Expr.Cast cast) {
        if (cast.value() instanceof Expr.Column column) {
            return column.name().name();
        }
        Expr.Cast last = parents.get(cast) instanceof Expr.Cast outer
                        && outer.type().name().matches("TEXT|NAME|VARCHAR|OID")
                ? outer
                : cast;
        return LogicalNames.lower(last.type().name()).replace("pg_catalog.", "");
    }

    private void call(Expr.Call call, String name) throws SQLException {
        if (name.equals("to_regclass")) {
            regclass(call, call.arguments().get(0), name);
        } else if (name.equals("to_regtype")) {
            new RowTypeNames(reading, oids, bound, splice)
                    .cast(call, call.arguments().get(0), name, () -> isShown(parents.get(call)));
        } else if (name.equals("format_type")) {
            new RowTypeNames(reading, oids, bound, splice)
                    .show(call, call.arguments().get(0), name);
        } else if (name.equals("pg_get_expr")) {
            expression(call);
        } else if (name.equals("pg_get_serial_sequence") && call.arguments().size() == 2) {
            serialSequence(call);
        } else if (OF_RELATION.matcher(name).matches()
                || OF_OBJECT.matcher(name).matches()) {
            lookUp(call, name);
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

    private void expression(Expr.Call call) throws KerfException {
        List<Expr> arguments = call.arguments();
        if (!(arguments.get(0) instanceof Expr.Column tree
                && CatalogColumn.isTree(tree.name().name()))) {
            throw KerfException.refused("this pg_get_expr()", "its first argument must be a column such as adbin");
        }
        boolean pretty =
                arguments.size() > 2 && constant(arguments.get(2), call).equalsIgnoreCase("true");
        if (prettiness.computeIfAbsent(tree.name().name(), absent -> pretty) != pretty) {
            throw KerfException.refused("this pg_get_expr()", "a statement can have a column either pretty or not");
        }
        splice.around(call.span(), tree.span(), "(SELECT ", " AS pg_get_expr)");
    }

    private static boolean isConstant(Expr argument) {
        return argument.descendants().stream()
                .noneMatch(
                        node -> node instanceof Expr.Column || node instanceof Expr.Parameter || node instanceof Query);
    }

    private String constant(Expr argument, Expr.Call call) throws KerfException {
        if (!isConstant(argument)) {
            throw KerfException.refused(
                    "this " + LogicalNames.lower(call.function()) + "()",
                    "each data source answers it beforehand, so only the object may vary");
        }
        return bound.text(argument.span());
    }

    private void regclass(Expr whole, Expr name, String label) throws SQLException {
        Node parent = parents.get(whole);
        if (parent instanceof Expr.Call call && SEQUENCES.contains(LogicalNames.lower(call.function()))) {
            return;
        }
        // The catalog's own relations are the same on every source.
        if (name instanceof Expr.Literal
                && bound.text(name.span())
                        .matches("'(pg_catalog\\.pg_\\w+|pg_(class|proc|type|extension|rewrite|am\\w*|op\\w+))'")) {
            return;
        }
        if (isShown(parent)) {
            splice.around(
                    whole.span(),
                    whole.span(),
                    "(SELECT COALESCE(%s ->> kerf_r::oid::text, kerf_r::text) AS %s FROM (SELECT "
                            .formatted(shownNames(), Dialect.POSTGRESQL.quote(label)),
                    " AS kerf_r) kerf_s)");
        }
        splice.around(whole.span(), name.span(), beforeName(whole instanceof Expr.Call), AFTER_NAME);
    }

    /** Whether a regclass is there for its name, which the default source does not know. */
    private boolean isShown(@Nullable Node parent) throws KerfException {
        if (parent instanceof Select.Item) {
            Node outer = parent;
            while (outer instanceof Select.Item || outer instanceof QueryBody) {
                outer = parents.get(outer);
            }
            if (outer instanceof From || outer instanceof With.Cte) {
                throw KerfException.refused(
                        "a regclass as a column of a subquery", "cast it to oid or to text, whichever is meant");
            }
            return outer == null || (outer instanceof Expr.Subquery && isShown(parents.get(outer)));
        }
        return (parent instanceof Expr.Cast cast
                        && TEXT.matcher(cast.type().name()).matches())
                || (parent instanceof Expr.Operation operation
                        && operation.operator().equals("||"))
                || (parent instanceof Expr.Call call && SHOWING.contains(LogicalNames.lower(call.function())));
    }

    /** With {@link #AFTER_NAME}, turns a logical name or an OID into a regclass. */
    private String beforeName(boolean orNull) throws SQLException {
        Map<String, Long> known = new LinkedHashMap<>();
        for (Relation relation : orNull ? reading.inventory().withheld() : List.<Relation>of()) {
            addName(known, relation, relation.name(), 0);
        }
        for (Relation relation : speakers()) {
            addName(known, relation, reading.inventory().logicalName(relation), oids.of(relation));
        }
        return ("(SELECT NULLIF(CASE WHEN kerf_n ~ '^[0-9]+$' THEN kerf_n::oid WHEN kerf_n = '-' THEN 0::oid"
                        + " ELSE COALESCE((%s ->> array_to_string(parse_ident(kerf_n), '.'))::oid, (%s)::oid) END, %s)"
                        + "::regclass AS %s FROM (SELECT (")
                .formatted(
                        json(known),
                        orNull ? "to_regclass(kerf_n)" : "kerf_n::regclass",
                        orNull ? "0" : "NULL",
                        orNull ? "to_regclass" : "regclass");
    }

    private void addName(Map<String, Long> known, Relation relation, String name, long oid) {
        known.put(relation.schema() + "." + name, oid);
        known.put(reading.placer.databaseName() + "." + relation.schema() + "." + name, oid);
        if (relation.visible()) {
            known.put(name, oid);
        }
    }

    private List<Relation> speakers() throws SQLException {
        List<Relation> speakers = new ArrayList<>();
        for (String source : reading.sources()) {
            speakers.addAll(reading.inventory().on(source, Role.SPEAKS));
        }
        // A statement with tables of its own may run on another source, where nothing stays as it is.
        if (bound.scans().stream().anyMatch(scan -> CatalogQueries.schemaOf(scan, Dialect.POSTGRESQL) == null)) {
            speakers.addAll(reading.inventory().on(reading.home, Role.STAYS));
        }
        return speakers;
    }

    private String shownNames() throws SQLException {
        Map<String, String> names = new LinkedHashMap<>();
        for (Relation relation : speakers()) {
            names.put(String.valueOf(oids.of(relation)), reading.names().qualified(relation.shown(), relation.table()));
        }
        return json(names);
    }

    private String json(Map<String, ?> members) {
        return reading.syntax.literal(Json.object(members)) + "::jsonb";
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
                answer.formatted(Oids.array(answered), json(sequences)) + beforeName(false),
                ")::text AS kerf_c) kerf_k)");
        splice.around(
                new Span(table.end(), column.start()), Span.at(table.end()), "", AFTER_NAME + "::oid AS kerf_o, (");
    }

    private void lookUp(Expr.Call call, String name) throws SQLException {
        List<Expr> arguments = call.arguments();
        boolean byName = name.equals("has_column_privilege");
        int object = name.startsWith("has_") ? arguments.size() - (byName ? 3 : 2) : 0;
        boolean ofColumn = arguments.size() > 1
                && (byName || name.matches("col_description|pg_get_indexdef|pg_index_column_has_property"));
        int last = Math.max(object, 0) + (ofColumn ? 1 : 0);
        // Drivers bind the flag for pretty text, so both texts are fetched.
        Expr flag = arguments.get(arguments.size() - 1);
        boolean flagged = name.matches("pg_get_(view|index|constraint|trigger|rule)def")
                && arguments.size() == last + 2
                && !isConstant(flag);
        StringJoiner asked = new StringJoiner(", ", "pg_catalog." + name + "(", ")");
        for (int i = 0; i < arguments.size(); i++) {
            asked.add(
                    i == object ? "kerf_o" : i == last ? "kerf_c" : flagged ? FLAG : constant(arguments.get(i), call));
        }
        boolean size = name.endsWith("_size");
        String type =
                size || name.equals(LAST_VALUE) ? "bigint" : name.matches("has_.*|.*_(is|has)_.*") ? "boolean" : "text";
        String key =
                (flagged ? FLAG + "::text || " : "") + (ofColumn ? "kerf_o::text || '.' || kerf_c" : "kerf_o::text");
        boolean named = OF_RELATION.matcher(name).matches();
        Span first = arguments.get(Math.max(object, 0)).span();
        Span end = arguments.get(last).span();
        String question = name.equals(LAST_VALUE)
                ? "(SELECT " + asked
                        + " FROM pg_catalog.pg_sequence WHERE seqrelid = kerf_o AND has_sequence_privilege(seqrelid, 'SELECT, USAGE'))"
                : asked.toString();
        String columns = byName
                ? COLUMNS.formatted("attnum")
                : ofColumn ? COLUMNS.formatted("attnum::int") + " UNION ALL SELECT 0" : null;
        Map<String, String> answers = new LinkedHashMap<>();
        for (String pretty : flagged ? List.of("true", "false") : List.of("")) {
            answers(flagged ? question.replace(FLAG, pretty) : question, name, columns)
                    .forEach((of, answer) -> answers.put(pretty + of, answer));
        }
        if (byName) {
            answers.putAll(answers(asked.toString(), name, COLUMNS.formatted("attname::text")));
        }
        if (name.equals(LAST_VALUE)) {
            for (Map.Entry<Relation, String> counter :
                    Counts.lastValues(reading).entrySet()) {
                answers.put(String.valueOf(oids.of(counter.getKey())), counter.getValue());
            }
            // The default source would fail on the OID of another's sequence that has no value yet.
            asked = new StringJoiner("").add("(SELECT " + asked + " FROM pg_catalog.pg_class WHERE oid = kerf_o)");
        }
        String afterObject = (named ? AFTER_NAME : ")") + "::oid AS kerf_o";
        String afterLast = byName ? ") AS kerf_c" : ofColumn ? ")::int AS kerf_c" : afterObject;
        splice.around(
                call.span(),
                new Span(first.start(), (flagged ? flag.span() : end).end()),
                "(SELECT COALESCE((%s ->> (%s))::%s, %s) AS %s FROM (SELECT %s"
                        .formatted(json(answers), key, type, asked, name, named ? beforeName(false) : "("),
                (flagged ? ") AND true AS " + FLAG : afterLast) + ") kerf_k)");
        if (flagged) {
            splice.around(new Span(end.end(), flag.span().start()), Span.at(end.end()), "", afterLast + ", (");
        }
        if (ofColumn) {
            splice.around(new Span(first.end(), end.start()), Span.at(first.end()), "", afterObject + ", (");
        }
    }

    /** {@code columns} is a query for those of each object, if the function takes one. */
    private Map<String, String> answers(String asked, String name, @Nullable String columns) throws SQLException {
        boolean size = name.endsWith("_size");
        Map<String, String> answers = new LinkedHashMap<>();
        for (String source : reading.sources()) {
            Map<Long, Optional<Relation>> objects =
                    size ? oids.objects(source, Role.SPEAKS, Role.SHARD) : oids.objects(source, Role.SPEAKS);
            if (name.startsWith("pg_get_function")) {
                // A routine's signature and BEGIN ATOMIC name the shards that they are bound to.
                for (Reading.Row routine :
                        source.equals(reading.home) ? reading.rows(source, BOUND_ROUTINES) : List.<Reading.Row>of()) {
                    objects.put(routine.number(0), Optional.empty());
                }
            }

            String sql = "SELECT kerf_o, kerf_c, %s::text FROM unnest(%s) o (kerf_o), LATERAL (%s) c (kerf_c)"
                    .formatted(asked, Oids.array(objects.keySet()), columns == null ? "SELECT 0" : columns);
            for (Reading.Row row : reading.rows(source, sql)) {
                String answer = row.values().get(2);
                Optional<Relation> owner = objects.getOrDefault(row.number(0), Optional.empty());
                if (answer != null) {
                    boolean renamed =
                            name.startsWith("pg_get_") && (owner.isPresent() || name.startsWith("pg_get_function"));
                    // As PostgreSQL's own, a stored query starts with a space and ends with a semicolon.
                    String form = StoredViews.queryIn(answer).isPresent() && renamed ? " %s;" : "%s";
                    answers.merge(
                            oids.translate(source, row.number(0)) + (columns != null ? "." + row.text(1) : ""),
                            renamed
                                    ? form.formatted(reading.names()
                                            .definition(
                                                    answer,
                                                    owner.map(Relation::table).orElse("")))
                                    : answer,
                            (one, other) -> size ? String.valueOf(Long.parseLong(one) + Long.parseLong(other)) : one);
                }
            }
        }
        return answers;
    }
}
