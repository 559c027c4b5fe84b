package io.kerf.engine.merge;

import io.kerf.api.sql.Expr;
import java.util.List;
import java.util.stream.IntStream;

/** The parts of a CASE, whose operands are its value if it has one, each WHEN and THEN, and any ELSE. */
final class Cases {
    private Cases() {}

    static boolean is(Expr.Operation operation) {
        return operation.operator().equals("CASE") || operation.operator().equals("CASE OF");
    }

    private static List<Expr> branches(Expr.Operation operation) {
        List<Expr> operands = operation.operands();
        return operands.subList(operation.operator().equals("CASE") ? 0 : 1, operands.size());
    }

    static List<Expr> results(Expr.Operation operation) {
        List<Expr> branches = branches(operation);
        return IntStream.range(0, branches.size())
                .filter(i -> i % 2 == 1 || i == branches.size() - 1)
                .mapToObj(branches::get)
                .toList();
    }
}
