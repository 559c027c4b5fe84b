package io.kerf.plugin.federation.plan;

import io.kerf.api.bind.BoundQuery;
import io.kerf.api.merge.FixedDoubles;
import io.kerf.api.schema.ColumnSchema;
import io.kerf.api.sql.Dialect;
import io.kerf.api.sql.Expr;
import io.kerf.api.sql.Query;
import io.kerf.plugin.federation.outline.Block;
import io.kerf.plugin.federation.outline.Nodes;
import io.kerf.plugin.federation.outline.Outline;
import io.kerf.plugin.federation.outline.Slot;
import io.kerf.plugin.federation.outline.Types;
import java.util.List;
import java.util.Objects;
import java.util.regex.Pattern;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;

/** Tells whether a column of a derived table, once it is gathered, acts as it did. */
final class DerivedColumns {
    private static final Pattern KEPT_BY_EXTREMES =
            Pattern.compile("(?i)(small|big)?int|decimal|double|date|timestamp|varchar|uuid");

    private DerivedColumns() {}

    static boolean canMove(Outline outline, Expr.Column name, Slot slot) {
        return crosses(outline, slot) && looksAlike(outline, name, slot);
    }

    /** MySQL spells the name of a derived column as it was defined, and widens some types in a MIN or MAX of one. */
    private static boolean looksAlike(Outline outline, Expr.Column name, Slot slot) {
        String defined = Objects.requireNonNull(output(outline, slot)).name();
        Slot stored = outline.stored(name);
        boolean wide = stored != null
                && outline.parent(name) instanceof Expr.Call call
                && Summary.extremeOf(outline, call) != null
                && !isKeptType(stored.schema());
        return outline.dialect != Dialect.MYSQL || (name.name().name().equals(defined) && !wide);
    }

    static boolean isKeptType(ColumnSchema column) {
        return KEPT_BY_EXTREMES.matcher(column.type()).lookingAt();
    }

    /** Whether what defines a derived column has none of the traits that keep an expression from being computed in parts. */
    private static boolean crosses(Outline outline, Slot slot) {
        BoundQuery.Output output = output(outline, slot);
        if (output == null || output.column() != null) {
            return output != null;
        }
        Expr value = output.item().expr();
        if (value instanceof Expr.Star) {
            Block block = Objects.requireNonNull(outline.blockAround(value));
            return block.select.items().get(0).equals(output.item())
                    && crosses(outline, new Slot(block.leaves.get(0), slot.position()));
        }
        return crosses(outline, value);
    }

    static boolean crosses(Outline outline, Expr value) {
        return Types.hasPlainCollation(outline, value)
                && (outline.dialect != Dialect.MYSQL || isSteady(outline, value))
                && Nodes.within(value, Expr.Column.class).stream()
                        .flatMap(column -> Stream.ofNullable(outline.slot(column)))
                        .allMatch(each -> each.leaf().scan != null || crosses(outline, each));
    }

    /** The select above may compute with it. */
    private static boolean isSteady(Outline outline, Expr value) {
        return !Types.isRounded(value)
                && Nodes.within(value, Expr.Collate.class).isEmpty()
                && !FixedDoubles.mayCollapse(outline.query, new Expr.Operation(value.span(), "+", List.of(value)));
    }

    private static BoundQuery.@Nullable Output output(Outline outline, Slot slot) {
        Query query = outline.soleQuery(slot.leaf());
        Block block = query == null ? null : outline.block(query);
        return block == null ? null : outline.output(block.select, slot.position());
    }
}
