package io.kerf.plugin.federation.plan;

import io.kerf.api.sql.Dialect;
import io.kerf.api.sql.Expr;
import io.kerf.api.sql.Node;
import io.kerf.api.sql.Select;
import io.kerf.plugin.federation.outline.Block;
import io.kerf.plugin.federation.outline.Declined;
import io.kerf.plugin.federation.outline.Nodes;
import io.kerf.plugin.federation.outline.Outline;
import io.kerf.plugin.federation.outline.Slot;
import java.util.List;
import java.util.regex.Pattern;
import java.util.stream.Stream;

/** In the totals of MySQL's WITH ROLLUP, a key is not NULL everywhere. That depends on how it is written and on its type. */
record Totals(Outline outline, Block block) {
    private static final Pattern KEEPS_NOT_NULL =
            Pattern.compile("[-+*]|ABS|ROUND|FLOOR|CEIL(ING)?|LEAST|GREATEST|LENGTH");

    /** HAVING takes IS NULL of a NOT NULL value to be false, and so misses a total. Any gathered column may be NULL. */
    void check() throws Declined {
        if (exist() && testedForNull().anyMatch(this::isNeverNull)) {
            throw new Declined(
                    "IS NULL of a NOT NULL key in the HAVING of a rollup",
                    "one database misses the total that way. Write <=> NULL");
        }
    }

    /** Whether a column may not stand in for a key. Within another expression only a column becomes NULL; the key keeps its last value. */
    boolean tellFromColumn(Summary.Key key) {
        return exist()
                && (key.places().stream().anyMatch(place -> outline.parent(place) instanceof Expr)
                        || testedForNull().findAny().isPresent());
    }

    private boolean exist() {
        Select.GroupBy groupBy = block.select.groupBy();
        return outline.dialect == Dialect.MYSQL && groupBy != null && !groupBy.plain();
    }

    private Stream<Node> testedForNull() {
        return Stream.ofNullable(block.select.having())
                .flatMap(having -> Nodes.within(having, Expr.class).stream())
                .flatMap(test -> ZeroDates.operands(outline, test).stream())
                .flatMap(value -> Stream.concat(
                        Stream.of(value),
                        value instanceof Expr.Column name && name.table() == null
                                ? block.aliased(name.name().name()).stream().map(Select.Item::expr)
                                : Stream.empty()));
    }

    private boolean isNeverNull(Node value) {
        Slot slot = value instanceof Expr.Column name ? outline.slot(name) : null;
        if (slot != null) {
            return slot.leaf().scan != null
                    && slot.leaf().region == block.root()
                    && !slot.schema().nullable();
        }
        List<Node> parts = value.children();
        return value instanceof Expr.Literal
                || (KEEPS_NOT_NULL.matcher(value.operationName()).matches()
                        && parts.stream().allMatch(this::isNeverNull));
    }
}
