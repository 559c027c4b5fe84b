package io.kerf.engine.access;

import io.kerf.engine.lex.Lexed;
import java.sql.SQLException;
import org.jspecify.annotations.Nullable;

/** What must hold of a run's literals or parameters, in which statements of one shape differ. */
@FunctionalInterface
public interface Check {
    /** The parameters of a run, counted from 0. */
    @FunctionalInterface
    interface Values {
        @Nullable
        Object get(int index) throws SQLException;
    }

    /** The parameters are null if the statement is only described. */
    void require(Lexed text, @Nullable Values parameters) throws SQLException;
}
