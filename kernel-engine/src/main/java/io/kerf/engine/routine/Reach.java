package io.kerf.engine.routine;

import io.kerf.api.error.KerfException;
import io.kerf.api.schema.Catalog;
import io.kerf.api.schema.DataNode;
import io.kerf.api.schema.Routine;
import io.kerf.api.sql.Dialect;
import io.kerf.api.sql.Identifier;
import io.kerf.api.sql.Name;
import io.kerf.api.sql.Span;
import io.kerf.engine.bind.Binder;
import io.kerf.engine.bind.Placer;
import io.kerf.engine.bind.Scan;
import io.kerf.engine.catalog.RoutineWatch;
import io.kerf.engine.lex.Syntax;
import io.kerf.engine.parse.Token;
import java.sql.SQLException;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.HashSet;
import java.util.LinkedHashMap;
import java.util.LinkedHashSet;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.Set;
import java.util.stream.Collectors;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;

/** The routines that some calls lead to, the tables that those use, and so where they can run. */
public final class Reach {
    /** A table that exists, or has a rule. {@code view} is for a view over shards. */
    public record Table(Scan scan, boolean view) {
        /** Whether its name gives all of its rows there. */
        public boolean isWholeOn(String source) {
            return !view
                    && scan.keyed() == null
                    && scan.placement().nodes().stream()
                            .anyMatch(node ->
                                    node.source().equals(source) && node.table().equalsIgnoreCase(scan.table()));
        }
    }

    private final Binder context;
    private final Syntax syntax;
    private final Catalog catalog;
    private final List<Routine> all;
    private final String preferred;
    private final Set<String> asked = new HashSet<>();
    private final Map<List<String>, List<Body>> loaded = new HashMap<>();
    private final Map<List<String>, Optional<Table>> found = new HashMap<>();
    private final List<String> holders;
    private final Set<Table> written = new LinkedHashSet<>();
    private final Set<Body> takeRows = new HashSet<>();
    private boolean writesSpread;
    private String refusal = "";
    private String obstacle = "";
    private String usesSession = "";
    private String spread = "";
    private String needsOriginals = "";

    final Overloads overloads;

    /** Each after those that it calls. */
    final List<Body> bodies = new ArrayList<>();

    final Set<Table> tables = new LinkedHashSet<>();
    final Map<Body, Map<Body.Mention, Table>> mentions = new HashMap<>();
    final Map<Body, Map<Body.Call, List<Body>>> calls = new HashMap<>();

    /** {@code preferred} is the source whose definitions are read, where it has them. */
    public Reach(Binder context, Syntax syntax, List<Routine> all, String preferred) {
        this.context = context;
        this.syntax = syntax;
        this.catalog = context.catalog();
        this.all = all;
        this.overloads = new Overloads(catalog, syntax, all);
        this.preferred = preferred;
        this.holders = new ArrayList<>(catalog.sources());
    }

    /** Whether a word runs SQL that is given as a string. */
    public static boolean runsText(Token word) {
        return Body.RUNS_TEXT.matcher(word.word()).matches();
    }

    /** Follows code that is not stored yet. */
    public void follow(String name, String code, boolean readable) throws SQLException {
        read(new Body(Definition.of(new Routine(preferred, "", name, false, code, ""), syntax, readable), List.of()));
    }

    /** Follows a call, and tells whether there is such a routine. */
    public boolean follow(@Nullable String schema, String name) throws SQLException {
        asked.add(Overloads.lower(name));
        return !follow(schema, name, List.of()).isEmpty();
    }

    /** Every overload, since only the database can tell which is meant. */
    List<Body> follow(@Nullable String schema, String name, List<String> path) throws SQLException {
        List<Body> reached = new ArrayList<>();
        for (Map.Entry<List<String>, List<Routine>> each :
                overloads.meant(schema, name, path).entrySet()) {
            reached.addAll(load(
                    each.getKey(), each.getValue(), path.indexOf(overloads.usualSchema()) == 0 ? List.of() : path));
        }
        return reached;
    }

    private List<Body> load(List<String> name, List<Routine> copies, List<String> path) throws SQLException {
        List<String> key = Stream.concat(name.stream(), path.stream()).toList();
        List<Body> known = loaded.get(key);
        if (known == null) {
            Routine routine = copies.stream()
                    .filter(copy -> copy.source().equals(preferred))
                    .findFirst()
                    .orElse(copies.get(0));
            asked.add(Overloads.lower(routine.name()));
            holders.retainAll(copies.stream().map(Routine::source).toList());
            known = Definition.read(routine, catalog, syntax).stream()
                    .map(definition -> new Body(definition, path))
                    .toList();
            loaded.put(key, known);
            for (Body body : known) {
                read(body);
            }
        }
        return known;
    }

    private void read(Body body) throws SQLException {
        String name = body.name() + "()";
        Map<Body.Mention, Table> own = new LinkedHashMap<>();
        for (Body.Mention mention : body.mentions) {
            Table table = table(body, mention);
            if (table != null) {
                own.put(mention, table);
                use(name, table, mention.use());
            }
        }
        mentions.put(body, own);
        for (Token type : Token.all(body.definition.types(), syntax)) {
            if (!shardOf(type).isEmpty()) {
                spread = name + " takes a row of " + shardOf(type) + ", which has another type on each shard";
                takeRows.add(body);
            }
        }
        for (String word : body.hidden) {
            if (context.placer().isSpread(word)) {
                refusal = name + " names table " + word + " in code that Kerf cannot read, such as a string";
            }
        }
        Definition definition = body.definition;
        if (definition.readable()
                && ComputedSql.mayMeetPart(
                        definition.body(), definition.syntax(), definition.mayWrite(), context.placer(), catalog)) {
            refusal = name + " " + ComputedSql.REASON;
        }
        if (!body.needsOriginals.isEmpty()) {
            needsOriginals = name + " has " + body.needsOriginals + ", which does not work on copies of tables";
        }
        Set<String> fields = new HashSet<>();
        for (String field : overloads.fieldCalls(body.tokens)) {
            if (!RowFields.addCalls(body, own, field)) {
                fields.add(field);
                body.calls.add(new Body.Call(-1, null, field));
            }
        }
        for (SessionUses.Use use : body.session.all()) {
            usesSession = name + " has '" + use.word() + "' in its body, which would reach only one data source";
            obstacle = use.kind() == SessionUses.Kind.OTHER ? usesSession : obstacle;
            Table hidden = use.kind() == SessionUses.Kind.TEMPORARY_TABLE ? lookUp(null, use.name()) : null;
            if (hidden != null) {
                use(name, hidden, Body.Use.WRITE);
                obstacle = name + " hides or drops table " + use.name();
            }
        }
        if (!body.effect.isEmpty() && (definition.readable() || !definition.pure())) {
            obstacle = body.definition.readable()
                    ? name + " has '" + body.effect + "' in its body, which would reach only one data source"
                    : name + " may read or write tables in a way that Kerf cannot see. If it does neither, declare it "
                            + (syntax.dialect() == Dialect.MYSQL
                                    ? "DETERMINISTIC NO SQL. To read its body, the sources' account needs SELECT on mysql.proc"
                                            + " (MariaDB) or SHOW_ROUTINE (MySQL)"
                                    : "IMMUTABLE");
        }
        Map<Body.Call, List<Body>> callees = new LinkedHashMap<>();
        for (Body.Call call : body.calls) {
            List<Body> reached = follow(call.schema(), call.name(), body.path);
            if (!reached.isEmpty()) {
                callees.put(call, reached);
            }
            for (Body callee : reached) {
                body.hasOutputArguments |=
                        callee.definition.parameters().stream().anyMatch(Definition.Parameter::output);
                if (call.at() < 0
                        && (!body.inDefaults.containsValue(call) || fields.contains(call.name()))
                        && usesTables(callee)) {
                    needsOriginals = name + " calls " + call.name() + "() in a string or as a field";
                }
            }
        }
        calls.put(body, callees);
        bodies.add(body);
    }

    /** Those of MATCH and DEFAULT that the code may apply to a table. */
    Set<String> definitionUses(List<Table> same) {
        return bodies.stream()
                .filter(body ->
                        mentions.getOrDefault(body, Map.of()).values().stream().anyMatch(same::contains))
                .flatMap(body -> body.definitionUses.stream())
                .collect(Collectors.toSet());
    }

    /** The table of which a word names a shard; else empty. */
    String shardOf(Token word) {
        String table = context.placer().logicalTable(word.value());
        return table.equals(word.value()) ? "" : syntax.fold(table);
    }

    /** Whether the code names one of PostgreSQL's sequences, which only one source has. */
    public boolean namesSequences() {
        return !SessionNeeds.of(this, preferred).sequences().isEmpty();
    }

    /** Whether the code may have a table as a type. */
    public boolean namesTypes() {
        return mentions.values().stream()
                .flatMap(own -> own.keySet().stream())
                .anyMatch(mention -> mention.use() == Body.Use.TYPE || mention.use() == Body.Use.DOUBTFUL);
    }

    private void use(String routine, Table table, Body.Use use) {
        tables.add(table);
        boolean nowhere = catalog.sources().stream().noneMatch(table::isWholeOn);
        if (nowhere) {
            spread = routine + " names table " + table.scan().table() + ", which no one data source holds";
        }
        if (use == Body.Use.WRITE) {
            written.add(table);
            if (nowhere || table.scan().replicated()) {
                writesSpread = true;
                refusal = routine + " writes or locks table " + table.scan().table()
                        + ", and would reach only one data source. Send its statements themselves";
            }
        }
    }

    private @Nullable Table table(Body body, Body.Mention mention) throws SQLException {
        Placer placer = context.placer();
        String name = body.definition.bound() ? syntax.fold(placer.logicalTable(mention.name())) : mention.name();
        if (name.equalsIgnoreCase(mention.name())) {
            name = mention.name();
        }
        boolean doubtful = mention.use() == Body.Use.DOUBTFUL;
        if (doubtful && (!placer.isSpread(name) || (mention.schema() != null && syntax.dialect() == Dialect.MYSQL))) {
            return null;
        }
        for (String schema : mention.schema() == null ? body.path : List.<String>of()) {
            Table table = lookUp(schema, name);
            if (table != null && table.scan().schema().isPresent()) {
                return table;
            }
        }
        if (mention.schema() != null && syntax.dialect() == Dialect.MYSQL && placer.isSpread(name)) {
            refusal = body.name() + "() names table " + name
                    + " with its database, which the data sources call otherwise";
            return null;
        }
        Table table = lookUp(mention.schema(), name);
        boolean field = table != null
                && doubtful
                && mention.schema() != null
                && table.scan().schema().isEmpty();
        return field ? null : table;
    }

    private @Nullable Table lookUp(@Nullable String schema, String name) throws SQLException {
        List<String> parts = schema == null ? List.of(name) : List.of(schema, name);
        Optional<Table> known = found.get(parts);
        if (known == null) {
            known = Optional.empty();
            Span span = Span.at(0);
            try {
                List<Identifier> words = parts.stream()
                        .map(part -> new Identifier(span, part, false))
                        .toList();
                Scan scan = context.blank().table(new Name(span, words), false, false);
                if (scan.schema().isPresent() || context.placer().isSpread(name)) {
                    DataNode node = scan.placement().nodes().get(0);
                    known = Optional.of(new Table(
                            scan,
                            scan.mayBeView()
                                    && catalog.storedQuery(schema, node).isPresent()));
                }
            } catch (KerfException e) {
                if (!Placer.isUnplaced(e)) {
                    throw e;
                }
            }
            found.put(parts, known);
        }
        return known.orElse(null);
    }

    /** Whether each overload has a body of SQL or PL/pgSQL, as a string. */
    public boolean isReadable(Routine routine) throws SQLException {
        return Definition.read(routine, catalog, syntax).stream().allMatch(Definition::readable);
    }

    /** The sources that have all the routines. */
    public List<String> holders() {
        return holders;
    }

    /** The sources that have each table whole. */
    public List<String> tableHomes() {
        return catalog.sources().stream()
                .filter(source -> refusal.isEmpty() && tables.stream().allMatch(table -> table.isWholeOn(source)))
                .toList();
    }

    /** The sources on which the code is right as it is. */
    public List<String> homes() {
        return tableHomes().stream()
                .filter(source -> takeRows.isEmpty() && holders.contains(source))
                .toList();
    }

    /** Why it is right on no source as it is, whatever becomes of single tables; empty if there is no such reason. */
    public String spread() {
        return refusal.isEmpty() ? spread : refusal;
    }

    /** Why it has no {@link #homes}. */
    public String whyHomeless() {
        return spread().isEmpty()
                ? "the tables and routines that "
                        + bodies.get(bodies.size() - 1).name() + "() uses lie on different data sources"
                : spread();
    }

    /** Whether it writes or locks a table that lies on several nodes. */
    boolean writesSpread() {
        return writesSpread;
    }

    /** Why no copies of tables can make it right; empty if they may. */
    String refusal() {
        return refusal;
    }

    boolean sharesCursors() {
        return bodies.stream().anyMatch(Body::sharesCursors);
    }

    /** Whether it changes neither a table nor its session. */
    boolean onlyReads() {
        return written.isEmpty()
                && bodies.stream()
                        .allMatch(body ->
                                body.session.all().isEmpty() && (body.effect.isEmpty() || !body.definition.mayWrite()));
    }

    boolean needsOriginals() {
        return !needsOriginals.isEmpty();
    }

    /** Why it would be wrong on copies of tables, though right on their sources; empty if it would not. */
    String hindersCopies(boolean withSession) {
        return obstacle(withSession).isEmpty() ? needsOriginals : obstacle(withSession);
    }

    /**
     * Why it cannot be a step of a federated query; empty if it can.
     *
     * @param withSession whether its {@link SessionNeeds} are met
     */
    public String obstacle(boolean withSession) {
        return obstacle.isEmpty() && !withSession ? usesSession : obstacle;
    }

    public Set<Table> tables() {
        return tables;
    }

    public Set<Table> written() {
        return written;
    }

    RoutineWatch.Known known() {
        return RoutineWatch.Known.of(asked, all);
    }

    /** Whether it, or what it calls, names a table. */
    boolean usesTables(Body body) {
        return usesTables(body, new HashSet<>());
    }

    private boolean usesTables(Body body, Set<Body> seen) {
        return seen.add(body)
                && (takeRows.contains(body)
                        || !mentions.getOrDefault(body, Map.of()).isEmpty()
                        || calls.getOrDefault(body, Map.of()).values().stream()
                                .flatMap(List::stream)
                                .anyMatch(callee -> usesTables(callee, seen)));
    }
}
