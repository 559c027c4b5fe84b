package io.kerf.engine.logical;

import io.kerf.api.error.KerfException;
import io.kerf.api.sql.Expr;
import io.kerf.api.sql.Query;
import io.kerf.engine.bind.Bound;
import io.kerf.engine.catalog.StoredViews;
import io.kerf.engine.logical.Inventory.Relation;
import io.kerf.engine.logical.Inventory.Role;
import java.sql.SQLException;
import java.util.ArrayList;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.StringJoiner;
import java.util.regex.Pattern;

/**
 * PostgreSQL's functions that tell of one object. Its own source answers beforehand, for every value that the other
 * arguments may take, and the statement finds the answer in a literal.
 */
record ObjectFunctions(Reading reading, Oids oids, Bound bound, Splice splice) {
    private static final Pattern OF_RELATION =
            Pattern.compile("pg_get_(viewdef|indexdef|partkeydef)|pg_table_is_visible"
                    + "|pg_relation_is_publishable|has_(table|any_column|column|sequence)_privilege|col_description|pg_index(_column)?_has_property"
                    + "|pg_(relation|table|indexes|total_relation)_size|pg_sequence_last_value"
                    + "|row_security_active|pg_(relation|column)_is_updatable");
    private static final Pattern OF_OBJECT =
            Pattern.compile("pg_get_(constraint|trigger|rule|function|statisticsobj)def"
                    + "|pg_get_statisticsobjdef_columns|pg_get_function_(arguments|identity_arguments|result|sqlbody)|obj_description"
                    + "|pg_(type|function)_is_visible|has_function_privilege");

    private static final String BOUND_ROUTINES = """
            SELECT DISTINCT objid FROM pg_catalog.pg_depend WHERE classid = 'pg_catalog.pg_proc'::regclass AND objid >= 16384
              AND deptype = 'n' AND refclassid IN ('pg_catalog.pg_class'::regclass, 'pg_catalog.pg_type'::regclass)""";
    private static final String COLUMNS =
            "SELECT %s FROM pg_catalog.pg_attribute WHERE attrelid = kerf_o AND attnum > 0 AND NOT attisdropped";
    private static final String LAST_VALUE = "pg_sequence_last_value";
    private static final String OBJECT = "kerf_o";
    private static final String PRIVILEGES = "kerf_g";

    /**
     * An argument whose value is known only when the statement runs.
     *
     * @param typing what follows it, so that a parameter gets its type
     * @param key its value as the answers are filed under it
     * @param values queries for all that it may be, one for each type that the function takes
     */
    private record Varying(String name, String typing, String key, List<String> values) {
        Varying(String name, String typing, String key, String values) {
            this(name, typing, key, List.of(values));
        }
    }

    static boolean has(String function) {
        return isOfRelation(function) || OF_OBJECT.matcher(function).matches();
    }

    static boolean isOfRelation(String function) {
        return OF_RELATION.matcher(function).matches() || givesRelation(function);
    }

    static boolean givesRelation(String function) {
        return function.equals("pg_partition_root") || function.equals("pg_get_replica_identity_index");
    }

    /** @param toOid turns the argument that names the object into its OID */
    void rewrite(Expr.Call call, String name, Splice.Frame toOid) throws SQLException {
        List<Expr> arguments = call.arguments();
        int object = name.startsWith("has_") ? arguments.size() - (name.equals("has_column_privilege") ? 3 : 2) : 0;
        if (object < 0) {
            // The server says that there is no such function.
            return;
        }
        List<Varying> varying = new ArrayList<>();
        List<Splice.Frame> frames = new ArrayList<>();
        StringJoiner asked = new StringJoiner(", ", "pg_catalog." + name + "(", ")");
        for (int i = 0; i < arguments.size(); i++) {
            if (i == object) {
                asked.add(OBJECT);
                frames.add(new Splice.Frame(toOid.before(), toOid.after() + "::oid AS " + OBJECT));
            } else if (isConstant(arguments.get(i)) && !isColumn(name, i - object)) {
                asked.add(bound.text(arguments.get(i).span()));
                frames.add(new Splice.Frame("(", ")"));
            } else {
                Varying argument = varying(name, i - object);
                varying.add(argument);
                asked.add(argument.name());
                frames.add(new Splice.Frame("(", ")" + argument.typing() + " AS " + argument.name()));
            }
        }
        Map<String, String> answers = answers(name, asked.toString(), varying);
        // The default source would fail on the OID of another's sequence that has no value yet.
        String otherwise = name.equals(LAST_VALUE)
                ? "(SELECT " + asked + " FROM pg_catalog.pg_class WHERE oid = kerf_o)"
                : asked.toString();
        if (name.matches("pg_get_(view|index|partkey|constraint|trigger|rule)def|pg_\\w+_size")) {
            // As for an OID that no object has.
            otherwise = "CASE WHEN kerf_o <> ALL (%s) THEN %s END"
                    .formatted(
                            Oids.array(oids.objects(reading.home, Role.SHARD, Role.HIDDEN)
                                    .keySet()),
                            otherwise);
        }
        splice.arguments(
                call,
                new Splice.Frame(
                        "(SELECT COALESCE(%s, %s) AS %s FROM (SELECT "
                                .formatted(found(name, answers, varying), otherwise, name),
                        ") kerf_k)"),
                frames);
    }

    private static boolean isConstant(Expr argument) {
        return argument.descendants().stream()
                .noneMatch(
                        node -> node instanceof Expr.Column || node instanceof Expr.Parameter || node instanceof Query);
    }

    private static boolean isColumn(String function, int place) {
        return place == 1
                && function.matches(
                        "has_column_privilege|col_description|pg_get_indexdef|pg_index_column_has_property|pg_column_is_updatable");
    }

    /** @param place counted from the object */
    private static Varying varying(String function, int place) throws KerfException {
        if (place < 0) {
            return new Varying(
                    "kerf_u",
                    "",
                    "CASE WHEN pg_typeof(kerf_u) IN ('text', 'name', 'varchar') THEN kerf_u::name"
                            + " ELSE pg_get_userbyid(kerf_u::text::regrole) END",
                    "SELECT rolname FROM pg_catalog.pg_roles UNION ALL SELECT 'public'");
        }
        if (isColumn(function, place) && function.equals("pg_column_is_updatable")) {
            return new Varying("kerf_c", "::int2", "kerf_c", COLUMNS.formatted("attnum"));
        }
        if (isColumn(function, place)) {
            return function.startsWith("has_")
                    ? new Varying(
                            "kerf_c",
                            "",
                            "kerf_c",
                            List.of(COLUMNS.formatted("attnum"), COLUMNS.formatted("attname::text")))
                    : new Varying(
                            "kerf_c", "::int", "kerf_c", COLUMNS.formatted("attnum::int") + " UNION ALL SELECT 0");
        }
        if (function.startsWith("has_")) {
            return new Varying(PRIVILEGES, "::text", "upper(btrim(kerf_g, E' \\t\\n\\r\\f'))", privileges(function));
        }
        return switch (function) {
            case "pg_get_viewdef",
                    "pg_get_indexdef",
                    "pg_get_constraintdef",
                    "pg_get_triggerdef",
                    "pg_get_ruledef",
                    "pg_relation_is_updatable",
                    "pg_column_is_updatable" -> new Varying("kerf_p", " AND true", "kerf_p", "VALUES (true), (false)");
            case "obj_description" ->
                new Varying(
                        "kerf_w",
                        "::name",
                        "kerf_w",
                        "SELECT relname FROM pg_catalog.pg_description JOIN pg_catalog.pg_class c ON c.oid = classoid WHERE objoid = kerf_o");
            case "pg_relation_size" -> word("kerf_w", "main,fsm,vm,init");
            case "pg_index_has_property" -> word("lower(kerf_w)", "clusterable,index_scan,bitmap_scan,backward_scan");
            case "pg_index_column_has_property" ->
                word(
                        "lower(kerf_w)",
                        "asc,desc,nulls_first,nulls_last,orderable,distance_orderable,returnable,search_array,search_nulls");
            default ->
                throw KerfException.refused(
                        "this " + function + "()",
                        "each data source answers it beforehand, so only the object may vary");
        };
    }

    private static Varying word(String key, String words) {
        return new Varying("kerf_w", "::text", key, "SELECT unnest('{" + words + "}'::text[])");
    }

    private static String privileges(String function) {
        char kind =
                switch (function) {
                    case "has_sequence_privilege" -> 's';
                    case "has_function_privilege" -> 'f';
                    default -> 'r';
                };
        return "SELECT DISTINCT privilege_type || unnest(ARRAY['', ' WITH GRANT OPTION'])"
                + " FROM pg_catalog.aclexplode(pg_catalog.acldefault('" + kind + "', 10))"
                + (function.contains("column")
                        ? " WHERE privilege_type IN ('SELECT', 'INSERT', 'UPDATE', 'REFERENCES')"
                        : "");
    }

    /** What follows the object's OID in the key of an answer. */
    private static String key(List<Varying> varying) {
        StringJoiner parts = new StringJoiner(", ", "jsonb_build_array(", ")::text");
        varying.forEach(argument -> parts.add(argument.key()));
        return varying.isEmpty() ? "''" : parts.toString();
    }

    private static String type(String function) {
        if (givesRelation(function)) {
            return "oid::regclass";
        }
        if (function.endsWith("_size") || function.equals(LAST_VALUE)) {
            return "bigint";
        }
        if (function.equals("pg_relation_is_updatable")) {
            return "int";
        }
        return function.matches("has_.*|.*_(is|has)_.*|row_security_active") ? "boolean" : "text";
    }

    /** The expression that picks the answer; NULL if there is none. */
    private String found(String name, Map<String, String> answers, List<Varying> varying) {
        String one = "(%s::jsonb ->> (kerf_o::text || %s))::%s"
                .formatted(reading.syntax.literal(Json.object(answers)), key(varying), type(name));
        // Any privilege of a list will do. For a word that is none, the function itself raises the error.
        return varying.stream().noneMatch(argument -> argument.name().equals(PRIVILEGES))
                ? one
                : "(SELECT CASE WHEN count(kerf_v) = count(*) THEN bool_or(kerf_v) END FROM (SELECT " + one
                        + " AS kerf_v FROM unnest(string_to_array(kerf_k.kerf_g, ',')) kerf_l (kerf_g)) kerf_m)";
    }

    private Map<String, String> answers(String name, String asked, List<Varying> varying) throws SQLException {
        String question = givesRelation(name)
                ? "(SELECT " + asked + "::oid FROM pg_catalog.pg_class WHERE oid = kerf_o"
                        + (name.endsWith("_index") ? " AND relkind IN ('r', 'p'))" : ")")
                : asked;
        if (name.contains("sequence")) {
            // These fail on any other relation.
            question = "(SELECT " + asked + " FROM pg_catalog.pg_sequence WHERE seqrelid = kerf_o"
                    + (name.equals(LAST_VALUE) ? " AND has_sequence_privilege(seqrelid, 'SELECT, USAGE'))" : ")");
        }
        List<String> joins = List.of("");
        for (Varying argument : varying) {
            joins = joins.stream()
                    .flatMap(before -> argument.values().stream()
                            .map(values -> before + ", LATERAL (%s) %s_of (%<s)".formatted(values, argument.name())))
                    .toList();
        }
        Map<String, String> answers = new LinkedHashMap<>();
        for (String source : reading.sources()) {
            Map<Long, Optional<Relation>> objects = objects(source, name);
            for (String join : joins) {
                String sql = "SELECT kerf_o, %s, %s::text FROM unnest(%s) o (kerf_o)%s"
                        .formatted(key(varying), question, Oids.array(objects.keySet()), join);
                for (Reading.Row row : reading.rows(source, sql)) {
                    String answer = row.values().get(2);
                    if (answer != null) {
                        answers.merge(
                                oids.translate(source, row.number(0)) + row.text(1),
                                givesRelation(name)
                                        ? oids.translateAll(source, answer)
                                        : logical(name, answer, objects.getOrDefault(row.number(0), Optional.empty())),
                                (one, other) -> name.endsWith("_size")
                                        ? String.valueOf(Long.parseLong(one) + Long.parseLong(other))
                                        : one);
                    }
                }
            }
        }
        if (name.equals(LAST_VALUE)) {
            for (Map.Entry<Relation, String> counter :
                    Counts.lastValues(reading).entrySet()) {
                answers.put(String.valueOf(oids.of(counter.getKey())), counter.getValue());
            }
        }
        return answers;
    }

    private Map<Long, Optional<Relation>> objects(String source, String name) throws SQLException {
        Map<Long, Optional<Relation>> objects = name.endsWith("_size")
                ? oids.objects(source, Role.SPEAKS, Role.SHARD)
                : oids.objects(source, Role.SPEAKS);
        // A statement with tables of its own may run on another source, where nothing stays as it is.
        if (source.equals(reading.home) && CatalogQueries.readsTables(bound)) {
            objects.putAll(oids.objects(source, Role.STAYS));
        }
        if (name.startsWith("pg_get_function") && source.equals(reading.home)) {
            // A routine's signature and BEGIN ATOMIC name the shards that they are bound to.
            for (Reading.Row routine : reading.rows(source, BOUND_ROUTINES)) {
                objects.put(routine.number(0), Optional.empty());
            }
        }
        return objects;
    }

    /** A definition with logical names; any other answer as it is. */
    private String logical(String name, String answer, Optional<Relation> owner) throws SQLException {
        if (!name.startsWith("pg_get_") || (owner.isEmpty() && !name.startsWith("pg_get_function"))) {
            return answer;
        }
        String renamed =
                reading.names().definition(answer, owner.map(Relation::table).orElse(""));
        // As PostgreSQL's own, a stored query starts with a space and ends with a semicolon.
        return StoredViews.queryIn(answer).isPresent() ? " " + renamed + ";" : renamed;
    }
}
