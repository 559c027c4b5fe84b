package io.kerf.engine.plan.ddl;

import io.kerf.api.error.ErrorCode;
import io.kerf.api.error.KerfException;
import io.kerf.api.rewrite.SqlText;
import io.kerf.api.schema.Catalog;
import io.kerf.api.schema.DataNode;
import io.kerf.api.sql.Ddl;
import io.kerf.api.sql.Dialect;
import io.kerf.api.sql.Identifier;
import io.kerf.api.sql.Name;
import io.kerf.api.sql.Span;
import io.kerf.engine.bind.Binder;
import io.kerf.engine.bind.Bound;
import io.kerf.engine.bind.Placer;
import io.kerf.engine.bind.Scan;
import io.kerf.engine.execute.Call;
import io.kerf.engine.execute.Step;
import io.kerf.engine.lex.Lexed;
import io.kerf.engine.lex.Syntax;
import io.kerf.engine.logical.History;
import io.kerf.engine.logical.ViewQueries;
import io.kerf.engine.plan.words.Code;
import io.kerf.engine.rewrite.EditSet;
import io.kerf.engine.rewrite.Rewriter;
import io.kerf.engine.rewrite.Template;
import io.kerf.engine.source.Source;
import io.kerf.engine.source.Sources;
import io.kerf.engine.source.driver.Sql;
import io.kerf.engine.unit.Unit;
import java.sql.SQLException;
import java.util.ArrayList;
import java.util.Collection;
import java.util.Comparator;
import java.util.HashMap;
import java.util.HashSet;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.stream.Collectors;
import java.util.stream.IntStream;
import org.jspecify.annotations.Nullable;

/** One DDL statement while it is planned: first its tables are named, then it is bound, then units are added. */
final class Change {
    private final Ddl statement;
    private final Span span;
    private final Placer placer;
    private final Catalog catalog;
    private final Rewriter rewriter;
    private final Sources sources;
    private final Call call;
    private final List<Unit> units = new ArrayList<>();
    private final Map<Unit, DataNode> targets = new HashMap<>();
    private final Map<Unit, String> objects = new HashMap<>();
    private final Lexed text;
    private Binder binder;
    private @Nullable Bound bound;
    private @Nullable EditSet edits;
    private boolean copies;

    Change(Ddl statement, Span span, Binder context, Rewriter rewriter, Sources sources, Call call) {
        this.statement = statement;
        this.span = span;
        this.placer = context.placer();
        this.catalog = context.catalog();
        this.rewriter = rewriter;
        this.sources = sources;
        this.call = call;
        this.text = call.text();
        this.binder = newBinder(catalog);
    }

    private Binder newBinder(Catalog through) {
        return new Binder(text, statement, placer, through);
    }

    /** For looking tables up, apart from the statement's own. */
    Binder context() {
        return newBinder(catalog);
    }

    Placer placer() {
        return placer;
    }

    Catalog catalog() {
        return catalog;
    }

    Syntax syntax() {
        return text.syntax();
    }

    Dialect dialect() {
        return syntax().dialect();
    }

    Lexed lexed() {
        return text;
    }

    String text(int start, int end) {
        return text.sql().substring(start, end);
    }

    String between(Span before, Span after) {
        return text(/* start= */ before.end(), /* end= */ after.start());
    }

    String text(Span part) {
        return text(part.start(), part.end());
    }

    Code code(Span part) {
        return Code.within(part, text.sql(), syntax());
    }

    /** Lets the routers and checkers see another catalog. Call it before any table is named. */
    void bindThrough(Catalog other) {
        binder = newBinder(other);
    }

    /** Places a table and makes it one of the statement's, so that its name is rewritten. */
    Scan table(Name name, boolean creating, boolean written) throws SQLException {
        return binder.table(name, creating, written);
    }

    /** Only places a table. */
    Scan lookUp(Name name) throws SQLException {
        return newBinder(catalog).table(name, false, false);
    }

    /** Places a table that lies in the same schema as something that the statement names. */
    Scan lookUp(Name neighbour, Identifier table) throws SQLException {
        return lookUp(beside(neighbour, table));
    }

    Scan lookUpThrough(Catalog other, Name name) throws SQLException {
        return newBinder(other).table(name, true, false);
    }

    static Name beside(Name neighbour, Identifier table) {
        List<Identifier> parts = new ArrayList<>(neighbour.parts());
        parts.set(parts.size() - 1, table);
        return new Name(neighbour.span(), parts);
    }

    /** Whether a rule spreads or renames the table. */
    boolean isSpread(Scan table) {
        List<DataNode> nodes = table.placement().nodes();
        return nodes.size() > 1 || !nodes.get(0).table().equalsIgnoreCase(table.table());
    }

    /** Whether no one source has all of its rows. */
    boolean isDivided(Scan table) throws SQLException {
        return table.keyed() != null || ViewQueries.of(table, catalog).isPresent();
    }

    /** Whether every source has a whole table of this name. */
    boolean isBroadcast(Identifier name) throws SQLException {
        List<DataNode> nodes = placer.ruleTables().getOrDefault(name.name(), List.of());
        return nodes.size() == catalog.sources().size()
                && placer.isSpread(name.name())
                && nodes.stream().allMatch(node -> node.table().equalsIgnoreCase(name.name()))
                && placer.isReplicated(name.name(), catalog);
    }

    /** Whether the table was found nowhere, and no rule says where it belongs. */
    boolean isUnplaced(Scan table) {
        return table.placement().provisional() && !placer.ruleTables().containsKey(table.table());
    }

    /** The nodes of a table that exist in the schema where it would be created, not further along a search path. */
    List<DataNode> existingNodes(Scan table) throws SQLException {
        Map<String, Set<String>> bySource = new HashMap<>();
        List<DataNode> existing = new ArrayList<>();
        for (DataNode node : table.placement().nodes()) {
            Set<String> names = bySource.get(node.source());
            if (names == null) {
                names = catalog.tables(node.source(), table.schemaName()).stream()
                        .map(DataNode::table)
                        .collect(Collectors.toSet());
                bySource.put(node.source(), names);
            }
            if (names.contains(node.table()) || names.contains(syntax().fold(node.table()))) {
                existing.add(node);
            }
        }
        return existing;
    }

    /** Refuses the statement if one of the words could mean a table that is spread. */
    void refuseSpread(List<Identifier> words, String construct) throws KerfException {
        for (Identifier word : words) {
            String table = placer.logicalTable(word.name());
            if (placer.isSpread(table)) {
                throw KerfException.refused(construct, "it names " + table + ", which no one data source holds");
            }
        }
    }

    static KerfException noSuchTable(String name) {
        return new KerfException(ErrorCode.UNKNOWN_TABLE, "Table " + name + " does not exist");
    }

    /** The source of a table that has one node. */
    static String sourceOf(Scan table) {
        return table.placement().nodes().get(0).source();
    }

    /** The position of a table's first node on a source, or -1. */
    static int nodeOn(Scan table, String source) {
        List<DataNode> nodes = table.placement().nodes();
        return IntStream.range(0, nodes.size())
                .filter(node -> nodes.get(node).source().equals(source))
                .findFirst()
                .orElse(-1);
    }

    /** Also binds any query. No table can be named afterwards. */
    Bound bound() throws SQLException {
        if (bound == null) {
            bound = binder.bind();
        }
        return bound;
    }

    /** The first call runs the checkers and the rewriters. */
    EditSet edits() throws SQLException {
        if (edits == null) {
            if (!bound().placer().passThrough() && History.endangersServer(bound())) {
                throw History.danger();
            }
            edits = rewriter.rewrite(bound());
            Qualifiers.drop(this, bound(), edits);
        }
        return edits;
    }

    /** The statement with its edits so far. */
    Template template() throws SQLException {
        return edits().compile(span);
    }

    /** The statement with other text for one more span. */
    Template template(Span replaced, String sql) throws SQLException {
        return template(Map.of(replaced, sql));
    }

    Template template(Map<Span, String> replaced) throws SQLException {
        EditSet fork = edits().fork();
        replaced.forEach((part, sql) -> fork.replace(part, SqlText.of(sql)));
        return fork.compile(span);
    }

    /** A piece of the edited statement, as text. */
    String render(SqlText sql, int[] nodes) throws SQLException {
        Template template = edits().compile(sql);
        template.evaluate(call, call.parameters());
        return template.render(nodes, call);
    }

    /** The choice of each table's first node, to be changed. */
    int[] firstNodes() throws SQLException {
        return new int[bound().scans().size()];
    }

    /** A table's qualified name on each of its nodes. */
    List<String> actualNames(Scan table) throws SQLException {
        Template name = edits().compile(table.name().span());
        int[] nodes = firstNodes();
        List<String> names = new ArrayList<>();
        for (int node = 0; node < table.placement().nodes().size(); node++) {
            nodes[table.index()] = node;
            names.add(name.render(nodes, call));
        }
        return names;
    }

    void send(String source, Template template, int[] nodes) throws SQLException {
        template.evaluate(call, call.parameters());
        units.add(new Unit(call.route(sources.get(source)), template.render(nodes, call), template.slots()));
    }

    /** Sends SQL that Kerf has written itself. */
    void sendText(String source, String sql) throws SQLException {
        units.add(new Unit(call.route(sources.get(source)), sql, null));
    }

    void sendTo(Collection<String> targets) throws SQLException {
        Template template = template();
        for (String source : targets) {
            send(source, template, firstNodes());
        }
    }

    /** Sends the statement once for each node of a table. A partner has one node for each of those. */
    void sendPerNode(Scan table, Map<Scan, int[]> partners) throws SQLException {
        Template template = template();
        List<DataNode> all = table.placement().nodes();
        copies = table.keyed() == null;
        for (int node = 0; node < all.size(); node++) {
            int[] nodes = firstNodes();
            nodes[table.index()] = node;
            for (Map.Entry<Scan, int[]> partner : partners.entrySet()) {
                nodes[partner.getKey().index()] = partner.getValue()[node];
            }
            send(all.get(node).source(), template, nodes);
            targets.put(units.get(units.size() - 1), all.get(node));
        }
    }

    /** Moves the units of these sources to the front. */
    void runFirst(Set<String> first) throws SQLException {
        Set<Source> databases = new HashSet<>();
        for (String source : first) {
            databases.add(call.route(sources.get(source)));
        }
        units.sort(Comparator.comparing(unit -> !databases.contains(unit.source())));
    }

    /** Works on the client's own connection, with its settings and within its transaction. */
    <T> T inSession(String source, Catalog.Work<T> work) throws SQLException {
        return call.executor().withConnection(call.route(sources.get(source)), work);
    }

    /** The answer to a query {@link #inSession}, as text. NULL is empty. */
    List<List<String>> rows(String source, String sql, String... parameters) throws SQLException {
        return inSession(source, connection -> Sql.rows(connection, sql, parameters));
    }

    /** For a look at a source that the statement may not need. */
    static List<List<String>> unlessDown(Step<List<List<String>>> query) throws SQLException {
        try {
            return query.run();
        } catch (KerfException e) {
            if (e.code() != ErrorCode.SOURCE_UNAVAILABLE) {
                throw e;
            }
            return List.of();
        }
    }

    /** The sources on which a query has a row. */
    List<String> sourcesWith(String sql, String... parameters) throws SQLException {
        List<String> found = new ArrayList<>();
        for (String source : catalog.sources()) {
            if (!unlessDown(() -> rows(source, sql, parameters)).isEmpty()) {
                found.add(source);
            }
        }
        return found;
    }

    /** The actual name of the routine or trigger that each unit creates. */
    Map<Unit, String> objects() {
        return objects;
    }

    boolean reachesCopies() {
        return copies;
    }

    List<Unit> units() {
        return List.copyOf(units);
    }

    Map<Unit, DataNode> nodes() {
        return targets;
    }
}
