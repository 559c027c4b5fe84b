package io.kerf.engine.plan.query;

import io.kerf.api.bind.BoundColumn;
import io.kerf.api.bind.BoundQuery;
import io.kerf.api.merge.Rows;
import io.kerf.api.schema.DataNode;
import io.kerf.api.sql.Dialect;
import io.kerf.api.sql.Expr;
import io.kerf.api.sql.Select;
import io.kerf.engine.bind.Bound;
import io.kerf.engine.logical.StandIn;
import io.kerf.engine.plan.Run;
import io.kerf.engine.result.Vendor;
import io.kerf.engine.source.Source;
import io.kerf.engine.source.Sources;
import io.kerf.engine.unit.Origins;
import io.kerf.engine.unit.Unit;
import java.lang.reflect.InvocationTargetException;
import java.lang.reflect.Method;
import java.lang.reflect.Proxy;
import java.sql.Connection;
import java.sql.PreparedStatement;
import java.sql.ResultSetMetaData;
import java.sql.SQLException;
import java.sql.Savepoint;
import java.sql.Statement;
import java.sql.Types;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.HashSet;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import java.util.Optional;
import java.util.Set;
import org.jspecify.annotations.Nullable;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;

/** What one database would say of a query's columns. A source describes the query on its own tables, once for a plan. */
final class Description {
    private static final Logger LOG = LoggerFactory.getLogger(Description.class);
    /** The key of a type's name, which is seldom the answer: a parameter may decide the type. */
    private static final String TYPE = "type";
    /** PostgreSQL's types that show a name. For a logical table Kerf can compute only the text. */
    private static final Set<String> NAMES = Set.of("regclass", "regtype");

    private static final Set<String> TEXT_TRAITS =
            Set.of("getColumnTypeName", "getColumnType", "getPrecision", "getColumnDisplaySize");

    private static final Set<String> NUMBER_TRAITS =
            Set.of("getColumnTypeName", "getColumnType", "getColumnClassName", "getPrecision", "getColumnDisplaySize");

    /** A driver's description, with the answers that need its connection by their methods' names. */
    private record Described(ResultSetMetaData driver, List<Map<String, Object>> columns) {}

    /** The first is for the finishing source, and any other for tables that this lacks. */
    private final List<Unit> units = new ArrayList<>();

    /** The unit for each column, where it is not the first. */
    private final Map<Integer, Integer> elsewhere = new HashMap<>();

    /** Whether a number that the shards compute in parts may come to have more digits than one database gives it. */
    private final boolean widens;

    /** The columns of MySQL's that are a MIN or MAX of all rows. That of the shards' texts has a wider type. */
    private final Set<Integer> extremes = new HashSet<>();

    /** The columns that are an INT only if they are short, which Connector/J does not tell. */
    private final Set<Integer> arithmetic = new HashSet<>();

    private final @Nullable H2Labels labels;
    private final Sources sources;

    /** Empty if the query cannot be described. */
    private volatile @Nullable List<Described> known;

    /** @param labels null to leave the result its own */
    Description(Bound.OfQuery bound, Sources all, String source, @Nullable H2Labels labels) throws SQLException {
        this.labels = bound.dialect() == Dialect.H2 ? labels : null;
        this.sources = all;
        List<Select.Item> items = bound.all(Select.Item.class);
        widens = bound.dialect() == Dialect.MYSQL
                && (bound.all(Select.class).stream().anyMatch(select -> select.groupBy() != null)
                        || bound.all(Expr.Call.class).stream().anyMatch(call -> Set.of("SUM", "AVG", "MIN", "MAX")
                                .contains(call.function())))
                && items.stream()
                        .flatMap(item -> item.descendants().stream())
                        .noneMatch(Expr.Parameter.class::isInstance);
        if (widens) {
            // Their literals have a say in the digits.
            items.forEach(item -> bound.text(item.span()));
        }
        List<String> sources = new ArrayList<>(List.of(source));
        List<BoundQuery.Output> outputs = bound.syntax().body() instanceof Select select
                ? bound.outputs(select).orElse(List.of())
                : List.of();
        for (int i = 0; i < outputs.size(); i++) {
            if (widens
                    && bound.syntax().body() instanceof Select select
                    && select.groupBy() == null
                    && !select.distinct()
                    && outputs.get(i).item().expr() instanceof Expr.Call call
                    && call.over() == null
                    && call.function().matches("MIN|MAX")) {
                extremes.add(i + 1);
            }
            if (outputs.get(i).item().expr().operationName().matches("[-+*]|DIV")) {
                arithmetic.add(i + 1);
            }
            BoundColumn column = outputs.get(i).column();
            List<DataNode> nodes =
                    column == null ? List.of() : column.table().placement().nodes();
            if (!nodes.isEmpty()
                    && nodes.stream().noneMatch(node -> node.source().equals(source))) {
                String home = nodes.get(0).source();
                if (!sources.contains(home)) {
                    sources.add(home);
                }
                elsewhere.put(i + 1, sources.indexOf(home));
            }
        }
        for (String each : sources) {
            String sql = StandIn.on(each, bound);
            if (sql == null) {
                known = List.of();
                return;
            }
            // PostgreSQL's driver would take the operators of a plain statement for parameters.
            boolean escaped =
                    bound.dialect() == Dialect.POSTGRESQL && !bound.lexed().prepared();
            units.add(Unit.withParametersOf(bound.lexed(), all.get(each), escaped ? sql.replace("?", "??") : sql));
        }
    }

    /** Call this before the query is sent, while its connection is free. */
    void prepare(Run run) throws SQLException {
        if (known != null) {
            return;
        }
        List<Described> all = new ArrayList<>();
        for (Unit unit : units) {
            run.executor()
                    .withConnection(run.call().route(unit.source()), connection -> ask(connection, unit, run))
                    .ifPresent(all::add);
        }
        if (labels != null && all.size() == units.size()) {
            relabel(all.get(0).columns(), labels, run);
        }
        known = all.size() == units.size() ? all : List.of();
    }

    private void relabel(List<Map<String, Object>> columns, H2Labels spelling, Run run) throws SQLException {
        if (columns.stream().noneMatch(column -> spelling.needsTables(String.valueOf(column.get("getColumnLabel"))))) {
            return;
        }
        Source source = units.get(0).source();
        List<String> exact = spelling.absent().isEmpty()
                ? run.executor().withConnection(run.call().route(source), spelling::overEmptyTables)
                : run.executor()
                        .ownWork()
                        .asideOr(() -> sources.withConnection(source, spelling::overEmptyTables), () -> {
                            throw H2Labels.refused("this client has the only one");
                        });
        for (int i = 0; i < columns.size(); i++) {
            columns.get(i).put("getColumnLabel", exact.get(i));
        }
    }

    void giveUp() {
        known = List.of();
    }

    /** The query for a source to describe; null if there is none. */
    @Nullable
    Unit unit(Run run) throws SQLException {
        return units.size() == 1 ? units.get(0).on(run.call().route(units.get(0).source())) : null;
    }

    /** A failure must not end the client's transaction. If the query itself is at fault, its run will say so. */
    private Optional<Described> ask(Connection connection, Unit unit, Run run) throws SQLException {
        Vendor vendor = Vendor.of(
                run.executor().syntax().dialect(), connection.getMetaData().getDriverName());
        Savepoint guard = vendor == Vendor.POSTGRESQL && !connection.getAutoCommit() ? connection.setSavepoint() : null;
        String sql = run.hasWideCharset() ? StandIn.widened(unit.sql(), connection) : unit.sql();
        try (PreparedStatement statement = statement(connection, vendor, sql)) {
            int[] slots = vendor == Vendor.POSTGRESQL || vendor == Vendor.H2 ? unit.slots() : null;
            for (int i = 0; slots != null && i < slots.length; i++) {
                run.call().parameters().bind(slots[i], statement, i + 1);
            }
            ResultSetMetaData about = statement.getMetaData();
            return about == null ? Optional.empty() : Optional.of(new Described(about, copy(about, statement)));
        } catch (SQLException | ReflectiveOperationException e) {
            LOG.debug("{} cannot describe a federated query", unit.source(), e);
            if (guard != null) {
                connection.rollback(guard);
            }
            return Optional.empty();
        } finally {
            if (guard != null) {
                connection.releaseSavepoint(guard);
            }
        }
    }

    /** Connector/J's own statements would run the query to describe it. */
    private static PreparedStatement statement(Connection connection, Vendor vendor, String sql)
            throws SQLException, ReflectiveOperationException {
        return vendor == Vendor.CONNECTOR_J
                ? (PreparedStatement) connection
                        .getClass()
                        .getMethod("serverPrepareStatement", String.class)
                        .invoke(connection, sql)
                : connection.prepareStatement(sql);
    }

    private List<Map<String, Object>> copy(ResultSetMetaData about, Statement statement) throws SQLException {
        List<Map<String, Object>> columns = new ArrayList<>();
        for (int i = 1; i <= about.getColumnCount(); i++) {
            Map<String, Object> answers = new HashMap<>();
            answers.put("getCatalogName", about.getCatalogName(i));
            answers.put("getSchemaName", about.getSchemaName(i));
            answers.put("getTableName", about.getTableName(i));
            answers.put("isNullable", about.isNullable(i));
            answers.put("isAutoIncrement", about.isAutoIncrement(i));
            answers.put("isReadOnly", about.isReadOnly(i));
            answers.put("isWritable", about.isWritable(i));
            answers.put("isDefinitelyWritable", about.isDefinitelyWritable(i));
            if (!about.getColumnName(i).equals(about.getColumnLabel(i))) {
                answers.put("getColumnName", about.getColumnName(i));
            }
            if (labels != null) {
                answers.put("getColumnLabel", labels.logical(about.getColumnLabel(i), statement));
            }
            String type = about.getColumnTypeName(i);
            answers.put(TYPE, type);
            if (NAMES.contains(type)) {
                answers.put("getColumnTypeName", type);
                answers.put("getColumnType", about.getColumnType(i));
                answers.put("getColumnClassName", about.getColumnClassName(i));
            }
            // PostgreSQL's driver has names for a table's row, and for a column with a sequence.
            if (about.getColumnType(i) == Types.STRUCT || about.isAutoIncrement(i)) {
                answers.put("getColumnTypeName", about.getColumnTypeName(i));
                answers.put("getColumnType", about.getColumnType(i));
            }
            if (widens && Set.of(Types.DECIMAL, Types.BIGINT, Types.INTEGER).contains(about.getColumnType(i))) {
                answers.put("getPrecision", about.getPrecision(i));
                answers.put("getColumnDisplaySize", about.getColumnDisplaySize(i));
            }
            columns.add(answers);
        }
        return columns;
    }

    /** The same rows, with what is known of their origins. */
    Rows of(Rows rows, Run run) throws SQLException {
        List<Described> all = Objects.requireNonNull(known);
        ResultSetMetaData actual = rows.metaData();
        int width = actual.getColumnCount();
        if (all.isEmpty() || all.stream().anyMatch(each -> each.columns().size() != width)) {
            return rows;
        }
        Object origins = Proxy.newProxyInstance(
                Origins.class.getClassLoader(),
                new Class<?>[] {Origins.class},
                (self, method, arguments) -> answer(all, actual, method, arguments));
        Set<Integer> named = new HashSet<>();
        for (int column = 1; column <= width && !run.wantsServerText(); column++) {
            if (NAMES.contains(all.get(0).columns().get(column - 1).get(TYPE))
                    && actual.getColumnType(column) == Types.VARCHAR) {
                named.add(column);
            }
        }
        Set<Integer> narrowed = new HashSet<>();
        for (int column = 1; column <= width; column++) {
            if (isNarrower(all.get(0), actual, column)) {
                narrowed.add(column);
            }
        }
        return new DescribedRows(rows, (Origins) origins, named, narrowed, run);
    }

    /** {@code MONTH(d) + 1} is an INT for its few digits. A gathered month is a column, which may have ten. */
    private boolean isNarrower(Described described, ResultSetMetaData actual, int column) throws SQLException {
        return widens
                && actual.getColumnType(column) == Types.BIGINT
                && described.driver().getColumnType(column) == Types.INTEGER
                && (arithmetic.contains(column) || described.driver().getColumnDisplaySize(column) < 10);
    }

    private @Nullable Object answer(
            List<Described> all, ResultSetMetaData actual, Method method, Object @Nullable [] arguments)
            throws Throwable {
        String name = method.getName();
        if (name.equals("actual")) {
            return actual;
        }
        if (arguments != null && arguments[0] instanceof Integer column) {
            Described described = all.get(elsewhere.getOrDefault(column, 0));
            Map<String, Object> answers = described.columns().get(column - 1);
            if (name.equals("described")) {
                return described.driver();
            }
            if (NUMBER_TRAITS.contains(name) && isNarrower(described, actual, column)) {
                return method.invoke(described.driver(), arguments);
            }
            if (extremes.contains(column)
                    && TEXT_TRAITS.contains(name)
                    && actual.getColumnTypeName(column).endsWith("TEXT")
                    && described.driver().getColumnTypeName(column).matches(".*(TEXT|CHAR)")) {
                return method.invoke(described.driver(), arguments);
            }
            boolean sized = name.equals("getPrecision") || name.equals("getColumnDisplaySize");
            if (answers.containsKey(name)
                    && (!sized
                            || (described.driver().getScale(column) == actual.getScale(column)
                                    && described.driver().getColumnType(column) == actual.getColumnType(column)))) {
                return answers.get(name);
            }
            if (name.equals("getColumnName")) {
                return answers.getOrDefault("getColumnLabel", actual.getColumnLabel(column));
            }
            // PostgreSQL's driver would call a view's column a serial, after that of its table.
            // And gathered rows have no type of their own for an array to be named after.
            if (name.equals("getColumnTypeName")
                    && actual.getColumnTypeName(column).matches(".*serial|_record")) {
                return answers.get(TYPE);
            }
        }
        try {
            return method.invoke(actual, arguments);
        } catch (InvocationTargetException e) {
            throw Objects.requireNonNull(e.getCause());
        }
    }
}
