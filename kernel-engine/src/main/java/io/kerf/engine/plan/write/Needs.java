package io.kerf.engine.plan.write;

import io.kerf.api.schema.FunctionTraits;
import io.kerf.api.sql.Expr;
import io.kerf.api.sql.Node;
import io.kerf.api.sql.Query;
import io.kerf.engine.bind.Bound;
import io.kerf.engine.bind.Scan;
import io.kerf.engine.plan.Clock;
import io.kerf.engine.plan.Draft;
import io.kerf.engine.plan.Hazards;
import java.sql.SQLException;
import java.util.ArrayDeque;
import java.util.ArrayList;
import java.util.Deque;
import java.util.List;

/** What an expression of a write needs in order to be evaluated. */
record Needs(List<Expr.Column> columns, boolean queries, boolean random, boolean draws, boolean oneDatabase) {
    /** {@code columns} leaves out those within subqueries. */
    static Needs of(Bound bound, Node root) throws SQLException {
        List<Expr.Column> columns = new ArrayList<>();
        boolean queries = false;
        Deque<Node> pending = new ArrayDeque<>(List.of(root));
        while (!pending.isEmpty()) {
            Node node = pending.pop();
            queries |= node instanceof Query;
            if (node instanceof Expr.Column column) {
                columns.add(column);
            } else if (!(node instanceof Query)) {
                pending.addAll(node.children());
            }
        }
        boolean random = false;
        boolean draws = false;
        boolean oneDatabase = false;
        for (Node node : root.descendants()) {
            oneDatabase |= node instanceof Expr.Variable variable && variable.system();
            if (node instanceof Expr.Call call) {
                FunctionTraits.Dependence dependence = bound.function(call).dependence();
                boolean unseeded = dependence == FunctionTraits.Dependence.RANDOM
                        && !(call.function().equals("RAND") && !call.arguments().isEmpty());
                random |= dependence == FunctionTraits.Dependence.RANDOM;
                draws |= Hazards.drawsFromSequence(call);
                oneDatabase |= !unseeded
                        && dependence != FunctionTraits.Dependence.NONE
                        && !(dependence == FunctionTraits.Dependence.CLOCK && Clock.canPin(call, bound));
            }
        }
        return new Needs(columns, queries, random, draws, oneDatabase || draws);
    }

    /** The same for a column's whole value, where a function that writes on another source counts as a sequence. */
    static Needs ofValue(Draft draft, Expr value) throws SQLException {
        Needs needs = of(draft.bound(), value);
        boolean calls = false;
        for (Node node : draft.writesElsewhere() ? value.descendants() : List.<Node>of()) {
            calls |= node instanceof Expr.Call call
                    && draft.bound().function(call).stored();
        }
        return calls ? new Needs(needs.columns, needs.queries, needs.random, true, true) : needs;
    }

    /** Whether each node of a table, given only its own row, computes what one database would. */
    boolean suits(Scan table) {
        return !queries && !oneDatabase && !(random && table.replicated());
    }
}
