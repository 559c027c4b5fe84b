package io.kerf.engine.routine;

import io.kerf.api.error.KerfException;
import io.kerf.api.merge.StoredCalls;
import io.kerf.api.schema.FunctionTraits;
import io.kerf.api.schema.Routine;
import io.kerf.api.sql.Dialect;
import io.kerf.api.sql.Dml;
import io.kerf.api.sql.Expr;
import io.kerf.api.sql.From;
import io.kerf.api.sql.Identifier;
import io.kerf.api.sql.Name;
import io.kerf.api.sql.Node;
import io.kerf.api.sql.Query;
import io.kerf.api.sql.QueryBody;
import io.kerf.api.sql.Span;
import io.kerf.engine.bind.Binder;
import io.kerf.engine.bind.Bound;
import io.kerf.engine.bind.Scan;
import io.kerf.engine.catalog.RoutineWatch;
import io.kerf.engine.lex.Syntax;
import io.kerf.engine.parse.Token;
import io.kerf.engine.routine.CallSites.Site;
import java.sql.SQLException;
import java.util.ArrayList;
import java.util.Comparator;
import java.util.HashMap;
import java.util.HashSet;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.stream.Collectors;
import java.util.stream.IntStream;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;

/** The stored routines that one statement calls. What is right on no source as it is gets copies of tables, or is refused. */
public final class Calls {
    private final Bound bound;
    private final Reach reach;
    private final Map<Site, List<Body>> sites = new LinkedHashMap<>();
    private final SessionNeeds needs;
    private final String defaultSource;

    /** Whether the code uses its session, and one step of a statement across shards can see to that. */
    private final boolean withSession;

    private @Nullable Copies copies;
    private Map<Span, Writer> writers = Map.of();

    private Calls(Bound bound, Reach reach, List<Site> candidates, String defaultSource) throws SQLException {
        this.bound = bound;
        this.reach = reach;
        this.defaultSource = defaultSource;
        if (isAnalysis(bound)) {
            reach.follow("ANALYSE", bound.text(bound.syntax().span()), true);
        }
        for (Site site : candidates) {
            Identifier qualifier = site.name().qualifier();
            String schema = qualifier == null ? null : qualifier.name();
            if (reach.follow(schema, site.name().last().name())) {
                sites.put(site, reach.follow(schema, site.name().last().name(), List.of()));
            }
        }
        this.needs = SessionNeeds.of(reach, defaultSource);
        boolean homeless = reach.homes().isEmpty();
        this.withSession = !needs.uses().isEmpty()
                && reach.obstacle(true).isEmpty()
                && (isQuery() || (homeless && CallSites.verb(bound).equals("CALL")))
                && (homeless || !needs.among(reach.homes()).isEmpty())
                && needs.allowReadingAhead(bound, sites.keySet(), homeless);
    }

    /** Whether it is a query with PROCEDURE ANALYSE. That takes only real tables, and so runs as code does. */
    public static boolean isAnalysis(Bound bound) {
        if (bound.dialect() != Dialect.MYSQL
                || bound.placer().passThrough()
                || !CallSites.verb(bound).equals("SELECT")) {
            return false;
        }
        List<Token> tokens =
                Token.all(bound.text(bound.syntax().span()), bound.lexed().syntax());
        // Kerf itself would have to answer these.
        return IntStream.range(1, tokens.size())
                        .anyMatch(at -> tokens.get(at - 1).is("PROCEDURE")
                                && tokens.get(at).is("ANALYSE"))
                && tokens.stream()
                        .noneMatch(token -> token.is(
                                ";",
                                "INTO",
                                "DATABASE",
                                "SCHEMA",
                                "CONNECTION_ID",
                                "FOUND_ROWS",
                                "SQL_CALC_FOUND_ROWS",
                                "ROW_COUNT"));
    }

    private boolean isQuery() {
        return bound.syntax() instanceof Query && bound.all(Dml.class).isEmpty();
    }

    /** Null if the statement calls nothing that a user may have made. */
    public static @Nullable Calls of(Bound bound, Binder context, String defaultSource) throws SQLException {
        List<Site> sites = bound.placer().passThrough() || bound.dialect() == Dialect.H2
                ? new ArrayList<>()
                : CallSites.candidates(bound);
        boolean fields = !bound.placer().passThrough()
                && bound.dialect() == Dialect.POSTGRESQL
                && bound.all(Expr.Operation.class).stream()
                        .anyMatch(field -> field.operator().equals("."));
        if (sites.isEmpty() && !fields && !isAnalysis(bound)) {
            return null;
        }
        List<Routine> all = bound.catalog().routines();
        Syntax syntax = bound.lexed().syntax();
        if (fields) {
            List<Token> doubtful = Token.all(bound.lexed()).stream()
                    .map(token -> bound.fieldEnds().get(token.span().end()) ? Token.NONE : token)
                    .toList();
            for (String name : new Overloads(context.catalog(), syntax, all).fieldCalls(doubtful)) {
                sites.add(CallSites.unparsed(name));
            }
        }
        Calls calls = new Calls(bound, new Reach(context, syntax, all, defaultSource), sites, defaultSource);
        calls.writers =
                calls.findWriters(calls.reach.homes().isEmpty() ? calls.reach.needsOriginals() : calls.hidesCursors());
        if (calls.writers.isEmpty() && calls.reach.homes().isEmpty()) {
            String source = calls.finisher();
            // A definition speaks of its own source's shards.
            calls = source.equals(defaultSource)
                    ? calls
                    : new Calls(bound, new Reach(context, syntax, all, source), sites, defaultSource);
            calls.copies = new Copies(calls.reach, bound, calls.sites, source);
            for (Copies.Table table : calls.copies.tables(false)) {
                if (table.defined() && table.model() == null) {
                    calls.writers = calls.findWriters(true);
                }
            }
            calls.copies = calls.writers.isEmpty() ? calls.copies : null;
        }
        calls.check();
        return calls;
    }

    /** Whether they are right on some source as they are, but would leave their cursors where no FETCH looks. */
    public boolean hidesCursors() {
        return reach.sharesCursors()
                && !reach.homes().isEmpty()
                && !reach.homes().contains(defaultSource);
    }

    /** {@code uncopyable} says that copies of its tables would not do for the code. */
    private Map<Span, Writer> findWriters(boolean uncopyable) {
        // On one source, SQL from strings would miss a table.
        boolean wanted = uncopyable
                || (bound.dialect() != Dialect.MYSQL
                        && reach.bodies.stream().anyMatch(Body::executes)
                        && (reach.homes().isEmpty() || namedTable() != null));
        Map<Span, Writer> found = new HashMap<>();
        Name procedure = CallSites.procedure(bound);
        sites.forEach((site, bodies) -> {
            List<Body> overloads = bodies.stream()
                    .filter(body -> bound.dialect() != Dialect.MYSQL
                            || body.definition.routine().procedure() != isQuery())
                    .filter(body -> bodies.size() == 1
                            || !isQuery()
                            || body.definition.mayTake(site.arguments().size()))
                    .toList();
            Writer writer = overloads.size() == 1 && (isQuery() || site.name().equals(procedure))
                    ? Writer.of(reach, overloads.get(0), wanted)
                    : null;
            if (writer != null && writer.procedure() != isQuery()) {
                found.put(site.name().span(), writer);
            }
        });
        return found;
    }

    /** The source that takes the writes, and to which the fewest tables have to move. */
    private String finisher() throws KerfException {
        String unfit = reach.hindersCopies(withSession);
        boolean editable = isAnalysis(bound)
                || sites.keySet().stream().noneMatch(site -> site.name().span().end() == 0);
        String hindrance = !reach.refusal().isEmpty()
                ? reach.refusal()
                : !editable
                                || !(isQuery()
                                        || isSeparable()
                                        || CallSites.verb(bound).equals("CALL")
                                        || (isAnalysis(bound)
                                                && reach.tables.stream().noneMatch(Reach.Table::view)))
                        ? reach.whyHomeless() + ", and this statement would run it on one. Select the value first"
                        : unfit.isEmpty() ? "" : reach.whyHomeless() + ", and " + unfit;
        if (!hindrance.isEmpty()) {
            throw refused(hindrance);
        }
        // PostgreSQL's routines are copied too.
        List<String> holders =
                bound.dialect() == Dialect.POSTGRESQL && reach.holders().isEmpty()
                        ? bound.catalog().sources()
                        : reach.holders();
        List<String> able = holders.stream()
                .filter(source -> reach.written().stream().allMatch(table -> table.isWholeOn(source)))
                .filter(source ->
                        reach.written().isEmpty() || reach.tables.stream().noneMatch(Reach.Table::view))
                .toList();
        return needs.among(able).stream()
                .max(Comparator.<String>comparingLong(source -> reach.tables.stream()
                                .filter(table -> table.isWholeOn(source))
                                .count())
                        .thenComparing(defaultSource::equals))
                .orElseThrow(() -> refused(reach.whyHomeless()));
    }

    /** Whether a write can have its values selected first: the code would not see the rows that it has written so far. */
    private boolean isSeparable() {
        if (!(bound.syntax() instanceof Dml dml)
                || (writes() && !isOneValue(dml))
                || bound.all(Dml.class).size() > 1) {
            return false;
        }
        List<Node> onShards = new ArrayList<>(dml.returning());
        Stream.ofNullable(dml.with()).forEach(onShards::add);
        Stream.ofNullable(dml instanceof Dml.Insert insert ? insert.upsert() : null)
                .forEach(onShards::add);
        return onShards.stream().noneMatch(part -> sites.keySet().stream()
                        .anyMatch(site -> part.span().contains(site.name().span())))
                && bound.scans().stream().filter(Scan::written).noneMatch(target -> reach.tables.stream()
                        .anyMatch(table -> table.view() || table.scan().table().equalsIgnoreCase(target.table())));
    }

    /** Whether the calls give one column its values, and nothing else in the write could see when they are made. */
    private boolean isOneValue(Dml dml) {
        List<List<Expr>> rows = List.of();
        if (dml instanceof Dml.Update update) {
            rows = List.of(update.set().stream().map(Dml.Assignment::value).toList());
        } else if (dml instanceof Dml.Insert insert && insert.source() instanceof QueryBody.Values values) {
            rows = values.rows().stream().map(Expr.Row::values).toList();
        }
        Set<Integer> columns = new HashSet<>();
        Set<Span> calls =
                sites.keySet().stream().map(site -> site.name().span()).collect(Collectors.toCollection(HashSet::new));
        for (List<Expr> row : rows) {
            for (int i = 0; i < row.size(); i++) {
                if (row.get(i).descendants().stream()
                                .noneMatch(node -> node instanceof Expr.Column || node instanceof Expr.Row)
                        && calls.removeIf(row.get(i).span()::contains)) {
                    columns.add(i);
                }
            }
        }
        return calls.isEmpty() && columns.size() == 1 && bound.scans().size() == 1;
    }

    /** Whether a write must have its values selected first, since a node that it writes cannot run the code. */
    public boolean needsQuery() {
        return isSeparable() && writesAwayFromHome();
    }

    /** Refuses a write that neither its nodes nor a query before it can run the code for. */
    public void checkWrite() throws KerfException {
        if (!isSeparable() && writesAwayFromHome()) {
            throw refused(reason() + ", and this statement writes on another data source. Select the value first");
        }
    }

    private boolean writesAwayFromHome() {
        return bound.scans().stream()
                .filter(Scan::written)
                .flatMap(scan -> scan.placement().nodes().stream())
                .anyMatch(node -> !homes().contains(node.source()));
    }

    public KerfException refused(String reason) {
        return KerfException.refused(
                sites.isEmpty()
                        ? "this statement"
                        : "this call of "
                                + sites.keySet().stream()
                                        .map(site -> site.name().last().name() + "()")
                                        .distinct()
                                        .collect(Collectors.joining(", ")),
                reason);
    }

    /** Declarations say too little: neither server holds a function to them. */
    private void check() throws SQLException {
        for (Expr.Call call : bound.all(Expr.Call.class)) {
            List<Body> bodies = sites.getOrDefault(new Site(call.name(), call.arguments()), List.of());
            boolean followed = writers.containsKey(call.name().span());
            if ((withSession && !bodies.isEmpty())
                    || (followed && bodies.stream().anyMatch(Body::executes))
                    || (bodies.stream().anyMatch(reach::usesTables) && (writes() || !isEverywhere()))) {
                bound.raise(
                        call,
                        writes() || followed ? FunctionTraits.Dependence.WRITES : FunctionTraits.Dependence.READS);
            }
        }
        String named = writers.isEmpty() ? namedTable() : null;
        if (named != null) {
            throw refused("it runs SQL from strings, and no one data source holds table " + named);
        }
    }

    /** A sharded table whose name is given to code that runs SQL from strings. */
    private @Nullable String namedTable() {
        boolean dynamic = reach.bodies.stream().anyMatch(body -> body.effect.equals("EXECUTE"));
        for (Site site : dynamic ? sites.keySet() : Set.<Site>of()) {
            for (Expr argument : site.arguments()) {
                if (argument instanceof Expr.Literal literal
                        && literal.kind() == Expr.Literal.Kind.STRING
                        && bound.constant(literal) instanceof String text
                        && bound.placer().isSpread(text)) {
                    return text;
                }
            }
        }
        return null;
    }

    /** Whether they change a table or their session, and so need the client's own connection. */
    public boolean writes() {
        return withSession || !reach.written().isEmpty();
    }

    /** The names, as SQL, of PostgreSQL's sequences that they would use for the rows of other shards. */
    public List<String> sequences() {
        return withSession && (copies != null || !bound.all(From.Table.class).isEmpty())
                ? needs.sequences()
                : List.of();
    }

    /** Whether a call gives the same value on every source, and does nothing else. */
    public boolean isPure(Expr.Call call) throws SQLException {
        List<Body> bodies = sites.getOrDefault(new Site(call.name(), call.arguments()), List.of());
        return bodies.size() == 1
                && !bound.function(call).aggregate()
                && copies == null
                && writers.isEmpty()
                && reach.holders().size() == bound.catalog().sources().size()
                && Purity.holds(bodies.get(0), reach, bound.catalog());
    }

    /** Whether every source can run them as they are. */
    public boolean isEverywhere() {
        return homes().size() == bound.catalog().sources().size();
    }

    /** The sources on which they are right as they are. */
    public List<String> homes() {
        if (reach.sharesCursors() && reach.homes().contains(defaultSource)) {
            return List.of(defaultSource);
        }
        return withSession && bound.scans().stream().anyMatch(scan -> scan.keyed() != null)
                ? needs.among(reach.homes())
                : reach.homes();
    }

    /** Why the statement cannot go to just any shard. */
    public String reason() {
        return copies != null || !writers.isEmpty()
                ? homes().isEmpty() ? reach.whyHomeless() : "it runs SQL from strings. Send its statements themselves"
                : "its functions have to run on " + homes().get(0);
    }

    /** The routines whose statements may be sent one by one, by where they are named. None if they have homes or copies. */
    public Map<Span, Writer> writers() {
        return writers;
    }

    /** Null if they have {@link #homes} or {@link #writers}. */
    public @Nullable Copies copies() {
        return copies;
    }

    /** The tables that a plan which copies them, or follows the code, has gone by. */
    public List<Scan> copied() {
        return copies == null && writers.isEmpty()
                ? List.of()
                : reach.tables.stream().map(Reach.Table::scan).toList();
    }

    public RoutineWatch.Known known() {
        return reach.known();
    }

    public StoredCalls forMergers() {
        return new StoredCalls(
                sites.keySet().stream()
                        .map(site -> Overloads.lower(site.name().last().name()))
                        .collect(Collectors.toSet()),
                copies == null ? needs.among(homes()) : List.of(copies.source()),
                reach.obstacle(withSession).isEmpty() ? null : reach.obstacle(withSession),
                copies != null);
    }
}
