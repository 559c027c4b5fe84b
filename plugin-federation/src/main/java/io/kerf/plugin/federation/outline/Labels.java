package io.kerf.plugin.federation.outline;

import io.kerf.api.bind.ImpliedNames;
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
        if (item.alias() != null && !item.expr().expands()) {
            return item.alias().name();
        }
        return ImpliedNames.of(item.expr(), dialect);
    }

    /** An expression, and the parts of it that PostgreSQL would name it after. */
    public static List<Expr> namesakes(Expr expr) {
        List<Expr> chain = new ArrayList<>();
        for (Expr link = expr; link != null; link = ImpliedNames.namesake(link)) {
            chain.add(link);
        }
        return chain;
    }

    /** Whether its label is made from its text. */
    public static boolean isUnnamed(Select.Item item) {
        return item.alias() == null
                && !(item.expr() instanceof Expr.Column || item.expr().expands());
    }
}
