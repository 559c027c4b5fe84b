package io.kerf.engine.plan.write;

import io.kerf.api.sql.Dialect;
import io.kerf.api.sql.Dml;
import io.kerf.api.sql.Expr;
import io.kerf.api.sql.From;
import io.kerf.api.sql.Name;
import io.kerf.api.sql.Select;
import io.kerf.api.sql.Span;
import io.kerf.engine.bind.Bound;
import io.kerf.engine.bind.Scan;
import io.kerf.engine.plan.Draft;
import io.kerf.engine.plan.Plan;
import io.kerf.engine.plan.Run;
import io.kerf.engine.plan.restate.Restatement;
import io.kerf.engine.write.RowKey;
import java.sql.SQLException;
import java.util.Comparator;
import java.util.List;
import java.util.regex.Matcher;
import java.util.regex.Pattern;
import java.util.stream.Collectors;
import org.jspecify.annotations.Nullable;

/**
 * PostgreSQL's idiom for a write with a limit, {@code WHERE ctid IN (SELECT ctid FROM t … LIMIT n)}. An address holds only
 * within one shard, so the table's key takes its place.
 */
final class RowAddresses extends Restatement {
    private static final Pattern BETWEEN =
            Pattern.compile("(?i)\\s*(?:IN|(=\\s*ANY\\s*\\(\\s*ARRAY))\\s*\\(\\s*SELECT\\s*");

    private final String byKey;

    private RowAddresses(Draft draft, Span gap, String byKey) throws SQLException {
        super(draft, List.of(gap), "put the table's key in the place of ctid");
        this.byKey = byKey;
    }

    /** Null for any other statement. */
    static @Nullable Plan of(Draft draft) throws SQLException {
        Bound bound = draft.bound();
        if (bound.dialect() != Dialect.POSTGRESQL
                || !(bound.syntax() instanceof Dml dml)
                || !(dml instanceof Dml.Update || dml instanceof Dml.Delete)
                || Clauses.tables(dml).size() != 1) {
            return null;
        }
        List<Expr.Column> addresses = bound.all(Expr.Column.class).stream()
                .filter(column -> column.name().name().equals("ctid"))
                .sorted(Comparator.comparingInt(column -> column.span().start()))
                .toList();
        Scan table = bound.scans().stream().filter(Scan::written).findFirst().orElse(null);
        if (addresses.size() != 2 || table == null || table.keyed() == null) {
            return null;
        }
        Expr.Column outer = addresses.get(0);
        Expr.Column inner = addresses.get(1);
        Matcher between = BETWEEN.matcher(
                bound.text(new Span(outer.span().end(), inner.span().start())));
        RowKey key = table.schema()
                .flatMap(schema -> RowKey.of(bound.dialect(), schema))
                .orElse(null);
        List<Select> around = bound.all(Select.class).stream()
                .filter(select -> select.span().contains(inner.span()))
                .toList();
        if (key == null || !between.matches() || around.size() != 1 || !selects(bound, around.get(0), inner, table)) {
            return null;
        }
        return new RowAddresses(
                draft,
                new Span(outer.span().start(), inner.span().end()),
                "(" + columns(bound, key, outer) + ") IN " + (between.group(1) == null ? "(" : "((") + "SELECT "
                        + columns(bound, key, inner));
    }

    /** Whether it selects only the address, and from that table alone. */
    private static boolean selects(Bound bound, Select select, Expr.Column address, Scan table) {
        return select.items().size() == 1
                && select.items().get(0).span().equals(address.span())
                && select.from().size() == 1
                && select.from().get(0) instanceof From.Table from
                && bound.scans().stream()
                        .anyMatch(scan -> scan.name().equals(from.name())
                                && scan.placement()
                                        .nodes()
                                        .equals(table.placement().nodes()));
    }

    private static String columns(Bound bound, RowKey key, Expr.Column address) {
        Name table = address.table();
        String prefix = table == null ? "" : bound.text(table.span()) + ".";
        return key.columns().stream()
                .map(column -> prefix + bound.dialect().quote(column.name()))
                .collect(Collectors.joining(", "));
    }

    @Override
    protected List<String> fill(Run run, boolean real) {
        return List.of(byKey);
    }
}
