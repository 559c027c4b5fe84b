package io.kerf.engine.plan;

import io.kerf.api.error.KerfException;
import io.kerf.api.schema.FunctionTraits;
import io.kerf.api.sql.Dialect;
import io.kerf.api.sql.Dml;
import io.kerf.api.sql.Expr;
import io.kerf.api.sql.From;
import io.kerf.api.sql.Limit;
import io.kerf.api.sql.Node;
import io.kerf.api.sql.Query;
import io.kerf.api.sql.Select;
import io.kerf.engine.bind.Bound;
import io.kerf.engine.bind.Scan;
import io.kerf.engine.logical.RowVersions;
import io.kerf.engine.plan.words.Code;
import java.sql.SQLException;
import java.util.Collections;
import java.util.IdentityHashMap;
import java.util.Set;
import org.jspecify.annotations.Nullable;

/** Finds what would make a statement mean something else when several databases each run it. */
public final class Hazards {
    private static final Set<String> SEQUENCE_FUNCTIONS = Set.of("NEXTVAL", "SETVAL");
    private static final Set<String> ADDRESSES = Set.of("ctid", "tableoid", "_ROWID_", "_rowid_");

    private Hazards() {}

    /** Why the statement must not be divided among shards; null if it may be. */
    public static @Nullable String ofSpreading(Bound bound) throws SQLException {
        Set<Node> nested = Collections.newSetFromMap(new IdentityHashMap<>());
        for (Query query : bound.all(Query.class)) {
            if (query != bound.syntax() && !nested.contains(query)) {
                nested.addAll(query.descendants());
            }
        }
        for (From.Function function : bound.all(From.Function.class)) {
            nested.addAll(function.descendants());
        }
        for (Limit limit : bound.all(Limit.class)) {
            nested.addAll(limit.descendants());
        }
        for (Expr.Call call : bound.all(Expr.Call.class)) {
            String reason =
                    switch (bound.function(call).dependence()) {
                        case NONE -> null;
                        case CLOCK -> Clock.canPin(call, bound) ? null : "would read another clock on each shard";
                        case RANDOM ->
                            nested.contains(call)
                                            || (call.function().equals("RAND")
                                                    && !call.arguments().isEmpty())
                                    ? "would start anew on each shard"
                                    : null;
                        case CONNECTION -> "depends on the connection, and each shard has its own";
                        case READS -> "may read tables, of which a shard holds only a part";
                        case WRITES -> "is unknown or may write, and would run on each shard by itself";
                    };
            if (reason != null) {
                return call.function() + "() " + reason;
            }
        }
        for (Dml write : bound.all(Dml.class)) {
            if (write != bound.syntax()) {
                return "each shard would repeat the write within WITH";
            }
        }
        String attribute = ofAttributes(bound);
        return attribute != null ? attribute : ofClauses(bound);
    }

    /** Whether it has MariaDB's ROWS EXAMINED. */
    public static boolean limitsWork(Bound bound) {
        return bound.all(Query.class).stream().anyMatch(query -> query.examined() != null);
    }

    private static @Nullable String ofClauses(Bound bound) {
        if (limitsWork(bound)) {
            return "ROWS EXAMINED would cut each shard's rows short by itself";
        }
        for (Expr.Variable variable : bound.all(Expr.Variable.class)) {
            if (variable.system()) {
                return "a system variable may differ from server to server";
            }
        }
        boolean assigns = assignsVariables(bound);
        for (Select select : bound.all(Select.class)) {
            assigns |= select.into() != null;
        }
        if (assigns) {
            return "INTO or := would assign on each shard by itself";
        }
        for (From.Table table : bound.all(From.Table.class)) {
            if (table.sampled()) {
                return "TABLESAMPLE and FOR SYSTEM_TIME give other rows than the table has";
            }
        }
        return null;
    }

    /** Whether it samples a number of a sharded table's rows, before any condition leads to a shard. */
    public static boolean countsSample(Bound bound) {
        return !bound.isPlainQuery()
                && bound.all(From.Table.class).stream()
                        .anyMatch(table -> table.sampled()
                                && Code.within(
                                                table.span(),
                                                bound.lexed().sql(),
                                                bound.lexed().syntax())
                                        .has("TABLESAMPLE", "SYSTEM_ROWS")
                                && bound.scans().stream()
                                        .anyMatch(scan -> scan.name().equals(table.name()) && scan.keyed() != null));
    }

    /** Names that look like columns and are none: a row's address, and PostgreSQL's t.count for count(t). */
    private static @Nullable String ofAttributes(Bound bound) throws SQLException {
        for (Expr.Column column : bound.all(Expr.Column.class)) {
            String name = column.name().name();
            if (!bound.isResolved(column)
                    && bound.dialect() != Dialect.MYSQL
                    && ADDRESSES.contains(name)
                    && !RowVersions.has(bound, column)) {
                return name + " tells rows apart only within one shard";
            }
            if (bound.mayHideCall(column)) {
                return name + " may be a function that is written as a column";
            }
        }
        for (Expr.Operation field : bound.all(Expr.Operation.class)) {
            if (bound.mayHideCall(field)) {
                return "a field may be the function of that name";
            }
        }
        return null;
    }

    /** Why the copies of a replicated table could come to differ; null if they cannot. */
    public static @Nullable String ofCopying(Bound bound) throws SQLException {
        for (Expr.Call call : bound.all(Expr.Call.class)) {
            if (bound.function(call).dependence() == FunctionTraits.Dependence.RANDOM) {
                return call.function() + "() would give each copy another value";
            }
        }
        return bound.all(Limit.class).isEmpty() ? ofSpreading(bound) : "LIMIT could pick other rows in each copy";
    }

    /** A sequence lives in one database, so the rows of a sharded table would draw from several. */
    public static void refuseSequences(Bound bound) throws KerfException {
        if (!drawsForShards(bound) || drawsForShardedRows(bound)) {
            return;
        }
        for (Scan scan : bound.scans()) {
            if (scan.keyed() != null) {
                throw KerfException.refused(
                        "a sequence in a statement on sharded table " + scan.table(),
                        "each data source would count by itself. Fetch the value first, or let Kerf generate the key");
            }
        }
    }

    /** Whether a query has to run on the default source, where the sequences count, whichever shards it reads. */
    public static boolean drawsForShardedRows(Bound bound) {
        return bound.syntax() instanceof Query
                && drawsForShards(bound)
                && bound.scans().stream().noneMatch(Scan::written);
    }

    public static boolean drawsFromSequence(Expr.Call call) {
        return SEQUENCE_FUNCTIONS.contains(call.function());
    }

    /** Whether it would draw from the sequence of whichever source its shard is on. */
    public static boolean drawsForShards(Bound bound) {
        for (Expr.Call call : bound.all(Expr.Call.class)) {
            if (drawsFromSequence(call)) {
                return bound.scans().stream().anyMatch(scan -> scan.keyed() != null);
            }
        }
        return false;
    }

    public static boolean assignsVariables(Bound bound) {
        for (Expr.Operation operation : bound.all(Expr.Operation.class)) {
            if (operation.operator().equals(":=")) {
                return true;
            }
        }
        return false;
    }
}
