package io.kerf.plugin.federation.outline;

import io.kerf.api.sql.Dialect;
import io.kerf.api.sql.Expr;
import io.kerf.api.sql.Select;
import java.util.ArrayList;
import java.util.List;
import org.jspecify.annotations.Nullable;

/** The names that databases give to select items. */
public final class Labels {
    private Labels() {}

    /** Null if it has none, or none that is sure. */
    public static @Nullable String of(Select.Item item, Dialect dialect) {
        if (item.alias() != null) {
            return item.alias().name();
        }
        Expr named = dialect == Dialect.POSTGRESQL ? last(namesakes(item.expr())) : item.expr();
        if (named instanceof Expr.Column column) {
            return column.name().name();
        }
        return dialect == Dialect.POSTGRESQL
                        && named instanceof Expr.Call call
                        && !call.function().equals("TRIM")
                ? call.name().last().name()
                : null;
    }

    /** An expression, and the parts of it that PostgreSQL would name it after. */
    public static List<Expr> namesakes(Expr expr) {
        List<Expr> chain = new ArrayList<>();
        for (Expr link = expr; link != null; link = namesake(link)) {
            chain.add(link);
        }
        return chain;
    }

    private static @Nullable Expr namesake(Expr expr) {
        if (expr instanceof Expr.Cast cast) {
            return cast.value();
        }
        if (expr instanceof Expr.Collate collate) {
            return collate.value();
        }
        if (!(expr instanceof Expr.Operation operation)) {
            return null;
        }
        List<Expr> operands = operation.operands();
        return switch (operation.operator()) {
            case "CASE" -> operands.size() % 2 == 1 ? last(operands) : null;
            case "CASE OF" -> operands.size() % 2 == 0 ? last(operands) : null;
            case "[]" -> operands.get(0);
            default -> null;
        };
    }

    private static Expr last(List<Expr> list) {
        return list.get(list.size() - 1);
    }

    /** Whether its label is made from its text. */
    public static boolean isUnnamed(Select.Item item) {
        return item.alias() == null && !(item.expr() instanceof Expr.Column || item.expr() instanceof Expr.Star);
    }
}
