package io.kerf.engine.logical;

import io.kerf.api.error.KerfException;
import io.kerf.api.schema.ColumnSchema;
import io.kerf.api.sql.Dialect;
import io.kerf.api.sql.Dml;
import io.kerf.api.sql.Expr;
import io.kerf.api.sql.From;
import io.kerf.api.sql.Node;
import io.kerf.api.sql.Query;
import io.kerf.api.sql.QueryBody;
import io.kerf.api.sql.Select;
import io.kerf.api.sql.With;
import io.kerf.engine.bind.Bound;
import io.kerf.engine.logical.Inventory.Relation;
import io.kerf.engine.logical.Inventory.Role;
import java.sql.SQLException;
import java.util.ArrayList;
import java.util.IdentityHashMap;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import java.util.Set;
import java.util.regex.Pattern;
import org.jspecify.annotations.Nullable;

/** Turns a logical name into a regclass with the logical OID, and that back into its name where it is shown. */
final class Regclasses {
    private static final Pattern TEXT =
            Pattern.compile("(PG_CATALOG\\W*)?(TEXT|NAME|VARCHAR|BPCHAR|CHAR(ACTER)?( VARYING)?)");
    private static final Pattern SHOWING = Pattern.compile(
            "format|quote_(literal|nullable)|concat(_ws)?|(array|jsonb?(_object)?)_agg|to_jsonb?|jsonb?_build_(array|object)");
    private static final Set<String> SEQUENCES = Set.of("nextval", "setval", "currval");
    private static final String KEY = "array_to_string(parse_ident(kerf_n), '.')";
    static final String AFTER_TEXT = ")::text AS kerf_n OFFSET 0) kerf_t)";
    static final String AFTER_NAME = ") AS kerf_v OFFSET 0) kerf_w) kerf_t)";

    /** The text of what is a regclass already would be an actual name. */
    private static final String NAME_OR_OID = "CASE WHEN pg_typeof(kerf_v)::text = 'regclass'"
            + " THEN regclassin(kerf_v::text::cstring)::oid::text ELSE kerf_v::text END AS kerf_n";

    private static final String AFTER_SHOWN = " AS kerf_r) kerf_s)";

    private final Reading reading;
    private final Oids oids;
    private final Bound bound;
    private final Splice splice;
    private final WrittenColumns written;
    private final IdentityHashMap<Node, Node> parents = new IdentityHashMap<>();

    Regclasses(Reading reading, Oids oids, Bound bound, Splice splice) {
        this.reading = reading;
        this.oids = oids;
        this.bound = bound;
        this.splice = splice;
        this.written = new WrittenColumns(bound);
        bound.syntax().descendants().forEach(node -> node.children().forEach(child -> parents.put(child, node)));
    }

    @Nullable
    Node parent(Node node) {
        return parents.get(node);
    }

    /** The type of the column that a value is written into; empty if it is not. */
    String writtenAs(Node value) {
        return written.typeFor(value);
    }

    @Nullable
    ColumnSchema target(Node value) {
        return written.of(value);
    }

    static boolean isToText(@Nullable Node node) {
        return node instanceof Expr.Cast cast
                && TEXT.matcher(cast.type().name()).matches();
    }

    /** Gives a column of the type regclass the logical OID of the table that it names. */
    void byName(Expr.Column column) throws SQLException {
        splice.around(
                column.span(), column.span(), beforeName(false, column.name().name()), "::text" + AFTER_NAME);
    }

    /** Whether a cast shows a name for what may be any OID, which the source would take for one of its own. */
    boolean showsAnyOid(Expr.Cast cast) throws KerfException {
        Expr value = cast.value();
        boolean named = value instanceof Expr.Literal
                ? !bound.text(value.span()).matches("'?[0-9]+'?")
                : bound.column(value)
                        .filter(found -> found.column().type().equals("regclass"))
                        .isPresent();
        return !named && !written.typeFor(cast).equals("regclass") && isShown(cast);
    }

    boolean isColumnOfSubquery(Expr value) {
        Node outer = parents.get(value) instanceof Select.Item item ? aroundQuery(item) : null;
        return outer instanceof From || outer instanceof With.Cte;
    }

    @Nullable
    Node aroundQuery(Node item) {
        Node outer = item;
        while (outer instanceof Select.Item || outer instanceof QueryBody) {
            outer = parents.get(outer);
        }
        return outer;
    }

    /** A key must be the same expression as its column, which it would be no more. Adds to the nodes that are gone. */
    Set<Node> numberKeys(Set<Node> gone) throws SQLException {
        for (Query query : bound.all(Query.class)) {
            if (!(query.body() instanceof Select select) || (!select.distinct() && select.groupBy() == null)) {
                continue;
            }
            List<Expr> keys = new ArrayList<>(select.distinctOn());
            query.orderBy().forEach(key -> keys.add(key.expr()));
            keys.addAll(
                    select.groupBy() == null || !select.groupBy().plain()
                            ? List.of()
                            : select.groupBy().keys());
            List<String> items = NamingType.items(select).stream()
                    .takeWhile(item -> !item.expands())
                    .map(item -> bound.text(item.span()))
                    .toList();
            for (Expr key : keys) {
                String text = bound.text(key.span());
                if (!gone.contains(key)
                        && items.contains(text)
                        && !text.contains("?")
                        && NamingType.of(key) == NamingType.REGCLASS) {
                    splice.replace(key.span(), String.valueOf(items.indexOf(text) + 1));
                    gone.addAll(key.descendants());
                }
            }
        }
        return gone;
    }

    /** The columns that VALUES and unnest() make of regclasses, which the binder does not follow. */
    void showDerived(From item) throws SQLException {
        List<NamingType> types = new ArrayList<>();
        List<String> labels = new ArrayList<>();
        From.Alias alias = item.alias();
        if (item instanceof From.Derived derived && derived.query().body() instanceof QueryBody.Values values) {
            for (Expr value : NamingType.items(values)) {
                labels.add("column" + (labels.size() + 1));
                types.add(NamingType.of(value));
            }
        } else if (item instanceof From.Function function && function.calls().size() == 1) {
            Expr call = function.calls().get(0);
            labels.add(alias != null ? alias.name().name() : String.valueOf(nameOf(call)));
            types.add(NamingType.handedOn(call) == null ? null : NamingType.of(call));
        }
        for (int i = 0; i < types.size(); i++) {
            if (types.get(i) == NamingType.REGCLASS) {
                showUses(
                        item,
                        alias != null && i < alias.columns().size()
                                ? alias.columns().get(i).name()
                                : labels.get(i));
            }
        }
    }

    private void showUses(From item, String label) throws SQLException {
        Node owner = item;
        while (owner instanceof From) {
            owner = parents.get(owner);
        }
        for (Node use : Objects.requireNonNull(owner).descendants()) {
            boolean star = use instanceof Expr.Star all
                    && (all.table() == null
                            ? owner.equals(parents.get(parents.get(use)))
                            : item.alias() != null
                                    && all.table()
                                            .last()
                                            .name()
                                            .equals(item.alias().name().name()));
            boolean named = use instanceof Expr.Column column
                    && column.name().name().equals(label)
                    && bound.column(column).isEmpty();
            if ((star || named) && isShown(use)) {
                if (star || parents.get(use) instanceof Select.Item) {
                    throw ofSubquery();
                }
                show((Expr) use, label);
            }
        }
    }

    private static KerfException ofSubquery() {
        return KerfException.refused(
                "a regclass as a column of a subquery", "cast it to oid or to text, whichever is meant");
    }

    void choice(Expr choice) throws SQLException {
        if (isShown(choice)) {
            show(choice, choiceLabel(choice));
        }
        for (Expr value : NamingType.choices(choice)) {
            if (NamingType.isUntyped(value)) {
                splice.around(value.span(), value.span(), beforeName(), AFTER_NAME);
            }
        }
    }

    /** A cast to an array of them. */
    void array(Expr.Cast cast) throws SQLException {
        String element = beforeName() + "kerf_e" + AFTER_NAME;
        String label = label(cast).replace("[]", "");
        boolean shown = isShown(cast);
        if (shown) {
            element = beforeShown("regclass") + element + AFTER_SHOWN;
        }
        splice.around(
                cast.span(),
                cast.value().span(),
                ("(SELECT CASE WHEN kerf_a IS NOT NULL THEN ARRAY(SELECT %s FROM unnest(kerf_a) WITH ORDINALITY"
                                + " kerf_l (kerf_e, kerf_i) ORDER BY kerf_i) END AS %s FROM (SELECT (")
                        .formatted(element, Dialect.POSTGRESQL.quote(label)),
                // Without the cast, ANY would take it for a query.
                ")::text[] AS kerf_a) kerf_k)" + (shown ? "" : "::regclass[]"));
    }

    /** What PostgreSQL calls a cast: after its column or function, or else after its last type. */
    String label(Expr.Cast cast) {
        String own = nameOf(cast);
        if (own != null) {
            return own;
        }
        Expr.Cast last = parents.get(cast) instanceof Expr.Cast outer
                        && outer.type().name().matches("TEXT|NAME|VARCHAR|OID")
                ? outer
                : cast;
        return LogicalNames.lower(last.type().name()).replace("pg_catalog.", "");
    }

    /** A CASE is called after the column or function of its ELSE. */
    private static String choiceLabel(Expr choice) {
        Expr named = choice;
        if (choice instanceof Expr.Operation operation
                && (operation.operands().size() % 2 == 1)
                        == operation.operator().equals("CASE")) {
            named = operation.operands().get(operation.operands().size() - 1);
        }
        return Objects.requireNonNullElse(nameOf(named), "case");
    }

    static @Nullable String nameOf(Expr value) {
        if (value instanceof Expr.Cast cast) {
            return nameOf(cast.value());
        }
        if (value instanceof Expr.Column column) {
            return column.name().name();
        }
        return value instanceof Expr.Call call
                ? LogicalNames.lower(call.function())
                : value instanceof Expr.Array ? "array" : null;
    }

    void regclass(Expr whole, Expr name, String label) throws SQLException {
        Node parent = parents.get(whole);
        if (parent instanceof Expr.Call call && SEQUENCES.contains(LogicalNames.lower(call.function()))) {
            return;
        }
        // The catalog's own relations are the same on every source.
        if (name instanceof Expr.Literal
                && !(parent instanceof Expr.Array)
                && bound.text(name.span())
                        .matches("'(pg_catalog\\.pg_\\w+|pg_(class|proc|type|extension|rewrite|am\\w*|op\\w+))'")) {
            return;
        }
        refuseUnreadable(whole, name, "regclass");
        if (isShown(whole)) {
            show(whole, label);
        }
        splice.around(whole.span(), name.span(), beforeName(whole instanceof Expr.Call, label), AFTER_NAME);
    }

    void refuseUnreadable(Expr whole, Expr name, String type) throws SQLException {
        if (!(name instanceof Expr.Literal) || !written.typeFor(whole).equals(type)) {
            return;
        }
        for (Relation relation : speakers()) {
            String logical = reading.inventory().logicalName(relation);
            if (!logical.equals(relation.name()) && logical.equals(tableIn(bound.text(name.span())))) {
                throw KerfException.refused(
                        logical + " in a column of the type " + type,
                        "it could only hold one of its shards. Give the column the type oid or text");
            }
        }
    }

    /** The last name in a string literal. */
    static String tableIn(String literal) {
        String name = literal.replaceAll("^'(.*\\.)?|['\"]", "");
        return literal.endsWith("\"'") ? name : LogicalNames.lower(name);
    }

    void show(Expr regclass, String label) throws SQLException {
        splice.around(regclass.span(), regclass.span(), beforeShown(label), AFTER_SHOWN);
    }

    /** With {@link #AFTER_SHOWN}, turns a regclass into its logical name. */
    private String beforeShown(String label) throws SQLException {
        // Beside tables of its own it may run on another source, whose OIDs are not listed.
        String own = CatalogQueries.readsTables(bound)
                ? "CASE WHEN kerf_r::text IN (%s) THEN kerf_r::oid::text ELSE kerf_r::text END"
                        .formatted(reading.literals(actualNames()))
                : "kerf_r::text";
        return "(SELECT COALESCE(%s ->> kerf_r::oid::text, %s) AS %s FROM (SELECT "
                .formatted(shownNames(), own, Dialect.POSTGRESQL.quote(label));
    }

    /** Those of the other sources' relations that the logical database does not have. */
    private List<String> actualNames() throws SQLException {
        List<String> names = new ArrayList<>();
        for (String source : reading.sources()) {
            for (Relation relation : source.equals(reading.home)
                    ? List.<Relation>of()
                    : reading.inventory().on(source, Role.values())) {
                if (reading.placer.isOwnTable(relation.table())
                        || !reading.inventory().logicalName(relation).equals(relation.name())) {
                    names.add(relation.shown());
                }
            }
        }
        return names;
    }

    /** Whether a regclass is there for its name, which the default source does not know. */
    boolean isShown(Node value) throws KerfException {
        if (written.typeFor(value).equals("oid")) {
            return false;
        }
        Node parent = parents.get(value);
        if (parent instanceof Select.Item) {
            Node outer = aroundQuery(parent);
            if (outer instanceof From || outer instanceof With.Cte) {
                throw ofSubquery();
            }
            return outer == null || outer instanceof Dml || (outer instanceof Expr.Subquery && isShown(outer));
        }
        if (parent instanceof Expr array && !(array instanceof Expr.Call) && NamingType.ofElements(array) != null) {
            return isShown(array);
        }
        // A column of text would get the OID. One of regclass has its own source look the name up.
        if (parent instanceof Dml.Assignment || (parent instanceof Expr.Row && isInserted(parent))) {
            return true;
        }
        if (parent instanceof Expr.Row && parents.get(parent) instanceof QueryBody.Values values) {
            return aroundQuery(values) == null;
        }
        if (parent != null && (parent instanceof Expr.Row || value.equals(NamingType.handedOn(parent)))) {
            return isShown(parent);
        }
        // A choice of regclasses is shown as a whole.
        if (parent instanceof Expr.Call call && call.function().equals("COALESCE")) {
            return NamingType.of(call) != NamingType.REGCLASS && isShown(call);
        }
        return isToText(parent)
                || (parent instanceof Expr.Operation operation
                        && operation.operator().equals("||"))
                || (parent instanceof Expr.Call call
                        && SHOWING.matcher(LogicalNames.lower(call.function())).matches());
    }

    private boolean isInserted(Node row) {
        Node outer = parents.get(row);
        while (outer instanceof QueryBody.Values || outer instanceof Query) {
            outer = parents.get(outer);
        }
        return outer instanceof Dml.Insert;
    }

    /** With {@link #AFTER_NAME}, turns a logical name or an OID into a regclass. */
    String beforeName() throws SQLException {
        return beforeName(false, "regclass");
    }

    private String beforeName(boolean orNull, String label) throws SQLException {
        Map<String, Long> known = new LinkedHashMap<>();
        // The source is to look for what it must not show where it will not find it.
        Map<String, String> withheld = new LinkedHashMap<>();
        for (Relation relation : reading.inventory().withheld()) {
            addName(withheld, relation, relation.name(), "pg_catalog." + Dialect.POSTGRESQL.quote(relation.name()));
        }
        String other = "COALESCE(" + json(withheld) + " ->> " + KEY + ", kerf_n)";
        for (Relation relation : speakers()) {
            addName(known, relation, reading.inventory().logicalName(relation), oids.of(relation));
        }
        return ("(SELECT NULLIF(CASE WHEN kerf_n ~ '^[0-9]+$' THEN kerf_n::oid WHEN kerf_n = '-' THEN 0::oid"
                        + " ELSE COALESCE((%s ->> %s)::oid, (%s)::oid) END, %s)"
                        + "::regclass AS %s FROM (SELECT %s FROM (SELECT (")
                .formatted(
                        json(known),
                        KEY,
                        orNull ? "to_regclass(" + other + ")" : other + "::regclass",
                        orNull ? "0" : "NULL",
                        Dialect.POSTGRESQL.quote(label),
                        NAME_OR_OID);
    }

    private <T> void addName(Map<String, T> known, Relation relation, String name, T value) {
        known.put(relation.schema() + "." + name, value);
        known.put(reading.placer.databaseName() + "." + relation.schema() + "." + name, value);
        if (relation.visible()) {
            known.put(name, value);
        }
    }

    private List<Relation> speakers() throws SQLException {
        List<Relation> speakers = new ArrayList<>();
        for (String source : reading.sources()) {
            speakers.addAll(reading.inventory().on(source, Role.SPEAKS));
        }
        // A statement with tables of its own may run on another source, where nothing stays as it is.
        if (CatalogQueries.readsTables(bound)) {
            speakers.addAll(reading.inventory().on(reading.home, Role.STAYS));
        }
        return speakers;
    }

    private String shownNames() throws SQLException {
        Map<String, String> names = new LinkedHashMap<>();
        for (Relation relation : reading.inventory().withheld()) {
            // One for which nothing speaks shows as an OID that no relation has.
            String oid = String.valueOf(relation.oid());
            Relation speaker = reading.inventory().speaker(relation);
            names.put(
                    oid,
                    speaker.role() == Role.HIDDEN ? oid : reading.names().qualified(speaker.shown(), speaker.table()));
        }
        for (Relation relation : speakers()) {
            names.put(String.valueOf(oids.of(relation)), reading.names().qualified(relation.shown(), relation.table()));
        }
        return json(names);
    }

    String json(Map<String, ?> members) {
        return reading.syntax.literal(Json.object(members)) + "::jsonb";
    }
}
