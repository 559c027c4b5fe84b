package io.kerf.engine.logical;

import io.kerf.api.error.KerfException;
import io.kerf.api.schema.ColumnSchema;
import io.kerf.api.sql.Dialect;
import io.kerf.api.sql.Dml;
import io.kerf.api.sql.Expr;
import io.kerf.api.sql.From;
import io.kerf.api.sql.Node;
import io.kerf.api.sql.Select;
import io.kerf.engine.bind.Bound;
import io.kerf.engine.bind.Scan;
import java.sql.SQLException;
import java.util.ArrayList;
import java.util.HashSet;
import java.util.List;
import java.util.Set;
import java.util.regex.Pattern;
import org.jspecify.annotations.Nullable;

/** The columns of the type regclass off the default source. They hold their own source's OIDs, which are not the logical ones. */
final class ForeignRegclasses {
    private static final Pattern NUMBER = Pattern.compile("(PG_CATALOG\\W*)?(OID|INT[48]?|INTEGER|BIGINT)(\\[])?");

    private final Regclasses names;
    private final Bound bound;
    private final List<ColumnSchema> columns = new ArrayList<>();

    ForeignRegclasses(Regclasses names, Bound bound, String home) {
        this.names = names;
        this.bound = bound;
        for (Scan scan : bound.scans()) {
            if (scan.schema().isPresent()
                    && CatalogQueries.schemaOf(scan, Dialect.POSTGRESQL) == null
                    && scan.placement().nodes().stream()
                            .anyMatch(node -> !node.source().equals(home))) {
                scan.schema().get().columns().stream()
                        .filter(column -> column.type().matches("(?i)_?regclass(\\[])?"))
                        .forEach(columns::add);
            }
        }
    }

    static boolean isToNumber(@Nullable Node node) {
        return node instanceof Expr.Cast cast
                && NUMBER.matcher(cast.type().name()).matches();
    }

    /** Whether the statement would give such an OID away, or compare it with a logical one. */
    boolean areNumbers() {
        return columns.stream().flatMap(column -> uses(column).stream()).anyMatch(this::isNumber);
    }

    private boolean isNumber(Node value) {
        Node parent = names.parent(value);
        if (parent instanceof Expr.Call call) {
            return call.function().matches("MIN|MAX|OID|INT[48]")
                    || (call.function().matches("COALESCE|NULLIF|GREATEST|LEAST|UNNEST|ARRAY_AGG") && isNumber(call));
        }
        if (parent instanceof Expr.Compare || parent instanceof Expr.In || parent instanceof Expr.Between) {
            return parent.children().stream().anyMatch(this::isLogicalOid);
        }
        boolean passes = parent instanceof Expr.Operation
                || parent instanceof Expr.Array
                || (parent instanceof Expr.Cast cast && NamingType.of(cast) == NamingType.REGCLASS);
        return isToNumber(parent) || (parent != null && passes && isNumber(parent));
    }

    private boolean isLogicalOid(Node value) {
        return isToNumber(value)
                || (value instanceof Expr.Literal literal && literal.kind() == Expr.Literal.Kind.INTEGER)
                || (value instanceof Expr.Column column
                        && bound.column(column)
                                .filter(found -> found.column().type().matches("(?i)oid|int.*|bigint"))
                                .isPresent());
    }

    /** For a statement that has logical OIDs: a cast to a number gives one too, and any use but that of the name is refused. */
    void rewrite() throws SQLException {
        for (ColumnSchema column : columns) {
            boolean joined = bound.all(From.Join.class).stream()
                    .anyMatch(join -> join.natural()
                            || join.using().stream()
                                    .anyMatch(name -> name.name().equals(column.name())));
            if (joined) {
                throw refusal(column);
            }
        }
        Set<Expr.Column> done = new HashSet<>();
        for (ColumnSchema column : columns) {
            for (Expr.Column use : uses(column)) {
                if (isToNumber(names.parent(use)) && column.type().equalsIgnoreCase("regclass")) {
                    if (done.add(use)) {
                        names.byName(use);
                    }
                } else if (!isOnlyName(use)) {
                    throw refusal(column);
                }
            }
        }
    }

    private static KerfException refusal(ColumnSchema column) {
        return KerfException.refused(
                "the regclass column " + column.name() + " beside the catalog's OIDs",
                "it holds those of another data source. Compare it as text, cast it to oid, or give it the type oid");
    }

    private List<Expr.Column> uses(ColumnSchema column) {
        return bound.all(Expr.Column.class).stream()
                .filter(use -> bound.column(use)
                        .map(found -> found.column().equals(column))
                        .orElseGet(() -> use.name().name().equals(column.name())))
                .toList();
    }

    private boolean isOnlyName(Expr.Column use) {
        Node parent = names.parent(use);
        return parent instanceof Dml.Insert
                || (parent instanceof Dml.Assignment assignment
                        && assignment.columns().contains(use))
                || (parent instanceof Select.Item && names.aroundQuery(parent) == null)
                || (parent instanceof Expr.Operation test && test.operator().matches("IS (NOT )?NULL"))
                || Regclasses.isToText(parent);
    }
}
