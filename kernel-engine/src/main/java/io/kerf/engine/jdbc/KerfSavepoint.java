package io.kerf.engine.jdbc;

import io.kerf.engine.result.Errors;
import java.sql.Connection;
import java.sql.SQLException;
import java.sql.Savepoint;
import org.jspecify.annotations.Nullable;

/** A savepoint of one connection. */
record KerfSavepoint(Connection owner, int number, @Nullable String name) implements Savepoint {
    String actualName() {
        return name != null ? name : "kerf_jdbc_" + number;
    }

    @Override
    public int getSavepointId() throws SQLException {
        if (name != null) {
            throw Errors.badState("A named savepoint has no id");
        }
        return number;
    }

    @Override
    public String getSavepointName() throws SQLException {
        if (name == null) {
            throw Errors.badState("An unnamed savepoint has no name");
        }
        return name;
    }
}
