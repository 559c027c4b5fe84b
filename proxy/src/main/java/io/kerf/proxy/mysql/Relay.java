package io.kerf.proxy.mysql;

import io.kerf.proxy.mysql.driver.Overheard;
import io.kerf.proxy.mysql.driver.SourceDriver;
import java.sql.SQLException;
import java.sql.Statement;
import org.jspecify.annotations.Nullable;

/** Overhears the result of a client's query where one shard answers it. That shard's unit runs on the client's thread. */
final class Relay {
    private @Nullable String query;
    private boolean announced;
    private @Nullable Overheard heard;
    private SourceDriver.@Nullable Returned returned;

    /** The query that is about to run; null once it is over. */
    void expect(@Nullable String sql) {
        query = sql;
        announced = false;
        heard = null;
    }

    /** The queries of stored code, and those that Kerf writes, are announced too. */
    void announce(String sql) {
        announced = sql.equals(query);
        heard = null;
    }

    boolean overhear(Statement statement) throws SQLException {
        if (!announced) {
            return false;
        }
        announced = false;
        heard = new Overheard(statement);
        returned = SourceDriver.required(statement).overhear(statement, heard);
        return true;
    }

    void returned() throws SQLException {
        SourceDriver.Returned once = returned;
        returned = null;
        if (once != null) {
            once.run();
        }
    }

    /** Null unless the shard has sent columns, and then an error. */
    @Nullable
    Overheard failed() {
        return heard != null && heard.hasFailed() && !heard.definitions().isEmpty() ? heard : null;
    }
}
