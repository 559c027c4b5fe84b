package io.kerf.plugin.federation.plan;

import io.kerf.api.rewrite.SqlText;
import io.kerf.api.sql.Dialect;
import io.kerf.api.sql.Expr;
import io.kerf.api.sql.From;
import io.kerf.api.sql.Select;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.function.Predicate;
import java.util.stream.Collectors;

/** Spells out the stars of a select, where they would otherwise show a gathered column that is invisible in its table. */
final class Stars {
    private Stars() {}

    /** What takes the place of each star that covers the table; {@code hiding} tells the tables that need this. */
    static Map<Expr, SqlText> of(Outline outline, Leaf table, Predicate<Leaf> hiding) throws Declined {
        Block block = table.region.block;
        Map<Expr, SqlText> lists = new HashMap<>();
        for (Select.Item item : block.select.items()) {
            if (item.expr() instanceof Expr.Star star
                    && (star.table() == null || star.table().last().name().equalsIgnoreCase(table.name()))) {
                if (star.table() == null && block.sharesColumns()) {
                    throw declined(table);
                }
                List<String> columns = new ArrayList<>();
                for (Leaf leaf : star.table() == null ? block.leaves : List.of(table)) {
                    columns.add(
                            columns(outline.dialect, leaf, hiding.test(leaf)).orElseThrow(() -> declined(table)));
                }
                lists.put(star, SqlText.of(" " + String.join(", ", columns) + " "));
            }
        }
        if (block.hidesNames() || Uses.wantsWholeRow(outline, table, lists.keySet())) {
            throw declined(table);
        }
        return lists;
    }

    private static Optional<String> columns(Dialect dialect, Leaf leaf, boolean listed) {
        if (listed) {
            return Optional.of(leaf.slots().stream()
                    .filter(slot -> slot.schema().visible())
                    .map(slot -> dialect.quote(leaf.name()) + "." + dialect.quote(slot.name()))
                    .collect(Collectors.joining(", ")));
        }
        Optional<String> name = Optional.empty();
        if (leaf.from instanceof From.Table table) {
            name = Optional.of(
                    table.alias() != null
                            ? table.alias().name().name()
                            : table.name().last().name());
        } else if (leaf.from instanceof From.Derived derived) {
            name = Optional.ofNullable(derived.alias())
                    .map(alias -> alias.name().name());
        }
        return name.map(own -> dialect.quote(own) + ".*");
    }

    private static Declined declined(Leaf table) {
        return new Declined(
                "the whole row of " + table.name() + " beside one of its invisible or system columns",
                "once gathered, the column would show. List the columns");
    }
}
