package io.kerf.engine.logical;

import io.kerf.api.error.KerfException;
import io.kerf.api.schema.ColumnSchema;
import io.kerf.api.schema.TypeFamily;
import io.kerf.api.sql.Dml;
import io.kerf.api.sql.Expr;
import io.kerf.api.sql.From;
import io.kerf.api.sql.Node;
import io.kerf.api.sql.Query;
import io.kerf.api.sql.Select;
import io.kerf.api.sql.Span;
import io.kerf.engine.bind.Bound;
import io.kerf.engine.bind.Scan;
import io.kerf.engine.source.driver.Sql;
import java.sql.SQLException;
import java.util.HashMap;
import java.util.HashSet;
import java.util.Map;
import java.util.Objects;
import java.util.Set;
import java.util.regex.Pattern;

/**
 * A stored regclass or regtype may name a shard, as when a trigger has written TG_RELID. Such a value can be returned, or
 * cast to text. Any other use would tell the shards apart, so the source is made to fail where it meets one.
 */
final class ShardReferences {
    /** The source quotes it in its error. */
    static final String REFUSAL = "a regclass or regtype that names a shard or a table of Kerf";

    /** Spares the common types a question. */
    private static final Pattern COMMON =
            Pattern.compile("(?i)(pg_catalog\\.)?(\"?char\"?|character|varchar|bpchar|text|name|oid"
                    + "|oidvector|(small|big)?int(eger|erval|[248]|2vector)?|numeric|decimal|real|double|float[48]?|bool(ean)?|date"
                    + "|time(stamp)?(tz)?|jsonb?|uuid|bytea|xml|inet|cidr|money|bit|point|tsvector|tsquery"
                    + "|(int[48]|num|ts|tstz|date)range|reg(class|type|proc|procedure|role|namespace|config))\\b.*");

    private static final String HOLDS_NAMES = """
            WITH RECURSIVE part (oid) AS (SELECT pg_catalog.to_regtype(?)::oid
              UNION SELECT unnest(ARRAY[typbasetype, typelem] || ARRAY(
                SELECT atttypid FROM pg_catalog.pg_attribute WHERE attrelid = typrelid))
              FROM part JOIN pg_catalog.pg_type USING (oid))
            SELECT min(oid::text) FROM part WHERE oid IN (2205, 2206)""";

    private final Reading reading;
    private final Bound bound;
    private final Splice splice;
    private final Regclasses names;
    private final TriedTypes tried;
    private final Map<String, Boolean> asked = new HashMap<>();
    private final Map<Span, String> uses = new HashMap<>();

    /** Where a WHERE has been added. */
    private final Set<Integer> filtered = new HashSet<>();

    ShardReferences(Regclasses names, TriedTypes tried) {
        this.reading = tried.reading();
        this.bound = tried.bound();
        this.splice = tried.splice();
        this.names = names;
        this.tried = tried;
    }

    /** Call it before other edits, which lie within these. */
    void guard() throws SQLException {
        // The parts of a write are planned again.
        if (!(bound.syntax() instanceof Query || bound.syntax() instanceof Dml)
                || bound.lexed().sql().contains(REFUSAL)) {
            return;
        }
        for (Scan scan : bound.scans()) {
            for (From.Table table : bound.all(From.Table.class)) {
                if (table.name().equals(scan.name())
                        && scan.schema().isPresent()
                        && CatalogQueries.schemaOf(scan, bound.dialect()) == null) {
                    for (ColumnSchema column : scan.schema().get().columns()) {
                        if (column.family() == TypeFamily.OTHER && holdsNames(column.type())) {
                            guardUses(scan, table, column);
                            guardWrites(column);
                        }
                    }
                }
            }
        }
        for (Expr.Cast cast : bound.all(Expr.Cast.class)) {
            String type = bound.text(cast.type().span());
            // Those to regclass and regtype themselves look the logical name up.
            if (!COMMON.matcher(type).matches() && holdsNames(type) && check(cast, type)) {
                tried.keepLabel(cast, names.label(cast));
            }
        }
    }

    /** Call it after other edits, which lie around these. */
    void finish() {
        uses.forEach(splice::replace);
    }

    private boolean holdsNames(String type) throws SQLException {
        if (COMMON.matcher(type).matches()) {
            return type.matches("reg(class|type).*");
        }
        for (String source : asked.containsKey(type) ? Set.<String>of() : reading.sources()) {
            try {
                asked.put(
                        type,
                        reading.catalog.withConnection(source, c -> Sql.textOrNull(c, HOLDS_NAMES, type) != null));
                break;
            } catch (KerfException e) {
                if (!e.code().isOutage()) {
                    throw e;
                }
            }
        }
        return asked.getOrDefault(type, true);
    }

    private void guardWrites(ColumnSchema column) throws SQLException {
        for (Node value : bound.syntax().descendants()) {
            // A part of a column has another type. What is copied from a column is guarded where it is used.
            if (column.equals(names.target(value))
                    && !(value instanceof Expr.Keyword || value instanceof Expr.Column)
                    && !(names.parent(value) instanceof Dml.Assignment assignment
                            && !bound.text(assignment.span()).matches("(?s)[^=\\[.(]*=.*"))) {
                check(value, column.type());
            }
        }
    }

    /** No type can read the refusal, so the cast back fails. */
    private boolean check(Node value, String type) throws SQLException {
        if (isClean(value)) {
            return false;
        }
        splice.around(
                value.span(),
                value.span(),
                "pg_catalog.regexp_replace((",
                ")::%s::text, %s, '\"%s\"')::%1$s".formatted(type, pattern("^.*", ".*$"), REFUSAL));
        return true;
    }

    /** Whether it is a literal with neither an OID nor an actual name. */
    private boolean isClean(Node value) throws SQLException {
        if (!(value instanceof Expr.Literal)) {
            return value instanceof Expr.Cast cast && isClean(cast.value());
        }
        String text = bound.text(value.span());
        for (String word : text.split("[^\\p{L}\\w$]+", -1)) {
            if (word.matches("[0-9].*")
                    || tried.isActual(word)
                    || !reading.names().part(word).equals(word)) {
                return false;
            }
        }
        return true;
    }

    private void guardUses(Scan scan, From.Table table, ColumnSchema column) throws SQLException {
        String known = table.knownAs().name();
        int place = scan.schema().orElseThrow().columns().indexOf(column);
        From.Alias alias = table.alias();
        String name = alias != null && place < alias.columns().size()
                ? alias.columns().get(place).name()
                : column.name();
        String qualified = bound.dialect().quote(known) + "." + bound.dialect().quote(name);
        Node owner = table;
        boolean everyRow = false;
        while (owner instanceof From) {
            everyRow |= owner instanceof From.Join join
                    && (join.natural()
                            || join.using().stream().anyMatch(key -> key.name().equals(name)));
            owner = Objects.requireNonNull(names.parent(owner));
        }
        for (Node node : bound.syntax().descendants()) {
            Node parent = names.parent(node);
            if (node instanceof Expr.Star star) {
                boolean ours = star.table() == null
                        ? parent instanceof Select.Item && owner.equals(names.parent(parent))
                        : star.table().last().name().equals(known)
                                && owner.span().contains(star.span());
                everyRow |= ours && !isHarmless(star);
            } else if (node instanceof Expr.Column use && !isHarmless(use)) {
                String text = bound.text(use.span());
                boolean named = bound.column(use)
                        .filter(found -> found.table() == scan && found.column().equals(column))
                        .isPresent();
                boolean row = use.table() == null
                        && use.name().name().equals(known)
                        && bound.column(use).isEmpty()
                        && owner.span().contains(use.span());
                if (named && Regclasses.isToText(parent) && column.type().matches("reg(class|type)")) {
                    uses.put(use.span(), logicalText(text));
                } else if (named || row) {
                    if (isInCondition(use)) {
                        uses.put(use.span(), checked(row ? qualified : text, uses.getOrDefault(use.span(), text)));
                    } else {
                        everyRow = true;
                    }
                }
            }
        }
        if (everyRow && !(owner instanceof Dml.Insert)) {
            filter(owner, "COALESCE(%s, '') IS NOT NULL".formatted(checked(qualified, "''")));
        }
    }

    /** Whether it is only written, tested for NULL, or returned in an order that owes nothing to it. */
    private boolean isHarmless(Expr use) {
        Node parent = names.parent(use);
        if (parent instanceof Expr.Array array) {
            return isHarmless(array);
        }
        if (!(parent instanceof Select.Item)) {
            return parent instanceof Dml.Insert
                    || (parent instanceof Dml.Upsert upsert && upsert.target().contains(use))
                    || (parent instanceof Dml.Assignment assignment
                            && !assignment.value().equals(use))
                    || (parent instanceof Expr.Operation test && test.operator().matches("IS (NOT )?NULL"));
        }
        Node owner = names.parent(parent);
        if (names.aroundQuery(parent) instanceof Expr.Subquery subquery) {
            return subquery.query().body().equals(owner)
                    && names.parent(subquery) instanceof Expr.Operation test
                    && test.operator().equals("EXISTS");
        }
        return bound.syntax() instanceof Query query
                ? query.body() instanceof Select select
                        && select.equals(owner)
                        && !select.distinct()
                        && select.groupBy() == null
                        && query.orderBy().stream()
                                .allMatch(key -> bound.column(key.expr()).isPresent())
                : bound.syntax().equals(owner);
    }

    /** Elsewhere in a query it may have to stay the same expression as a key of its groups. */
    private boolean isInCondition(Node use) {
        Node parent = names.parent(use);
        if (parent instanceof Select select) {
            return use.equals(select.where()) || use instanceof From;
        }
        return parent instanceof Dml || (parent != null && !(parent instanceof Query) && isInCondition(parent));
    }

    /** Adds to its WHERE. */
    private void filter(Node owner, String condition) {
        Expr where = owner instanceof Select select
                ? select.where()
                : owner instanceof Dml.Update update ? update.where() : ((Dml.Delete) owner).where();
        if (where != null) {
            splice.around(where.span(), where.span(), "(", ") AND " + condition + " ");
            return;
        }
        int end = 0;
        for (Node part : owner.children()) {
            if (part instanceof From || part instanceof Dml.Assignment) {
                end = Math.max(end, part.span().end());
            } else if (part instanceof Select.Item && bound.text(part.span()).equalsIgnoreCase("TABLE")) {
                splice.replace(part.span(), "SELECT * FROM");
            }
        }
        splice.append(Span.at(end), (filtered.add(end) ? " WHERE " : " AND ") + condition + " ");
    }

    private String logicalText(String value) {
        Map<String, String> tables = new HashMap<>();
        reading.placer.ruleTables().forEach((table, nodes) -> nodes.forEach(node -> tables.put(node.table(), table)));
        return "CASE WHEN %s THEN COALESCE(%s ->> %s::text, %s::text) ELSE %3$s::text END"
                .formatted(namesShard(value), names.json(tables), value, failure(value));
    }

    /** The result, unless the value names a shard. It keeps its label. */
    private String checked(String value, String result) {
        return "CASE WHEN CASE WHEN %s THEN %s = 0 END THEN NULL ELSE %s END"
                .formatted(namesShard(value), failure(value), result);
    }

    private String namesShard(String value) {
        return value + "::text ~ " + pattern("", "");
    }

    /** An index or a sequence has its table's name at the start or the end of its own. */
    private String pattern(String before, String after) {
        return reading.syntax.literal(tried.hiddenTables(
                "(?i)" + before + "(^|[^[:alnum:]])(",
                ")(_[[:alnum:]_]*(key|idx|seq|excl)[0-9]*)?($|[^[:alnum:]_])" + after));
    }

    /** The value keeps it from failing as the statement is planned. */
    private static String failure(String value) {
        return "('%s' || pg_catalog.left(%s::text, 0))::int".formatted(REFUSAL, value);
    }
}
