package io.kerf.engine.bind;

import io.kerf.api.bind.BoundColumn;
import io.kerf.api.bind.BoundQuery;
import io.kerf.api.bind.BoundStatement;
import io.kerf.api.bind.Effect;
import io.kerf.api.bind.Reference;
import io.kerf.api.bind.TableScan;
import io.kerf.api.error.KerfException;
import io.kerf.api.run.HintSet;
import io.kerf.api.run.Operand;
import io.kerf.api.schema.Catalog;
import io.kerf.api.schema.ColumnSchema;
import io.kerf.api.schema.FunctionTraits;
import io.kerf.api.sql.Ddl;
import io.kerf.api.sql.Dialect;
import io.kerf.api.sql.Dml;
import io.kerf.api.sql.Expr;
import io.kerf.api.sql.From;
import io.kerf.api.sql.Identifier;
import io.kerf.api.sql.Node;
import io.kerf.api.sql.Query;
import io.kerf.api.sql.Select;
import io.kerf.api.sql.Span;
import io.kerf.api.sql.Statement;
import io.kerf.engine.lex.Lexed;
import java.sql.SQLException;
import java.util.ArrayList;
import java.util.BitSet;
import java.util.Comparator;
import java.util.IdentityHashMap;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import java.util.Optional;
import java.util.concurrent.ConcurrentHashMap;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;

/** A bound statement, and the literals that its plan has come to depend on. */
public sealed class Bound implements BoundStatement {
    private final Lexed text;
    private final Statement statement;
    private final Placer placer;
    private final Catalog catalog;
    private final Operands operands;
    private final List<Scan> scans = new ArrayList<>();
    private final IdentityHashMap<Expr, Field> fields = new IdentityHashMap<>();
    private final IdentityHashMap<Select, List<BoundQuery.Output>> outputs = new IdentityHashMap<>();
    private final IdentityHashMap<Expr.Call, FunctionTraits> functions = new IdentityHashMap<>();
    private final IdentityHashMap<Expr, String> spelled = new IdentityHashMap<>();
    private final IdentityHashMap<Expr.Star, List<BoundColumn>> stars = new IdentityHashMap<>();
    private final BitSet tied = new BitSet();
    private final BitSet fieldEnds = new BitSet();
    private final List<Node> nodes;
    private final Map<Class<?>, List<Node>> byKind = new ConcurrentHashMap<>();
    private final Sameness sameness = new Sameness(this);
    private List<Scan> spine = List.of();
    private Facts facts = Facts.NONE;
    private Effect effect = Effect.READ;

    Bound(Lexed text, Statement statement, Placer placer, Catalog catalog) {
        this.placer = placer;
        this.text = text;
        this.statement = statement;
        this.catalog = catalog;
        this.operands = new Operands(text.syntax().dialect());
        this.nodes = statement.descendants();
    }

    /** A bound SELECT. */
    public static final class OfQuery extends Bound implements BoundQuery {
        OfQuery(Lexed text, Query query, Placer placer, Catalog catalog) {
            super(text, query, placer, catalog);
        }

        @Override
        public Query syntax() {
            return (Query) super.syntax();
        }

        @Override
        public Optional<Reference> reference(Expr.Column column) {
            return Optional.ofNullable(fields().get(column)).map(Field::reference);
        }

        @Override
        public Optional<List<Output>> outputs(Select select) {
            return Optional.ofNullable(super.outputs.get(select));
        }
    }

    @Override
    public Statement syntax() {
        return statement;
    }

    public Placer placer() {
        return placer;
    }

    @Override
    public HintSet hints() {
        return text.planHints();
    }

    public Lexed lexed() {
        return text;
    }

    @Override
    public Dialect dialect() {
        return text.syntax().dialect();
    }

    @Override
    public Effect effect() {
        return effect;
    }

    @Override
    public Catalog catalog() {
        return catalog;
    }

    @Override
    public List<TableScan> tables() {
        return scans.stream()
                .sorted(Comparator.comparingInt(scan -> scan.name().span().start()))
                .map(TableScan.class::cast)
                .toList();
    }

    /** The tables by {@link Scan#index()}. */
    public List<Scan> scans() {
        return scans;
    }

    /** The tables of which each joined row of the outermost select or write holds exactly one row. */
    public List<Scan> spine() {
        return spine;
    }

    /** What holds of each joined row of the outermost select or write. */
    public Facts facts() {
        return facts;
    }

    /** Every node of one kind in the statement. */
    @SuppressWarnings("unchecked")
    public <T> List<T> all(Class<T> kind) {
        return (List<T>) byKind.computeIfAbsent(
                kind, absent -> nodes.stream().filter(kind::isInstance).toList());
    }

    @Override
    public Optional<BoundColumn> column(Expr expr) {
        return Optional.ofNullable(fields.get(expr)).map(Field::origin);
    }

    /** Whether a name surely stands for a column of a FROM item. */
    public boolean isResolved(Expr.Column column) {
        return fields.containsKey(column);
    }

    /** Where those of PostgreSQL's {@code x.f} end that a function's name might explain, but that are known to be fields. */
    public BitSet fieldEnds() {
        return fieldEnds;
    }

    /** The FROM item that surely offers a column. */
    public Optional<From> itemOf(Expr.Column column) {
        return Optional.ofNullable(fields.get(column)).map(Field::reference).map(Reference::item);
    }

    /** As {@link #column}, but not through a grouping, a limit or a CTE. */
    public Optional<BoundColumn> rowColumn(Expr expr) {
        return Optional.ofNullable(fields.get(expr)).map(Field::row);
    }

    /** As {@link #rowColumn}, and for a star of a select list each column that it stands for. */
    public List<BoundColumn> rowColumns(Expr expr) {
        return expr instanceof Expr.Star star
                ? stars.getOrDefault(star, List.of())
                : rowColumn(expr).stream().toList();
    }

    @Override
    public Optional<Operand> operand(Expr expr) {
        return Optional.ofNullable(operands.of(expr));
    }

    @Override
    public FunctionTraits function(Expr.Call call) throws SQLException {
        FunctionTraits traits = functions.get(call);
        if (traits == null) {
            traits = catalog.function(call.name());
            if (hasNamesake(call)) {
                throw KerfException.refused(
                        "the stored function " + call.name().last().name() + "()",
                        "a built-in function has its name. Rename it, or call it in a query");
            }
            if ((call.function().equals("UNIX_TIMESTAMP") && !call.arguments().isEmpty())
                    || Searches.isPerRow(call, this)) {
                traits = new FunctionTraits(false, false, FunctionTraits.Dependence.NONE);
            } else if (selectsDefaultTime(call)) {
                traits = new FunctionTraits(false, false, FunctionTraits.Dependence.CLOCK);
            }
            functions.put(call, traits);
        }
        return traits;
    }

    /** In quotes or before a space, the names of some of MySQL's built-in functions mean a stored one. */
    private boolean isSetApart(Expr.Call call) {
        int end = call.name().span().end();
        return call.name().qualifier() == null
                && !call.name().isMarkedStored()
                && (call.name().last().quoted()
                        || (end < call.span().end() && text.sql().charAt(end) != '('));
    }

    /** Whether a call that looks like one of a built-in function may be of a stored one. */
    public boolean hasNamesake(Expr.Call call) throws SQLException {
        return dialect() == Dialect.MYSQL
                && isSetApart(call)
                && !placer().passThrough()
                && !catalog.function(null, call.name().last().name()).stored()
                && catalog.routines().stream()
                        .anyMatch(routine ->
                                !routine.procedure() && routine.name().equalsIgnoreCase(call.function()));
    }

    /** MySQL's DEFAULT(column) can hide a reading of the clock. */
    private boolean selectsDefaultTime(Expr.Call call) {
        return call.function().equals("DEFAULT")
                && syntax() instanceof Query
                && call.arguments().size() == 1
                && column(call.arguments().get(0))
                        .map(BoundColumn::column)
                        .filter(column -> column.defaultValue() == ColumnSchema.Default.VOLATILE
                                && column.type().matches("(?i)(date|time).*"))
                        .isPresent();
    }

    @Override
    public boolean mayHideCall(Expr expr) throws SQLException {
        String name = dialect() == Dialect.POSTGRESQL ? FieldNames.unbound(expr, this) : null;
        FunctionTraits namesake = name == null ? null : catalog.function(null, name);
        return namesake != null && (namesake.aggregate() || namesake.returnsRows());
    }

    /** Corrects what a function's declaration says, by what its body does. */
    public void raise(Expr.Call call, FunctionTraits.Dependence dependence) throws SQLException {
        FunctionTraits declared = function(call);
        if (dependence.compareTo(declared.dependence()) > 0) {
            functions.put(call, new FunctionTraits(declared.aggregate(), declared.returnsRows(), dependence, true));
            effect = dependence == FunctionTraits.Dependence.WRITES ? Effect.WRITE : effect;
        }
    }

    @Override
    public Object constant(Expr.Literal literal) {
        tied.set(literal.slot());
        return text.literalValue(literal.slot());
    }

    @Override
    public String text(Span span) {
        tie(span);
        return span.textIn(text.sql());
    }

    @Override
    public boolean same(Expr one, Expr other) {
        return one == other || sameness.test(one, other);
    }

    /** A key that is equal for the expressions that are the {@link #same}. */
    public Node representative(Expr expr) {
        return sameness.representative(expr);
    }

    /** As {@link BoundQuery#outputs}, also for a select within a write. */
    public Optional<List<BoundQuery.Output>> outputsOf(Select select) {
        return Optional.ofNullable(outputs.get(select));
    }

    /** The slots of the literals that the plan depends on. */
    public BitSet tiedLiterals() {
        return tied;
    }

    /** Whether a table's place is a guess, or it does not exist yet. */
    public boolean provisional() {
        return scans.stream()
                .anyMatch(scan -> scan.placement().provisional()
                        || (scan.schema().isEmpty() && scan.placement().nodes().size() > 1));
    }

    /**
     * Whether it is a query of tables' columns that calls, locks, samples and writes nothing. Such a one skips the steps
     * that look for those, which spares start-up their classes.
     */
    public boolean isPlainQuery() {
        boolean plain = statement instanceof Query && effect == Effect.READ;
        for (Scan scan : scans) {
            plain &= scan.schema().isPresent() && !scan.mayBeView();
        }
        for (Node node : nodes) {
            plain &= !(node instanceof Expr.Call
                    || node instanceof Expr.Operation
                    || node instanceof Dml
                    || (node instanceof Expr.Column column && !isResolved(column))
                    || (node instanceof Query query && !query.locks().isEmpty())
                    || (node instanceof From.Table table
                            && (table.sampled() || !table.arguments().isEmpty())));
        }
        return plain;
    }

    /** Whether no function in a query, even in a subquery, looks at other rows or counts them. */
    public boolean isRowByRow(Query query) throws SQLException {
        return isRowByRow(query, List.of());
    }

    /** The same, but for the aggregates and windows of these subqueries. */
    public boolean isRowByRow(Query query, List<Query> apart) throws SQLException {
        for (Node node : query.descendants()) {
            if (node instanceof Expr.Call call
                    && (function(call).dependence() == FunctionTraits.Dependence.CONNECTION
                            || ((call.over() != null || function(call).aggregate())
                                    && apart.stream()
                                            .noneMatch(other -> other.span().contains(call.span()))))) {
                return false;
            }
            if (node instanceof Expr.Operation operation && operation.operator().equals(":=")) {
                return false;
            }
        }
        return true;
    }

    void tie(Span span) {
        for (int slot = text.firstLiteralFrom(span.start());
                slot < text.literalCount() && text.literalStart(slot) < span.end();
                slot++) {
            tied.set(slot);
        }
    }

    IdentityHashMap<Expr, Field> fields() {
        return fields;
    }

    Operands operands() {
        return operands;
    }

    void resolve(Expr.Column column, @Nullable Field field) {
        if (field == null) {
            fields.remove(column);
        } else {
            fields.put(column, field);
        }
    }

    void expand(Expr.Star star, List<Field> columns) {
        stars.put(
                star, columns.stream().map(Field::row).filter(Objects::nonNull).toList());
    }

    /** Notes what H2's {@code * EXCEPT (…)} leaves of a star's columns, if each of them can be named. */
    void spell(Expr.Operation except, Fields all) {
        Expr omitted = except.operands().get(1);
        List<Field> left = new ArrayList<>(all.list());
        for (Expr column : omitted instanceof Expr.Row row ? row.values() : List.of(omitted)) {
            // A bare name is looked for among the star's own columns.
            List<Field> named = column instanceof Expr.Column bare && bare.table() == null
                    ? all.find(bare.name().name(), true)
                    : Stream.ofNullable(fields.get(column)).toList();
            if (named.size() != 1 || !left.remove(firstLike(named.get(0), left))) {
                return;
            }
        }
        List<String> names = new ArrayList<>();
        for (Field field : left.stream().filter(Field::visible).toList()) {
            From item = field.reference() == null ? null : field.reference().item();
            Identifier table = item instanceof From.Table named
                    ? named.knownAs()
                    : item == null || item.alias() == null ? null : item.alias().name();
            if (field.name() == null) {
                return;
            }
            names.add((table == null ? "" : dialect().quote(table.name()) + ".")
                    + dialect().quote(field.name()));
        }
        if (all.complete()) {
            spelled.put(except, String.join(", ", names));
        }
    }

    /** Of a table that is joined with itself, H2 omits the column of its first mention, whichever is named. */
    private static Field firstLike(Field field, List<Field> all) {
        String table = tableOf(field);
        return all.stream()
                .filter(other ->
                        table != null && table.equals(tableOf(other)) && Objects.equals(other.name(), field.name()))
                .findFirst()
                .orElse(field);
    }

    private static @Nullable String tableOf(Field field) {
        return field.reference() != null && field.reference().item() instanceof From.Table table
                ? table.name().last().name()
                : null;
    }

    /** The select list that H2's {@code * EXCEPT (…)} stands for, if that is known. */
    public Optional<String> spelled(Expr except) {
        return Optional.ofNullable(spelled.get(except));
    }

    void setOutputs(Select select, List<BoundQuery.Output> columns) {
        outputs.put(select, columns);
    }

    void complete(List<Scan> spine, Facts facts) throws SQLException {
        this.spine = spine;
        this.facts = facts;
        boolean writes = scans.stream().anyMatch(Scan::written) || statement instanceof Dml;
        for (Expr.Call call : all(Expr.Call.class)) {
            writes |= function(call).dependence() == FunctionTraits.Dependence.WRITES;
        }
        for (Scan scan : statement instanceof Query ? scans : List.<Scan>of()) {
            writes = writes || (scan.mayBeView() && scan.writesWhenRead(catalog));
        }
        boolean locks =
                all(Query.class).stream().anyMatch(query -> !query.locks().isEmpty());
        effect = statement instanceof Ddl ? Effect.DDL : writes ? Effect.WRITE : locks ? Effect.LOCK : Effect.READ;
    }
}
