package io.kerf.api.sql;

import java.util.List;
import org.jspecify.annotations.Nullable;

/** A statement about the transaction or the connection. */
public sealed interface Control extends Statement {

    /**
     * The characteristics of a transaction; null leaves one as it is.
     *
     * @param isolation a constant of {@link java.sql.Connection}
     */
    record Mode(
            @Nullable Integer isolation,
            @Nullable Boolean readOnly,
            @Nullable Boolean deferrable) {
        /** For the two that JDBC and every dialect have. */
        public Mode(@Nullable Integer isolation, @Nullable Boolean readOnly) {
            this(isolation, readOnly, null);
        }
    }

    /** BEGIN or START TRANSACTION. */
    record Begin(Span span, Mode mode) implements Control {}

    /** COMMIT or END. With MySQL's RELEASE, it ends the connection too. */
    record Commit(Span span, boolean chain, boolean release) implements Control {}

    /** ROLLBACK or ABORT. */
    record Rollback(Span span, boolean chain, boolean release) implements Control {}

    /** SAVEPOINT. */
    record Savepoint(Span span, Identifier name) implements Control {}

    /** ROLLBACK TO SAVEPOINT. */
    record RollbackTo(Span span, Identifier name) implements Control {}

    /** RELEASE SAVEPOINT. */
    record Release(Span span, Identifier name) implements Control {}

    /** SET TRANSACTION, for one transaction or for the session. */
    record SetTransaction(Span span, Mode mode, boolean session) implements Control {}

    /** SET or RESET of variables, also in forms such as SET NAMES and SET TIME ZONE. */
    record SetVariables(Span span, List<Variable> variables) implements Control {
        @Override
        public List<Node> children() {
            return Children.of(variables);
        }
    }

    /**
     * One variable of a SET.
     *
     * @param name in lower case, without its scope and at signs: "names", "timezone", "all" for RESET ALL
     * @param values empty for RESET; a bare word such as ON is a column
     */
    record Variable(Span span, Scope scope, String name, List<Expr> values) implements Node {
        @Override
        public List<Node> children() {
            return Children.of(values);
        }
    }

    /** Whose variable it is. TRANSACTION is PostgreSQL's SET LOCAL. */
    enum Scope {
        USER,
        SESSION,
        TRANSACTION,
        GLOBAL
    }

    /** USE. */
    record Use(Span span, Identifier database) implements Control {}
}
