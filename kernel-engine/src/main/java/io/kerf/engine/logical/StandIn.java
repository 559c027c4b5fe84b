package io.kerf.engine.logical;

import io.kerf.api.schema.DataNode;
import io.kerf.api.sql.Span;
import io.kerf.engine.bind.Bound;
import io.kerf.engine.bind.Scan;
import io.kerf.engine.rewrite.TableNames;
import java.sql.SQLException;
import java.util.stream.Collectors;
import org.jspecify.annotations.Nullable;

/**
 * A PostgreSQL statement as one source can describe it, but must never run it: a table that the source lacks is a row of
 * nulls with that table's types.
 */
public final class StandIn {
    private StandIn() {}

    /** Null if the source lacks a table that is written, or one whose columns are not known. */
    public static @Nullable String on(String source, Bound bound) throws SQLException {
        String sql = bound.lexed().sql();
        Splice splice = new Splice(sql);
        for (Scan scan : bound.scans()) {
            DataNode node = scan.placement().nodes().stream()
                    .filter(each -> each.source().equals(source))
                    .findFirst()
                    .orElse(null);
            if (node != null) {
                Span name = scan.name().last().span();
                splice.replace(name, new TableNames(bound, scan).spelling().apply(node));
                if (scan.aliasOffset() >= 0) {
                    splice.append(Span.at(scan.aliasOffset()), " AS " + bound.text(name));
                }
            } else if (scan.written() || scan.schema().isEmpty()) {
                return null;
            } else {
                splice.derive(
                        bound,
                        scan,
                        scan.schema().get().columns().stream()
                                .map(column -> "CAST(NULL AS " + column.type() + ") AS "
                                        + bound.dialect().quote(column.name()))
                                .collect(Collectors.joining(", ", "SELECT ", "")));
            }
        }
        return splice.apply(new Span(0, sql.length()));
    }
}
