package io.kerf.engine.rewrite;

import io.kerf.api.bind.StatementChecker;
import io.kerf.api.error.KerfException;
import io.kerf.api.rewrite.SQLRewriter;
import io.kerf.engine.bind.Bound;
import io.kerf.engine.bind.Scan;
import java.sql.SQLException;
import java.util.List;

/** Collects a statement's edits: Kerf's own for the names of tables, and then those of the plugins. */
public final class Rewriter {
    private final List<StatementChecker> checkers;
    private final List<SQLRewriter> rewriters;

    public Rewriter(List<StatementChecker> checkers, List<SQLRewriter> rewriters) {
        this.checkers = checkers;
        this.rewriters = rewriters;
    }

    /** The checkers may refuse the statement first. */
    public EditSet rewrite(Bound bound) throws SQLException {
        check(bound);
        return edit(bound);
    }

    public void check(Bound bound) throws SQLException {
        for (StatementChecker checker : checkers) {
            checker.check(bound);
        }
    }

    /** For a statement that has been checked. */
    public EditSet edit(Bound bound) throws SQLException {
        boolean skips = Boolean.TRUE.equals(bound.hints().skipRewrite());
        for (Scan scan : skips ? bound.scans() : List.<Scan>of()) {
            if (!scan.placement().nodes().stream().allMatch(node -> node.table().equalsIgnoreCase(scan.table()))) {
                throw KerfException.refused(
                        "SKIP_SQL_REWRITE on " + scan.table(),
                        "its actual tables have other names. Name one of those, with DATA_SOURCE_NAME");
            }
        }
        EditSet edits = new EditSet(bound);
        for (Scan scan : bound.scans()) {
            new TableNames(bound, scan).edit(edits);
        }
        for (SQLRewriter rewriter : skips ? List.<SQLRewriter>of() : rewriters) {
            rewriter.rewrite(bound, edits);
        }
        return edits;
    }
}
