package io.kerf.engine.plan.ddl;

import io.kerf.api.schema.DataNode;
import io.kerf.api.sql.Ddl;
import io.kerf.api.sql.Span;
import io.kerf.engine.bind.Binder;
import io.kerf.engine.execute.Call;
import io.kerf.engine.plan.Run;
import io.kerf.engine.rewrite.Rewriter;
import io.kerf.engine.source.Source;
import io.kerf.engine.source.Sources;
import io.kerf.engine.unit.Outcome;
import io.kerf.engine.unit.Unit;
import java.sql.SQLException;
import java.util.List;
import java.util.Map;
import org.jspecify.annotations.Nullable;

/** Works out which SQL each source gets for a DDL statement. */
public final class DdlPlanner {
    /**
     * The units of one statement, with the one most likely to fail first. There may be none.
     *
     * @param temporary whether they leave state on their connections
     * @param nodes the node of each unit, where the statement goes to each node of one table
     * @param objects the actual name of the routine or trigger that each unit creates
     * @param copies whether each unit changes a copy of the same table
     */
    public record Steps(
            List<Unit> units,
            boolean temporary,
            Map<Unit, DataNode> nodes,
            Map<Unit, String> objects,
            boolean copies) {}

    private final Rewriter rewriter;
    private final Sources sources;
    private final Source defaultSource;

    public DdlPlanner(Rewriter rewriter, Sources sources, Source defaultSource) {
        this.rewriter = rewriter;
        this.sources = sources;
        this.defaultSource = defaultSource;
    }

    /**
     * Plans a statement against what exists now.
     *
     * @param span the text that goes to the databases
     * @param context gives the placer and the catalog, and is left as it is
     */
    public Steps plan(Ddl statement, Span span, Binder context, Call call) throws SQLException {
        Change change = new Change(statement, span, context, rewriter, sources, call);
        TableCopy copy = copy(statement, span, context, call);
        if (copy != null) {
            return new Steps(copy.plan().subList(0, 1), false, Map.of(), Map.of(), false);
        }
        addUnits(change, statement);
        return new Steps(
                change.units(), isTemporary(statement), change.nodes(), change.objects(), change.reachesCopies());
    }

    /** Runs a statement that takes more than sending its units; null for any other. */
    public @Nullable Outcome runInSteps(Ddl statement, Span span, Binder context, Run run) throws SQLException {
        if (statement instanceof Ddl.LockTables locks) {
            return new Locks(new Change(statement, span, context, rewriter, sources, run.call()), locks)
                    .run(sources, run.call());
        }
        if (statement instanceof Ddl.CreateView create) {
            return new Views(new Change(statement, span, context, rewriter, sources, run.call()))
                    .materialize(create, run);
        }
        TableCopy copy = copy(statement, span, context, run.call());
        return copy == null ? null : copy.run(run);
    }

    /** Fails if the rows that a table has would break a key that the statement adds. Call it after {@link #plan}. */
    public void checkRows(Ddl statement, Span span, Binder context, Run run) throws SQLException {
        NewKeys.requireUnique(new Change(statement, span, context, rewriter, sources, run.call()), statement, run);
    }

    private @Nullable TableCopy copy(Ddl statement, Span span, Binder context, Call call) throws SQLException {
        return statement instanceof Ddl.CreateTable create
                ? TableCopy.of(new Change(statement, span, context, rewriter, sources, call), create)
                : null;
    }

    /** Whether it leaves state on its connection. */
    public static boolean isTemporary(Ddl statement) {
        return statement instanceof Ddl.Other other
                ? SchemaObjects.isTemporary(other)
                : Creations.isTemporary(statement);
    }

    private void addUnits(Change change, Ddl statement) throws SQLException {
        Callers.check(change, statement);
        if (new Serials(change, defaultSource.name()).plan(statement)) {
            return;
        }
        if (statement instanceof Ddl.CreateTable create) {
            new Creations(change).table(create, defaultSource.name());
        } else if (statement instanceof Ddl.CreateView create) {
            new Views(change).create(create);
        } else if (statement instanceof Ddl.AlterTable alter) {
            new Alterations(change).alter(alter, defaultSource.name());
        } else if (statement instanceof Ddl.RenameTable rename) {
            new Alterations(change).rename(rename);
        } else if (statement instanceof Ddl.DropTable drop) {
            DependentViews.drop(change, drop);
            new TableLists(change).drop(drop.tables(), drop.ifExists());
        } else if (statement instanceof Ddl.Truncate truncate) {
            new TableLists(change).remove(truncate.tables(), false);
        } else if (statement instanceof Ddl.Maintain maintain) {
            new TableLists(change).maintain(maintain.tables());
        } else if (statement instanceof Ddl.CreateIndex create) {
            new Indexes(change, defaultSource.name()).create(create);
        } else if (statement instanceof Ddl.DropIndex drop) {
            new Indexes(change, defaultSource.name()).drop(drop);
        } else if (statement instanceof Ddl.AlterIndex alter) {
            new Indexes(change, defaultSource.name()).alter(alter);
        } else if (statement instanceof Ddl.LockTables locks) {
            new Locks(change, locks).plan();
        } else if (Privileges.covers((Ddl.Other) statement) && !change.placer().passThrough()) {
            new Privileges(change, (Ddl.Other) statement).plan(defaultSource.name());
        } else {
            new SchemaObjects(change, (Ddl.Other) statement, defaultSource.name()).plan();
        }
    }
}
