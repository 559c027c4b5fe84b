package io.kerf.engine.plan.write;

import io.kerf.api.sql.Dialect;
import io.kerf.api.sql.Dml;
import io.kerf.api.sql.From;
import io.kerf.api.sql.Identifier;
import io.kerf.api.sql.Span;
import io.kerf.engine.bind.Bound;
import io.kerf.engine.bind.Scan;
import io.kerf.engine.plan.Draft;
import io.kerf.engine.plan.Run;
import io.kerf.engine.plan.restate.Restatement;
import java.sql.SQLException;
import java.util.List;
import java.util.function.Predicate;

/** A PostgreSQL write whose RETURNING has a subquery. It runs as a write within WITH, and the list is selected from its rows. */
final class ReturningApart extends Restatement {
    private final List<String> gaps;

    ReturningApart(Draft draft, Dml dml, Scan table) throws SQLException {
        super(
                draft,
                List.of(
                        Span.at(dml.span().start()),
                        Span.at(dml.returning().get(0).span().start()),
                        Span.at(dml.returning()
                                .get(dml.returning().size() - 1)
                                .span()
                                .end())),
                "write the rows");
        From.Alias alias = (dml instanceof Dml.Insert insert
                        ? insert.table()
                        : (From.Table) Clauses.tables(dml).get(0))
                .alias();
        Identifier name = alias == null ? table.name().last() : alias.name();
        gaps = List.of(
                "WITH kerf_written AS (",
                "*) SELECT",
                "FROM kerf_written AS " + draft.bound().text(name.span()));
    }

    /** {@code read} tells the tables that the write's own shards cannot read for it. */
    static boolean suits(Bound bound, Dml dml, Predicate<Scan> read) {
        return bound.dialect() == Dialect.POSTGRESQL
                && dml.with() == null
                && (dml instanceof Dml.Insert
                        || (Clauses.tables(dml).size() == 1
                                && Clauses.tables(dml).get(0) instanceof From.Table))
                && bound.scans().stream()
                        .anyMatch(scan -> read.test(scan)
                                && dml.returning().stream().anyMatch(item -> item.span()
                                        .contains(scan.name().span())));
    }

    @Override
    protected List<String> fill(Run run, boolean real) {
        return gaps;
    }
}
