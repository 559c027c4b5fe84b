package io.kerf.engine.plan.ddl;

import io.kerf.api.bind.Effect;
import io.kerf.api.error.ErrorCode;
import io.kerf.api.error.KerfException;
import io.kerf.api.schema.Catalog;
import io.kerf.api.sql.Ddl;
import io.kerf.api.sql.Dialect;
import io.kerf.engine.bind.Binder;
import io.kerf.engine.bind.Placer;
import io.kerf.engine.execute.Call;
import io.kerf.engine.logical.LogicalNames;
import io.kerf.engine.source.driver.Sql;
import io.kerf.engine.unit.Unit;
import java.sql.SQLException;
import java.util.ArrayList;
import java.util.List;
import java.util.Objects;
import java.util.Set;
import java.util.function.Predicate;
import java.util.regex.Pattern;
import java.util.stream.IntStream;
import org.jspecify.annotations.Nullable;

/**
 * Runs MySQL's DDL, which cannot be undone, so that running it again completes it. It keeps no record: the first shard is
 * always changed first, so those that differ from it are the ones that are behind.
 */
public final class Completion {
    /** What MySQL says of a table, column, key or constraint that is already there, or already gone. */
    private static final Set<Integer> DONE_TO_TABLE =
            Set.of(1050, 1051, 1054, 1060, 1061, 1068, 1091, 1176, 1826, 3821, 3822, 3940);

    /** The same of a user or a grant. */
    private static final Set<Integer> DONE_TO_ACCOUNT = Set.of(1141, 1147, 1396, 1403);

    private static final String EXISTS =
            "SELECT 1 FROM information_schema.TABLES WHERE TABLE_SCHEMA = DATABASE() AND TABLE_NAME = ?";
    private static final String TRIGGER = """
            SELECT ACTION_TIMING, EVENT_MANIPULATION, ACTION_STATEMENT FROM information_schema.TRIGGERS
            WHERE TRIGGER_SCHEMA = DATABASE() AND TRIGGER_NAME = ?""";

    private static final String ROUTINE = """
            SELECT ROUTINE_DEFINITION, DTD_IDENTIFIER FROM information_schema.ROUTINES
            WHERE ROUTINE_SCHEMA = DATABASE() AND ROUTINE_NAME = ? AND ROUTINE_TYPE = ?""";

    private static final Pattern REPEATABLE = Pattern.compile(
            "(?i)\\bCREATE\\s+OR\\s+REPLACE\\b|\\b(FUNCTION|PROCEDURE|TRIGGER)\\s+IF\\s+NOT\\s+EXISTS\\b");

    private static final Pattern INCIDENTAL = Pattern.compile(" AUTO_INCREMENT=[0-9]+|_[0-9a-f]{8}(?=`)");

    private final DdlPlanner.Steps steps;
    private final Catalog catalog;
    private final Placer placer;
    private @Nullable LogicalNames names;
    private final Call call;
    private final List<Unit> done = new ArrayList<>();
    private @Nullable SQLException already;

    public Completion(DdlPlanner.Steps steps, Binder context, Call call) {
        this.steps = steps;
        this.catalog = context.catalog();
        this.placer = context.placer();
        this.call = call;
    }

    /** False if nothing has run, because there is no earlier attempt to complete. */
    public boolean run(Ddl statement) throws SQLException {
        List<Unit> units = steps.units();
        if (call.text().syntax().dialect() != Dialect.MYSQL || units.size() < 2) {
            return false;
        }
        if (statement instanceof Ddl.Other other && Privileges.covers(other)) {
            send(units, DONE_TO_ACCOUNT);
            return finish(true);
        }
        if (statement instanceof Ddl.Other other
                && other.verb().equals("CREATE")
                && steps.objects().keySet().containsAll(units)) {
            return createCode(other.kind());
        }
        boolean defines = !(statement instanceof Ddl.Truncate
                || statement instanceof Ddl.Maintain
                || statement instanceof Ddl.Other
                || (statement instanceof Ddl.CreateTable create && create.orReplace()));
        if (!defines || !steps.nodes().keySet().containsAll(units)) {
            return false;
        }
        List<String> definitions = definitions();
        if (areAlike(definitions)) {
            return false;
        }
        if (statement instanceof Ddl.CreateTable create) {
            return create(create, definitions);
        }
        List<Unit> behind = where(definitions, definition -> !definition.equals(definitions.get(0)));
        send(behind, DONE_TO_TABLE);
        if (done.isEmpty() || !areAlike(definitions())) {
            send(where(definitions, definitions.get(0)::equals), DONE_TO_TABLE);
        }
        return finish(already == null || areAlike(definitions()));
    }

    private boolean create(Ddl.CreateTable create, List<String> definitions) throws SQLException {
        List<Unit> missing = where(definitions, String::isEmpty);
        if (missing.isEmpty()) {
            return false;
        }
        Unit first = missing.get(0);
        send(List.of(first), Set.of());
        if (!definitions.contains(definition(first))) {
            call.executor()
                    .one(new Unit(first.source(), "DROP TABLE " + table(first), null), Effect.DDL, call)
                    .close();
            throw new KerfException(
                    ErrorCode.TABLE_EXISTS,
                    "Table " + create.table().last().name() + " already exists with another definition, though "
                            + nodes(missing)
                            + " are missing. To create those, use the definition from SHOW CREATE TABLE");
        }
        done.addAll(where(definitions, definition -> !definition.isEmpty()));
        send(missing.subList(1, missing.size()), Set.of());
        return true;
    }

    /** A routine or a trigger that some nodes have already, with this very definition. */
    private boolean createCode(String kind) throws SQLException {
        List<String> definitions = new ArrayList<>();
        for (Unit unit : steps.units()) {
            definitions.add(code(unit, kind));
        }
        List<Unit> missing = where(definitions, String::isEmpty);
        if (missing.isEmpty()
                || areAlike(definitions)
                || REPEATABLE.matcher(missing.get(0).sql()).find()) {
            return false;
        }
        Unit first = missing.get(0);
        send(List.of(first), Set.of());
        if (!definitions.contains(code(first, kind))) {
            String name =
                    Dialect.MYSQL.quote(Objects.requireNonNull(steps.objects().get(first)));
            call.executor()
                    .one(new Unit(first.source(), "DROP " + kind + " " + name, null), Effect.DDL, call)
                    .close();
            throw new SQLException(
                    "This " + kind + " already exists with another definition, though not on " + nodes(missing)
                            + ". Drop it first",
                    "42000",
                    kind.equals("TRIGGER") ? 1359 : 1304);
        }
        done.addAll(where(definitions, definition -> !definition.isEmpty()));
        send(missing.subList(1, missing.size()), Set.of());
        return true;
    }

    private String code(Unit unit, String kind) throws SQLException {
        String name = Objects.requireNonNull(steps.objects().get(unit));
        List<List<String>> rows = call.executor()
                .withConnection(
                        unit.source(),
                        connection -> kind.equals("TRIGGER")
                                ? Sql.rows(connection, TRIGGER, name)
                                : Sql.rows(connection, ROUTINE, name, kind));
        return rows.isEmpty() ? "" : rows.toString();
    }

    private List<Unit> where(List<String> definitions, Predicate<String> test) {
        return IntStream.range(0, definitions.size())
                .filter(i -> test.test(definitions.get(i)))
                .mapToObj(steps.units()::get)
                .toList();
    }

    private static boolean areAlike(List<String> definitions) {
        return Set.copyOf(definitions).size() == 1;
    }

    private void send(List<Unit> units, Set<Integer> tolerated) throws SQLException {
        for (Unit unit : units) {
            try {
                call.executor().one(unit, Effect.DDL, call).close();
                done.add(unit);
            } catch (SQLException e) {
                // MariaDB has no code of its own for a foreign key whose name is taken.
                boolean repeated = e.getErrorCode() == 1005
                        && String.valueOf(e.getMessage()).contains("errno: 121");
                if (!tolerated.contains(repeated ? 1826 : e.getErrorCode())) {
                    throw partly(e);
                }
                already = already == null ? e : already;
            }
        }
    }

    /** "Already done" is an error if every shard says so, or if the shards still differ. */
    private boolean finish(boolean alike) throws SQLException {
        if (already != null && (done.isEmpty() || !alike)) {
            throw partly(already);
        }
        return true;
    }

    private SQLException partly(SQLException cause) {
        if (done.isEmpty()) {
            return cause;
        }
        List<Unit> rest =
                steps.units().stream().filter(unit -> !done.contains(unit)).toList();
        return new SQLException(
                "The statement cannot be undone, and is done on " + nodes(done) + " but not on " + nodes(rest) + ": "
                        + cause.getMessage(),
                cause.getSQLState(),
                cause.getErrorCode(),
                cause);
    }

    private List<String> nodes(List<Unit> units) {
        return units.stream()
                .map(unit -> steps.nodes().containsKey(unit)
                        ? String.valueOf(steps.nodes().get(unit))
                        : unit.source().name())
                .toList();
    }

    private List<String> definitions() throws SQLException {
        List<String> definitions = new ArrayList<>();
        for (Unit unit : steps.units()) {
            definitions.add(definition(unit));
        }
        return definitions;
    }

    private String table(Unit unit) {
        return Dialect.MYSQL.quote(
                Objects.requireNonNull(steps.nodes().get(unit)).table());
    }

    /** Under logical names; empty if the shard is missing. */
    private String definition(Unit unit) throws SQLException {
        LogicalNames logical =
                names == null ? new LogicalNames(placer, call.text().syntax(), catalog) : names;
        names = logical;
        return call.executor().withConnection(unit.source(), connection -> {
            // Asked first, since a driver logs each error.
            String name = Objects.requireNonNull(steps.nodes().get(unit)).table();
            if (Sql.rows(connection, EXISTS, name).isEmpty()) {
                return "";
            }
            List<String> row =
                    Sql.rows(connection, "SHOW CREATE TABLE " + table(unit)).get(0);
            return INCIDENTAL
                    .matcher(logical.definition(row.get(1), row.get(0)))
                    .replaceAll("");
        });
    }
}
