package io.kerf.engine.merge;

import io.kerf.api.rewrite.SqlText;
import io.kerf.api.sql.Dialect;
import io.kerf.api.sql.Expr;
import io.kerf.api.sql.SortKey;
import io.kerf.engine.merge.rows.KeyColumn;
import io.kerf.engine.merge.rows.SortPart;
import java.sql.Connection;
import java.sql.DatabaseMetaData;
import java.sql.SQLException;
import java.util.ArrayList;
import java.util.List;
import org.jspecify.annotations.Nullable;

/** Builds the order in which the shards return their rows, and in which they are merged. */
final class OrderPlanner {
    /** A key of ORDER BY with what it stands for. */
    record Asked(SortKey key, Term term) {}

    private record NullOrder(boolean firstAscending, boolean firstDescending) {}

    private final Planning planning;
    private final KeyPlanner keys;
    private final List<Term> terms = new ArrayList<>();
    private final List<SortPart> parts = new ArrayList<>();
    private @Nullable NullOrder nullOrder;

    OrderPlanner(Planning planning, KeyPlanner keys) {
        this.planning = planning;
        this.keys = keys;
    }

    /** The keys of ORDER BY that can tell rows apart: no constants, and none twice. */
    List<Asked> asked() throws SQLException {
        List<Asked> asked = new ArrayList<>();
        for (SortKey key : planning.parts().orderBy()) {
            if (key.direction() == SortKey.Direction.USING) {
                throw new Declined("ORDER BY with USING", "only the database can apply its operator");
            }
            Term term = planning.names().sortKey(key.expr());
            if (!term.isConstant()
                    && !isAmong(term, asked.stream().map(Asked::term).toList())) {
                asked.add(new Asked(key, term));
            }
        }
        return asked;
    }

    /** The keys of GROUP BY, as if they were those of ORDER BY. */
    List<Asked> ofGroups() {
        return planning.groupKeys().stream()
                .filter(term -> !term.isConstant())
                .map(term -> new Asked(
                        new SortKey(
                                term.expr().span(), term.expr(), SortKey.Direction.ASCENDING, SortKey.Nulls.DEFAULT),
                        term))
                .toList();
    }

    boolean isAmong(Term term, List<Term> others) {
        return others.stream().anyMatch(other -> planning.names().same(term, other));
    }

    /** Sorts by a key of ORDER BY next. */
    void add(Asked asked) throws SQLException {
        KeyPlanner.Key key = keys.key(asked.term(), KeyPlanner.Need.ORDER, "ORDER BY");
        SortPart part = part(key.column(), asked.key());
        String nulls =
                switch (asked.key().nulls()) {
                    case FIRST -> " NULLS FIRST";
                    case LAST -> " NULLS LAST";
                    case DEFAULT -> "";
                };
        terms.add(asked.term());
        parts.add(part);
        planning.shard().orderBy(key, (part.descending() ? " DESC" : "") + nulls);
        // PostgreSQL wants DISTINCT ON and ORDER BY to mean the same column, where a value is selected twice.
        for (Expr on : planning.parts().select().distinctOn()) {
            if (planning.dialect() == Dialect.POSTGRESQL
                    && planning.names().same(planning.names().sortKey(on), asked.term())) {
                planning.shard().replace(on.span(), SqlText.of(" ").append(ShardSelect.reference(key.sortColumn())));
            }
        }
    }

    /** Brings the rows together that agree on a term as well as on the keys so far. */
    void gather(Term term, String construct) throws SQLException {
        if (term.isConstant() || isAmong(term, terms)) {
            return;
        }
        KeyPlanner.Key key = keys.key(term, KeyPlanner.Need.EQUALITY, construct);
        terms.add(term);
        parts.add(new SortPart(key.column(), false, nullOrder().firstAscending(), false));
        planning.shard().orderBy(key, "");
    }

    SortPart part(KeyColumn column, SortKey key) throws SQLException {
        boolean descending = key.direction() == SortKey.Direction.DESCENDING;
        boolean nullsFirst =
                switch (key.nulls()) {
                    case FIRST -> true;
                    case LAST -> false;
                    case DEFAULT ->
                        descending ? nullOrder().firstDescending() : nullOrder().firstAscending();
                };
        return new SortPart(column, descending, nullsFirst, true);
    }

    List<SortPart> parts() {
        return List.copyOf(parts);
    }

    private NullOrder nullOrder() throws SQLException {
        if (nullOrder == null) {
            nullOrder = switch (planning.dialect()) {
                case MYSQL -> new NullOrder(true, false);
                case POSTGRESQL -> new NullOrder(false, true);
                case H2 -> planning.query().catalog().withAnyCopy(planning.source(), OrderPlanner::defaultNullOrdering);
            };
        }
        return nullOrder;
    }

    private static NullOrder defaultNullOrdering(Connection connection) throws SQLException {
        DatabaseMetaData database = connection.getMetaData();
        boolean atStart = database.nullsAreSortedAtStart();
        return new NullOrder(atStart || database.nullsAreSortedLow(), atStart || database.nullsAreSortedHigh());
    }
}
