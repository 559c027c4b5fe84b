package io.kerf.engine.planner;

import io.kerf.api.bind.Effect;
import io.kerf.api.error.ErrorCode;
import io.kerf.api.error.KerfException;
import io.kerf.api.merge.ResultMerger;
import io.kerf.api.route.Redirect;
import io.kerf.api.route.SQLRouter;
import io.kerf.api.schema.Catalog;
import io.kerf.api.sql.Control;
import io.kerf.api.sql.Ddl;
import io.kerf.api.sql.Dialect;
import io.kerf.api.sql.Dml;
import io.kerf.api.sql.Query;
import io.kerf.api.sql.QueryBody;
import io.kerf.api.sql.Span;
import io.kerf.api.sql.Statement;
import io.kerf.engine.bind.Binder;
import io.kerf.engine.bind.Bound;
import io.kerf.engine.bind.Placer;
import io.kerf.engine.bind.Scan;
import io.kerf.engine.catalog.Lender;
import io.kerf.engine.execute.Yield;
import io.kerf.engine.lex.Command;
import io.kerf.engine.lex.Commands;
import io.kerf.engine.lex.Lexed;
import io.kerf.engine.logical.Expander;
import io.kerf.engine.logical.Expansion;
import io.kerf.engine.logical.History;
import io.kerf.engine.logical.MovedParameters;
import io.kerf.engine.logical.RowTypes;
import io.kerf.engine.logical.StandIn;
import io.kerf.engine.parse.Parser;
import io.kerf.engine.plan.Draft;
import io.kerf.engine.plan.Freshness;
import io.kerf.engine.plan.OneShardPlan;
import io.kerf.engine.plan.Plan;
import io.kerf.engine.plan.block.BlockPlan;
import io.kerf.engine.plan.control.CommandPlan;
import io.kerf.engine.plan.control.HarmlessPlan;
import io.kerf.engine.plan.control.ProbePlan;
import io.kerf.engine.plan.control.SessionPlan;
import io.kerf.engine.plan.control.UnparsedStatements;
import io.kerf.engine.plan.control.WritingViewPlan;
import io.kerf.engine.plan.ddl.DdlPlanner;
import io.kerf.engine.plan.ddl.MaterializedViews;
import io.kerf.engine.plan.query.DescribedPlan;
import io.kerf.engine.plan.words.Homes;
import io.kerf.engine.plan.words.Recognizer;
import io.kerf.engine.plan.write.InsertedRows;
import io.kerf.engine.plan.write.Writes;
import io.kerf.engine.plugin.Extensions;
import io.kerf.engine.plugin.Returned;
import io.kerf.engine.rewrite.Rewriter;
import io.kerf.engine.routine.Calls;
import io.kerf.engine.source.Source;
import io.kerf.engine.source.Sources;
import io.kerf.engine.unit.Unit;
import io.kerf.engine.write.Defaults;
import java.sql.SQLException;
import java.util.ArrayList;
import java.util.BitSet;
import java.util.List;
import java.util.Objects;
import java.util.Optional;
import java.util.stream.IntStream;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;

/** Takes a statement from its text to a plan: parse, bind, check, rewrite, route, and choose the merge. */
public final class Planner {

    /**
     * A plan, and when it may be used again.
     *
     * @param tied the slots of the literals that it depends on
     * @param reusable false if it rests on a guess, or holds the text that it was made from
     * @param text what its runs go by, where that is not the statement's own text
     * @param tableBytes what it may come to keep for the columns and nodes of its tables
     */
    public record Planned(
            Plan plan,
            Yield yields,
            BitSet tied,
            boolean reusable,
            @Nullable Lexed text,
            Freshness freshness,
            long tableBytes) {
        Planned(Plan plan, Yield yields, BitSet tied, boolean reusable) {
            this(plan, yields, tied, reusable, null, Freshness.NONE, 0);
        }
    }

    /**
     * What a statement is planned against.
     *
     * @param refresh makes the catalog forget what it has read; null for one that remembers nothing
     * @param session lends the client's own connections
     */
    public record Context(Catalog catalog, @Nullable Runnable refresh, Lender session) {}

    /** How deep views may nest. A view that was replaced may have come to contain itself. */
    private static final int MAX_EXPANSIONS = 32;

    private static final int EXPANDED = -1;

    private final Placer placer;
    private final Rewriter rewriter;
    private final Extensions extensions;
    private final Sources sources;
    private final Source defaultSource;
    private final DdlPlanner ddl;
    private final Writes writes;
    private final Expander expander;
    private final ControlPlanner controls;
    private final DraftPlanner drafts;
    private final boolean shardRelevance;

    public Planner(Placer placer, Extensions extensions, Sources sources, boolean shardRelevance) throws SQLException {
        this(placer, extensions, sources, shardRelevance, extensions.mergers());
    }

    private Planner(
            Placer placer, Extensions extensions, Sources sources, boolean shardRelevance, List<ResultMerger> mergers)
            throws SQLException {
        this.placer = placer;
        this.shardRelevance = shardRelevance;
        this.rewriter = new Rewriter(
                extensions.checkers(),
                Stream.concat(Stream.of(new RowTypes(placer)), extensions.rewriters().stream())
                        .toList());
        this.extensions = extensions;
        this.sources = sources;
        this.writes = new Writes(new Defaults(sources));
        this.defaultSource = sources.get(extensions.defaultSource());
        this.expander = new Expander(placer, defaultSource.name());
        this.controls = new ControlPlanner(placer, defaultSource);
        this.drafts = new DraftPlanner(writes, mergers);
        this.ddl = new DdlPlanner(rewriter, sources, defaultSource);
    }

    /** A planner that asks only these mergers. */
    public Planner with(List<ResultMerger> others) throws SQLException {
        return new Planner(placer, extensions, sources, shardRelevance, others);
    }

    public Planned plan(Lexed text, Context context) throws SQLException {
        return plan(text, context, 0);
    }

    private Planned plan(Lexed text, Context context, int expansions) throws SQLException {
        Command command = Commands.read(text);
        if (command != null) {
            return new Planned(
                    new CommandPlan(command), command.givesRows() ? Yield.ROWS : Yield.UNKNOWN, new BitSet(), false);
        }
        return Parser.parse(text, statement -> planParsed(text, statement, context, expansions));
    }

    private Planned planParsed(Lexed text, Statement parsed, Context context, int expansions) throws SQLException {
        Statement statement = parsed;
        Plan script = statement instanceof Statement.Unparsed
                ? ScriptPlan.of(text, sources, defaultSource, placer.passThrough())
                : null;
        if (script != null) {
            return new Planned(script, Yield.UNKNOWN, new BitSet(), true);
        }
        if (statement instanceof Statement.Unparsed unparsed && !placer.passThrough()) {
            Plan settings = SettingsPlan.of(text, defaultSource);
            if (settings != null) {
                return new Planned(settings, Yield.UNKNOWN, new BitSet(), false);
            }
            statement = Recognizer.recognize(unparsed, text);
            Plan block = statement instanceof Statement.Unparsed
                    ? BlockPlan.of(unparsed, text, placer, sources, defaultSource)
                    : null;
            if (block != null) {
                return new Planned(block, Yield.UNKNOWN, new BitSet(), false);
            }
        }
        if (statement instanceof Statement.Preview preview) {
            Span span = new Span(preview.statement().span().start(), text.sql().length());
            Planned inner = bindAndPlan(text, preview.statement(), span, context, expansions);
            return new Planned(
                    new PreviewPlan(inner.plan()),
                    Yield.ROWS,
                    inner.tied(),
                    inner.reusable(),
                    inner.text(),
                    inner.freshness(),
                    inner.tableBytes());
        }
        return bindAndPlan(text, statement, new Span(0, text.sql().length()), context, expansions);
    }

    private Planned bindAndPlan(Lexed text, Statement statement, Span span, Context context, int expansions)
            throws SQLException {
        Catalog catalog = context.catalog();
        String hinted = text.planHints().dataSource();
        boolean concernsAll = statement instanceof Control
                || (statement instanceof Statement.Unparsed unparsed && UnparsedStatements.isControl(unparsed));
        if (hinted != null && !concernsAll) {
            return direct(text, statement, span, catalog, hinted);
        }
        Binder binder = new Binder(text, explained(statement), placer, catalog);
        if (statement instanceof Ddl change) {
            Bound bound = new Binder(text, change, placer, catalog).unresolved();
            Plan plan = new SchemaPlan(change, span, binder, ddl, sources, writes);
            return new Planned(redirected(plan, statement, bound), Yield.of(statement), new BitSet(), false);
        }
        Plan refresh = MaterializedViews.refresh(statement, text, binder, sources);
        if (refresh != null) {
            return new Planned(
                    redirected(refresh, statement, binder.unresolved()), Yield.of(statement), new BitSet(), false);
        }
        Expansion.Text plain = expansions == EXPANDED || text.syntax().dialect() != Dialect.MYSQL
                ? null
                : expander.spellNamesakes(binder.untouched(), span, context.session());
        if (plain != null) {
            return expanded(binder.untouched(), plain, context, expansions);
        }
        BitSet sequences = Homes.bind(statement, text, binder);
        Bound bound = binder.bind();
        bound.tiedLiterals().or(sequences);
        if (context.refresh() != null && doubtsColumns(bound)) {
            context.refresh().run();
            return bindAndPlan(
                    text, statement, span, new Context(context.catalog(), null, context.session()), expansions);
        }
        Expansion expansion = expansions == EXPANDED || writes.computesSequenceName(bound)
                ? null
                : expander.expand(binder, bound, span, context.session());
        if (expansion instanceof Expansion.Description description) {
            Unit unit = Unit.withParametersOf(text, sources.get(description.source()), description.sql());
            return new Planned(new DescriptionPlan(unit, description.renaming()), Yield.ROWS, new BitSet(), false);
        }
        if (expansion instanceof Expansion.Text other) {
            return expanded(bound, other, context, expansions);
        }
        if (statement instanceof Statement.Unparsed unparsed) {
            Planned delta = DeltaPlan.of(text, unparsed, placer, catalog);
            if (delta != null) {
                return delta;
            }
            NamedTables.bind(unparsed, text, binder);
        }
        // The tree does not show MySQL's PROCEDURE ANALYSE.
        Calls calls = bound.isPlainQuery() && bound.dialect() != Dialect.MYSQL
                ? null
                : Calls.of(bound, binder, defaultSource.name());
        Freshness freshness = Freshness.of(bound, false).and(Freshness.of(calls, catalog));
        try {
            Planned planned = planBound(statement, span, bound, calls);
            return new Planned(
                    planned.plan(),
                    planned.yields(),
                    planned.tied(),
                    planned.reusable(),
                    null,
                    freshness,
                    PlanCache.tableBytes(bound));
        } catch (KerfException refusal) {
            freshness.confirm();
            throw refusal;
        }
    }

    private Planned expanded(Bound bound, Expansion.Text other, Context context, int expansions) throws SQLException {
        if (expansions == MAX_EXPANSIONS) {
            throw new KerfException(
                    ErrorCode.TOO_LARGE, "Views nest more than " + MAX_EXPANSIONS + " deep, or one contains itself");
        }
        Lexed text = bound.lexed().rewritten(other.sql());
        int[] origins = MovedParameters.origins(bound.lexed(), text);
        text = origins == null ? text : text.rewritten(MovedParameters.unmarked(other.sql()));
        Planned inner = plan(text, context, other.finished() ? EXPANDED : expansions + 1);
        Plan plan = origins == null ? inner.plan() : new RenumberedPlan(inner.plan(), origins);
        BitSet literals = new BitSet();
        literals.set(0, bound.lexed().literalCount());
        return new Planned(
                expansions == 0 && !other.finished() ? DescribedPlan.ofExpanded(plan, bound, sources) : plan,
                inner.yields(),
                literals,
                other.lasting() && inner.reusable(),
                Objects.requireNonNullElse(inner.text(), text),
                other.finished() ? inner.freshness() : Freshness.of(bound, true).and(inner.freshness()),
                inner.tableBytes());
    }

    private Planned planBound(Statement statement, Span span, Bound bound, @Nullable Calls calls) throws SQLException {
        Evasions.refuse(statement, bound);
        boolean ranks = !shardRelevance
                && !(statement instanceof Statement.Explain)
                && Evasions.ranksOrRefuses(statement, bound);
        if (statement instanceof Control control) {
            Plan plan = SessionPlan.around(controls.plan(control, bound, calls), bound, SessionPlan.ofCalls(bound));
            plan = writes.drawing(plan, bound, sources);
            return new Planned(
                    ControlPlanner.reachesData(bound) ? redirected(plan, statement, bound) : plan,
                    Yield.UNKNOWN,
                    bound.tiedLiterals(),
                    !bound.provisional());
        }
        Draft draft = new Draft(bound, rewriter.rewrite(bound), span, sources, defaultSource)
                .calling(calls)
                .ranking(ranks);
        if (History.endangersServer(bound) && !draft.routing(List.of()).alwaysOneShard()) {
            throw History.danger();
        }
        Plan drafted = drafts.plan(statement, draft, placer);
        Plan plan = redirected(
                sources.areSeveral() ? ProbePlan.around(drafted, bound) : ProbePlan.onOneSource(drafted, bound),
                statement,
                bound);
        plan = DescribedPlan.withH2Labels(plan, bound, sources);
        plan = HarmlessPlan.around(plan, bound);
        plan = WritingViewPlan.around(plan, bound, sources.isDirect() && sources.watchesViews());
        return new Planned(
                plan, Yield.of(statement), bound.tiedLiterals(), !bound.provisional() && !plan.changesSchema());
    }

    /** Empty for a statement that only this Kerf can run. */
    public Optional<Forwardable> forwardable(Lexed text, Catalog catalog, boolean readsTables) throws SQLException {
        return Forwardable.of(text, placer, catalog, readsTables);
    }

    /** See {@link StandIn}. One for each source that can describe the statement, the default one first. */
    public List<Unit> standIns(Lexed text, Context context) throws SQLException {
        return Parser.parse(text, statement -> standIns(text, explained(statement), context));
    }

    private List<Unit> standIns(Lexed text, Statement statement, Context context) throws SQLException {
        List<Unit> units = new ArrayList<>();
        if (statement instanceof Query || statement instanceof Dml) {
            Bound bound = new Binder(text, statement, placer, context.catalog()).bind();
            for (Source source : sources.logical()) {
                String sql = StandIn.on(source.name(), bound);
                if (sql != null) {
                    int[] slots = IntStream.range(0, text.parameterCount()).toArray();
                    units.add(source == defaultSource ? 0 : units.size(), new Unit(source, sql, slots));
                }
            }
        }
        return units;
    }

    private static Statement explained(Statement statement) {
        return statement instanceof Statement.Explain explain ? explain.statement() : statement;
    }

    private Plan redirected(Plan plan, Statement statement, Bound bound) throws SQLException {
        List<Redirect> redirects = new ArrayList<>();
        for (SQLRouter router : extensions.routers()) {
            Returned.by(router, "redirect", router.redirect(bound)).ifPresent(redirects::add);
        }
        // With groups even a write needs the wrapper, lest a read that is one of its steps go to a replica.
        if (redirects.isEmpty() && !sources.hasGroups()) {
            return plan;
        }
        Catalog catalog = bound.catalog();
        Sides sides = new Sides(
                redirects, statement, part -> plan(part, new Context(catalog, null, catalog::withConnection), EXPANDED)
                        .plan());
        return new RedirectedPlan(plan, redirects, sources, bound.effect() == Effect.READ && plan.repeatable(), sides);
    }

    /** A statement that a hint sends to one source, with the names that its tables have there. No router is asked. */
    private Planned direct(Lexed text, Statement statement, Span span, Catalog catalog, String name)
            throws SQLException {
        Source source = sources.find(name);
        if (source == null) {
            throw new KerfException(
                    ErrorCode.BAD_HINT,
                    "A hint names the data source '%.80s', but there are only %s"
                            .formatted(
                                    name,
                                    Stream.concat(sources.logical().stream(), sources.all().stream())
                                            .distinct()
                                            .toList()));
        }
        Placer there = placer.pinnedTo(source.name());
        Bound bound = new Binder(text, explained(statement), there, catalog).bind();
        // Checkers judge a table by its rule, wherever the statement goes.
        Bound checked =
                bound.scans().stream().anyMatch(scan -> placer.ruleTables().containsKey(scan.table()))
                                && !(statement instanceof Ddl)
                        ? new Binder(text, explained(statement), placer.withRestOn(source.name()), catalog).bind()
                        : bound;
        rewriter.check(checked);
        Draft draft = new Draft(bound, rewriter.edit(bound), span, sources, source);
        Plan plan = statement instanceof Ddl change
                ? new OneShardPlan(
                        draft.routing(List.of()),
                        draft.whole(),
                        Effect.DDL,
                        "this statement",
                        DdlPlanner.isTemporary(change),
                        true)
                : drafts.plan(statement, draft, there);
        plan = HarmlessPlan.around(plan, bound);
        plan = WritingViewPlan.around(plan, bound, sources.watchesViews());
        bound.tiedLiterals().or(checked.tiedLiterals());
        return new Planned(plan, Yield.of(statement), bound.tiedLiterals(), !plan.changesSchema());
    }

    /** Another process may have added or dropped a column, and then the key is not where Kerf would look for it. */
    private static boolean doubtsColumns(Bound bound) {
        Scan table = bound.scans().stream().filter(Scan::written).findFirst().orElse(null);
        return bound.syntax() instanceof Dml.Insert insert
                && insert.columnList() == null
                && insert.source() instanceof QueryBody.Values values
                && table != null
                && table.keyed() != null
                && values.rows().get(0).values().size()
                        != InsertedRows.of(insert, table).columns().size();
    }
}
