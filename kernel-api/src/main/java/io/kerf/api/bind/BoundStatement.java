package io.kerf.api.bind;

import io.kerf.api.run.Execution;
import io.kerf.api.run.HintSet;
import io.kerf.api.run.Operand;
import io.kerf.api.schema.Catalog;
import io.kerf.api.schema.FunctionTraits;
import io.kerf.api.sql.Dialect;
import io.kerf.api.sql.Expr;
import io.kerf.api.sql.Span;
import io.kerf.api.sql.Statement;
import java.sql.SQLException;
import java.util.List;
import java.util.Optional;

/**
 * A statement while it is planned; do not keep it for a run. Statements that differ only in their literals share a plan,
 * so take values through {@link #operand}. The methods that reveal a literal tie the plan to it.
 */
public interface BoundStatement {
    /** Its syntax tree, as it was typed. */
    Statement syntax();

    /** The kind of database that it is for. */
    Dialect dialect();

    /** What it may do to a database. */
    Effect effect();

    /** The metadata, as the client that it is planned for sees it. Do not keep it. */
    Catalog catalog();

    /** The hints that {@link HintSet#shapesPlan() shape the plan}. The others come with each run. */
    HintSet hints();

    /** Each mention of a table, in the order of the text. A CTE is not a table. */
    List<TableScan> tables();

    /** The table's column that an expression names, also through derived tables; empty for anything else. */
    Optional<BoundColumn> column(Expr expr);

    /** The value of an expression in each run, if it is built of literals and parameters in a way that Kerf can follow. */
    Optional<Operand> operand(Expr expr);

    /** What is known of the function that a call names. It may ask a database. */
    FunctionTraits function(Expr.Call call) throws SQLException;

    /** Whether PostgreSQL may read {@code t.f} or {@code (x).f} as a call that folds rows or gives several. */
    boolean mayHideCall(Expr expr) throws SQLException;

    /** The value of a literal, as {@link Execution#literal} gives it. Ties the plan to that literal. */
    Object constant(Expr.Literal literal);

    /** The original text. Ties the plan to the literals in it. */
    String text(Span span);

    /** Whether two expressions are surely the same one. May tie the plan to their literals. */
    boolean same(Expr one, Expr other);
}
